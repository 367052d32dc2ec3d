"""Edge scorers that learn nothing: the controls for those that do."""

from collections.abc import Callable

import numpy as np

from routelab.solvers.errors import require
from routelab.solvers.instance import Floats, Instance, Nodes
from routelab.solvers.neighbours import nearest

#: Given an instance, (m, 2) pairs of customers and a seed: for each pair, from 0 to 1, how likely
#: a good solution has that edge.
Scorer = Callable[[Instance, Nodes, int], Floats]

_LEAST_SPACING = 0.01  # of the mean


def checked_scores(scorer: Scorer, instance: Instance, pairs: Nodes, seed: int) -> Floats:
    """Scorers can be anyone's, and kernels trust what they get."""
    if not len(pairs):
        return np.zeros(0)
    scores = np.array(scorer(instance.copy(), pairs.copy(), seed), np.float64)
    require(
        scores.shape == (len(pairs),),
        f"the scorer gave shape {scores.shape} for {len(pairs)} pairs",
    )
    require(np.isfinite(scores).all(), "the scorer gave a score that is not finite")
    return scores


def random_scores(instance: Instance, pairs: Nodes, seed: int) -> Floats:
    return np.random.default_rng(seed).random(len(pairs))


def shortest_scores(instance: Instance, pairs: Nodes, seed: int) -> Floats:
    """The shorter the better; one half at the typical distance to a second neighbour."""
    typical = float(_spacing(instance)[1:].mean())
    return 1 / (1 + (instance.distance(*pairs.T) / typical) ** 2)


def nearest_scores(instance: Instance, pairs: Nodes, seed: int) -> Floats:
    """Like `shortest_scores`, against the spacing of customers around the two ends."""
    spacing = _spacing(instance)
    i, j = pairs.T
    return 1 / (1 + (instance.distance(i, j) ** 2 / (spacing[i] * spacing[j])) ** 2)


def _spacing(instance: Instance) -> Floats:
    """(n + 1,): the distance to the second nearest customer, kept above zero."""
    second_nearest = np.append(0, nearest(instance, 2)[:, -1])
    spacing = instance.distance(np.arange(instance.customers + 1), second_nearest)
    return spacing + (_LEAST_SPACING * spacing.mean() or 1.0)
