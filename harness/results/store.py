"""A results folder: one subfolder of immutable Parquet files for each table.

A file is written under a temporary name and renamed, so it is whole or absent. Its name ends in its
CRC-32. Compaction writes the merged file before it deletes the parts; a crash in between leaves
rows twice, which the views ignore and the next writer removes.
"""

import errno
import fcntl
import json
import os
import re
import uuid
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from routelab.harness.results.schema import FORMAT_KEY, FORMAT_VERSION, SCHEMAS
from routelab.harness.system.console import say
from routelab.harness.system.files import write_atomically
from routelab.solvers.errors import InputError, require

Row = dict[str, Any]

_NAME = re.compile(r"[0-9a-f]{16}-([0-9a-f]{8})\.parquet")
#: From a file system without locks, such as Lustre mounted without `flock`.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
_FAN_IN = 16
_TIERS = (0, 128_000, 2_000_000)  # bytes; files of one tier are merged, larger ones are left alone
_MERGED_KEY = b"routelab_merged"
_CHECKED_BYTES = 256_000_000  # in a larger table, only `repair` reads every byte
ABOUT_A_FAILURE = (
    "task_id",
    "finished",
    "status",
    "error",
    "solver",
    "instance",
    "time_limit",
    "batch",
    "timeout",
    "memory_limit",
    "stopped_by",
)


class DamagedFileError(InputError):
    pass


