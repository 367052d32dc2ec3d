"""`train cuts`."""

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
from routelab.learning.cuts.chooser import GnnChooser
from routelab.learning.cuts.evaluation import judge, judge_second_scoring
from routelab.learning.cuts.labels import CutLabels, parents_graph
from routelab.learning.model import Model, shipped_model
from routelab.solvers.errors import require
from routelab.solvers.genetic.cut_scores import CutScorer, flat_scores, rule_scores

_BATCH = 8


def train_cuts(
    out: StrPath,
    results: Results = "results",
    *,
    epochs: int = 20,
    seed: int = 1,
    target: str = "best",
) -> Table:
    """Trains the cut network on the labels of the criterion last labelled, and writes it to `out`.

    Returns how well it picks cuts on the instances that were held out, beside the controls.

    Args:
        target: `best`, the paper's best score of a cut at each node; or `mean`, their mean.
    """
    need_torch()
    require(target in ("best", "mean"), "the target must be best or mean")
    check_writable(out)
    from routelab.learning.networks import CutNetwork, Sample, export, fit

    def sample(row: Labels) -> Sample:
        mating = _mating(row)
        scores = mating.node_scores() if target == "best" else mating.node_means()
        score = scores.astype(np.float32)
        return Sample(*mating.parents, (score - score.mean()) / (score.std() + 1e-9))

    train, held_out = read_labels(results, "cut_labels")
    samples = list(map(sample, train))
    weights = export(fit(CutNetwork, samples, epochs, seed, _BATCH, show_epoch), samples[0])
    how = f"routelab train cuts --epochs {epochs} --seed {seed} --target {target}"
    how += f", on labels with {train[0]['settings']}"
    return cut_quality(save_model(out, "cuts-gnn", weights, train, how), held_out)


def cut_quality(model: Model, rows: list[Labels]) -> Table:
    matings = list(map(_mating, rows))
    choosers: dict[str, CutScorer] = {
        "network": GnnChooser(model),
        "untrained network": GnnChooser(shipped_model("cuts-untrained")),
        "hand rule": rule_scores,
        "random cut": flat_scores,
    }
    qualities = {name: judge(chooser, matings) for name, chooser in choosers.items()}
    if all(mating.second_scores is not None for mating in matings):
        qualities["second scoring"] = judge_second_scoring(matings)
    lines = [(name, *(round(x, 4) for x in quality)) for name, quality in qualities.items()]
    instances = len({row["instance_id"] for row in rows})
    best = round(float(np.mean([mating.cut_scores.max() for mating in matings])), 4)
    quality = Table(
        ["chooser", "rank_correlation", "correlation_by_cut", "score_of_picked_cut"],
        [*lines, ("best cut", None, None, best)],
        "Cuts picked for held-out matings",
        [f"Means over {len(rows)} matings of {instances} instances."],
    )
    return with_words(quality)


def _mating(row: Labels) -> CutLabels:
    first = row["first"]
    second = row["second"]
    parents = parents_graph(first, second, row["features"].reshape(len(first), -1))
    cuts = np.column_stack([row["cut_start"], row["cut_end"]])
    return CutLabels(first, second, parents, cuts, row["cut_score"], row["second_cut_score"])
