"""A table: its values, and how people should see them."""

from dataclasses import dataclass, field, replace
from typing import Any

import duckdb
import pyarrow as pa

from routelab.harness.results.database import first_line
from routelab.solvers.errors import InputError

#: A row and a column.
Cell = tuple[int, int]


@dataclass(frozen=True)
class Heading:
    """How a column is printed. CSV and JSON take no notice of it."""

    words: str
    #: Stands above several neighbouring columns, such as those of one solver.
    group: str = ""
    #: Of its floats, such as `.2f`. By default they get the decimals that they need.
    number_format: str = ""
    hidden: bool = False


@dataclass(frozen=True)
class Table:
    """Rows with their headings and notes, which `render` turns into text."""

    columns: list[str]
    rows: list[tuple[Any, ...]]
    title: str = ""
    notes: list[str] = field(default_factory=list)
    #: The values to stress. The closing row has the number after the last row's.
    best: set[Cell] = field(default_factory=set)
    #: By column. One that has none is printed under its name.
    headings: dict[str, Heading] = field(default_factory=dict)
    #: Means or totals, printed below the rows. CSV and JSON leave them out.
    closing: tuple[Any, ...] | None = None

    @classmethod
    def of(cls, relation: duckdb.DuckDBPyRelation) -> "Table":
        try:
            return cls(relation.columns, relation.fetchall())
        except duckdb.Error as error:
            raise InputError(f"SQL: {first_line(error)}") from None

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_arrow(self) -> pa.Table:
        return pa.table([self.values(c) for c in range(len(self.columns))], self.columns)

    def values(self, column: int) -> list[Any]:
        return [row[column] for row in self.rows]

    def heading(self, column: int) -> Heading:
        name = self.columns[column]
        return self.headings.get(name, Heading(name))

    def keeping(self, columns: list[int]) -> "Table":
        """The same table with only these columns, in this order."""

        def kept(row: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(row[c] for c in columns)

        places = {c: place for place, c in enumerate(columns)}
        return replace(
            self,
            columns=[self.columns[c] for c in columns],
            rows=list(map(kept, self.rows)),
            best={(r, places[c]) for r, c in self.best if c in places},
            closing=self.closing and kept(self.closing),
        )

    def shortened(self, count: int) -> "Table":
        """Its first rows, and the closing row of the whole."""
        best = {(r, c) for r, c in self.best if r < count}
        best |= {(count, c) for r, c in self.best if r == len(self.rows)}
        return replace(self, rows=self.rows[:count], best=best)
