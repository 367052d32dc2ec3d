"""`train edges`."""

import numpy as np

from routelab.harness.results.database import Results
from routelab.harness.results.tables import Table
from routelab.harness.studies.training import Labels, read_labels, save_model, show_epoch
from routelab.harness.system.extras import need_extra
from routelab.harness.system.files import StrPath, check_writable
from routelab.learning.edges.features import DEGREE, GRAPH_FEATURES, PAPER_FEATURES
from routelab.learning.edges.labels import BAD, GOOD
from routelab.solvers.errors import require, unknown

COLUMNS = [
    "scorer",
    "p",
    "instances",
    "edges",
    "accuracy",
    "good_precision",
    "good_recall",
    "bad_precision",
    "bad_recall",
]


def train_edges(
    out: StrPath,
    results: Results = "results",
    *,
    scorer: str = "mlp",
    share: float = 0.02,
    epochs: int | None = None,
    seed: int = 1,
) -> Table:
    """Trains an edge scorer on stored labels and writes it to `out`.

    Returns how well it classifies the edges of the instances that were held out.

    Args:
        scorer: `mlp`, the paper's, on the labels with p = `share`; or `gnn`.
    """
    if scorer not in ("mlp", "gnn"):
        raise unknown("scorer", scorer, ["mlp", "gnn"])
    check_writable(out)
    trainer = _train_mlp if scorer == "mlp" else _train_gnn
    held_out, logits = trainer(out, results, share, epochs, seed)
    weight = _joined(held_out, "weight")
    decided = (weight > GOOD) | (weight < BAD)
    truth, guess = weight[decided] > GOOD, logits[decided] > 0
    rates = [(truth == guess).mean()]
    for kind in (True, False):
        hits = ((truth == kind) & (guess == kind)).sum()
        rates += [hits / max((guess == kind).sum(), 1), hits / max((truth == kind).sum(), 1)]
    instances = len({row["instance_id"] for row in held_out})
    row = (
        scorer,
        share if scorer == "mlp" else None,
        instances,
        len(truth),
        *(round(float(r), 4) for r in rates),
    )
    return Table(COLUMNS, [row], "Classification of the edges of held-out instances")


def _joined(rows: list[Labels], column: str) -> np.ndarray:
    return np.concatenate([row[column] for row in rows])


def _train_mlp(
    out: StrPath, results: Results, share: float, epochs: int | None, seed: int
) -> tuple[list[Labels], np.ndarray]:
    from routelab.learning.edges.mlp import MlpScorer, fit_mlp

    train, held_out = read_labels(results, "edge_labels", "p = ?", share)
    good, epochs = _joined(train, "weight") > GOOD, epochs or 40
    require(
        good.any() and not good.all(), "the labels need both good and bad edges; try a larger p"
    )
    features = [
        _joined(rows, "features").reshape(-1, len(PAPER_FEATURES)) for rows in (train, held_out)
    ]
    how = f"routelab train edges --p {share:g} --epochs {epochs} --seed {seed}"
    model = save_model(out, "edges-mlp", fit_mlp(features[0], good, seed, epochs), train, how)
    return held_out, MlpScorer(model).logits(features[1])


def _train_gnn(
    out: StrPath, results: Results, share: float, epochs: int | None, seed: int
) -> tuple[list[Labels], np.ndarray]:
    for module in ("torch", "torch_geometric", "onnx"):
        need_extra(module, "gnn")
    from routelab.learning.inference import Network
    from routelab.learning.networks import EdgeNetwork, Sample, export, fit

    def sample(row: Labels) -> Sample:
        near, weight = (row[column].reshape(-1, DEGREE) for column in ("j", "weight"))
        return Sample(
            row["features"].reshape(-1, DEGREE, GRAPH_FEATURES), near.astype(np.int64) - 1, weight
        )

    train, held_out = read_labels(results, "edge_labels", "p is null")
    samples, epochs = list(map(sample, train)), epochs or 20
    weights = export(fit(EdgeNetwork, samples, epochs, seed, 2, show_epoch), samples[0])
    how = f"routelab train edges --scorer gnn --epochs {epochs} --seed {seed}"
    network = Network(
        save_model(out, "edges-gnn", weights, train, how), (DEGREE, GRAPH_FEATURES), DEGREE
    )
    return held_out, np.concatenate([network(*sample(row)[:2]).ravel() for row in held_out])
