"""The three kinds of solution file, told apart by their suffix."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from routelab.harness.instances.geojson import format_geojson, is_plain_geojson, read_geojson
from routelab.harness.instances.routes_csv import (
    encoded,
    format_csv,
    is_plain_csv,
    lists_visits,
    read_csv,
)
from routelab.harness.instances.sol import SolutionFile, format_solution, read_solution
from routelab.harness.instances.stops import Stops
from routelab.harness.instances.verify import Verdict
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import require


class Form(NamedTuple):
    read: Callable[[StrPath, Stops], SolutionFile]
    #: The bytes for a feasible solution.
    content: Callable[[Stops, Verdict], bytes]
    #: Whether a file that could be read holds nothing that writing it anew would lose.
    is_plain: Callable[[StrPath], bool]


def _sol_content(_: Stops, verdict: Verdict) -> bytes:
    assert verdict.cost is not None
    return format_solution(verdict.routes, verdict.cost).encode()


def _csv_content(stops: Stops, verdict: Verdict) -> bytes:
    return encoded(format_csv(stops, verdict.routes))


_SOL = Form(lambda path, stops: read_solution(path, stops.instance.customers), _sol_content, bool)
_CSV = Form(read_csv, _csv_content, is_plain_csv)
_GEOJSON = Form(
    read_geojson,
    lambda stops, verdict: format_geojson(stops, verdict.routes).encode(),
    is_plain_geojson,
)
#: A name without a suffix, such as /dev/stdout, claims no format.
_WRITTEN = {"": _SOL, ".sol": _SOL, ".csv": _CSV, ".geojson": _GEOJSON}
_READ = _WRITTEN | {".tsv": _CSV, ".json": _GEOJSON}


def form_to_write(path: StrPath, stops: Stops) -> Form:
    suffix = Path(path).suffix.lower()
    require(suffix in _WRITTEN, f"{path}: a solution is a .sol, .csv or .geojson file")
    require(
        _WRITTEN[suffix] is not _GEOJSON or stops.degrees is not None,
        f"{path}: GeoJSON needs stops with lat and lon; write a .csv file",
    )
    return _WRITTEN[suffix]


def holds_routes(path: Path) -> bool:
    """By its suffix; a CSV file by its header."""
    suffix = path.suffix.lower()
    return lists_visits(path) if _READ.get(suffix) is _CSV else suffix in (".sol", ".geojson")


def read_routes(path: StrPath, stops: Stops) -> SolutionFile:
    return _READ.get(Path(path).suffix.lower(), _SOL).read(path, stops)
