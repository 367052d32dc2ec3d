"""`reproduce crossover`: Guichard and Cappart from labels to tables, with controls."""

from pathlib import Path
from typing import Any

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.pools import keep_open
from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.running import run
from routelab.harness.results.findings import save_findings
from routelab.harness.results.tables import Table, table
from routelab.harness.studies.cut_labels import label_cuts
from routelab.harness.studies.cut_training import cut_quality, train_cuts
from routelab.harness.studies.findings import all_done, titled, uses_x, x_instances
from routelab.harness.studies.training import read_labels
from routelab.harness.system.console import say
from routelab.harness.system.extras import install_command, is_installed
from routelab.harness.system.files import StrPath
from routelab.learning.model import shipped_model

_CHOOSERS = ("untrained", "rule", "random")
_LABELLED = {
    "quick": ["generated:customers=60,count=10,seed=1000"],
    "full": [
        "generated:customers=100,count=24,seed=1000",
        "generated:customers=150,count=6,seed=1000",
    ],
}


def reproduce_crossover(
    scale: str = "quick", results: StrPath = "results/crossover", cluster: Cluster | None = None
) -> list[Table]:
    """Labels, trains, runs three experiments, each into a subfolder, and returns the tables.

    The paper's rule runs with the network trained here, on the paper's criterion; without torch,
    with the shipped one. Our own rule always runs with the shipped one.
    """
    folder = Path(results)
    experiments = _experiments(scale, folder)
    with keep_open(cluster or Cluster()) as cluster:
        all_done(label_cuts(_LABELLED[scale], folder, cluster), folder)
        quality, model = _network(folder)
        for name, settings in experiments.items():
            solvers = [
                solver.replace("{model}", model) if isinstance(solver, str) else solver
                for solver in settings.pop("solvers")
            ]
            all_done(
                run(Experiment(solvers=solvers, folder=folder, **settings), folder / name, cluster),
                folder / name,
            )

    optimum, early = table("optimum", folder / "exhaustive"), table("effort", folder / "iterations")
    timed = table("summary", folder / "time")
    findings = [_claims(optimum, early, timed), quality]
    for name in ("", *experiments):
        save_findings(folder / name, findings)
    return [
        *findings,
        titled("Exhaustive", optimum),
        titled("Exhaustive", table("effort", folder / "exhaustive")),
        titled("1,000 iterations", early),
        titled("Equal time", timed),
        titled("Equal time", table("pairs", folder / "time")),
    ]


def _experiments(scale: str, folder: Path) -> dict[str, dict[str, Any]]:
    full = scale == "full"
    if uses_x(scale):
        smallest = x_instances(("train", "validation", "panel"), 1000)[: 5 if full else 1]
        unseen = x_instances(("validation", "panel"), 600 if full else 150)
    else:
        smallest, unseen = (
            ["generated:customers=60,count=2,seed=200"],
            ["generated:customers=100,count=6,seed=200"],
        )
    paper = "hgs-gnn:pick=top{model}"
    return {
        "exhaustive": {
            "instances": smallest,
            "solvers": [
                {"spec": "hgs-exhaustive", "iterations": 150 if full else 30},
                {"spec": "hgs-exhaustive:cuts=20", "iterations": 1000 if full else 300},
                {"spec": "hgs", "iterations": 30_000 if full else 10_000},
            ],
        },
        "iterations": {
            "instances": unseen[:: 3 if full else 1],
            "iterations": 1000,
            "solvers": [
                "hgs",
                paper,
                *(f"hgs-gnn:pick=top,chooser={name}" for name in _CHOOSERS),
                "hgs-gnn",
            ],
        },
        "time": {
            "instances": unseen,
            "seeds": 5 if full else 2,
            "time": "0.002n",
            "solvers": [
                "hgs",
                paper,
                "hgs-gnn",
                *(f"hgs-gnn:chooser={name}" for name in _CHOOSERS),
            ],
        },
    }


def _network(folder: Path) -> tuple[Table, str]:
    """Its quality, and what to add to a spec to use it."""
    if all(map(is_installed, ("torch", "torch_geometric", "onnx"))):
        return train_cuts(folder / "cuts.safetensors", folder, epochs=30), ",model=cuts.safetensors"
    say(f"Using the shipped network. To train one: {install_command('gnn')}")
    return cut_quality(
        shipped_model("cuts-gnn"), read_labels(folder, "cut_labels", "true").held_out
    ), ""


def _claims(optimum: Table, early: Table, timed: Table) -> Table:
    def of(source: Table, solver: str, **where: Any) -> dict[str, Any]:
        def named(name: str) -> bool:
            return name.split(" ")[0].replace("model=cuts.safetensors,", "") == solver

        return next(
            row
            for row in source.to_dicts()
            if named(row["solver"]) and where.items() <= row.items()
        )

    def reached(solver: str) -> str:
        row = of(optimum, solver)
        median = (
            f", at a median of {row['iterations']:,.0f} iterations and {row['seconds']:g} s"
            if row["seconds"]
            else ""
        )
        return f"{solver}: {row['reached']} of {row['runs']} runs{median}"

    def gaps(source: Table, **where: Any) -> str:
        return ", ".join(
            f"{label} {of(source, solver, **where)['mean_gap']:.3f}%"
            for label, solver in (("network", "hgs-gnn:pick=top"), ("hgs", "hgs"))
        )

    rows = [
        ("Exhaustive reaches the optimum in hundreds of iterations", reached("hgs-exhaustive")),
        ("HGS needs thousands", reached("hgs")),
        (
            "The network leads early",
            f"gap at iteration 100: {gaps(early, axis='iteration', at=100)}",
        ),
        ("and then sticks", f"gap at iteration 1,000: {gaps(early, axis='iteration', at=1000)}"),
        ("It loses on time", f"gap at equal time: {gaps(timed)}"),
    ]
    return Table(
        ["the paper's claim", "here"], rows, "Guichard and Cappart: claims and measurements"
    )
