"""Running an experiment."""

from collections.abc import Sequence
from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.driver import Tally, execute
from routelab.harness.experiments.config import Experiment, read_experiment
from routelab.harness.experiments.plan import Plan
from routelab.harness.experiments.shards import Shard
from routelab.harness.results.shard_folders import shard_folders
from routelab.harness.results.store import Writer, open_writer
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import require


def run(
    experiment: Experiment | StrPath,
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    retry_failed: bool = False,
    redo: str | Sequence[str] = (),
    dry_run: bool = False,
    shard: str | tuple[int, int] | None = None,
) -> Tally:
    """Does the runs of an experiment, or of a TOML file, that `results` does not hold yet.

    Args:
        retry_failed: also redo the runs that are stored as failures.
        redo: solvers to run anew, as a new version, after a change that routelab cannot see.
        dry_run: only count the runs. `computed` and `work` are then what a real call would do.
        shard: `"3/10"` or `(3, 10)` does the third of ten parts of about equal cost, and stores it
            in `results/shard-3-of-10`. Reading `results` takes in all the parts.
    """
    if not isinstance(experiment, Experiment):
        experiment = read_experiment(experiment)
    require(
        not any(entry.space for entry in experiment.solvers),
        "a solver has a `space`, which is for `routelab tune`; `run` takes a `grid` or `vary`",
    )
    if experiment.test:
        say("The `test` instances are for `routelab tune`. This runs on the `instances`.")
    cluster = cluster or Cluster()
    part = None if shard is None else Shard.parse(shard)
    # Each shard would make a version of its own, and tables show one version of a solver.
    require(not (part and redo), "shards cannot redo a solver; give them a new results folder")
    folder = part.folder(results) if part else Path(results)
    if shard_folders(folder):
        say(f"{folder} holds shards. Their runs are only reused with the same --shard K/N.")
    plan = Plan(experiment, cluster, folder, [redo] if isinstance(redo, str) else redo, part)
    if dry_run:
        return execute(plan, Writer(folder, plan.table), cluster, retry_failed, dry_run)
    with open_writer(folder, plan.table) as writer:
        return execute(plan, writer, cluster, retry_failed)
