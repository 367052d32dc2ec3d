"""The subfolders that `run --shard` writes, which are read as parts of one results folder."""

import re
from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from pathlib import Path

import pyarrow as pa

from routelab.harness.results.store import Row, Writer
from routelab.harness.system.hashing import digest

_NAME = re.compile(r"shard-\d+-of-(\d+)")
_VERSION_LENGTH = 10


def shard_folder(results: Path, number: int, count: int) -> Path:
    return results / f"shard-{number}-of-{count}"


def shard_folders(results: Path) -> list[Path]:
    return sorted(each for each in results.glob("shard-*/") if _NAME.fullmatch(each.name))


def common_versions(folders: list[Path]) -> pa.Table:
    """The name that a version in a shard's folder has in common with those of the other shards.

    A version is named after the files that its first run read. So a solver with a file for each
    instance gets another name in each shard, though its code and its files are the same.
    """
    latest: dict[tuple[Path, str, str], list[Row]] = defaultdict(list)
    for folder in folders:
        if shard := _NAME.fullmatch(folder.name):
            records = sorted(Writer(folder, "versions").rows(), key=itemgetter("finished"))
            for solver, record in {each["solver"]: each for each in records}.items():
                latest[folder.parent, shard[1], solver].append(record | {"folder": str(folder)})
    renamed = []
    for (_, count, _), records in latest.items():
        alike = list(_like_the_newest(records))
        names = sorted({record["version"] for record in alike})
        if len(names) > 1:
            common = digest(count, names)[:_VERSION_LENGTH]
            renamed += [record | {"common": common} for record in alike]
    columns = dict.fromkeys(("folder", "solver", "version", "common"), pa.string())
    return pa.Table.from_pylist(renamed, pa.schema(columns))


def _like_the_newest(records: list[Row]) -> Iterator[Row]:
    """Those of the same code, which found the same in each file that several of them read."""
    records = sorted(records, key=itemgetter("finished"), reverse=True)
    seen: dict[str, str] = {}
    for record in records:
        inputs = {entry["name"]: entry["state"] for entry in record["inputs"]}
        agrees = all(seen.get(name, state) == state for name, state in inputs.items())
        if agrees and record["code"] == records[0]["code"]:
            seen |= inputs
            yield record
