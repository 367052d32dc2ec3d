"""Writing a user's solver, and running it on a small instance."""

import textwrap

import routelab
from routelab import Cluster, Experiment
from tests.support import INPUTS

PLAIN = str(INPUTS / "plain.vrp")
#: Two feasible solutions of it, as source code. The second is the better.
ALONE = "[[c] for c in range(1, instance.customers + 1)]"
PAIRS = "[[1, 2], [3, 4], [5, 6], [7]]"


def write(path, source, executable=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(source).lstrip("\n"))
    if executable:
        path.chmod(0o755)


def stored(folder):
    """All rows, the oldest first."""
    relation = routelab.query("from runs order by finished", folder / "results")
    return routelab.Table.of(relation).to_dicts()


def run(folder, solvers, memory=None, retry_failed=False, redo=(), **settings):
    """The tally, and the newest row of each solver."""
    settings = {"instances": PLAIN, "time": 1} | settings
    experiment = Experiment(solvers=solvers, folder=folder, **settings)
    cluster = Cluster(1, memory=memory)
    tally = routelab.run(
        experiment, folder / "results", cluster, retry_failed=retry_failed, redo=redo
    )
    return tally, {row["solver"].removeprefix("my.py:"): row for row in stored(folder)}
