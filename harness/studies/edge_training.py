"""`train edges`."""

import numpy as np

from routelab.harness.results.database import Results
from routelab.harness.results.headings import with_words
from routelab.harness.results.table import Table
from routelab.harness.studies.training import (
    Labels,
    need_torch,
    read_labels,
    save_model,
    show_epoch,
)
from routelab.harness.system.files import StrPath, check_writable
from routelab.learning.edges.features import DEGREE, GRAPH_FEATURES, PAPER_FEATURES
from routelab.learning.edges.labels import BAD, GOOD
from routelab.solvers.errors import require, unknown

_MLP_EPOCHS = 40
_GNN_EPOCHS = 20
_GNN_BATCH = 2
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
    if scorer == "mlp":
        held_out, logits = _train_mlp(out, results, share, epochs or _MLP_EPOCHS, seed)
    else:
        held_out, logits = _train_gnn(out, results, epochs or _GNN_EPOCHS, seed)
    weight = _joined(held_out, "weight")
    decided = (weight > GOOD) | (weight < BAD)
    rates = classification_rates(weight[decided] > GOOD, logits[decided] > 0)
    instances = len({row["instance_id"] for row in held_out})
    p = share if scorer == "mlp" else None
    row = (scorer, p, instances, int(decided.sum()), *rates)
    return with_words(Table(COLUMNS, [row], "Classification of the edges of held-out instances"))


def classification_rates(good: np.ndarray, guessed_good: np.ndarray) -> list[float]:
    """Accuracy, then precision and recall of the good edges, then those of the bad ones."""
    from sklearn.metrics import accuracy_score, precision_recall_fscore_support

    precision, recall, *_ = precision_recall_fscore_support(
        good, guessed_good, labels=[True, False], zero_division=0
    )
    rates = [accuracy_score(good, guessed_good), precision[0], recall[0], precision[1], recall[1]]
    return [round(float(rate), 4) for rate in rates]


def _joined(rows: list[Labels], column: str) -> np.ndarray:
    return np.concatenate([row[column] for row in rows])


def _paper_features(rows: list[Labels]) -> np.ndarray:
    return _joined(rows, "features").reshape(-1, len(PAPER_FEATURES))


def _train_mlp(
    out: StrPath, results: Results, share: float, epochs: int, seed: int
) -> tuple[list[Labels], np.ndarray]:
    from routelab.learning.edges.mlp import MlpScorer, fit_mlp

    train, held_out = read_labels(results, "edge_labels", "p = ?", share)
    good = _joined(train, "weight") > GOOD
    require(
        good.any() and not good.all(), "the labels need both good and bad edges; try a larger p"
    )
    weights = fit_mlp(_paper_features(train), good, seed, epochs)
    how = f"routelab train edges --p {share:g} --epochs {epochs} --seed {seed}"
    model = save_model(out, "edges-mlp", weights, train, how)
    return held_out, MlpScorer(model).logits(_paper_features(held_out))


def _train_gnn(
    out: StrPath, results: Results, epochs: int, seed: int
) -> tuple[list[Labels], np.ndarray]:
    need_torch()
    from routelab.learning.inference import Network
    from routelab.learning.networks import EdgeNetwork, Sample, export, fit

    def sample(row: Labels) -> Sample:
        features = row["features"].reshape(-1, DEGREE, GRAPH_FEATURES)
        near = row["j"].reshape(-1, DEGREE).astype(np.int64) - 1  # the graph has no depot
        return Sample(features, near, row["weight"].reshape(-1, DEGREE))

    train, held_out = read_labels(results, "edge_labels", "p is null")
    samples = list(map(sample, train))
    weights = export(fit(EdgeNetwork, samples, epochs, seed, _GNN_BATCH, show_epoch), samples[0])
    how = f"routelab train edges --scorer gnn --epochs {epochs} --seed {seed}"
    model = save_model(out, "edges-gnn", weights, train, how)
    network = Network(model, (DEGREE, GRAPH_FEATURES), DEGREE)
    logits = [network(features, near).ravel() for features, near, _ in map(sample, held_out)]
    return held_out, np.concatenate(logits)
