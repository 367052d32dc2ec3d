"""A table as text. Whatever a name holds, it stays plain text in every format."""

import csv
import io
import json
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from tabulate import tabulate

from routelab.harness.results.tables import Table
from routelab.harness.system.console import printable
from routelab.solvers.errors import unknown

_LATEX = {
    **{c: "\\" + c for c in "&%$#_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # these would be read as options of the \\ before them
    "\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}",
    "<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}",
}  # fmt: skip


def render(table: Table, form: str = "table") -> str:
    """`form` is `table`, `csv`, `json`, `markdown` or `latex`. CSV and JSON leave the notes out."""
    if form not in _RENDERERS:
        raise unknown("format", form, _RENDERERS)
    return _RENDERERS[form](table)


def is_numeric(table: Table) -> list[bool]:
    kinds = (int, float, Decimal, type(None))
    return [all(isinstance(row[c], kinds) for row in table.rows) for c in range(len(table.columns))]


def cell_texts(table: Table) -> list[list[str]]:
    """Each column of numbers gets the decimals that its values need, up to six."""
    columns = []
    for values in zip(*table.rows, strict=True):
        floats = [v for v in values if isinstance(v, float) and (v == 0 or 1e-4 <= abs(v) < 1e15)]
        decimals = max((len(f"{v:.6f}".rstrip("0").partition(".")[2]) for v in floats), default=0)
        columns.append([_text(value, decimals) for value in values])
    return [list(row) for row in zip(*columns, strict=True)]


def _text(value: Any, decimals: int) -> str:
    if isinstance(value, float):
        return (
            f"{value + 0:.{decimals}f}"
            if value == 0 or 1e-4 <= abs(value) < 1e15
            else f"{value:.3g}"
        )
    return "-" if value is None else printable(str(value))


def _styled(table: Table, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    return [
        [
            bold.replace("X", escape(text)) if (r, c) in table.best else escape(text)
            for c, text in enumerate(row)
        ]
        for r, row in enumerate(cell_texts(table))
    ]


def _aligned(table: Table, rows: list[list[str]], escape: Callable[[str], str], style: str) -> str:
    sides = ["right" if numeric else "left" for numeric in is_numeric(table)] if rows else None
    headers = [escape(printable(column)) for column in table.columns]
    return tabulate(rows, headers, style, disable_numparse=True, colalign=sides)


def _plain(table: Table) -> str:
    return (
        "\n".join([_aligned(table, cell_texts(table), str, "simple"), *map(printable, table.notes)])
        + "\n"
    )


def _markdown(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r"[\\`*|<>\[\]&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)

    body = _aligned(table, _styled(table, escape, "**X**"), escape, "pipe")
    return "\n\n".join([body, *(escape(printable(note)) for note in table.notes)]) + "\n"


def _latex(table: Table) -> str:
    def escape(text: str) -> str:
        return printable(text).translate(str.maketrans(_LATEX))

    def line(cells: Any) -> str:
        return " & ".join(cells) + r" \\"

    sides = "".join("r" if numeric else "l" for numeric in is_numeric(table))
    lines = [
        rf"\begin{{tabular}}{{{sides}}}",
        r"\toprule", line(map(escape, table.columns)), r"\midrule",
        *map(line, _styled(table, escape, r"\textbf{X}")), r"\bottomrule", r"\end{tabular}",
        *(rf"\par{{\footnotesize {escape(note)}}}" for note in table.notes),
    ]  # fmt: skip
    return "\n".join(lines) + "\n"


def _csv(table: Table) -> str:
    def inert(value: Any) -> Any:
        """A spreadsheet would run text that starts like a formula."""
        return "'" + value if isinstance(value, str) and value.startswith((*"=+-@\t\r",)) else value

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        map(inert, row) for row in [table.columns, *table.rows]
    )
    return text.getvalue()


def _json(table: Table) -> str:
    def finite(value: Any) -> Any:
        return None if isinstance(value, float) and not math.isfinite(value) else value

    names = [
        name if table.columns.index(name) == c else f"{name}_{c + 1}"
        for c, name in enumerate(table.columns)
    ]
    rows = [dict(zip(names, map(finite, row), strict=True)) for row in table.rows]
    return json.dumps(rows, default=lambda v: float(v) if isinstance(v, Decimal) else str(v)) + "\n"


_RENDERERS = {"table": _plain, "csv": _csv, "json": _json, "markdown": _markdown, "latex": _latex}
