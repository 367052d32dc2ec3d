"""Labels for the cut network: the crossover score of every cut, at chosen moments of a search."""

from typing import NamedTuple

import numpy as np

from routelab.solvers.genetic.criteria import Criterion
from routelab.solvers.genetic.cut_scores import Parents, describe
from routelab.solvers.genetic.exhaustive import BestCut
from routelab.solvers.genetic.hgs import GeneticSearch, order_mating, random_cut
from routelab.solvers.genetic.offspring import TOUR
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.instance import Floats, Instance, Ints, Nodes
from routelab.solvers.run import Run


class CutLabels(NamedTuple):
    first: Nodes  # the parents' tours
    second: Nodes
    parents: Parents
    cuts: Ints  # (m, 2) positions in the first tour
    cut_scores: Floats  # (m,)

    def node_scores(self) -> Floats:
        """The best score of a cut at each position; the least of all where no cut was sampled."""
        scores = np.full(len(self.first), self.cut_scores.min())
        np.maximum.at(scores, self.cuts, self.cut_scores[:, None])
        return scores

    def node_means(self) -> Floats:
        """The mean score of the cuts at each position, drawn towards that of all where few are."""
        ends, size = self.cuts.ravel(), len(self.first)
        totals = np.bincount(ends, np.repeat(self.cut_scores, 2), size) + self.cut_scores.mean()
        return totals / (np.bincount(ends, minlength=size) + 1)


def label_search(
    instance: Instance, seed: int, iterations: list[int], criterion: Criterion, cuts: int | None
) -> list[CutLabels]:
    """Runs plain `hgs`, and labels a mating after each of `iterations`, which must ascend.

    Labelling leaves the search as it was, so one label does not depend on which others are made.
    """
    run = Run(seed)
    search, best_cut, labels = (
        GeneticSearch(instance, run, GeneticParams()),
        BestCut(criterion, cuts),
        [],
    )
    search.populate()
    for iteration in iterations:
        run.iteration_limit = iteration
        search.evolve(order_mating(random_cut))
        run.iteration_limit, state = None, search.local.rng.copy()
        first, second = next(
            (pair for pair in (search.select_parents() for _ in range(100)) if pair[0] != pair[1]),
            search.select_parents(),
        )
        tried, genes = best_cut.cuts(instance.customers, seed + iteration), search.population.genes
        tours = genes[first, TOUR, :-1].copy(), genes[second, TOUR, :-1].copy()
        labels.append(
            CutLabels(
                *tours,
                describe(search, first, second),
                tried,
                best_cut.scores(search, first, second, tried),
            )
        )
        search.local.rng[:] = state
    return labels


def parents_graph(first: Nodes, second: Nodes, features: np.ndarray) -> Parents:
    """The graph of stored labels; its edges follow from the two tours."""
    in_first, in_second = np.argsort(first), np.argsort(second)
    own, there = np.arange(len(first)), in_second[first - 1]
    beside = [in_first[second[(there + step) % len(first)] - 1] for step in (-1, 1)]
    return Parents(features, np.column_stack([np.roll(own, 1), np.roll(own, -1), *beside]))
