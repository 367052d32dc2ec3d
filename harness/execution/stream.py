"""Keeping a pool busy with jobs, of which there may be millions."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from queue import Empty, SimpleQueue
from typing import NamedTuple

from routelab.harness.execution.batch import Job
from routelab.harness.execution.ledger import FLUSH_SECONDS, Ledger
from routelab.harness.execution.pools import LocalPool, Pending, Pool
from routelab.harness.execution.tasks import INCOMPLETE, Outcome

#: How often a run is tried that does not get its core. Any blip spoils a short one.
_ATTEMPTS = 4
_ATTEMPTS_IF_SHORT = 8
_SHORT_SECONDS = 0.5
_LARGEST_CHUNK = 16
#: The jobs under way for each worker, if they depend on earlier results.
_LEAN_WINDOW = 1.25

#: Gives up to so many further jobs.
_Draw = Callable[[int], Iterable[Job]]


class _Attempt(NamedTuple):
    job: Job
    number: int = 1


class Stream:
    """Jobs go out in chunks, which grow while workers finish them in one go."""

    def __init__(self, pool: Pool, ledger: Ledger) -> None:
        self._pool = pool
        self._ledger = ledger
        self._under_way: dict[Pending, list[_Attempt]] = {}
        self._finished: SimpleQueue[Pending] = SimpleQueue()
        self._waiting: deque[_Attempt] = deque()
        self._chunk_size = 1

    def run(self, jobs: Iterator[Job]) -> None:
        self._run(lambda count: islice(jobs, count), self._pool.window)

    def follow(self, next_job: Callable[[], Job | None]) -> None:
        """For jobs that depend on earlier results: each is asked for as late as can be."""

        def one_job(_: int) -> list[Job]:
            job = None if self._waiting else next_job()
            return [job] if job else []

        self._run(one_job, self._lean_window)

    def _lean_window(self) -> int:
        """A few jobs wait, to bridge the way to a worker and to make an autoscaler grow."""
        if isinstance(self._pool, LocalPool):
            return 1
        return min(math.ceil(_LEAN_WINDOW * self._pool.slots()), self._pool.window())

    def _run(self, draw: _Draw, window: Callable[[], int]) -> None:
        self._fill(draw, window)
        while self._under_way:
            with suppress(Empty):
                self._collect(self._finished.get(timeout=FLUSH_SECONDS / 2))
            self._fill(draw, window)
            self._ledger.flush_if_due()

    def _fill(self, draw: _Draw, window: Callable[[], int]) -> None:
        while len(self._under_way) < window():
            lacking = max(self._chunk_size - len(self._waiting), 0)
            self._waiting += map(_Attempt, draw(lacking))
            if not self._waiting:
                return
            chunk = self._next_chunk()
            pending = self._pool.submit([(job.shared, job.task) for job, _ in chunk])
            self._under_way[pending] = chunk
            pending.add_done_callback(self._finished.put)

    def _next_chunk(self) -> list[_Attempt]:
        chunk = [self._waiting.popleft()]
        needs = chunk[0].job.task.needs()
        while self._waiting and len(chunk) < self._chunk_size:
            if self._waiting[0].job.task.needs() != needs:
                break
            chunk.append(self._waiting.popleft())
        return chunk

    def _collect(self, pending: Pending) -> None:
        chunk = self._under_way.pop(pending)
        outcomes = self._pool.outcomes(pending)
        self._waiting += chunk[len(outcomes) :]
        if outcomes[-1].was_quick:
            self._chunk_size = min(2 * len(chunk), _LARGEST_CHUNK)
        else:
            self._chunk_size = max(len(outcomes) // 2, 1)
        for attempt, outcome in zip(chunk, outcomes, strict=False):
            if outcome.status == INCOMPLETE:
                self._waiting.append(attempt)
            elif _lacked_its_core(outcome) and attempt.number < _most_attempts(attempt.job):
                job = replace(attempt.job, task=attempt.job.task.again(outcome.value))
                self._waiting.append(_Attempt(job, attempt.number + 1))
            else:
                self._ledger.add(attempt.job, outcome)


def _lacked_its_core(outcome: Outcome) -> bool:
    return outcome.status == "ok" and any(row.get("status") == "disturbed" for row in outcome.value)


def _most_attempts(job: Job) -> int:
    return _ATTEMPTS_IF_SHORT if job.work < _SHORT_SECONDS else _ATTEMPTS
