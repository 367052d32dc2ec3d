"""The one path from jobs to stored rows, for solver runs, labels and sweeps alike."""

import datetime
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from typing import Any

from routelab.harness.execution.pools import Cluster, Pool, PoolMap, open_pool
from routelab.harness.execution.tasks import Outcome, Shared, Task, UnfitNodeError
from routelab.harness.execution.worker import attempt
from routelab.harness.results.store import Row, Writer
from routelab.harness.system.console import Meter, say
from routelab.harness.system.hashing import digest

_FLUSH_SECONDS = 0.5


@dataclass
class Job:
    #: What is known of each row beforehand, `task_id` included. The task returns the rest of each.
    rows: list[Row]
    shared: Shared
    task: Task
    #: Estimated seconds.
    work: float
    #: For a task that spreads over all workers itself: what to call here instead of sending it.
    fan_out: Callable[[PoolMap], list[Row]] | None = None


@dataclass(frozen=True)
class Tally:
    """Rows asked for, rows computed just now, and rows of all those asked for that are failures."""

    total: int
    computed: int
    failed: int
    #: The estimated core-seconds of the rows that were still to compute.
    work: float


class Batch:
    """The jobs of one command. Subclasses make them lazily: there may be millions."""

    table: str
    noun: str

    def ids(self) -> Iterator[str]:
        """The `task_id` of every row, done or not."""
        raise NotImplementedError

    def jobs(self, missing: set[str]) -> Iterator[Job]:
        """The jobs for the missing rows, longest first."""
        raise NotImplementedError

    def check(self, missing: set[str]) -> None:
        """Refuses, before any job runs, what cannot be done."""

    def begin(self) -> None:
        """Called once it is settled that jobs will run."""


def execute(
    batch: Batch,
    writer: Writer,
    cluster: Cluster,
    retry_failed: bool = False,
    dry_run: bool = False,
) -> Tally:
    """Computes and stores the rows that are missing. A row counts as done once it is on disk."""
    stored, total, failed, missing = writer.statuses(), 0, 0, set()
    for task_id in batch.ids():
        ok = stored.get(task_id)
        total += 1
        if ok is None or (retry_failed and not ok):
            missing.add(task_id)
        else:
            failed += not ok
    del stored
    batch.check(missing)
    work = sum(job.work for job in batch.jobs(missing))
    if dry_run or not missing:
        return Tally(total, len(missing), failed, work)

    batch.begin()
    with open_pool(cluster) as pool, Meter(batch.noun, len(missing), work) as meter:
        ledger = _Ledger(writer, meter)
        try:
            _stream(pool, (job for job in batch.jobs(missing) if not job.fan_out), ledger)
            for job in batch.jobs(missing):
                if job.fan_out:
                    ledger.flush()
                    ledger.add(job, _fan_out(job.fan_out, pool))
        finally:
            ledger.flush()
    writer.compact(everything=True)
    return Tally(total, len(missing), failed + ledger.failed, work)


def _stream(pool: Pool, jobs: Iterator[Job], ledger: "_Ledger") -> None:
    under_way: dict[Future[Outcome], Job] = {}
    finished: SimpleQueue[Future[Outcome]] = SimpleQueue()
    while True:
        while len(under_way) < pool.window() and (job := next(jobs, None)):
            future = pool.submit(job.shared, job.task)
            under_way[future] = job
            future.add_done_callback(finished.put)
        if not under_way:
            return
        try:
            future = finished.get(timeout=_FLUSH_SECONDS / 2)
            ledger.add(under_way.pop(future), pool.outcome(future))
        except Empty:
            pass
        ledger.flush_if_due()


def _fan_out(work: Callable[[PoolMap], list[Row]], pool: Pool) -> Outcome:
    """Such runs go one at a time, after the others: none waits for a core that another holds."""
    pool_map = PoolMap(pool)
    outcome = attempt(lambda: work(pool_map))
    if outcome.status == "fatal":
        raise UnfitNodeError(outcome.error)
    outcome.host = ",".join(sorted(pool_map.hosts)) or outcome.host
    return outcome


class _Ledger:
    """Collects finished rows, writes them in batches, and only then reports them."""

    def __init__(self, writer: Writer, meter: Meter) -> None:
        self._writer, self._meter = writer, meter
        self._rows: list[Row] = []
        self._flushed, self._done, self._work, self.failed = -1e9, 0, 0.0, 0

    def add(self, job: Job, outcome: Outcome) -> None:
        common: dict[str, Any] = {
            key: getattr(outcome, key)
            for key in ("status", "error", "host", "cpu", "software", "cpu_seconds", "output")
        }
        common["finished"] = datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
        for known, found in zip(job.rows, outcome.value or [{}] * len(job.rows), strict=True):
            row = common | known | found
            # What a time limit yields depends on the CPU, so that is part of such a run's identity.
            timed = row.get("time_limit") is not None
            row["run_id"] = digest(row["task_id"], row["cpu"]) if timed else row["task_id"]
            self._rows.append(row)
        self._work += job.work

    def flush_if_due(self) -> None:
        if time.monotonic() - self._flushed >= _FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if not self._rows:
            return
        self._writer.append(self._rows)
        rows, self._rows = self._rows, []
        self._flushed, self._done = time.monotonic(), self._done + len(rows)
        for row in rows:
            if row["status"] != "ok":
                self.failed += 1
                if self.failed <= 5:
                    say(
                        f"{row['status']}: {row.get('solver', 'task')} on {row['instance']}: "
                        f"{row['error']}"
                    )
        self._meter.show(self._done, self.failed, self._work)
        self._writer.compact()
