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
from routelab.solvers.rng import make_rng
from routelab.solvers.run import Run

_MOST_DRAWS = 100  # of two parents, until they differ


class CutLabels(NamedTuple):
    first: Nodes  # the parents' tours
    second: Nodes
    parents: Parents
    cuts: Ints  # (m, 2) positions in the first tour
    cut_scores: Floats  # (m,)
    #: The same with other random choices in the local search.
    second_scores: Floats | None = None

    def second_scoring(self) -> "CutLabels":
        assert self.second_scores is not None
        return self._replace(cut_scores=self.second_scores, second_scores=self.cut_scores)

    def node_scores(self) -> Floats:
        """The best score of a cut at each position; the least of all where no cut was sampled."""
        scores = np.full(len(self.first), self.cut_scores.min())
        np.maximum.at(scores, self.cuts, self.cut_scores[:, None])
        return scores

    def node_means(self) -> Floats:
        """The mean score of the cuts at each position, drawn towards that of all where few are."""
        ends = self.cuts.ravel()
        size = len(self.first)
        totals = np.bincount(ends, np.repeat(self.cut_scores, 2), size) + self.cut_scores.mean()
        return totals / (np.bincount(ends, minlength=size) + 1)


def label_search(
    instance: Instance,
    seed: int,
    iterations: list[int],
    criterion: Criterion,
    cuts: int | None,
    twice: bool = False,
) -> list[CutLabels]:
    """Runs plain `hgs`, and labels a mating after each of `iterations`, which must ascend.

    Labelling leaves the search as it was, so one label does not depend on which others are made.
    """
    run = Run(seed)
    search = GeneticSearch(instance, run, GeneticParams())
    search.populate()
    best_cut = BestCut(criterion, cuts)
    labels = []
    for iteration in iterations:
        run.iteration_limit = iteration
        search.evolve(order_mating(random_cut))
        run.iteration_limit = None
        random_state = search.local.rng.copy()
        labels.append(_label_mating(search, best_cut, seed + iteration, twice))
        search.local.rng[:] = random_state
    return labels


def _label_mating(search: GeneticSearch, best_cut: BestCut, seed: int, twice: bool) -> CutLabels:
    draws = (search.select_parents() for _ in range(_MOST_DRAWS))
    fallback = search.select_parents()
    first, second = next(((a, b) for a, b in draws if a != b), fallback)
    genes = search.population.genes
    cuts = best_cut.cuts(search.instance.customers, seed)
    labels = CutLabels(
        first=genes[first, TOUR, :-1].copy(),
        second=genes[second, TOUR, :-1].copy(),
        parents=describe(search, first, second),
        cuts=cuts,
        cut_scores=best_cut.scores(search, first, second, cuts),
    )
    if not twice:
        return labels
    search.local.rng[:] = make_rng(int(search.local.rng[0]))
    return labels._replace(second_scores=best_cut.scores(search, first, second, cuts))


def parents_graph(first: Nodes, second: Nodes, features: np.ndarray) -> Parents:
    """The graph of stored labels; its edges follow from the two tours."""
    in_first, in_second = np.argsort(first), np.argsort(second)
    own = np.arange(len(first))
    there = in_second[first - 1]
    beside = [in_first[second[(there + step) % len(first)] - 1] for step in (-1, 1)]
    return Parents(features, np.column_stack([np.roll(own, 1), np.roll(own, -1), *beside]))
