"""The syntax of VRPLIB files: `KEY : value` lines, and sections of numbers."""

import re
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np

from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Floats

KEYS = (
    "NAME", "TYPE", "DIMENSION", "CAPACITY", "DISTANCE", "SERVICE_TIME", "VEHICLES",
    "EDGE_WEIGHT_TYPE", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE", "DISPLAY_DATA_TYPE",
)  # fmt: skip
SECTIONS = (
    "NODE_COORD_SECTION", "DISPLAY_DATA_SECTION", "DEMAND_SECTION", "DEPOT_SECTION",
    "EDGE_WEIGHT_SECTION", "SERVICE_TIME_SECTION",
)  # fmt: skip
_REMARKS = ("COMMENT", "AUTHOR", "DATE", "SOURCE", "BEST_KNOWN")
#: A line that starts with a word. "nan" and "inf" are numbers, if bad ones.
_WORD_LINE = re.compile(
    r"^[^\S\n]*(?!(?:nan|inf)\b)([^\W\d]\w*)(.*)$", re.MULTILINE | re.IGNORECASE
)


@dataclass(frozen=True)
class Entry:
    """A key with its value, or a section with its body."""

    name: str
    line: int
    text: str

    def fault(self, cause: str, offset: int = 0) -> InputError:
        return InputError(f"line {self.line + offset}: {cause}")

    def numbers(self) -> Floats:
        try:
            values = np.array(self.text.split(), dtype=np.float64)
            if np.isfinite(values).all():
                return values
        except ValueError:
            pass
        offset, word = next(
            (offset, word)
            for offset, line in enumerate(self.text.split("\n"))
            for word in line.split()
            if not _is_finite(word)
        )
        hint = " (separate numbers by spaces, and write decimals with a point)"
        cause = f"{word[:40]!r} in {self.name} is not a finite number"
        raise self.fault(cause + hint * bool(re.search("[,;]", word)), offset)

    def number(self) -> float:
        values = self.numbers()
        if len(values) != 1:
            raise self.fault(f"{self.name} needs one number, not {self.text[:40]!r}")
        return float(values[0])

    def node_table(self, dimension: int, columns: int) -> tuple[Floats, int]:
        """Rows of a node number and `columns` values, sorted by node; and the first node number."""
        widths = np.array([len(line.split()) for line in self.text.split("\n")])
        values, offsets = self.numbers(), np.flatnonzero(widths)
        for offset in offsets[widths[offsets] != columns + 1][:1]:
            cause = f"a row of {self.name} needs a node and {columns} value(s)"
            raise self.fault(f"{cause}, but this has {widths[offset]} number(s)", offset)
        if len(offsets) != dimension:
            raise self.fault(f"{self.name} has {len(offsets)} rows, but DIMENSION is {dimension}")
        table = values.reshape(dimension, columns + 1)
        order = np.argsort(table[:, 0], kind="stable")
        first = 0 if table[order[0], 0] == 0 else 1
        for k in np.flatnonzero(table[order, 0] != first + np.arange(dimension))[:1]:
            cause = f"{self.name} needs each of the nodes {first} to {first + dimension - 1} once"
            raise self.fault(f"{cause}; node {table[order[k], 0]:g} breaks that", offsets[order[k]])
        return table[order, 1:], first


def parse_entries(text: str) -> dict[str, Entry]:
    """The keys and sections by upper-case name. Any that is not modelled is refused."""
    text = re.sub(r"^[^\S\n]*#.*", "", text, flags=re.MULTILINE) if "#" in text else text
    matches = list(_WORD_LINE.finditer(text))
    entries: dict[str, Entry] = {}
    line, position, in_header = 1, 0, False
    for k, match in enumerate(matches):
        line, position = line + text.count("\n", position, match.start()), match.start()
        name, value = match[1].upper(), match[2].strip().lstrip(":=").strip()
        body = text[match.end() : matches[k + 1].start() if k + 1 < len(matches) else None]
        if name == "EOF":
            rest = [other[1].upper() for other in matches[k + 1 :]]
            require(not {*rest} & {*KEYS, *SECTIONS}, f"line {line}: the data goes on after EOF")
            break
        if name in _REMARKS:
            require(not in_header or not body.strip(), f"line {line}: numbers follow {name}")
            continue
        if name not in KEYS + SECTIONS:
            if not entries and _is_title(match[1], match[2]):
                continue
            raise _unsupported(name, line)
        in_header = True
        entry = Entry(name, line, value + body if name in SECTIONS else value)
        if name in KEYS and body.strip():
            raise entry.fault(f"numbers follow {name} outside any section", 1)
        if entries.setdefault(name, entry).text != entry.text:
            raise entry.fault(f"{name} is given twice, here and on line {entries[name].line}")
    return entries


def _is_title(word: str, rest: str) -> bool:
    """Whether a line above the first key is prose, and not a key that we do not know."""
    value = rest.strip()
    setting = value[:1] in (":", "=") and (word.isupper() or _is_finite(value[1:]))
    return not setting and not word.upper().endswith("_SECTION")


def _unsupported(name: str, line: int) -> InputError:
    if close := get_close_matches(name, KEYS + SECTIONS + _REMARKS, n=1, cutoff=0.8):
        return InputError(f"line {line}: unknown keyword {name}; did you mean {close[0]}?")
    return InputError(
        f"line {line}: {name[:60]} is not supported: routelab models capacity, route duration and "
        "fleet size only (a remark belongs in a COMMENT line)"
    )


def _is_finite(word: str) -> bool:
    try:
        return bool(np.isfinite(float(word)))
    except ValueError:
        return False
