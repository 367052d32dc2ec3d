"""How well cuts are picked, on labelled matings."""

from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from routelab.learning.cuts.labels import CutLabels
from routelab.solvers.genetic.cut_scores import CutScorer
from routelab.solvers.instance import Floats


class Quality(NamedTuple):
    #: Of the predicted ranks with the true ones.
    node_correlation: float
    cut_correlation: float
    #: The true score of the labelled cut that is predicted to be best.
    picked_score: float


def judge(scorer: CutScorer, labels: list[CutLabels]) -> Quality:
    """A cut gets the sum of its ends' scores. So of all cuts, the top two nodes are picked."""
    qualities = []
    for mating in labels:
        nodes = np.asarray(scorer(mating.parents), np.float64)
        qualities.append(_quality(mating, nodes, nodes[mating.cuts].sum(axis=1)))
    return _mean(qualities)


def judge_second_scoring(labels: list[CutLabels]) -> Quality:
    """How well trying every cut predicts itself, when the local search makes other choices."""
    qualities = []
    for mating in labels:
        second = mating.second_scoring()
        qualities.append(_quality(mating, second.node_scores(), second.cut_scores))
    return _mean(qualities)


def _quality(mating: CutLabels, nodes: Floats, cuts: Floats) -> Quality:
    return Quality(
        _rank_correlation(nodes, mating.node_scores()),
        _rank_correlation(cuts, mating.cut_scores),
        mating.cut_scores[cuts == cuts.max()].mean(),
    )


def _rank_correlation(predicted: Floats, true: Floats) -> float:
    is_flat = not np.ptp(predicted) or not np.ptp(true)
    return 0.0 if is_flat else spearmanr(predicted, true).statistic


def _mean(qualities: list[Quality]) -> Quality:
    return Quality(*np.mean(qualities, axis=0).tolist())
