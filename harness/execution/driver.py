"""The one path from jobs to stored rows, for solver runs, labels and sweeps alike."""

import math
from dataclasses import dataclass
from operator import itemgetter

from routelab.harness.execution.batch import Batch
from routelab.harness.execution.campaign import Campaign
from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.fan_out import PoolMap, fan_out
from routelab.harness.execution.ledger import Ledger, Setbacks
from routelab.harness.execution.pools import Pool, open_pool
from routelab.harness.execution.stream import Stream
from routelab.harness.execution.supervision import default_memory
from routelab.harness.results.store import ABOUT_A_FAILURE, Row, Writer
from routelab.harness.system.console import Meter


@dataclass(frozen=True)
class Tally:
    """Rows asked for, rows computed just now, and rows of all those asked for that are failures."""

    total: int
    computed: int
    failed: int
    #: The estimated core-seconds of the rows that were still to compute.
    work: float
    #: Rows that did not get their core. No table compares them, and the next call redoes them.
    disturbed: int = 0
    #: A line for each of the first few failures that were stored before this call.
    earlier_failures: tuple[str, ...] = ()


def execute(
    batch: Batch,
    writer: Writer,
    cluster: Cluster,
    retry_failed: bool = False,
    dry_run: bool = False,
) -> Tally:
    """Computes and stores the rows that are missing. A row counts as done once it is on disk."""
    batch.load()
    total, missing, earlier = _take_stock(batch, writer, cluster, retry_failed)
    batch.check(missing)
    work = sum(job.work for job in batch.jobs(missing))
    new = Setbacks()
    if not dry_run:
        if missing:
            new = _compute(batch, missing, work, writer, cluster)
        batch.save()
    failed = earlier.failed + new.failed
    return Tally(total, len(missing), failed, work, new.disturbed, tuple(earlier.lines))


def pursue(campaign: Campaign, writer: Writer, pool: Pool) -> None:
    """Computes and stores the rows that a campaign asks for, until it asks for no more."""
    done_before, count = campaign.progress()
    with Meter(campaign.noun, count, count - done_before) as meter:

        def show(_stored: int, failed: int, _work: float) -> None:
            done, _ = campaign.progress()
            if done > done_before:
                meter.show(done, failed, done - done_before)

        ledger = Ledger(campaign, writer, show, pool.slots)
        try:
            Stream(pool, ledger).follow(campaign.next_job)
        finally:
            ledger.flush()
    writer.compact(everything=True)


def settled_rows(
    campaign: Campaign, writer: Writer, cluster: Cluster, retry_failed: bool
) -> dict[str, Row]:
    """The stored runs that are not to be done again, by `task_id`, without routes and traces."""
    measured = "instance_id", "seed", "cost_in_time", "seconds", "cpu_seconds"
    rows = writer.rows([*ABOUT_A_FAILURE, *measured])
    latest = {row["task_id"]: row for row in sorted(rows, key=itemgetter("finished"))}
    return {
        task_id: row
        for task_id, row in latest.items()
        if row["status"] == "ok"
        or not (retry_failed or _deserves_another_try(row, campaign, cluster))
    }


def _take_stock(
    batch: Batch, writer: Writer, cluster: Cluster, retry_failed: bool
) -> tuple[int, set[str], Setbacks]:
    """How many rows are asked for, which of them are to do, and the failures among the others."""
    succeeded, unsuccessful = writer.stock()
    total = 0
    missing = set()
    earlier = Setbacks()
    for task_id in batch.ids():
        total += 1
        if task_id in succeeded:
            continue
        row = unsuccessful.get(task_id)
        if row is None or retry_failed or _deserves_another_try(row, batch, cluster):
            missing.add(task_id)
        else:
            earlier.add(row)
    return total, missing, earlier


def _deserves_another_try(row: Row, batch: Batch, cluster: Cluster) -> bool:
    """It was not the solver's fault, or it met a limit that has been raised since."""
    if row.get("stopped_by") == "timeout":
        return (batch.timeout(row) or math.inf) > row["timeout"]
    if row.get("stopped_by") == "memory":
        default = 0.0 if cluster.remote else default_memory()
        return (cluster.memory or default) > row["memory_limit"]
    return row["status"] == "disturbed"


def _compute(
    batch: Batch, missing: set[str], work: float, writer: Writer, cluster: Cluster
) -> Setbacks:
    with open_pool(cluster, batch.needs()) as pool, Meter(batch.noun, len(missing), work) as meter:
        batch.begin()
        ledger = Ledger(batch, writer, meter.show, pool.slots)
        try:
            Stream(pool, ledger).run(job for job in batch.jobs(missing) if not job.spread)
            # Runs that fan out go last and one at a time: none waits for a core that another holds.
            for job in batch.jobs(missing):
                if job.spread:
                    ledger.flush()
                    pool_map = PoolMap(pool)
                    outcome = fan_out(job.spread, job.shared, pool_map, cluster)
                    ledger.add(job, outcome, pool_map.cpu_seconds)
        finally:
            ledger.flush()
    writer.compact(everything=True)
    return ledger.setbacks
