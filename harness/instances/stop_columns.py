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
        r"|^(open|close|opens|closes|opening|closing|start|end|early|late|slot)$"
        r"|^(open|available|deliver|delivery) (from|to|until|till)$"
    ),
    "pickups": r"\b(pick ?ups?|backhauls?|linehauls?)\b",
    "a second kind of demand": r"^(demand|quantity|load) ?(\d|volume|weight)",
    "priorities or optional stops": r"\b(priority|prize|profit|penalty|optional)\b",
    "which vehicle may serve a stop": r"\b(skills?|vehicles?|trucks?)\b",
    "an order among stops": r"\b(precedence|predecessor|successor)\b",
}
_CLOCK = r"\d{1,2}(?::\d\d){1,2}(?: ?[ap]m)?|\d{1,2} ?[ap]m"
#: Cells that give a time window away under any heading: two times of day, in one cell or in two.
_TIME_OF_DAY = re.compile(_CLOCK, re.IGNORECASE)
_TIME_SPAN = re.compile(rf"(?:{_CLOCK})\D{{1,5}}(?<!:)(?:{_CLOCK})", re.IGNORECASE)
_SETTINGS = {
    "--capacity": r"\bcapacity\b",
    "--duration-limit": r"\b(max|maximum|limit)\b.*\b(duration|distance)\b|\bduration limit\b",
}
#: Columns that say what a row is, and what they say of one that is no plain customer.
_OTHER_KINDS = {
    **dict.fromkeys(("type", "kind", "stoptype", "role"), r"depot|pick.?up|backhaul"),
    **dict.fromkeys(("depot", "isdepot"), r"1|true|yes|y|x"),
}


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
    unused = {}
    for column, heading in zip(sheet.columns, sheet.headings, strict=True):
        texts = [text for _, cells in rows if (text := cells.get(column))]
        if column and texts and column not in used.values():
            _refuse_constraint(heading, sheet.header_line)
            _refuse_other_kinds(column, rows[1:])
            unused[heading] = texts
    _refuse_times_of_day(unused, sheet.header_line)
    return list(unused)


def _refuse_times_of_day(texts_by_heading: dict[str, list[str]], line: int) -> None:
    def holding(pattern: re.Pattern[str]) -> list[str]:
        """The headings of the columns that mostly do."""
        return [
            heading
            for heading, texts in texts_by_heading.items()
            if 2 * sum(1 for text in texts if pattern.fullmatch(text)) > len(texts)
        ]

    if spans := holding(_TIME_SPAN):
        raise _not_modelled(line, spans[0], "a time window")
    if len(times := holding(_TIME_OF_DAY)) >= 2:
        raise _not_modelled(line, times[0], f"a time window with {quoted(times[1])}")


def _not_modelled(line: int, heading: str, constraint: str) -> InputError:
    return InputError(
        f"line {line}: the column {quoted(heading)} states {constraint}, which routelab does not "
        "model; remove it to solve without"
    )


def _refuse_constraint(heading: str, line: int) -> None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", spaced).lower()))
    for option, pattern in _SETTINGS.items():
        require(
            not re.search(pattern, words),
            f"line {line}: the column {quoted(heading)} is not read, as all vehicles are alike; "
            f"remove it, and give {option}",
        )
    for constraint, pattern in _CONSTRAINTS.items():
        if re.search(pattern, words):
            raise _not_modelled(line, heading, constraint)


def _refuse_other_kinds(column: str, customers: list[tuple[int, Cells]]) -> None:
    other_kind = _OTHER_KINDS.get(_word(column))
    if other_kind is None:
        return
    for line, cells in customers:
        text = cells.get(column, "")
        if re.fullmatch(other_kind, text, re.IGNORECASE):
            raise InputError(
                f"line {line}: the column {column} says {quoted(text)}, but the one depot is the "
                "first row, and every other row is a delivery"
            )


def _word(column: str) -> str:
    return re.sub(r"[\W_]", "", _UNIT.sub("", column))
