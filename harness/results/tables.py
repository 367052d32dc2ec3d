"""Tables: SQL files over the scores. A file's first comment is its title.

Further comments say how it is shown:

    -- note: Text                                     printed below it
    -- optional: at_least, at_most                    columns that are left out when empty
    -- lowest: mean_gap, best_gap per block, size     bold in each column, among rows of one group
    -- lowest across: _mean, _best                    bold in each row, among columns that end so
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Unpack

import duckdb
import pyarrow as pa

from routelab.harness.results.database import SQL, Results, first_line, run_sql
from routelab.harness.results.scores import Scores, comments
from routelab.harness.results.selection import Selection
from routelab.harness.system.files import StrPath, blame, read_text
from routelab.solvers.errors import InputError, unknown

#: A row and a column.
Cell = tuple[int, int]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    title: str = ""
    notes: list[str] = field(default_factory=list)
    #: The values to stress.
    best: set[Cell] = field(default_factory=set)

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

    def keeping(self, columns: list[int]) -> "Table":
        """The same table with only these columns, in this order."""
        return replace(
            self,
            columns=[self.columns[c] for c in columns],
            rows=[tuple(row[c] for c in columns) for row in self.rows],
            best={(r, columns.index(c)) for r, c in self.best if c in columns},
        )


def table_names() -> list[str]:
    return sorted(file.stem for file in (SQL / "tables").glob("*.sql"))


def table_sql(name: StrPath) -> str:
    """The SQL of one of our tables, or of a user's .sql file."""
    if name in table_names():
        return (SQL / "tables" / f"{name}.sql").read_text()
    if Path(name).suffix != ".sql":
        raise unknown("table", str(name), table_names())
    with blame(name):
        return read_text(name)


def title_of(sql: str) -> str:
    comment = re.match(r"-- *(.*)", sql)
    return comment[1] if comment else ""


def table(name: StrPath, results: Results = "results", **selection: Unpack[Selection]) -> Table:
    """A table by name, such as `summary`, or from a .sql file of your own.

    `Selection` describes the keywords that choose its rows.
    """
    sql = table_sql(name)
    return build_table(Scores(results, **selection), sql)


def build_table(scores: Scores, sql: str) -> Table:
    plain = Table.of(run_sql(scores.database, sql))
    whole = replace(
        plain,
        title=title_of(sql),
        notes=comments(sql, "note") + scores.notes(sql),
        best=_best(plain, sql),
    )
    optional = [name for listing in comments(sql, "optional") for name in listing.split(", ")]

    def says_nothing(column: int, name: str) -> bool:
        values = whole.values(column)
        if (column, name) == (0, "block"):
            return len(set(values)) <= 1 and scores.block_count() <= 1
        return name in optional and all(value is None for value in values)

    return whole.keeping([c for c, name in enumerate(whole.columns) if not says_nothing(c, name)])


def _best(table: Table, sql: str) -> set[Cell]:
    best = set()
    for rivals in [*_rivals_in_columns(table, sql), *_rivals_in_rows(table, sql)]:
        values = {(r, c): table.rows[r][c] for r, c in rivals if table.rows[r][c] is not None}
        if values and len(rivals) > 1:
            lowest = min(values.values())
            best |= {cell for cell, value in values.items() if value == lowest}
    return best


def _rivals_in_columns(table: Table, sql: str) -> Iterator[list[Cell]]:
    def named(listing: str) -> list[int]:
        return [c for c, column in enumerate(table.columns) if column in listing.split(", ")]

    for comment in comments(sql, "lowest"):
        compared, _, grouping = comment.partition(" per ")
        keys = named(grouping)
        groups = defaultdict(list)
        for r, row in enumerate(table.rows):
            groups[tuple(row[key] for key in keys)].append(r)
        for c in named(compared):
            yield from ([(r, c) for r in rows] for rows in groups.values())


def _rivals_in_rows(table: Table, sql: str) -> Iterator[list[Cell]]:
    for comment in comments(sql, "lowest across"):
        for ending in comment.split(", "):
            columns = [c for c, name in enumerate(table.columns) if name.endswith(ending)]
            yield from ([(r, c) for c in columns] for r in range(len(table.rows)))
