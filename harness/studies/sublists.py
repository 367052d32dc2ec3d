"""`reproduce sublists`: Legrand et al. from labels to tables, with controls."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.pools import keep_open
from routelab.harness.results.findings import save_findings
from routelab.harness.results.headings import with_words
from routelab.harness.results.table import Table
from routelab.harness.studies.batches import require_success
from routelab.harness.studies.edge_labels import SHARES, label_edges
from routelab.harness.studies.edge_training import COLUMNS, train_edges
from routelab.harness.studies.measured import Entry, Measured, measure
from routelab.harness.studies.scales import UNSEEN, uses_x, x_instances
from routelab.harness.studies.sweep import sweep_sublists
from routelab.harness.system.files import StrPath

_MODELS = {share: f"mlp-p{share}.safetensors" for share in SHARES}
_PAPERS_SHARE = 0.02


def _constructing(scorer: str) -> Entry:
    return Entry(f"learned-savings:rebuilds=0,scorer={scorer}")


def _rebuilding(scorer: str) -> Entry:
    return Entry(f"learned-savings:rebuilds=1000000,scorer={scorer}", time="0.0009n")


_SAVINGS = Entry("savings")
_SUBLISTS = Entry(f"sublists:model={_MODELS[_PAPERS_SHARE]}")
_BEST_SUBLISTS = Entry(f"best-sublists:model={_MODELS[_PAPERS_SHARE]}")
#: Each learned method, and the methods that make the same effort without a model.
_CONTROLS = {
    _BEST_SUBLISTS: [
        Entry("best-sublists:scorer=shortest"),
        Entry("best-sublists:scorer=random"),
        Entry("shaped-savings"),
    ],
    _constructing("gnn"): [_constructing("nearest")],
    _rebuilding("gnn"): [_rebuilding(scorer) for scorer in ("nearest", "shortest", "random")],
}


def reproduce_sublists(
    scale: str = "quick", results: StrPath = "results/sublists", cluster: Cluster | None = None
) -> list[Table]:
    """Labels, trains an MLP for each p, sweeps l, runs the controls, and returns the tables.

    `full` trains on the 50 `train` instances of X and reports on the other 50. `quick` takes those
    of up to 250 customers, or generated ones if X is absent.
    """
    folder = Path(results)
    labelled, unseen = _instances(scale)
    entries = [_SAVINGS, _SUBLISTS, Entry("learned-savings")]
    for learned, controls in _CONTROLS.items():
        entries += [learned, *controls]
    with keep_open(cluster or Cluster()) as cluster:
        require_success(label_edges(labelled, folder, cluster), folder)
        rates = [
            train_edges(folder / name, folder, share=share).rows[0]
            for share, name in _MODELS.items()
        ]
        scorers = [*_MODELS.values(), "shortest", "random"]
        swept = sweep_sublists(unseen, folder, cluster, scorers=scorers, folder=folder)
        require_success(swept, folder)
        measured = measure(unseen, entries, 1, folder, folder, cluster)

    title = "The paper's MLP on the edges of held-out instances"
    classes = with_words(Table(COLUMNS, rates, title))
    findings = [_claims(measured, classes), classes, _against_controls(measured)]
    save_findings(folder, findings)
    return [*findings, measured.table("reduction"), measured.table("sublists-list-length")]


def _instances(scale: str) -> tuple[list[str], list[str]]:
    """Those to label, and those to report on."""
    if not uses_x(scale):
        return (
            ["generated:customers=100,150,count=10,seed=100"],
            ["generated:customers=120,200,count=6,seed=200"],
        )
    most_customers = 1000 if scale == "full" else 250
    unseen = x_instances(UNSEEN, most_customers)
    return unseen + x_instances(("train",), most_customers), unseen


def _claims(measured: Measured, classes: Table) -> Table:
    def reduction(entry: Entry) -> str:
        row = measured.row("reduction", entry)
        assert row is not None
        margin = f" (±{row['ci95']:.2f})" if row["ci95"] else ""
        return f"{row['reduction']:.2f}%{margin} in {1000 * row['mean_seconds']:.1f} ms"

    def balance(row: dict[str, Any]) -> str:
        return (
            f"p = {row['p']}: accuracy {row['accuracy']:.3f}, "
            f"recall {row['good_recall']:.3f} good, {row['bad_recall']:.3f} bad"
        )

    smallest_p, *_, largest_p = classes.to_dicts()
    rows = [
        (
            "SubLists is slightly better than savings, in similar time",
            f"{reduction(_SUBLISTS)}; savings {reduction(_SAVINGS)}",
        ),
        ("Best SubLists is almost 1.5% better", reduction(_BEST_SUBLISTS)),
        *((f"(control: {entry.spec})", reduction(entry)) for entry in _CONTROLS[_BEST_SUBLISTS]),
        ("A small p lowers accuracy and balances the classes", balance(smallest_p)),
        ("", balance(largest_p)),
    ]
    title = "Legrand et al.: claims and measured cost reductions"
    return with_words(Table(["the paper's claim", "here"], rows, title))


def _against_controls(measured: Measured) -> Table:
    rows = [
        tuple(measured.pair(learned, control).values())
        for learned, controls in _CONTROLS.items()
        for control in controls
    ]
    title = "Each learned method against its controls, at equal effort"
    pairs = measured.table("pairs")
    note = f"The correction is for all {len(measured.rows('pairs'))} pairs of the study's solvers."
    return replace(pairs, rows=rows, title=title, notes=[*pairs.notes, note])
