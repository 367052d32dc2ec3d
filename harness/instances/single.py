"""One instance, from wherever a command or a function may be given one."""

from pathlib import Path

from routelab.harness.instances.loading import load_file
from routelab.harness.instances.sources import is_one_file, load_one
from routelab.harness.instances.stop_table import TableSettings
from routelab.harness.instances.stops import Stops
from routelab.harness.system.files import StrPath, blame
from routelab.solvers.instance import Instance

#: A path stands for anything that `read_instance` takes.
Problem = Instance | Stops | StrPath


def read_instance(
    path: StrPath, distances: str | None = None, vehicles: int | None = None
) -> Instance:
    """Reads a VRPLIB file, or any source of one instance: `X-n101-k25`, `stops.csv:capacity=50`.

    Args:
        distances: `round` or `exact`. By default it is what the file's type fixes, else what the
            catalogue lists for this data, else `round` for integer coordinates and `exact` for
            fractional ones.
        vehicles: a fleet limit, in place of the file's.
    """
    return read_stops(path, distances=distances, vehicles=vehicles).instance


def read_stops(
    path: StrPath,
    capacity: float | None = None,
    matrix: StrPath | None = None,
    *,
    duration_limit: float | None = None,
    distances: str | None = None,
    vehicles: int | None = None,
) -> Stops:
    """Reads a table of stops, and keeps their ids. docs/roads.md describes the files.

    It also takes what `read_instance` does. The ids are then the numbers of the nodes.

    Args:
        matrix: a CSV file or OSRM's JSON, as in `"osrm.json"` or `"osrm.json:durations"`. Without
            one, `lat` and `lon` give great-circle metres.
        duration_limit: the most distance plus service time of one route.
    """
    settings = TableSettings(capacity, None if matrix is None else str(matrix), duration_limit)
    if is_one_file(str(path)):
        stops = load_file(Path(path), distances, vehicles, settings)
    else:
        stops = load_one(str(path), distances, vehicles, settings)
    with blame(path):
        settings.require_table(stops.own_ids is not None)
    return stops


def as_stops(problem: Problem) -> Stops:
    if isinstance(problem, Stops):
        return problem
    return Stops.numbered(problem) if isinstance(problem, Instance) else read_stops(problem)
