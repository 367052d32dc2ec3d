"""routes.csv: a row for each visit."""

import csv
import io
import math
from collections.abc import Iterator

from routelab.harness.instances.itinerary import COLUMNS, Listed, Visit, itineraries, solution_of
from routelab.harness.instances.numerals import Numerals
from routelab.harness.instances.sheets import Sheet, inert
from routelab.harness.instances.sol import SolutionFile
from routelab.harness.instances.stops import Stops, quoted
from routelab.harness.system.files import StrPath, blame
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Routes


def format_csv(stops: Stops, routes: Routes) -> str:
    return _text([visit for route in itineraries(stops, routes) for visit in route])


def format_order(ids: list[str], routes: Routes) -> str:
    """Only the columns that need no instance."""
    return _text(
        [
            {"route": number, "order": order, "id": ids[node]}
            for number, route in enumerate(routes, 1)
            for order, node in enumerate([0, *route, 0])
        ]
    )


def encoded(text: str) -> bytes:
    """Excel only reads UTF-8 that begins with a byte order mark."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def _text(visits: list[Visit]) -> str:
    """Ids are in quotes, which is how CSV says that 007 is text."""
    text = io.StringIO()
    text.write(",".join(visits[0]) + "\n")
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows((visit | {"id": inert(visit["id"])}).values() for visit in visits)
    return text.getvalue()


def read_csv(path: StrPath, stops: Stops) -> SolutionFile:
    """It needs the columns `route` and `id`. Without `order`, that of the rows counts."""
    with blame(path):
        return solution_of(_visits(_open(path)), stops)


def lists_visits(path: StrPath) -> bool:
    """Whether a CSV file holds routes, and not stops, costs or a matrix."""
    try:
        _open(path)
    except InputError:
        return False
    return True


def is_plain_csv(path: StrPath) -> bool:
    """Whether it has the sums along the routes, and no column that its owner has added."""
    columns = set(filter(None, _open(path).columns))
    return {"order", "load", "distance"} <= columns <= set(COLUMNS)


def _open(path: StrPath) -> Sheet:
    sheet = Sheet(path, {"route", "id"}.issubset, "the columns route and id")
    sheet.require_once("route", "order", "id", "distance")
    return sheet


def _visits(sheet: Sheet) -> Iterator[Listed]:
    rows = list(sheet.rows(comments=False))
    lengths = "\t".join(cells.get("distance", "") for _, cells in rows)
    numerals = Numerals.shown_by([lengths], sheet.separator)
    for line, cells in rows:
        require(cells.get("route"), f"line {line}: the route is empty")
        text = cells.get("order", "") if "order" in sheet.columns else str(line)
        order = _number(text, numerals)
        if order is None:
            raise InputError(f"line {line}: the order must be a number, not {quoted(text)}")
        distance = _number(cells.get("distance", ""), numerals)
        yield Listed(f"line {line}", cells["route"], order, cells.get("id", ""), distance)


def _number(text: str, numerals: Numerals) -> float | None:
    """None for anything that is not plainly a number."""
    try:
        number = float(text) if text.isdecimal() else numerals.number(text, "")
    except InputError:
        return None
    return number if number is not None and math.isfinite(number) else None
