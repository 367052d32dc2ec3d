"""The genetic loop (Vidal 2022, algorithm 1)."""

import math
import random
from collections.abc import Callable

import numpy as np

from solvers.genetic.offspring import (
    SUCC,
    TOUR,
    Outcome,
    export,
    load_child,
    load_routes,
    no_parent,
    order_crossover,
    reprice,
)
from solvers.genetic.params import GeneticParams
from solvers.genetic.penalties import PenaltyControl
from solvers.genetic.population import admit, clear, make_population, revalue, select_parents
from solvers.genetic.split import make_splitter
from solvers.instance import Instance, Nodes, Routes
from solvers.local_search.descent import descend
from solvers.local_search.state import make_search
from solvers.neighbours import spatial_order
from solvers.rng import make_rng
from solvers.run import Run

#: Given the search and the slots of two parents, the first and last position of the stretch of the
#: first parent's tour that the child keeps.
CutChooser = Callable[["GeneticSearch", int, int], tuple[int, int]]

_SLICE = 4000  # steps of local search between two looks at the clock: a few milliseconds
_REPAIR_FACTOR = 10.0


def random_cut(search: "GeneticSearch", first: int, second: int) -> tuple[int, int]:
    """Two different positions, uniformly: the original's choice."""
    n, draw = search.instance.customers, search.random.random
    start = int(draw() * n)
    return start, (start + 1 + int(draw() * (n - 1))) % n


def hgs(instance: Instance, run: Run, params: GeneticParams) -> Routes:
    """Hybrid Genetic Search. Returns no routes if it found no feasible solution."""
    return GeneticSearch(instance, run, params).solve(random_cut)


class GeneticSearch:
    """The state of one search. Inside it, node k is the instance's node `order[k]`."""

    def __init__(self, instance: Instance, run: Run, params: GeneticParams) -> None:
        n = instance.customers
        self.instance, self.run, self.params = instance, run, params
        self.order = spatial_order(instance)
        self.local = make_search(instance.take(self.order, instance.vehicles), params.neighbours)
        self.local.rng[:] = make_rng(run.seed)
        self.random = random.Random(run.seed)
        self.splitter = make_splitter(n, self.local.limits.vehicles)
        self.population = make_population(
            n, params.population, params.generation, params.elite, params.close
        )
        self.penalties = PenaltyControl(instance, params.feasible)
        self._shuffler = np.random.default_rng(run.seed)
        self._orphan, self._child = no_parent(n), no_parent(n)
        self._best: Nodes | None = None
        self._best_cost = self._epoch_cost = math.inf
        self._improved_at = self._epoch_improved_at = 0

    def solve(self, choose_cut: CutChooser) -> Routes:
        run, genes, child = self.run, self.population.genes, self._child
        self._keep_a_fallback()
        if run.initial is not None:
            self._start_from(run.initial)
        self._populate()
        while not run.finished() and not self._stalled():
            first, second = select_parents(self.population, self.local.rng)
            start, end = choose_cut(self, first, second)
            mother, father = genes[first], genes[second]
            order_crossover(mother, father, start, end, child)
            load_child(self.local, self.splitter, child, mother, father, self.penalties.prices)
            run.iterations += 1
            self._educate()
            if run.iterations - self._epoch_improved_at >= self.params.restart:
                self._populate()
        return self._best_routes()

    def _populate(self) -> None:
        """Starts an epoch with 4 mu random individuals."""
        if self.run.iterations:
            clear(self.population)
            self._epoch_cost, self._epoch_improved_at = math.inf, self.run.iterations
        for _ in range(4 * self.params.population):
            if self.run.out_of_time():
                break
            self._child[TOUR, :-1] = 1 + self._shuffler.permutation(self.instance.customers)
            self._load_orphan(1.0)
            self._educate()

    def _educate(self) -> None:
        """Improves the loaded child and admits it; tries to repair every other infeasible one."""
        outcome = self._descend()
        admit(self.population, self._child, outcome, self.penalties.prices)
        if not _feasible(outcome) and self.random.random() < 0.5:
            # Until there is a feasible individual, a repair that fails is tried harder.
            for level in range(1, 2 if self._epoch_cost < math.inf else 5):
                reprice(self.local, self.penalties.scaled(_REPAIR_FACTOR**level))
                if _feasible(repaired := self._descend()):
                    admit(self.population, self._child, repaired, self.penalties.prices)
                    break
        if self.penalties.observe(outcome):
            revalue(self.population, self.penalties.prices)

    def _descend(self) -> Outcome:
        self.run.local_searches += 1
        while not descend(self.local, _SLICE) and not self.run.out_of_time():
            pass
        outcome = export(self.local, self._child)
        if _feasible(outcome) and outcome.distance < self._epoch_cost - self.local.limits.epsilon:
            self._epoch_cost, self._epoch_improved_at = outcome.distance, self.run.iterations
            self._offer(outcome)
        return outcome

    def _offer(self, outcome: Outcome) -> None:
        if _feasible(outcome) and outcome.distance < self._best_cost - self.local.limits.epsilon:
            self._best, self._best_cost = self._child.copy(), outcome.distance
            self._improved_at = self.run.iterations
            self.run.report(outcome.distance)

    def _load_orphan(self, factor: float) -> None:
        prices = self.penalties.scaled(factor)
        load_child(self.local, self.splitter, self._child, self._orphan, self._orphan, prices)

    def _keep_a_fallback(self) -> None:
        """An answer for the shortest time limit: the customers in spatial order, split."""
        self._child[TOUR, :-1] = np.arange(1, self.instance.customers + 1)
        self._load_orphan(1e9)
        self._offer(export(self.local, self._child))

    def _start_from(self, routes: Routes) -> None:
        tour = np.argsort(self.order)[np.concatenate(routes).astype(np.int64)].astype(np.uint32)
        cuts = np.unique(np.cumsum([0, *map(len, routes)])).astype(np.uint32)
        if len(cuts) - 1 <= self.local.limits.vehicles:
            load_routes(self.local, tour, cuts, self._orphan, self.penalties.prices)
        else:
            self._child[TOUR, :-1] = tour
            self._load_orphan(1.0)
        given = export(self.local, self._child)
        self._offer(given)
        self._educate()

    def _stalled(self) -> bool:
        patience = self.params.patience
        return patience is not None and self.run.iterations - self._improved_at >= patience

    def _best_routes(self) -> Routes:
        if self._best is None:
            return []
        tour = self._best[TOUR, :-1]
        ends = (np.flatnonzero(self._best[SUCC, tour] == 0) + 1).tolist()
        visits = self.order[tour].tolist()
        return [visits[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _feasible(outcome: Outcome) -> bool:
    return outcome.excess_load == 0 and outcome.excess_time == 0
