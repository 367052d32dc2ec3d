"""Collects finished rows, writes them in batches, and only then reports them."""

import datetime
import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from routelab.harness.execution.batch import Batch, Job
from routelab.harness.execution.tasks import Outcome
from routelab.harness.results.store import Row, Writer
from routelab.harness.system.console import say

FLUSH_SECONDS = 0.5
_MOST_LINES = 5
_FROM_OUTCOME = (
    "status",
    "error",
    "host",
    "cpu",
    "software",
    "machine",
    "cpu_seconds",
    "output",
    "timeout",
    "memory_limit",
    "stopped_by",
)


@dataclass
class Setbacks:
    """The rows that are not `ok`."""

    failed: int = 0
    disturbed: int = 0
    #: About the first few.
    lines: list[str] = field(default_factory=list)

    def add(self, row: Row) -> None:
        if row["status"] == "disturbed":
            self.disturbed += 1
        else:
            self.failed += 1
        if len(self.lines) < _MOST_LINES:
            solver = row.get("solver") or "task"
            self.lines.append(f"{row['status']}: {solver} on {row['instance']}: {row['error']}")


class Ledger:
    def __init__(
        self,
        batch: Batch,
        writer: Writer,
        show: Callable[[int, int, float], None],
        workers: Callable[[], int],
    ) -> None:
        """`show` is told the rows that are stored, the failures among them, and their work."""
        self._workers = workers
        self._batch = batch
        self._writer = writer
        self._show = show
        self._rows: list[Row] = []
        self._flushed_at = -math.inf
        self._stored = 0
        self._work = 0.0
        self.setbacks = Setbacks()

    def add(self, job: Job, outcome: Outcome, helpers_cpu_seconds: float = 0.0) -> None:
        common = {column: getattr(outcome, column) for column in _FROM_OUTCOME}
        common["finished"] = now()
        common["workers"] = self._workers()
        common["cpu_seconds"] /= len(job.rows)
        found = outcome.value or job.task.salvage(outcome) or [{}] * len(job.rows)
        for known_part, found_part in zip(job.rows, found, strict=True):
            row = common | known_part | found_part
            row["cpu_seconds"] += helpers_cpu_seconds
            self._rows.append(row | job.identify(row, outcome))
        self._work += job.work
        if job.then:
            job.then(self._rows[-len(job.rows) :], outcome)

    def flush_if_due(self) -> None:
        if time.monotonic() - self._flushed_at >= FLUSH_SECONDS:
            self.flush()

    def flush(self) -> None:
        if not self._rows:
            return
        self._batch.save()
        self._writer.append(self._rows)
        rows = self._rows
        self._rows = []
        self._flushed_at = time.monotonic()
        self._stored += len(rows)
        said = len(self.setbacks.lines)
        for row in rows:
            if row["status"] != "ok":
                self.setbacks.add(row)
        for line in self.setbacks.lines[said:]:
            say(line)
        self._show(self._stored, self.setbacks.failed, self._work)
        self._writer.compact()


def now() -> datetime.datetime:
    """As the column `finished` holds it: in UTC, without a zone."""
    return datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
