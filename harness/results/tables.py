"""Tables: SQL files over the scores. A file's first comment is its title.

Two more comments mark the best values:

    -- lowest: mean_gap, best_gap per block, size     in each column, among rows of one group
    -- lowest across: _mean, _best                    in each row, among columns with that ending
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from routelab.harness.results import statistics
from routelab.harness.results.database import SQL, Results, connect, first_line, run_sql
from routelab.harness.system.files import StrPath, blame, read_text
from routelab.solvers.errors import InputError, unknown


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    title: str = ""
    notes: list[str] = field(default_factory=list)
    #: The (row, column) of each value to stress.
    best: set[tuple[int, int]] = field(default_factory=set)

    @classmethod
    def of(cls, relation: duckdb.DuckDBPyRelation) -> "Table":
        try:
            return cls(relation.columns, relation.fetchall())
        except duckdb.Error as error:
            raise InputError(f"SQL: {first_line(error)}") from None

    def to_dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_arrow(self) -> pa.Table:
        return pa.table(
            [[row[k] for row in self.rows] for k in range(len(self.columns))], self.columns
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


def table(name: StrPath, results: Results = "results", *, all_versions: bool = False) -> Table:
    """A table by name, such as `summary`, or from a .sql file of your own."""
    sql = table_sql(name)
    return build_table(scored(results, all_versions=all_versions), sql)


def scored(results: Results, *, all_versions: bool = False) -> duckdb.DuckDBPyConnection:
    """A connection that also has what scores.sql defines."""
    database = connect(results)
    statistics.register(database)
    database.execute("set variable all_versions = ?", [all_versions])
    database.execute((SQL / "versions.sql").read_text())
    database.execute((SQL / "scores.sql").read_text())
    return database


def notes(database: duckdb.DuckDBPyConnection) -> list[str]:
    return [note for (note,) in database.sql((SQL / "notes.sql").read_text()).fetchall()]


def build_table(database: duckdb.DuckDBPyConnection, sql: str) -> Table:
    plain = Table.of(run_sql(database, sql))
    columns, rows = plain.columns, plain.rows
    if columns[0] == "block" and len({row[0] for row in rows}) <= 1 and not _has_blocks(database):
        columns, rows = columns[1:], [row[1:] for row in rows]
    title = re.match(r"-- *(.*)", sql)
    remarks = re.findall(r"^-- note: (.*)", sql, re.MULTILINE)
    if re.search(r"\b(cells|scores|pair_tests|improvements)\b", sql):
        remarks += notes(database)
    return Table(columns, rows, title[1] if title else "", remarks, _best(sql, columns, rows))


def _has_blocks(database: duckdb.DuckDBPyConnection) -> bool:
    return bool(database.sql("from cells where block > 1 limit 1").fetchall())


def _best(sql: str, columns: list[str], rows: list[tuple[Any, ...]]) -> set[tuple[int, int]]:
    def named(listing: str) -> list[int]:
        return [k for k, column in enumerate(columns) if column in listing.split(", ")]

    groups: dict[Any, list[tuple[int, int]]] = {}
    for values, _, keys in (
        x.partition(" per ") for x in re.findall(r"^-- lowest: (.*)", sql, re.MULTILINE)
    ):
        for r, row in enumerate(rows):
            for c in named(values):
                groups.setdefault((c, *(row[k] for k in named(keys))), []).append((r, c))
    for endings in re.findall(r"^-- lowest across: (.*)", sql, re.MULTILINE):
        for ending in endings.split(", "):
            for r in range(len(rows)):
                groups[ending, r] = [
                    (r, c) for c, name in enumerate(columns) if name.endswith(ending)
                ]
    best = set()
    for cells in groups.values():
        filled = [(r, c) for r, c in cells if rows[r][c] is not None]
        lowest = min((rows[r][c] for r, c in filled), default=None)
        best |= {(r, c) for r, c in filled if rows[r][c] == lowest and len(cells) > 1}
    return best
