"""A table as the page takes it: text by column, and which solvers each row is about."""

from dataclasses import replace
from typing import Any

from routelab.harness.results.latex import latex
from routelab.harness.results.printed import Printed
from routelab.harness.results.table import Table
from routelab.harness.system.console import printable

#: A table of up to this many rows is also kept as LaTeX, and as HTML for readers without scripts.
MOST_PLAIN_ROWS = 300
_SOLVER_COLUMNS = ("solver", "against")


def sheet(table: Table) -> dict[str, Any]:
    printed = Printed.of(table)
    columns = [
        {
            "words": column.words,
            "group": column.group,
            "numeric": column.is_numeric,
            "width": column.width,
            "texts": column.texts,
            "bold": sorted(column.bold_rows),
        }
        for column in printed.columns
    ]
    return {
        "title": printable(table.title),
        "columns": columns,
        "rowCount": printed.row_count,
        "hasClosing": printed.has_closing,
        "about": _about(table),
        # Then its groups of columns are solvers, and a cell stands for runs.
        "byInstance": printed.has_groups and table.columns[0] == "instance",
        "latex": latex(table, None) if printed.row_count <= MOST_PLAIN_ROWS else None,
    }


def _about(table: Table) -> list[list[str]]:
    """For each column that names solvers, the name in every row."""
    if {"solver", "parameter", "value"} <= set(table.columns):
        names = [
            row["solver"].replace(f"{row['parameter']}=*", f"{row['parameter']}={row['value']}")
            for row in table.to_dicts()
        ]
        return [list(map(printable, names))]
    return [
        [printable(str(name)) for name in table.values(c)]
        for c, column in enumerate(table.columns)
        if column in _SOLVER_COLUMNS
    ]


def with_first(table: Table, *names: str) -> Table:
    """Those of these columns that it has come first, where a narrow screen shows them."""
    first = [table.columns.index(name) for name in names if name in table.columns]
    return table.keeping([*first, *(c for c in range(len(table.columns)) if c not in first)])


def with_column(table: Table, name: str, values: list[Any]) -> Table:
    return replace(
        table,
        columns=[*table.columns, name],
        rows=[(*row, value) for row, value in zip(table.rows, values, strict=True)],
        closing=table.closing and (*table.closing, None),
    )
