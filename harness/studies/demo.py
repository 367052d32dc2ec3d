"""`routelab demo`."""

from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.running import run
from routelab.harness.reporting.page import report
from routelab.harness.results.table import Table
from routelab.harness.results.tables import table
from routelab.harness.system.files import StrPath

EXPERIMENT = Experiment(
    instances="generated:customers=100,150,200,300,count=3",
    solvers=["savings", "learned-savings", "hgs", "auto"],
    time="0.004n",
    seeds=2,
)


def demo(results: StrPath = "demo-results", cluster: Cluster | None = None) -> tuple[Table, Path]:
    """Compares four solvers on generated instances. Returns the summary and the report's path."""
    run(EXPERIMENT, results, cluster)
    return table("summary", results), report(results, Path(results, "report.html"))
