"""The report: one HTML file with everything inside it."""

import base64
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
from duckdb import DuckDBPyConnection

from routelab.harness.reporting.figures import Block, Drawing, route_maps, sweep_figure
from routelab.harness.reporting.style import image, styled
from routelab.harness.reporting.verdict import verdicts
from routelab.harness.results.database import SQL, Results, folders_of
from routelab.harness.results.findings import load_findings
from routelab.harness.results.formats import cell_texts, is_numeric
from routelab.harness.results.tables import Table, build_table, notes, scored, table_sql
from routelab.harness.system.files import StrPath, check_writable, write_atomically

_MOST_BLOCKS = 3  # with figures; tables hold them all
_MOST_ROWS = 1000
Item = Table | Drawing


def report(
    results: Results = "results", out: StrPath = "report.html", figures: StrPath | None = None
) -> Path:
    """Writes a report that opens offline, and returns its path.

    Args:
        figures: a folder for each figure as PDF, SVG and PNG.
    """
    check_writable(out)
    database = scored(results)
    with styled():
        sections = {
            title: items for title, found in _sections(database, results) if (items := list(found))
        }
        if figures is not None:
            Path(figures).mkdir(parents=True, exist_ok=True)
            for item in (
                item for items in sections.values() for item in items if isinstance(item, Drawing)
            ):
                for form in ("pdf", "svg", "png"):
                    write_atomically(Path(figures, f"{item.name}.{form}"), image(item.figure, form))
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        page = environment.from_string(
            Path(__file__).with_name("page.html").read_text(encoding="utf-8")
        ).render(
            verdicts=verdicts(database),
            notes=notes(database),
            scope=database.sql(
                "select count(distinct instance_id), count(distinct contender), "
                "coalesce(sum(runs), 0) from cells"
            ).fetchall()[0],
            sections={title: list(map(_shown, items)) for title, items in sections.items()},
        )
    write_atomically(out, page)
    return Path(out)


def _sections(
    database: DuckDBPyConnection, results: Results
) -> Iterator[tuple[str, Iterable[Item]]]:
    said_once = notes(database)

    def tables(*sqls: str) -> Iterator[Table]:
        for sql in sqls:
            if (table := build_table(database, sql if "\n" in sql else table_sql(sql))).rows:
                yield replace(table, notes=[note for note in table.notes if note not in said_once])

    def drawn(kind: str) -> Iterator[Drawing]:
        return (drawing for block in blocks for drawing in getattr(block, kind)())

    def ran(pattern: str) -> bool:
        return bool(
            database.execute(
                "from cells where regexp_matches(solver, ?) limit 1", [pattern]
            ).fetchall()
        )

    numbers = database.sql(
        f"select distinct block from cells order by 1 limit {_MOST_BLOCKS}"
    ).fetchall()
    blocks = [Block(database, number, len(numbers) > 1) for (number,) in numbers]
    yield (
        "Comparison",
        [
            *tables("summary", "pairs"),
            *drawn("profile"),
            *tables("failures", "records", "parameters"),
        ],
    )
    yield (
        "Over time",
        [
            *drawn("convergence"),
            *tables("convergence", "primal-integral", "speedup", "time-to-target"),
        ],
    )
    yield "By instance", [*drawn("sizes"), *tables("sizes", "route-lengths", "instances")]
    yield "Routes", route_maps(database)
    yield (
        "Beside the papers",
        [table for folder in folders_of(results) for table in load_findings(folder)],
    )
    reduction = tables("reduction") if ran("^(sublists|best-sublists|learned-savings)") else ()
    yield "Learned savings", [*reduction, *sweep_figure(database), *tables("sublists-list-length")]
    if ran("^hgs-(gnn|exhaustive)"):
        yield "Learned crossover", [*drawn("effort"), *tables("optimum", "effort", "throughput")]
    yield "Set-up", tables(*(SQL / "setup.sql").read_text().split(";\n\n"))


def _shown(item: Item) -> dict[str, Any]:
    if isinstance(item, Drawing):
        return {
            "caption": item.caption,
            "svg": base64.b64encode(image(item.figure, "svg")).decode(),
        }
    table = replace(item, rows=item.rows[:_MOST_ROWS])
    cut = [f"The first {_MOST_ROWS:,} of {len(item.rows):,} rows; `routelab table` prints all."] * (
        table.rows != item.rows
    )
    return {
        "table": table,
        "cells": cell_texts(table),
        "numeric": is_numeric(table),
        "notes": table.notes + cut,
    }
