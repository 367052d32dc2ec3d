"""`reproduce sublists`: Legrand et al. from labels to tables, with controls."""

from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.pools import keep_open
from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.running import run
from routelab.harness.results.findings import save_findings
from routelab.harness.results.scores import Scores
from routelab.harness.results.tables import Table, build_table, table_sql
from routelab.harness.studies.edge_labels import SHARES, label_edges
from routelab.harness.studies.edge_training import COLUMNS, train_edges
from routelab.harness.studies.findings import all_done, uses_x, x_instances
from routelab.harness.studies.sweep import sweep_sublists
from routelab.harness.system.files import StrPath

_MODEL = "mlp-p0.02.safetensors"
_CONTROLS = ("best-sublists:scorer=shortest", "best-sublists:scorer=random", "shaped-savings")
_SCORERS = ("gnn", "nearest", "shortest", "random")
_EQUAL_TIME = "0.0009n"


def reproduce_sublists(
    scale: str = "quick", results: StrPath = "results/sublists", cluster: Cluster | None = None
) -> list[Table]:
    """Labels, trains an MLP for each p, sweeps l, runs the controls, and returns the tables.

    `full` trains on the 50 `train` instances of X and reports on the other 50. `quick` takes those
    of up to 250 customers, or generated ones if X is absent.
    """
    folder, most = Path(results), 1000 if scale == "full" else 250
    if uses_x(scale):
        unseen = x_instances(("validation", "panel"), most)
        labelled = unseen + x_instances(("train",), most)
    else:
        labelled = ["generated:customers=100,150,count=10,seed=100"]
        unseen = ["generated:customers=120,200,count=6,seed=200"]
    experiment = Experiment(
        instances=unseen,
        folder=folder,
        solvers=[
            "savings",
            f"sublists:model={_MODEL}",
            f"best-sublists:model={_MODEL}",
            *_CONTROLS,
            "learned-savings",
            {"spec": "learned-savings:rebuilds=0", "grid": {"scorer": ["gnn", "nearest"]}},
            {
                "spec": "learned-savings:rebuilds=1000000",
                "grid": {"scorer": _SCORERS},
                "time": _EQUAL_TIME,
            },
        ],
    )
    with keep_open(cluster or Cluster()) as cluster:
        all_done(label_edges(labelled, folder, cluster), folder)
        models = {share: f"mlp-p{share}.safetensors" for share in SHARES}
        rows = [
            train_edges(folder / name, folder, share=share).rows[0]
            for share, name in models.items()
        ]
        scorers = [*models.values(), "shortest", "random"]
        all_done(sweep_sublists(unseen, folder, cluster, scorers=scorers, folder=folder), folder)
        all_done(run(experiment, folder, cluster), folder)

    database = Scores(folder)
    reduction, lengths, pairs = (
        build_table(database, table_sql(name))
        for name in ("reduction", "sublists-list-length", "pairs")
    )
    classes = Table(COLUMNS, rows, "The paper's MLP on the edges of held-out instances")
    findings = [_claims(reduction, classes), classes, _against_controls(pairs)]
    save_findings(folder, findings)
    return [*findings, reduction, lengths]


def _claims(reduction: Table, classes: Table) -> Table:
    found = {row["solver"]: row for row in reduction.to_dicts()}

    def figure(solver: str) -> str:
        row = next(row for name, row in found.items() if name.split(" ")[0] == solver)
        return f"{row['reduction']:.2f}% in {1000 * row['mean_seconds']:.1f} ms"

    def balance(row: dict[str, float]) -> str:
        return (
            f"p = {row['p']}: accuracy {row['accuracy']:.3f}, "
            f"recall {row['good_recall']:.3f} good, {row['bad_recall']:.3f} bad"
        )

    by_p = classes.to_dicts()
    rows = [
        (
            "SubLists is slightly better than savings, in similar time",
            f"{figure(f'sublists:model={_MODEL}')}; savings {figure('savings')}",
        ),
        ("Best SubLists is almost 1.5% better", figure(f"best-sublists:model={_MODEL}")),
        *((f"(control: {control})", figure(control)) for control in _CONTROLS),
        ("A small p lowers accuracy and balances the classes", balance(by_p[0])),
        ("", balance(by_p[-1])),
    ]
    return Table(
        ["the paper's claim", "here"], rows, "Legrand et al.: claims and measured cost reductions"
    )


def _against_controls(pairs: Table) -> Table:
    def family(name: str) -> str:
        return next(
            (word for word in ("rebuilds=0", "rebuilds=1000000") if word in name),
            "best" if name.startswith(("best-", "shaped")) else name,
        )

    def learned(name: str) -> bool:
        return "model=" in name or "scorer=gnn" in name

    solver, against = map(pairs.columns.index, ("solver", "against"))
    rows = [
        r
        for r in pairs.rows
        if family(r[solver]) == family(r[against]) and learned(r[solver]) != learned(r[against])
    ]
    return Table(
        pairs.columns,
        rows,
        "Each learned method against its controls, at equal effort",
        pairs.notes,
    )
