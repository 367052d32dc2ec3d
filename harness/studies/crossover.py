"""`reproduce crossover`: Guichard and Cappart from labels to tables, with controls."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.pools import keep_open
from routelab.harness.results.findings import save_findings
from routelab.harness.results.headings import with_words
from routelab.harness.results.table import Table
from routelab.harness.studies.batches import require_success
from routelab.harness.studies.crossover_claims import at_equal_time, effort_to_optimum, gaps_at
from routelab.harness.studies.cut_labels import label_cuts
from routelab.harness.studies.cut_training import cut_quality, train_cuts
from routelab.harness.studies.measured import Entry, Measured, measure
from routelab.harness.studies.scales import UNSEEN, uses_x, x_instances
from routelab.harness.studies.training import GNN_MODULES, read_labels
from routelab.harness.system.console import say
from routelab.harness.system.extras import install_command, is_installed
from routelab.harness.system.files import StrPath
from routelab.learning.model import shipped_model

_MODEL = "cuts.safetensors"
_CONTROLS = ("untrained", "rule", "random")
_EARLY_ITERATION = 100
_LAST_ITERATION = 1000


@dataclass(frozen=True)
class _Scale:
    labelled: list[str]
    #: For the exhaustive crossover, and the iterations of its three solvers.
    smallest: list[str]
    with_all_cuts: int
    with_sampled_cuts: int
    with_one_cut: int
    exhaustive_seeds: int
    until_best_known: bool
    #: For the network, at equal iterations and at equal time.
    counted: list[str]
    timed: list[str]
    time: str
    seeds: int


def reproduce_crossover(
    scale: str = "quick", results: StrPath = "results/crossover", cluster: Cluster | None = None
) -> list[Table]:
    """Labels, trains, runs three experiments, each into a subfolder, and returns the tables.

    The paper's rule runs with the network trained here, on the paper's criterion; without torch,
    with the shipped one. Our own rule always runs with the shipped one.
    """
    folder = Path(results)
    size = _scale(scale)
    with keep_open(cluster or Cluster()) as cluster:
        require_success(label_cuts(size.labelled, folder, cluster, twice=True), folder)
        quality, paper = _network(folder)

        def experiment(
            name: str, instances: list[str], *entries: Entry, seeds: int = 1
        ) -> Measured:
            return measure(instances, list(entries), seeds, folder / name, folder, cluster)

        to_optimum = partial(Entry, until_best_known=size.until_best_known)
        all_cuts = to_optimum("hgs-exhaustive", iterations=size.with_all_cuts)
        sampled = to_optimum("hgs-exhaustive:cuts=20", iterations=size.with_sampled_cuts)
        one_cut = to_optimum("hgs", iterations=size.with_one_cut)
        exhaustive = experiment(
            "exhaustive", size.smallest, all_cuts, sampled, one_cut, seeds=size.exhaustive_seeds
        )

        controls = [f"hgs-gnn:pick=top,chooser={name}" for name in _CONTROLS]
        specs = [paper, "hgs", "hgs-gnn", *controls]
        by_count = [Entry(spec, iterations=_LAST_ITERATION) for spec in specs]
        counted = experiment("iterations", size.counted, *by_count)

        controls = [f"hgs-gnn:chooser={name}" for name in _CONTROLS]
        specs = [paper, "hgs", "hgs-gnn", *controls]
        by_time = [Entry(spec, time=size.time) for spec in specs]
        timed = experiment("time", size.timed, *by_time, seeds=size.seeds)

    rows = [
        (
            "Exhaustive reaches the optimum in hundreds of iterations",
            effort_to_optimum(exhaustive, all_cuts),
        ),
        ("HGS needs thousands", effort_to_optimum(exhaustive, one_cut)),
        ("The network leads early", gaps_at(counted, by_count[0], by_count[1], _EARLY_ITERATION)),
        ("and then sticks", gaps_at(counted, by_count[0], by_count[1], _LAST_ITERATION)),
        ("It loses on time", at_equal_time(timed, by_time[0], by_time[1])),
    ]
    title = "Guichard and Cappart: claims and measurements"
    findings = [with_words(Table(["the paper's claim", "here"], rows, title)), quality]
    for name in ("", "exhaustive", "iterations", "time"):
        save_findings(folder / name, findings)
    return [
        *findings,
        _titled("Exhaustive", exhaustive.table("optimum")),
        _titled("Exhaustive", exhaustive.table("effort")),
        _titled("Equal iterations", counted.table("effort")),
        _titled("Equal time", timed.table("summary")),
        _titled("Equal time", timed.table("pairs")),
    ]


def _scale(scale: str) -> _Scale:
    if uses_x(scale):
        smallest = x_instances(("train", *UNSEEN), 1000)
        unseen = x_instances(UNSEEN, 600)
    else:
        smallest = ["generated:customers=60,count=2,seed=200"]
        unseen = ["generated:customers=100,count=10,seed=200"]
    if scale == "full":
        return _Scale(
            labelled=[
                "generated:customers=100,count=24,seed=1000",
                "generated:customers=150,count=6,seed=1000",
            ],
            smallest=smallest[:5],
            with_all_cuts=500,
            with_sampled_cuts=2500,
            with_one_cut=50_000,
            exhaustive_seeds=3,
            until_best_known=True,
            counted=unseen[::3],
            timed=unseen,
            time="0.002n",
            seeds=5,
        )
    return _Scale(
        labelled=["generated:customers=60,count=10,seed=1000"],
        smallest=smallest[:1],
        with_all_cuts=30,
        with_sampled_cuts=300,
        with_one_cut=10_000,
        exhaustive_seeds=1,
        until_best_known=False,  # generated instances have no best-known cost
        counted=unseen[:5],
        timed=unseen[:10],  # significance takes ten instances, with six solvers
        time="0.004n",
        seeds=1,
    )


def _network(folder: Path) -> tuple[Table, str]:
    """Its quality, and the spec of the paper's rule with it."""
    if all(map(is_installed, GNN_MODULES)):
        return train_cuts(folder / _MODEL, folder, epochs=30), f"hgs-gnn:pick=top,model={_MODEL}"
    say(f"Using the shipped network. To train one: {install_command('gnn')}")
    held_out = read_labels(folder, "cut_labels").held_out
    return cut_quality(shipped_model("cuts-gnn"), held_out), "hgs-gnn:pick=top"


def _titled(prefix: str, table: Table) -> Table:
    return replace(table, title=f"{prefix}. {table.title}")
