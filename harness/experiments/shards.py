"""Splitting an experiment among jobs that cannot talk to each other, such as those of a job array.

Every job works out the same split, from the experiment alone. Nothing here may depend on what is
stored or on the node, or two jobs would disagree and leave runs undone.
"""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from routelab.harness.experiments.contenders import Contender
from routelab.harness.instances.loading import Case
from routelab.harness.results.shard_folders import shard_folder
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import InputError, require

MAX_SHARDS = 100_000
#: How far above the average a shard's work may go so that compared runs stay together.
_SLACK = 1.25
#: Work is counted in whole microseconds, so that rounding cannot differ between nodes.
_TICKS_PER_SECOND = 1_000_000
_WRITTEN = re.compile(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*")


@dataclass(frozen=True)
class Shard:
    #: From 1.
    number: int
    count: int

    @classmethod
    def parse(cls, given: str | tuple[int, int]) -> "Shard":
        text = "/".join(map(str, given)) if isinstance(given, tuple | list) else str(given)
        written = _WRITTEN.fullmatch(text)
        if not written:
            raise InputError(f"shard {text!r}: write K/N, such as 3/10 for the third of ten")
        number, count = map(int, written.groups())
        require(1 <= count <= MAX_SHARDS, f"shard {text}: N must be from 1 to {MAX_SHARDS:,}")
        require(
            1 <= number <= count,
            f"shard {text}: K must be from 1 to {count}, as in `sbatch --array=1-{count}`",
        )
        return cls(number, count)

    def folder(self, results: StrPath) -> Path:
        """Each has its own: a folder takes one writer, and locks may not reach other nodes."""
        return shard_folder(Path(results), self.number, self.count)


class Share:
    """The runs that fall to one shard."""

    def __init__(
        self, shard: Shard, cases: list[Case], contenders: list[Contender], seeds: list[int]
    ) -> None:
        self._runs = {
            _key(case, entry.contender, piece.seed)
            for number, piece in _dealt(list(_pieces(cases, contenders, seeds)), shard.count)
            if number == shard.number
            for case in piece.cases
            for entry in piece.entries
        }
        own = {case_id for case_id, *_ in self._runs}
        self.cases = [case for case in cases if case.id in own]

    def holds(self, case: Case, contender: Contender, seed: int) -> bool:
        return _key(case, contender, seed) in self._runs


def _key(case: Case, contender: Contender, seed: int) -> tuple[str, str, str, int]:
    return case.id, contender.version.solver, contender.label, seed


class _Entry(NamedTuple):
    contender: Contender
    work: int


class _Piece(NamedTuple):
    """Runs that tables compare with each other, and that so belong on one node."""

    #: One instance, or one batch.
    cases: Sequence[Case]
    seed: int
    #: The longest first.
    entries: list[_Entry]
    work: int

    def apart(self) -> Iterator["_Piece"]:
        return (self._replace(entries=[entry], work=entry.work) for entry in self.entries)


def _pieces(cases: list[Case], contenders: list[Contender], seeds: list[int]) -> Iterator[_Piece]:
    by_batch: dict[int, list[Contender]] = defaultdict(list)
    for contender in contenders:
        by_batch[contender.batch or 1].append(contender)
    for size, rivals in by_batch.items():
        for batch in batches_of(cases, size):
            entries = [_Entry(contender, _work(contender, batch)) for contender in rivals]
            entries.sort(key=attrgetter("work"), reverse=True)
            work = sum(entry.work for entry in entries)
            yield from (_Piece(batch, seed, entries, work) for seed in seeds)


def batches_of(cases: list[Case], size: int) -> Iterator[list[Case]]:
    """The instances of one batch have equally many customers."""
    by_customers: dict[int, list[Case]] = defaultdict(list)
    for case in cases:
        by_customers[case.instance.customers].append(case)
    for alike in by_customers.values():
        for start in range(0, len(alike), size):
            yield alike[start : start + size]


def _work(contender: Contender, batch: list[Case]) -> int:
    core_seconds = contender.work(batch[0].instance.customers) * contender.needs.cpus
    return len(batch) * round(core_seconds * _TICKS_PER_SECOND)


def _dealt(pieces: list[_Piece], count: int) -> Iterator[tuple[int, _Piece]]:
    """Longest first, each to the shard with the least work. One too large is taken apart."""
    average = sum(piece.work for piece in pieces) // count
    loads = [(0, number) for number in range(1, count + 1)]
    for piece in sorted(pieces, key=attrgetter("work"), reverse=True):
        least = loads[0][0]
        unavoidable = max(average, least + piece.entries[0].work)
        fits = least + piece.work <= _SLACK * unavoidable
        for part in [piece] if fits else piece.apart():
            load, number = loads[0]
            heapq.heapreplace(loads, (load + part.work, number))
            yield number, part
