"""Crossover criteria: which of the children of two parents the population should get."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from routelab.solvers.instance import Floats


class Children(NamedTuple):
    """One value for each child, after local search."""

    #: With penalties for excess load and duration.
    cost: Floats
    #: The share of the population that lacks an edge of the child, averaged over its edges.
    rarity: Floats
    #: The share of its edges that the most similar individual lacks; 0 for a clone.
    novelty: Floats
    #: How much of the run is over, from 0 to 1.
    progress: float


#: Gives a score for each child; higher is better.
Criterion = Callable[[Children], Floats]

_DIVERSITY_WEIGHT = 0.5  # at the start of a run


def cost_times_diversity(children: Children) -> Floats:
    """The paper's NormalizedCost x Diversity: 1 for the cheapest child, 0 for the dearest."""
    return cost_alone(children) * children.rarity


def cost_alone(children: Children) -> Floats:
    spread = np.ptp(children.cost)
    return (children.cost.max() - children.cost) / spread if spread else np.ones(len(children.cost))


def biased_fitness(children: Children) -> Floats:
    """HGS's own measure among the children: cost rank plus diversity rank, and clones last.

    The weight of diversity falls over the run.
    """
    weight = _DIVERSITY_WEIGHT * (1 - children.progress)
    fitness = _rank(-children.cost) + weight * _rank(children.novelty)
    return np.where(children.novelty > 0, fitness, 0.0)


def _rank(values: Floats) -> Floats:
    return np.searchsorted(np.sort(values), values, side="right") / len(values)
