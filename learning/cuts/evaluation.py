"""How well a scorer of nodes picks cuts, on labelled matings."""

import numpy as np
from scipy.stats import spearmanr

from routelab.learning.cuts.labels import CutLabels
from routelab.solvers.genetic.cut_scores import CutScorer


def judge(scorer: CutScorer, labels: list[CutLabels]) -> tuple[float, float]:
    """The mean rank correlation with the nodes' scores, and the mean true score of the picked cut.

    The pick is the labelled cut whose ends score most: with all cuts labelled, the top two nodes.
    """
    correlations = []
    picked = []
    for mating in labels:
        predicted = np.asarray(scorer(mating.parents), np.float64)
        true = mating.node_scores()
        flat = not np.ptp(predicted) or not np.ptp(true)
        correlations.append(0.0 if flat else spearmanr(predicted, true).statistic)
        totals = predicted[mating.cuts].sum(axis=1)
        picked.append(mating.cut_scores[totals == totals.max()].mean())
    return float(np.mean(correlations)), float(np.mean(picked))
