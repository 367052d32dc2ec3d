"""DuckDB over one or more results folders."""

import glob
import os
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import duckdb

from routelab.harness.instances.catalogue import CATALOGUE
from routelab.harness.results.best_known import apply_best_known
from routelab.harness.results.schema import SCHEMAS
from routelab.harness.results.shard_folders import common_versions, shard_folders
from routelab.harness.results.store import FolderLock, sound_files
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import InputError, require

Results = StrPath | Sequence[StrPath]
SQL = Path(__file__).with_name("sql")
_WITH_COMMON_VERSION = """* replace (coalesce((
    select common from common_versions c
    where (c.folder, c.solver, c.version)
        = (parse_dirpath(parse_dirpath(own.filename)), own.solver, own.version)
), version) as version)"""


def connect(results: Results = "results") -> duckdb.DuckDBPyConnection:
    """A connection with the views `runs` and `traces`, on the results as they are now.

    While it lives, running experiments put off merging their files.
    """
    folders = folders_of(results)
    if not any(holds_results(folder, table) for folder in folders for table in SCHEMAS):
        within = next(folders[0].glob("*/runs"), None)
        hint = f"; try one of its subfolders, such as {within.parent.name}" if within else ""
        raise InputError(f"{folders[0]}: this folder holds no results{hint}")
    locks = [FolderLock(folder) for folder in folders]
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    for lock in locks:
        weakref.finalize(database, lock.release)
    database.execute("set enable_progress_bar = false")
    database.from_arrow(common_versions(folders)).create("common_versions")
    for table in SCHEMAS:
        _attach(database, table, folders)
    if any(holds_results(folder, "tunings") for folder in folders):
        database.execute((SQL / "tuned.sql").read_text())
    _load_catalogue(database)
    database.execute((SQL / "views.sql").read_text())
    apply_best_known(database, folders)
    database.execute((SQL / "attempts.sql").read_text())
    return database


def folders_of(results: Results) -> list[Path]:
    named = [results] if isinstance(results, str | os.PathLike) else results
    paths = [path.resolve() for name in named for path in _matching(name)]
    return list(dict.fromkeys(each for path in paths for each in (path, *shard_folders(path))))


def _matching(name: StrPath) -> list[Path]:
    """The folder of that name, or the results folders that a pattern like results/* matches."""
    if os.path.isdir(name):
        return [Path(name)]
    matches = map(Path, sorted(glob.glob(os.path.expanduser(name), recursive=True)))
    folders = [
        path
        for path in matches
        if shard_folders(path) or any(holds_results(path, table) for table in SCHEMAS)
    ]
    require(folders, f"{name}: there is no such results folder; `routelab run` makes one")
    return folders


def holds_results(folder: Path, table: str) -> bool:
    return any((folder / table).glob("[!.]*.parquet"))


def _attach(database: duckdb.DuckDBPyConnection, table: str, folders: list[Path]) -> None:
    """Makes the views stored_TABLE, with every row, and all_TABLE, with those that count."""
    stored = _stored(database, table, folders)
    if table in ("runs", "versions") and database.sql("from common_versions").fetchall():
        stored = stored.set_alias("own").select(_WITH_COMMON_VERSION)
    stored.create_view(f"stored_{table}")
    rows = f"stored_{table}"
    if _may_have_repeats(table, folders):
        database.execute((SQL / "superseded.sql").read_text().format(table=table))
        if database.sql(f"from superseded_{table} limit 1").fetchall():
            rows += f" anti join superseded_{table} using (filename, file_row_number)"
    database.execute(
        f"create view all_{table} as select * exclude (filename, file_row_number) from {rows}"
    )


def _may_have_repeats(table: str, folders: list[Path]) -> bool:
    """`versions` is a log, in which no row replaces another. attempts.sql reads those of `runs`."""
    is_stored = any(holds_results(folder, table) for folder in folders)
    return table == "runs" or (is_stored and table != "versions")


def _stored(
    database: duckdb.DuckDBPyConnection, table: str, folders: list[Path]
) -> duckdb.DuckDBPyRelation:
    files = [glob.escape(str(file)) for folder in folders for file in sound_files(folder / table)]
    empty = database.from_arrow(SCHEMAS[table].empty_table())
    if not files:
        return empty.select("*, '' as filename, 0 as file_row_number")
    stored = database.read_parquet(
        files, union_by_name=True, filename=True, file_row_number=True, hive_partitioning=False
    )
    # Files of an earlier format lack some columns.
    lacking = [
        f'null::{kind} as "{column}"'
        for column, kind in zip(empty.columns, empty.types, strict=True)
        if column not in stored.columns
    ]
    return stored.select(", ".join(["*", *lacking]))


def _load_catalogue(database: duckdb.DuckDBPyConnection) -> None:
    """One row for each fingerprint: M-n200-k16 and M-n200-k17 hold the same numbers."""
    database.execute(
        "create table catalogue as from read_csv(?, header = true, all_varchar = true) "
        "qualify row_number() over (partition by fingerprint order by cost::double) = 1",
        [glob.escape(str(CATALOGUE))],
    )


def query(sql: str, results: Results = "results") -> duckdb.DuckDBPyRelation:
    """Runs SQL on the views. The relation offers `.fetchall()`, `.to_arrow_table()` and `.df()`."""
    return run_sql(connect(results), sql)


def run_sql(database: duckdb.DuckDBPyConnection, sql: str) -> Any:
    try:
        relation = database.sql(sql)
    except duckdb.Error as error:
        raise InputError(f"SQL: {first_line(error)}") from None
    return database.sql("select 'done' as statement") if relation is None else relation


def first_line(error: Exception) -> str:
    return " ".join(str(error).split("\n\n")[0].split())
