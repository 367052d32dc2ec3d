"""Tables: SQL files over the scores. A file's first comment is its title.

Further comments say how it is shown:

    -- note: Text                                     printed below it
    -- optional: at_least, at_most                    columns that are left out when empty
    -- lowest: mean_gap, best_gap per block, size     bold in each column, among rows of one group
    -- lowest across: _mean, _best                    bold in each row, among columns that end so
    -- groups: mean, best                             columns like hgs_mean stand under their solver
    -- on request: seconds                            columns that are left out unless asked for
    -- closing row: Mean                              names the last row, if its first value is null
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from routelab.harness.results.database import SQL, Results, run_sql
from routelab.harness.results.headings import Digits, split_column, with_words
from routelab.harness.results.scores import Scores, comments
from routelab.harness.results.selection import Selection, as_list
from routelab.harness.results.table import Cell, Heading, Table
from routelab.harness.system.files import StrPath, blame, read_text
from routelab.solvers.errors import unknown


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


def table(
    name: StrPath,
    results: Results = "results",
    *,
    columns: str | Sequence[str] = (),
    digits: int | None = None,
    cost_digits: int | None = None,
    **selection: Unpack[Selection],
) -> Table:
    """A table by name, such as `summary`, or from a .sql file of your own.

    Args:
        columns: those to show, by their names in CSV. In `instances`, each solver has `mean`,
            `best`, `gap` and `seconds`.
        digits: the decimals of gaps, times and other figures.
        cost_digits: those of costs.
        selection: which rows to make it from.
    """
    sql = table_sql(name)
    chosen = [word.strip() for listing in as_list(columns) for word in listing.split(",") if word]
    precision = Digits(digits, cost_digits)
    built = build_table(Scores(results, **selection), sql, chosen, precision)
    return built if name in table_names() else _under_own_names(built, sql)


def build_table(
    scores: Scores, sql: str, columns: Sequence[str] = (), digits: Digits | None = None
) -> Table:
    digits = digits or Digits()
    scores.database.execute("set variable digits = ?", [digits.figures])
    scores.database.execute("set variable cost_digits = ?", [digits.costs])
    built = Table.of(run_sql(scores.database, sql))
    notes = comments(sql, "note") + scores.notes(sql)
    built = replace(built, title=title_of(sql), notes=notes, best=_best(built, sql))
    built = _with_closing_row(built, sql)
    kept = _chosen(built, sql, columns) if columns else _usual(built, sql)
    if built.columns[0] == "block":
        # Rows of different blocks must never look comparable.
        is_needed = len(set(built.values(0))) > 1 or scores.block_count() > 1 or "block" in columns
        kept = [c for c in kept if c != 0]
        kept = [0, *kept] if is_needed else kept
    return with_words(built.keeping(kept), _listed(sql, "groups"), digits)


def _listed(sql: str, key: str) -> list[str]:
    return [name for listing in comments(sql, key) for name in listing.split(", ")]


def _under_own_names(table: Table, sql: str) -> Table:
    """A user's columns may not mean what ours of the same name do."""
    headings = {}
    for column, heading in table.headings.items():
        group, name = split_column(column, _listed(sql, "groups"))
        headings[column] = Heading(name, group, heading.number_format)
    return replace(table, headings=headings)


def _with_closing_row(table: Table, sql: str) -> Table:
    names = comments(sql, "closing row")
    if not names or not table.rows or table.rows[-1][0] is not None:
        return table
    return replace(table, rows=table.rows[:-1], closing=(names[0], *table.rows[-1][1:]))


def _usual(table: Table, sql: str) -> list[int]:
    measures = _listed(sql, "groups")
    on_request = _listed(sql, "on request")
    optional = _listed(sql, "optional")
    kept = []
    for c, column in enumerate(table.columns):
        _, name = split_column(column, measures)
        is_empty = name in optional and all(value is None for value in table.values(c))
        if name not in on_request and not is_empty:
            kept.append(c)
    return kept


def _chosen(table: Table, sql: str, wanted: Sequence[str]) -> list[int]:
    """The columns before the groups all stay, unless some of them are named."""
    measures = _listed(sql, "groups")
    places = {split_column(column, measures): c for c, column in enumerate(table.columns)}
    names = list(dict.fromkeys(name for _, name in places))
    for name in wanted:
        if name not in names:
            raise unknown("column", name, names)
    leading = [name for name in wanted if ("", name) in places]
    kept = [places["", name] for name in leading or names if ("", name) in places]
    for group in dict.fromkeys(group for group, _ in places if group):
        kept += [places[group, name] for name in wanted if (group, name) in places]
    return list(dict.fromkeys(kept))


def _best(table: Table, sql: str) -> set[Cell]:
    best = set()
    for rivals in [*_rivals_in_columns(table, sql), *_rivals_in_rows(table, sql)]:
        values = {(r, c): table.rows[r][c] for r, c in rivals if table.rows[r][c] is not None}
        if values and len(rivals) > 1:
            lowest = min(values.values())
            best |= {cell for cell, value in values.items() if value == lowest}
    return best


def _rivals_in_columns(table: Table, sql: str) -> Iterator[list[Cell]]:
    names = [split_column(column, _listed(sql, "groups"))[1] for column in table.columns]

    def named(listing: str) -> list[int]:
        return [c for c, name in enumerate(names) if name in listing.split(", ")]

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
