"""A table as people see it, before any format: words for its headings and text for its values."""

import re
import textwrap
from collections import defaultdict
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import groupby
from typing import Any

from routelab.harness.results.headings import MOST_DIGITS
from routelab.harness.results.table import Table
from routelab.harness.system.console import printable

#: Characters between two columns.
SPACING = 2
#: A group widens for a name up to this long. A longer name is wrapped.
_WIDEST_NAME = 24
#: Whole costs stay whole above a closing row with a mean this large.
_LARGE = 1000
# Outside this range, a number is printed with an exponent.
_TINY = 1e-4
_HUGE = 1e15


@dataclass(frozen=True)
class Column:
    words: str
    group: str
    is_numeric: bool
    #: Those of the closing row come last.
    texts: list[str]
    bold_rows: set[int]

    @property
    def width(self) -> int:
        return max(map(len, [self.words, *self.texts]))


@dataclass(frozen=True)
class Group:
    """Neighbouring columns under one name, which may be empty."""

    name: str
    columns: list[Column]

    @property
    def width(self) -> int:
        own = sum(column.width + SPACING for column in self.columns) - SPACING
        return max(own, min(len(self.name), _WIDEST_NAME))

    def name_lines(self) -> list[str]:
        """Broken after a spec's commas and colons where possible."""
        lines = [""]
        for piece in re.split(r"(?<=[,: ])", self.name):
            if len(lines[-1] + piece) <= self.width:
                lines[-1] += piece
            else:
                lines += textwrap.wrap(piece, self.width, drop_whitespace=False)
        return [line.strip() for line in lines if line.strip()]


@dataclass(frozen=True)
class Printed:
    groups: list[Group]
    #: Without the closing row.
    row_count: int
    has_closing: bool

    @classmethod
    def of(cls, table: Table) -> "Printed":
        rows = [*table.rows, table.closing] if table.closing else table.rows
        shown = [c for c in range(len(table.columns)) if not table.heading(c).hidden]
        bold_rows = defaultdict(set)
        for r, c in table.best:
            bold_rows[c].add(r)
        decimals = _decimals(table)
        columns = []
        for c in shown:
            heading = table.heading(c)
            values = [row[c] for row in rows]
            texts = [_text(value, heading.number_format, decimals[c]) for value in values]
            is_numeric = all(isinstance(value, int | float | Decimal | None) for value in values)
            if table.closing and table.closing[c] is None and not heading.group:
                texts[-1] = ""
            words = printable(heading.words)
            columns.append(Column(words, printable(heading.group), is_numeric, texts, bold_rows[c]))
        groups = [Group(name, list(run)) for name, run in groupby(columns, lambda c: c.group)]
        return cls(groups, len(table.rows), table.closing is not None)

    @property
    def columns(self) -> list[Column]:
        return [column for group in self.groups for column in group.columns]

    @property
    def has_groups(self) -> bool:
        return any(group.name for group in self.groups)

    @property
    def width(self) -> int:
        return sum(group.width + SPACING for group in self.groups) - SPACING

    def parts(self, width: int | None) -> list["Printed"]:
        """Tables of at most that many characters, each with the leading columns and some groups."""
        if width is None or not self.has_groups:
            return [self]
        leading = [group for group in self.groups if not group.name]
        parts: list[Printed] = []
        for group in self.groups:
            if not group.name:
                continue
            if parts and parts[-1].width + SPACING + group.width <= width:
                parts[-1].groups.append(group)
            else:
                parts.append(replace(self, groups=[*leading, group]))
        return parts


def _decimals(table: Table) -> list[int]:
    """For each column, those that its values need. The same measure gets as many in each group."""
    headings = [table.heading(c) for c in range(len(table.columns))]
    kinds = [heading.words if heading.group else c for c, heading in enumerate(headings)]
    needed: dict[str | int, int] = defaultdict(int)
    for c, kind in enumerate(kinds):
        values = set(filter(_is_plain, table.values(c)))
        if table.closing and _is_plain(mean := table.closing[c]) and abs(mean) < _LARGE:
            values.add(mean)
        for value in values:
            fraction = f"{value:.{MOST_DIGITS}f}".partition(".")[2]
            needed[kind] = max(needed[kind], len(fraction.rstrip("0")))
    return [needed[kind] for kind in kinds]


def _is_plain(value: Any) -> bool:
    return isinstance(value, float) and (value == 0 or _TINY <= abs(value) < _HUGE)


def _text(value: Any, number_format: str, decimals: int) -> str:
    if value is None:
        return "-"
    if not isinstance(value, float):
        return printable(str(value))
    default = f".{decimals}f" if _is_plain(value) else ".3g"
    return format(value, f"z{number_format or default}")  # z: no minus before a zero
