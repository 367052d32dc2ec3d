"""HGS that tries every OX cut and keeps the best child (Guichard and Cappart)."""

import math
import time

import numpy as np

from routelab.solvers.arrays import Records
from routelab.solvers.errors import require
from routelab.solvers.genetic.children import ChildEvaluator, Chunk, distinct_children
from routelab.solvers.genetic.criteria import Children, Criterion
from routelab.solvers.genetic.hgs import GeneticSearch, hgs, order_mating
from routelab.solvers.genetic.params import ExhaustiveParams
from routelab.solvers.instance import Floats, Instance, Ints, Routes
from routelab.solvers.run import Run

MAX_CUSTOMERS = 1000
_LARGEST_CHUNK = 300_000  # children x customers: a fraction of a second


def check_supported(instance: Instance, run: Run) -> None:
    require(
        instance.customers <= MAX_CUSTOMERS,
        f"it takes up to {MAX_CUSTOMERS:,} customers; use hgs or auto",
    )


def hgs_exhaustive(
    instance: Instance, run: Run, params: ExhaustiveParams, criterion: Criterion
) -> Routes:
    return hgs(instance, run, params, order_mating(BestCut(criterion, params.cuts)))


class BestCut:
    """The cut chooser that evaluates all cuts, or `count` random ones."""

    def __init__(self, criterion: Criterion, count: int | None) -> None:
        self._criterion = criterion
        self._count = count
        self._evaluate: ChildEvaluator | None = None

    def __call__(self, search: GeneticSearch, first: int, second: int) -> tuple[int, int]:
        cuts = self.cuts(search.instance.customers, search.random.getrandbits(63))
        # The search goes on from the random state that each evaluation started from, so it breeds
        # exactly the child that won.
        start, end = cuts[int(self.scores(search, first, second, cuts).argmax())].tolist()
        return start, end

    def cuts(self, n: int, seed: int) -> Ints:
        """(m, 2) first and last positions, with first < last unless there is one customer."""
        if n == 1:
            return np.zeros((1, 2), np.int64)
        if self._count is None:
            return np.column_stack(np.triu_indices(n, 1))
        draws = np.random.default_rng(seed).integers([n, n - 1], size=(self._count, 2))
        one, other = draws.T
        other[other >= one] += 1  # any position but the first one's
        return np.sort(draws, axis=1)

    def scores(self, search: GeneticSearch, first: int, second: int, cuts: Ints) -> Floats:
        """The criterion's score of each cut; minus infinity for one that time did not allow."""
        genes = search.population.genes
        representatives, twin = distinct_children(genes[first], genes[second], cuts)
        measures = self._measure(search, first, second, cuts[representatives])[twin]
        scores = np.full(len(cuts), -np.inf)
        reached = np.isfinite(measures["cost"])
        if reached.any():
            scores[reached] = self._judge(measures[reached], min(search.run.progress(), 1.0))
        return scores

    def _judge(self, measures: Records, progress: float) -> Floats:
        children = Children(measures["cost"], measures["rarity"], measures["novelty"], progress)
        scores = np.asarray(self._criterion(children), np.float64)
        require(scores.shape == measures.shape, "the criterion must give one score for each child")
        require(not np.isnan(scores).any(), "the criterion gave a score that is not a number")
        return scores

    def _measure(self, search: GeneticSearch, first: int, second: int, cuts: Ints) -> Records:
        run = search.run
        self._evaluate = self._evaluate or ChildEvaluator(search.instance, search.params.neighbours)
        alive = np.flatnonzero(search.population.members["alive"]).tolist()
        whole = Chunk(
            genes=search.population.genes[alive],
            is_symmetric=search.population.is_symmetric,
            first=alive.index(first),
            second=alive.index(second),
            penalties=search.penalties.current,
            rng=search.local.rng[0],
            cuts=cuts,
            deadline=time.time() + run.remaining(),
        )
        # The cuts come in the order of their hashes, so chunks of one size take about one time.
        each = math.ceil(len(cuts) * search.instance.customers / (_LARGEST_CHUNK * run.workers))
        parts = np.array_split(cuts, min(each * run.workers, len(cuts)))
        chunks = (
            whole._replace(cuts=part, deadline=0.0 if run.stopped else whole.deadline)
            for part in parts
        )
        measures = np.concatenate(list(run.map(self._evaluate, chunks)))
        run.local_searches += int(np.isfinite(measures["cost"]).sum())
        return measures
