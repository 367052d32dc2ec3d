"""Running an experiment."""

from pathlib import Path

from harness.execution.driver import Tally, execute
from harness.execution.pools import Cluster
from harness.experiments.config import Experiment, read_experiment
from harness.experiments.plan import Plan, case_columns
from harness.files import StrPath
from harness.instances.loading import Case
from harness.results.store import Writer, digest, open_writer


def run(
    experiment: Experiment | StrPath,
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    retry_failed: bool = False,
    dry_run: bool = False,
) -> Tally:
    """Does the runs of an experiment, or of a TOML file, that `results` does not hold yet.

    Args:
        retry_failed: also redo the runs that are stored as failures.
        dry_run: only count them. `computed` and `work` are then what a real call would do.
    """
    if not isinstance(experiment, Experiment):
        experiment = read_experiment(experiment)
    cluster, folder = cluster or Cluster(), Path(results)
    plan = Plan(experiment, cluster)
    if dry_run:
        return execute(plan, Writer(folder, plan.table), cluster, retry_failed, dry_run)
    with open_writer(folder, plan.table) as writer:
        _store_places(plan.cases, folder)
        return execute(plan, writer, cluster, retry_failed)


def _store_places(cases: list[Case], folder: Path) -> None:
    """Coordinates and reference routes, so that a report can draw maps from the folder alone."""
    with open_writer(folder, "places") as writer:
        stored, rows = writer.statuses(), []
        for case in cases:
            task_id = digest(case.id, case.reference and case.reference.cost)
            if task_id not in stored:
                row = case_columns(case) | {"task_id": task_id, "run_id": task_id, "status": "ok"}
                if case.instance.coordinates is not None:
                    row["x"], row["y"] = case.instance.coordinates.T.astype("f4")
                rows.append(row | {"reference_routes": case.reference and case.reference.routes})
        if rows:
            writer.append(rows)
            writer.compact()
