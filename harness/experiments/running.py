"""Running an experiment."""

from collections.abc import Sequence
from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.driver import Tally, execute
from routelab.harness.experiments.config import Experiment, read_experiment
from routelab.harness.experiments.plan import Plan
from routelab.harness.results.store import Writer, open_writer
from routelab.harness.system.files import StrPath


def run(
    experiment: Experiment | StrPath,
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    retry_failed: bool = False,
    redo: str | Sequence[str] = (),
    dry_run: bool = False,
) -> Tally:
    """Does the runs of an experiment, or of a TOML file, that `results` does not hold yet.

    Args:
        retry_failed: also redo the runs that are stored as failures.
        redo: solvers to run anew, as a new version, after a change that routelab cannot see.
        dry_run: only count the runs. `computed` and `work` are then what a real call would do.
    """
    if not isinstance(experiment, Experiment):
        experiment = read_experiment(experiment)
    cluster = cluster or Cluster()
    folder = Path(results)
    plan = Plan(experiment, cluster, folder, [redo] if isinstance(redo, str) else redo)
    if dry_run:
        return execute(plan, Writer(folder, plan.table), cluster, retry_failed, dry_run)
    with open_writer(folder, plan.table) as writer:
        return execute(plan, writer, cluster, retry_failed)
