"""Which rows a table, a report or an export is made from."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import TypedDict

import duckdb

from routelab.harness.results.database import SQL, first_line
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import InputError, require, unknown

#: The tables that a selection applies to, and the column that names the solver in each.
_SOLVER_COLUMNS = {"runs": "solver", "sublists": "model"}


class Selection(TypedDict, total=False):
    """The keyword arguments that `table`, `report` and `export` share."""

    #: Specs, or patterns such as `hgs*`.
    solvers: str | Sequence[str]
    #: Whatever `run` takes as instances, or patterns of their names such as `X-n1??-*`.
    instances: StrPath | Sequence[StrPath]
    #: An SQL condition on the columns of the view `runs`, and on `"set"` and `split`.
    where: str | None
    #: A solver, as tables name it. The others are compared with it, and not with each other.
    baseline: str | None
    #: Also each solver's older versions.
    all_versions: bool


def select(
    database: duckdb.DuckDBPyConnection,
    *,
    solvers: str | Sequence[str] = (),
    instances: StrPath | Sequence[StrPath] = (),
    where: str | None = None,
    baseline: str | None = None,
    all_versions: bool = False,
) -> None:
    """Narrows the views of stored rows to the selection, and adds those of shown.sql."""
    patterns = as_list(solvers)
    sources = as_list(instances)
    description = _describe(patterns, sources, where)
    database.execute("set variable all_versions = ?", [all_versions])
    database.execute("set variable selection = ?", [description])
    # The latest version is that of all the results: a selection never brings back an older one.
    database.execute((SQL / "versions.sql").read_text())
    known = [
        name for (name,) in database.sql("select distinct solver from known_versions").fetchall()
    ]
    chosen = _solvers(known, patterns)
    if baseline:
        baseline = _in_full(baseline, known)
        chosen.append(_solver_of(baseline, known))
    database.execute("set variable baseline = ?::text", [baseline or None])
    if description:
        _mark(database, chosen, _instance_ids(database, sources), where)
        database.execute((SQL / "selection.sql").read_text())
    database.execute((SQL / "shown.sql").read_text())
    if description:
        _require_rows(database, description)


def as_list(given: StrPath | Sequence[StrPath]) -> list[str]:
    return [str(given)] if isinstance(given, str | os.PathLike) else list(map(str, given))


def _describe(patterns: list[str], sources: list[str], where: str | None) -> str:
    parts = {"solvers": " or ".join(patterns), "instances": " or ".join(sources), "where": where}
    return "; ".join(f"{word} {value}" for word, value in parts.items() if value)


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name, pattern)


def _solvers(known: list[str], patterns: list[str]) -> list[str]:
    chosen = []
    for pattern in patterns or ["*"]:
        matching = [name for name in known if _matches(name, pattern)]
        if patterns and not matching:
            raise unknown("solver in these results", pattern, sorted(known))
        chosen += matching
    return chosen


def _in_full(baseline: str, known: list[str]) -> str:
    """`ref-hgs` stands for `ref-hgs:patience=20000`, if it can mean nothing else."""
    fitting = [name for name in known if f"{name}:".startswith(f"{baseline}:")]
    return fitting[0] if len(fitting) == 1 else baseline


def _solver_of(baseline: str, known: list[str]) -> str:
    """In tables, a spec may be followed by a version, a CPU or a limit."""
    fitting = [name for name in known if f"{baseline} ".startswith(f"{name} ")]
    if not fitting:
        raise unknown("baseline", baseline, sorted(known))
    return max(fitting, key=len)


def _instance_ids(database: duckdb.DuckDBPyConnection, sources: list[str]) -> list[str]:
    stored = database.sql("""
        select distinct instance_id, instance, distances from (
            select instance_id, instance, distances from all_runs
            union all
            select instance_id, instance, distances from all_sublists
        )
    """).fetchall()
    chosen = []
    for source in sources or ["*"]:
        ids = [instance_id for instance_id, name, _ in stored if _matches(name, source)]
        if sources and not ids:
            ids = _ids_of_source(source, stored)
            require(ids, f"{source}: these results hold none of those instances")
        chosen += ids
    return chosen


def _ids_of_source(source: str, stored: list[tuple[str, str, str]]) -> list[str]:
    """A table of stops alone stands for its name, under whatever capacity and matrix it ran."""
    from routelab.harness.instances.sources import bare_tables

    if names := {path.stem for path in bare_tables(source)}:
        return [each for each, name, _ in stored if name in names]
    wanted = set(_fingerprints(source, {distances for _, _, distances in stored}))
    return [each for each, _, _ in stored if each.partition("-k")[0] in wanted]


def _fingerprints(source: str, conventions: Iterable[str]) -> Iterator[str]:
    """Of the source's instances, under each distance convention that they may have run with."""
    from routelab.harness.instances.sources import read_instances

    for instance in read_instances(source):
        yield instance.fingerprint
        for distances in set(conventions) - {instance.distances}:
            with suppress(InputError):
                yield replace(instance, distances=distances).fingerprint


def _mark(
    database: duckdb.DuckDBPyConnection, solvers: list[str], ids: list[str], where: str | None
) -> None:
    """Lists the selected rows. A condition on columns that only one table has empties the other."""
    database.execute("create temp table selected_solvers as select unnest(?::text[])", [solvers])
    database.execute("create temp table selected_instances as select unnest(?::text[])", [ids])
    database.execute("create temp table selected (run_id text)")
    errors = []
    for table, solver in _SOLVER_COLUMNS.items():
        rows = database.sql(f"""
            select {table}.*, "set", split from {table} join instances using (instance_id)
            where {solver} in (from selected_solvers) and instance_id in (from selected_instances)
        """)
        try:
            rows.filter(where or "true").select("run_id").insert_into("selected")
        except duckdb.BinderException as error:
            errors.append(error)
        except duckdb.Error as error:
            raise InputError(f"where {where}: {first_line(error)}") from None
    if len(errors) == len(_SOLVER_COLUMNS):
        raise InputError(f"where {where}: {first_line(errors[0])}")


def _require_rows(database: duckdb.DuckDBPyConnection, description: str) -> None:
    def filled(*views: str) -> bool:
        return any(database.sql(f"from {view} limit 1").fetchall() for view in views)

    if not filled("shown_runs", "shown_sublists"):
        hint = (
            "; --all-versions shows older versions, of which some do" if filled("selected") else ""
        )
        raise InputError(f"no run fits the selection ({description}){hint}")
