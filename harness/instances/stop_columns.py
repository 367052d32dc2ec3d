"""What the headings of a table of stops mean."""

import re

from routelab.harness.instances.sheets import Cells, Sheet
from routelab.harness.instances.stops import quoted
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import InputError, require

#: Only the letters and digits, in lower case. Of several columns of ids, the first here counts.
_SPELLINGS = {
    "id": (
        "id stopid customerid custid locationid nodeid orderid customerno customernumber custno "
        "stop customer node no nr number name stopname customername location label"
    ),
    "demand": "demand demands quantity qty load delivery",
    "lat": "lat latitude",
    "lon": "lon lng long longitude",
    "x": "x xcoord xcoordinate coordx easting",
    "y": "y ycoord ycoordinate coordy northing",
    "service_time": "servicetime service serviceduration",
}
_ROLES = {word: role for role, words in _SPELLINGS.items() for word in words.split()}
_UNIT = re.compile(
    r"\(.*\)|\[.*\]|[\W_](?:in\W)?(?:kg|t|units|pallets|m|km|s|sec|seconds|min|mins|minutes|deg)$"
)
#: Patterns for a heading's words, joined by single spaces.
_CONSTRAINTS = {
    "a time window": (
        r"\b(tw(\d|start|end|open|close|from|to|min|max|early|late)?"
        r"|time ?windows?\w*|windows?|ready|due|earliest|latest|deadline|release"
        r"|appointment|time ?slot|opening ?(hours|times?)|closing ?times?"
        r"|(ready|due|release)(time|date)"
        r"|(start|end|open|close|arrival|delivery) ?times?|time ?(from|to|start|end|min|max)"
        r"|(deliver|arrive|not) (by|before|after))\b"
        r"|^(open|close|opens|closes|start|end|early|late)$"
    ),
    "pickups": r"\b(pick ?ups?|backhauls?|linehauls?)\b",
    "a second kind of demand": r"^(demand|quantity|load) ?(\d|volume|weight)",
    "priorities or optional stops": r"\b(priority|prize|profit|penalty|optional)\b",
    "which vehicle may serve a stop": r"\b(skills?|vehicles?|trucks?)\b",
    "an order among stops": r"\b(precedence|predecessor|successor)\b",
}
_SETTINGS = {
    "--capacity": r"\bcapacity\b",
    "--duration-limit": r"\b(max|maximum|limit)\b.*\b(duration|distance)\b|\bduration limit\b",
}
#: Columns that say what a row is, and what they say of one that is no plain customer.
_KIND_COLUMNS = ("type", "kind", "stoptype", "role")
_OTHER_KINDS = re.compile(r"depot|pick.?up|backhaul", re.IGNORECASE)
_DEPOT_COLUMNS = ("depot", "isdepot")
_YES = ("1", "true", "yes", "y", "x")


def open_table(path: StrPath) -> Sheet:
    def is_header(columns: list[str]) -> bool:
        return len({_ROLES.get(_word(column)) for column in columns} - {None}) >= 2

    return Sheet(path, is_header, "the columns id, demand, and lat and lon or x and y")


def columns_by_role(sheet: Sheet) -> dict[str, str]:
    """The columns that are used. `lat` and `lon` go before `x` and `y`."""
    found: dict[str, str] = {}
    for word, role in _ROLES.items():
        for column in (column for column in sheet.columns if _word(column) == word):
            sheet.require_once(column)
            first = found.setdefault(role, column)
            require(
                first == column or role == "id",
                f"line {sheet.header_line}: the columns {first} and {column} both give the {role}",
            )
    if {"lat", "lon"} <= found.keys():
        found = {role: column for role, column in found.items() if role not in ("x", "y")}
    needed = ["id", "demand"]
    for pair in (("lat", "lon"), ("x", "y")):
        if found.keys() & pair:
            needed += pair
    for role in needed:
        require(
            role in found,
            f"line {sheet.header_line}: there is no column {role} among "
            f"{', '.join(filter(None, sheet.headings)):.200}",
        )
    return found


def unused_headings(sheet: Sheet, used: dict[str, str], rows: list[tuple[int, Cells]]) -> list[str]:
    """Those of the other columns that hold anything. One that states a constraint is refused."""
    unused = []
    for column, heading in zip(sheet.columns, sheet.headings, strict=True):
        if column and column not in used.values() and any(cells.get(column) for _, cells in rows):
            _refuse_constraint(heading, sheet.header_line)
            _refuse_other_kinds(column, rows[1:])
            unused.append(heading)
    return unused


def _refuse_constraint(heading: str, line: int) -> None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", spaced).lower()))
    place = f"line {line}: the column {quoted(heading)}"
    for option, pattern in _SETTINGS.items():
        require(
            not re.search(pattern, words),
            f"{place} is not read, as all vehicles are alike; remove it, and give {option}",
        )
    for constraint, pattern in _CONSTRAINTS.items():
        require(
            not re.search(pattern, words),
            f"{place} states {constraint}, which routelab does not model; "
            "remove it to solve without",
        )


def _refuse_other_kinds(column: str, customers: list[tuple[int, Cells]]) -> None:
    word = _word(column)
    for line, cells in customers if word in _KIND_COLUMNS + _DEPOT_COLUMNS else ():
        text = cells.get(column, "")
        if text.lower() in _YES if word in _DEPOT_COLUMNS else _OTHER_KINDS.fullmatch(text):
            raise InputError(
                f"line {line}: the column {column} says {quoted(text)}, but the one depot is the "
                "first row, and every other row is a delivery"
            )


def _word(column: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", column))
