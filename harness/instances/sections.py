"""The syntax of VRPLIB files: `KEY : value` lines, and sections of numbers."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np

from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Floats

KEYS = (
    "NAME",
    "TYPE",
    "DIMENSION",
    "CAPACITY",
    "DISTANCE",
    "SERVICE_TIME",
    "VEHICLES",
    "EDGE_WEIGHT_TYPE",
    "EDGE_WEIGHT_FORMAT",
    "NODE_COORD_TYPE",
    "DISPLAY_DATA_TYPE",
)
SECTIONS = (
    "NODE_COORD_SECTION",
    "DISPLAY_DATA_SECTION",
    "DEMAND_SECTION",
    "DEPOT_SECTION",
    "EDGE_WEIGHT_SECTION",
    "SERVICE_TIME_SECTION",
)
#: What other programs call a key.
_SYNONYMS = {"VEHICLES_MAX_DISTANCE": "DISTANCE", "SALESMEN": "VEHICLES"}
_REMARKS = ("COMMENT", "AUTHOR", "DATE", "SOURCE", "BEST_KNOWN")
#: Words that start a row of numbers: "nan" and "inf", and what fills the diagonal of a matrix.
_NUMBER_WORD = r"(?:nan|inf|infinity)\b|(?:na|null|none|[a-z])[^\S\n]+(?:\d|inf)"
#: A line that starts with any other word.
_WORD_LINE = re.compile(
    rf"^[^\S\n]*(?!{_NUMBER_WORD})([^\W\d]\w*)(.*)$", re.MULTILINE | re.IGNORECASE
)


@dataclass(frozen=True)
class Entry:
    """A key with its value, or a section with its body."""

    name: str
    line: int
    text: str

    def fault(self, cause: str, offset: int = 0) -> InputError:
        return InputError(f"line {self.line + offset}: {cause}")

    def numbers(
        self,
        place: Callable[[int], str] | None = None,
        finite: bool = True,
        fillers: Iterable[int] = (),
    ) -> Floats:
        """All its numbers. `place` says, for a message, where the one at an index belongs.

        The words at the indices `fillers` may be anything, and count as 0.
        """
        given = self.text.split()
        for index in fillers:
            if index < len(given):
                given[index] = "0"
        with suppress(ValueError):
            values = np.array(given, dtype=np.float64)
            if not finite or np.isfinite(values).all():
                return values
        words = (
            (offset, word)
            for offset, line in enumerate(self.text.split("\n"))
            for word in line.split()
        )
        index, (offset, word) = next(
            (index, found)
            for index, found in enumerate(words)
            if not _is_number(given[index], finite)
        )
        cause = f"{word[:40]!r} in {self.name}{place(index) if place else ''} "
        cause += "is not a finite number"
        if re.search("[,;]", word):
            cause += " (separate numbers by spaces, and write decimals with a point)"
        raise self.fault(cause, offset)

    def number(self) -> float:
        values = self.numbers()
        if len(values) != 1:
            raise self.fault(f"{self.name} needs one number, not {self.text[:40]!r}")
        return float(values[0])

    def node_table(self, dimension: int, columns: int) -> tuple[Floats, int]:
        """Rows of a node number and `columns` values, sorted by node; and the first node number."""
        widths = np.array([len(line.split()) for line in self.text.split("\n")])
        values = self.numbers()
        offsets = np.flatnonzero(widths)
        misshapen = offsets[widths[offsets] != columns + 1]
        if len(misshapen):
            offset = misshapen[0]
            cause = f"a row of {self.name} needs a node and {columns} value(s)"
            raise self.fault(f"{cause}, but this has {widths[offset]} number(s)", offset)
        if len(offsets) != dimension:
            raise self.fault(f"{self.name} has {len(offsets)} rows, but DIMENSION is {dimension}")
        table = values.reshape(dimension, columns + 1)
        order = np.argsort(table[:, 0], kind="stable")
        first = 0 if table[order[0], 0] == 0 else 1
        misnumbered = order[table[order, 0] != first + np.arange(dimension)]
        if len(misnumbered):
            row = misnumbered[0]
            cause = f"{self.name} needs each of the nodes {first} to {first + dimension - 1} once"
            raise self.fault(f"{cause}; node {table[row, 0]:g} breaks that", offsets[row])
        return table[order, 1:], first


def parse_entries(text: str) -> dict[str, Entry]:
    """The keys and sections by upper-case name. Any that is not modelled is refused."""
    entries: dict[str, Entry] = {}
    blocks = _blocks(text)
    for line, word, rest, body in blocks:
        name = _SYNONYMS.get(word.upper(), word.upper())
        if name == "EOF":
            later = {block.word.upper() for block in blocks}
            data = later & {*KEYS, *SECTIONS, *_SYNONYMS}
            require(not data, f"line {line}: the data goes on after EOF")
            break
        if name in _REMARKS:
            require(not entries or not body.strip(), f"line {line}: numbers follow {name}")
            continue
        if name not in KEYS + SECTIONS:
            if not entries and _is_title(word, rest):
                continue
            raise _unsupported(name, line)
        value = rest.strip().lstrip(":=").strip()
        entry = Entry(name, line, value + body if name in SECTIONS else value)
        if name in KEYS and body.strip():
            raise entry.fault(f"numbers follow {name} outside any section", 1)
        if entries.setdefault(name, entry).text != entry.text:
            raise entry.fault(f"{name} is given twice, here and on line {entries[name].line}")
    return entries


class _Block(NamedTuple):
    """A line that starts with a word, and the lines of numbers below it."""

    line: int
    word: str
    rest: str
    body: str


def _blocks(text: str) -> Iterator[_Block]:
    if "#" in text:
        text = re.sub(r"^[^\S\n]*#.*", "", text, flags=re.MULTILINE)
    matches = list(_WORD_LINE.finditer(text))
    ends = [match.start() for match in matches[1:]] + [len(text)]
    line = 1
    position = 0
    for match, end in zip(matches, ends, strict=False):
        line += text.count("\n", position, match.start())
        position = match.start()
        yield _Block(line, match[1], match[2], text[match.end() : end])


def _is_title(word: str, rest: str) -> bool:
    """Whether a line above the first key is prose, and not a key that we do not know."""
    value = rest.strip()
    setting = value[:1] in (":", "=") and (word.isupper() or _is_number(value[1:]))
    return not setting and not word.upper().endswith("_SECTION")


def _unsupported(name: str, line: int) -> InputError:
    if close := get_close_matches(name, KEYS + SECTIONS + _REMARKS, n=1, cutoff=0.8):
        return InputError(f"line {line}: unknown keyword {name}; did you mean {close[0]}?")
    return InputError(
        f"line {line}: {name[:60]} is not supported: routelab models capacity, route duration and "
        "fleet size only (a remark belongs in a COMMENT line)"
    )


def _is_number(word: str, finite: bool = True) -> bool:
    try:
        return math.isfinite(float(word)) or not finite
    except ValueError:
        return False
