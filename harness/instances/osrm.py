"""The answer of OSRM's table service, whose rows and columns are in the order of the stops."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from routelab.harness.instances.stops import quoted
from routelab.harness.system.console import say
from routelab.harness.system.files import read_json
from routelab.solvers.errors import InputError, require, unknown
from routelab.solvers.instance import Floats, checked_matrix
from routelab.solvers.sphere import great_circle, unit_vectors

#: Its tables, with their units. The first that a file has is the default.
_UNITS = {"distances": "metres", "durations": "seconds"}
#: A waypoint may be these metres farther from its stop than OSRM says that it has moved it.
_SLACK = 250
#: How far it may have moved one, if it does not say.
_USUAL_MOVE = 1000
_ENTRY_TYPES = {int, float, type(None)}


def split_choice(matrix: str) -> tuple[str, str | None]:
    """`osrm.json:durations`, as the file and the table in it."""
    file, _, choice = matrix.rpartition(":")
    return (file, choice) if file.lower().endswith(".json") else (matrix, None)


def read_osrm(
    path: Path, choice: str | None, must_choose: bool, ids: list[str], degrees: Floats | None
) -> Floats:
    """A bare list of rows is read too.

    Args:
        must_choose: whether a limit depends on the unit, so that there can be no default.
    """
    answer = read_json(path)
    if not isinstance(answer, dict):
        return _matrix(answer, ids)
    code = answer.get("code", "Ok")
    require(code == "Ok", f"OSRM answered {code!s:.40}: {answer.get('message', '')!s:.200}")
    tables = [name for name in _UNITS if answer.get(name) is not None]
    require(tables, "this is no answer of OSRM's table service: it has no distances or durations")
    if choice and choice not in tables:
        raise unknown("table", choice, tables)
    is_open = choice is None and len(tables) > 1
    require(
        not (is_open and must_choose),
        f"say which the duration limit is in: {path.name}:durations or {path.name}:distances",
    )
    name = choice or tables[0]
    matrix = _matrix(answer[name], ids)
    if degrees is not None:
        for side in ("sources", "destinations"):
            _check_waypoints(side, answer.get(side), ids, degrees)
    other = f"; {path.name}:{tables[1]} takes the others" if is_open else ""
    say(f"{path}: costs are its {name}, in {_UNITS[name]}{other}.")
    return matrix


def _matrix(rows: Any, ids: list[str]) -> Floats:
    size = len(ids)
    require(isinstance(rows, list), "the matrix must be a list of rows")
    require(len(rows) == size, f"it has {len(rows):,} rows for {size:,} stops, the depot included")
    for number, (row, name) in enumerate(zip(rows, ids, strict=True), 1):
        place = f"row {number}, from {quoted(name)},"
        require(isinstance(row, list), f"{place} is not a list")
        require(len(row) == size, f"{place} has {len(row):,} entries for {size:,} stops")
        require(set(map(type, row)) <= _ENTRY_TYPES, f"{place} must hold only numbers and null")
    try:
        matrix = np.array(rows, dtype=np.float64)
    except OverflowError:
        raise InputError("a number in it is too large") from None
    return checked_matrix(np.where(np.isnan(matrix), math.inf, matrix), size)


def _check_waypoints(side: str, waypoints: Any, ids: list[str], degrees: Floats) -> None:
    """They tell a table that was asked for other stops, or for these in another order."""
    try:
        places = np.array([point["location"] for point in waypoints], dtype=np.float64)
        moved = np.array([point.get("distance", _USUAL_MOVE) for point in waypoints], np.float64)
    except (TypeError, KeyError, ValueError):  # a request can ask to leave them out
        return
    if places.shape != degrees.shape:
        return
    apart = great_circle(unit_vectors(places), unit_vectors(degrees))
    for row in np.flatnonzero(apart > moved + _SLACK)[:1]:
        raise InputError(
            f"row {row + 1} of its {side} is {apart[row] / 1000:,.1f} km from the stop "
            f"{quoted(ids[row])}; ask OSRM for the stops in the table's order, each as lon,lat"
        )
