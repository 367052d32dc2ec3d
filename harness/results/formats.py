"""A table as text. Whatever a name holds, it stays plain text in every format."""

import csv
import io
import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from itertools import zip_longest
from typing import Any

from tabulate import tabulate

from routelab.harness.instances.sheets import inert
from routelab.harness.results.latex import latex
from routelab.harness.results.printed import SPACING, Printed
from routelab.harness.results.table import Table
from routelab.harness.system.console import printable
from routelab.solvers.errors import unknown

_FORMATS = ("table", "csv", "json", "markdown", "latex")


def render(
    table: Table, form: str = "table", *, width: int | None = None, bold: bool = False
) -> str:
    """`form` is `table`, `csv`, `json`, `markdown` or `latex`. CSV and JSON leave the notes out.

    Args:
        width: in characters. A wider table with a group of columns for each solver comes in
            several parts. By default only LaTeX is split, to fit a page.
        bold: mark the best values of the form `table` with a terminal's codes.
    """
    match form:
        case "table":
            return _plain(table, width, bold)
        case "csv":
            return _csv(table)
        case "json":
            return _json(table)
        case "markdown":
            return _markdown(table, width)
        case "latex":
            return latex(table, width)
    raise unknown("format", form, _FORMATS)


def _plain(table: Table, width: int | None, bold: bool) -> str:
    stress = "\x1b[1m{}\x1b[0m" if bold else "{}"
    parts = ["\n".join(_plain_lines(part, stress)) for part in Printed.of(table).parts(width)]
    return "\n".join(["\n\n".join(parts), *map(printable, table.notes)]) + "\n"


def _plain_lines(printed: Printed, stress: str) -> list[str]:
    space = " " * SPACING
    columns = []
    for group in printed.groups:
        widths = [column.width for column in group.columns]
        widths[0] += group.width - len(space.join(" " * width for width in widths))
        for column, width in zip(group.columns, widths, strict=True):
            align = str.rjust if column.is_numeric else str.ljust
            cells = [align(text, width) for text in column.texts]
            for r in column.bold_rows:
                cells[r] = stress.format(cells[r])
            if printed.has_closing:
                cells.insert(-1, "-" * width)
            columns.append([align(column.words, width), "-" * width, *cells])
    # Names are aligned at their last lines, so they are laid out from the bottom up.
    names = zip_longest(*(reversed(group.name_lines()) for group in printed.groups), fillvalue="")
    above = [
        space.join(
            name.center(group.width) for name, group in zip(line, printed.groups, strict=True)
        )
        for line in names
    ]
    lines = [*reversed(above), *map(space.join, zip(*columns, strict=True))]
    return [line.rstrip() for line in lines]


def _markdown(table: Table, width: int | None) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    parts = [_pipe_table(part, escape) for part in Printed.of(table).parts(width)]
    return "\n\n".join([*parts, *(escape(printable(note)) for note in table.notes)]) + "\n"


def _pipe_table(printed: Printed, escape: Callable[[str], str]) -> str:
    headers = []
    cells = []
    for column in printed.columns:
        headers.append(escape(f"{column.group}: {column.words}" if column.group else column.words))
        texts = list(map(escape, column.texts))
        cells.append([f"**{t}**" if r in column.bold_rows else t for r, t in enumerate(texts)])
    rows = list(zip(*cells, strict=True))
    sides = ["right" if column.is_numeric else "left" for column in printed.columns]
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=sides if rows else None)


def _csv(table: Table) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows(map(inert, row) for row in [table.columns, *table.rows])
    return text.getvalue()


def _json(table: Table) -> str:
    def finite(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    def plain(value: Any) -> float | str:
        return float(value) if isinstance(value, Decimal) else str(value)

    # A query may give two columns the same name, which an object cannot hold.
    names = [
        name if table.columns.index(name) == c else f"{name}_{c + 1}"
        for c, name in enumerate(table.columns)
    ]
    rows = [dict(zip(names, map(finite, row), strict=True)) for row in table.rows]
    return json.dumps(rows, default=plain) + "\n"
