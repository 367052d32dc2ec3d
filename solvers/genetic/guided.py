"""HGS whose OX cuts follow a score for each node (Guichard and Cappart)."""

import math

import numpy as np

from routelab.solvers.arrays import FloatVector, IntMatrix
from routelab.solvers.errors import require
from routelab.solvers.genetic.cut_scores import CutScorer, describe
from routelab.solvers.genetic.hgs import GeneticSearch, hgs, order_mating, random_cut
from routelab.solvers.genetic.hgs import check_supported as check_supported
from routelab.solvers.genetic.params import GuidedGeneticParams
from routelab.solvers.instance import Floats, Instance, Routes
from routelab.solvers.jit import inline, kernel
from routelab.solvers.rng import Rng, uniform
from routelab.solvers.run import Run

_LEAST_VARIANCE = 1e-12
_LEAST_LOG_WEIGHT = -20.0  # so that every node can be drawn


def hgs_guided(
    instance: Instance, run: Run, params: GuidedGeneticParams, chooser: CutScorer
) -> Routes:
    def top_two(search: GeneticSearch, first: int, second: int) -> tuple[int, int]:
        scores = _scores(chooser, search, first, second)
        # In a random order, so that ties do not always go to the start of the tour.
        order = np.random.default_rng(search.random.getrandbits(63)).permutation(len(scores))
        ends = order[np.argsort(scores[order], kind="stable")[-2:]]
        return int(ends.min()), int(ends.max())

    mating = order_mating(top_two) if params.pick == "top" else _SampledMating(params, chooser)
    return hgs(instance, run, params, mating)


def _scores(chooser: CutScorer, search: GeneticSearch, first: int, second: int) -> Floats:
    scores = np.array(chooser(describe(search, first, second)), np.float64)
    require(
        scores.shape == (search.instance.customers,),
        "the chooser must give one score for each node",
    )
    require(math.isfinite(scores.sum()), "the chooser gave a score that is not finite")
    return scores


class _SampledMating:
    """Scores two parents once, and breeds several children of theirs from drawn cuts."""

    def __init__(self, params: GuidedGeneticParams, chooser: CutScorer) -> None:
        self._params = params
        self._chooser = chooser
        self._plain = order_mating(random_cut)
        self._cuts: list[list[int]] = []
        self._parents = 0, 0
        self._distances = 0.0, 0.0

    def __call__(self, search: GeneticSearch) -> tuple[int, int]:
        if search.random.random() < self._params.mix:
            return self._plain(search)
        if not self._cuts or self._identify(search) != self._distances:
            self._draw(search)
        search.cross(*self._parents, *self._cuts.pop())
        return self._parents

    def _identify(self, search: GeneticSearch) -> tuple[float, float]:
        """A parent's slot may have gone to another individual since it was scored."""
        distances = search.population.members["distance"]
        return distances[self._parents[0]], distances[self._parents[1]]

    def _draw(self, search: GeneticSearch) -> None:
        params = self._params
        cuts = np.empty((params.reuse, 2), np.int64)
        self._parents = search.select_parents()
        scores = _scores(self._chooser, search, *self._parents)
        _draw_cuts(scores, params.temperature, params.span, search.local.rng, cuts)
        self._cuts = cuts.tolist()
        self._distances = self._identify(search)


@kernel
def _draw_cuts(
    scores: FloatVector, temperature: float, span: float, rng: Rng, cuts: IntMatrix
) -> None:
    """Draws a start, and an end within `span` after it. It overwrites `scores`."""
    n = len(scores)
    weights = _cumulative_weights(scores, temperature)
    total = weights[-1]
    reach = max(min(int(span * n), n - 1), 1)
    for k in range(len(cuts)):
        start = _position_of(weights, uniform(rng) * total)
        limit = weights[(start + reach) % n] + (total if start + reach >= n else 0.0)
        mark = (weights[start] + (1 - uniform(rng)) * (limit - weights[start])) % total
        cuts[k, 0], cuts[k, 1] = start, _position_of(weights, mark)


@inline
def _cumulative_weights(scores: Floats, temperature: float) -> Floats:
    """Running sums of exp(standardised score / temperature), in the place of the scores."""
    mean = square = 0.0
    top = -math.inf
    for score in scores:
        mean += score / len(scores)
        square += score * score / len(scores)
        top = max(top, score)
    scale = temperature * math.sqrt(max(square - mean * mean, _LEAST_VARIANCE))
    total = 0.0
    for k in range(len(scores)):
        total += math.exp(max((scores[k] - top) / scale, _LEAST_LOG_WEIGHT))
        scores[k] = total
    return scores


@inline
def _position_of(weights: Floats, mark: float) -> int:
    return min(int(np.searchsorted(weights, mark)), len(weights) - 1)