class FolderLock:
    """Readers share the lock on a results folder; deleting files needs it alone."""

    def __init__(self, folder: Path, mode: int = fcntl.LOCK_SH) -> None:
        self._descriptor: int | None = None
        self._descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(self._descriptor, mode)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                self.release()
                raise
        except BaseException:
            self.release()
            raise

    def release(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    close = __del__ = release


def _listed(folder: Path) -> list[Path]:
    return sorted(file for file in folder.glob("*.parquet") if not file.name.startswith("."))


def sound_files(folder: Path) -> list[Path]:
    """The files of one table. A damaged one, or one from a later release, is refused by name."""
    files = _listed(folder)
    thorough = sum(file.stat().st_size for file in files) <= _CHECKED_BYTES
    for file in files:
        _check(file, thorough)
    return files


def _check(file: Path, thorough: bool) -> None:
    try:
        metadata = pq.read_metadata(file).metadata or {}
        name = _NAME.fullmatch(file.name)
        if thorough and name and zlib.crc32(file.read_bytes()) != int(name[1], 16):
            raise OSError("checksum")
    except (pa.ArrowException, OSError):
        raise DamagedFileError(
            f"{file}: this file is damaged; `routelab repair` sets it aside, and running the "
            "experiment again redoes its runs"
        ) from None
    require(FORMAT_KEY in metadata, f"{file}: this file was not written by routelab; move it away")
    require(
        (version := int(metadata[FORMAT_KEY])) <= FORMAT_VERSION,
        f"{file}: results format {version} is newer than this routelab reads; upgrade it",
    )


def repair(results: str | os.PathLike[str] = "results") -> list[Path]:
    """Renames damaged files to `*.damaged`, so that their runs count as missing. Returns them."""
    require(Path(results).is_dir(), f"{results}: there is no such results folder")
    damaged = []
    for file in (file for table in SCHEMAS for file in _listed(Path(results, table))):
        try:
            _check(file, thorough=True)
        except DamagedFileError:
            damaged.append(file.rename(file.with_suffix(".damaged")))
    return damaged


class Stock(NamedTuple):
    """The tasks of a table, by `task_id`."""

    succeeded: set[str]
    #: The last attempt of each that has ever failed, with the columns that say how.
    unsuccessful: dict[str, Row]


class Writer:
    """Adds rows to one table. Only `open_writer` makes one that may write."""

    def __init__(self, results: Path, table: str) -> None:
        self._results = results
        self._folder = results / table
        self._schema = SCHEMAS[table]

    def stock(self) -> Stock:
        stock = Stock(set(), {})
        for file in sound_files(self._folder):
            parquet = pq.ParquetFile(file)
            statuses = parquet.read(["task_id", "status"])
            is_ok = pc.equal(statuses["status"], "ok")
            stock.succeeded.update(statuses["task_id"].filter(is_ok).to_pylist())
            if not pc.all(is_ok).as_py():
                columns = [name for name in ABOUT_A_FAILURE if name in parquet.schema_arrow.names]
                for row in parquet.read(columns).filter(pc.invert(is_ok)).to_pylist():
                    other = stock.unsuccessful.get(row["task_id"], row)
                    stock.unsuccessful[row["task_id"]] = max(row, other, key=itemgetter("finished"))
        return stock

    def rows(self, columns: list[str] | None = None, **values: str) -> list[Row]:
        """Those with these values. They must be few enough to hold."""
        if not self._folder.is_dir():
            return []
        rows = []
        with closing(FolderLock(self._results)):
            for file in sound_files(self._folder):
                table = pq.ParquetFile(file).read(columns and [*columns, *values])
                for column, value in values.items():
                    table = table.filter(pc.equal(table[column], value))
                rows += table.to_pylist()
        return rows

    def append(self, rows: list[Row]) -> None:
        self._write(pa.Table.from_pylist(rows, self._schema))

    def _write(self, table: pa.Table) -> None:
        sink = pa.BufferOutputStream()
        pq.write_table(table, sink, compression="zstd", row_group_size=20_000)
        data = sink.getvalue().to_pybytes()
        write_atomically(
            self._folder / f"{uuid.uuid4().hex[:16]}-{zlib.crc32(data):08x}.parquet", data
        )

    def compact(self, everything: bool = False) -> None:
        """Merges small files: once there are enough of a size, or with `everything` at any rate."""
        enough = 2 if everything else _FAN_IN
        for low, high in pairwise(_TIERS):
            while len(parts := self._sized(low, high)[: 4 * _FAN_IN]) >= enough:
                with self._alone() as alone:
                    if not alone:
                        return
                    self._merge(parts)

    def _merge(self, parts: list[Path]) -> None:
        for part in parts:
            _check(part, thorough=True)
        tables = [pq.ParquetFile(part).read() for part in parts]
        merged = pa.concat_tables(tables, promote_options="default")
        names = json.dumps([part.name for part in parts])
        self._write(merged.replace_schema_metadata({**self._schema.metadata, _MERGED_KEY: names}))
        for part in parts:
            part.unlink()

    def tidy(self) -> None:
        """Removes what a killed writer left: unfinished files, and parts that were merged."""
        for partial in self._folder.glob("*.parquet.*.tmp"):
            partial.unlink()
        with self._alone() as alone:
            files = {file.name: file for file in sound_files(self._folder)} if alone else {}
            merged = [
                pq.read_metadata(file).metadata.get(_MERGED_KEY, "[]") for file in files.values()
            ]
            for name in {name for names in merged for name in json.loads(names)} & files.keys():
                files[name].unlink()

    def _sized(self, low: int, high: int) -> list[Path]:
        return [file for file in _listed(self._folder) if low <= file.stat().st_size < high]

    @contextmanager
    def _alone(self) -> Iterator[bool]:
        """Whether no query is open. Deleting can wait; it must not pull files from under one."""
        lock = None
        with suppress(BlockingIOError):
            lock = FolderLock(self._results, fcntl.LOCK_EX | fcntl.LOCK_NB)
        try:
            yield lock is not None
        finally:
            if lock:
                lock.release()


@contextmanager
def open_writer(results: Path, table: str) -> Iterator[Writer]:
    """Waits for any other writer of this table to finish, so that no run is done twice."""
    folder = results / table
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(
            f"{results}: cannot be used as a results folder: {error.strerror}"
        ) from None
    try:
        lock = FolderLock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        say(f"Waiting for another routelab that is writing to {folder}.")
        lock = FolderLock(folder, fcntl.LOCK_EX)
    try:
        writer = Writer(results, table)
        writer.tidy()
        yield writer
    finally:
        lock.release()


def add_missing(results: Path, table: str, facts: list[Row]) -> None:
    """Stores those that the table lacks. A fact has a `task_id`, and is no outcome of a run."""
    if not facts:
        return
    with open_writer(results, table) as writer:
        stored = writer.stock().succeeded
        missing = {fact["task_id"]: fact for fact in facts if fact["task_id"] not in stored}
        if missing:
            writer.append([fact | {"run_id": key, "status": "ok"} for key, fact in missing.items()])
            writer.compact()
