"""The genetic loop (Vidal 2022, algorithm 1)."""

import math
import random
from collections.abc import Callable

import numpy as np

from routelab.solvers.errors import require
from routelab.solvers.genetic.feasibility import FeasibleShare
from routelab.solvers.genetic.offspring import (
    TOUR,
    Genes,
    Outcome,
    export,
    load_child,
    load_routes,
    no_parent,
    order_crossover,
    routes_of,
)
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.genetic.population import (
    admit,
    clear,
    make_population,
    revalue,
    select_parents,
)
from routelab.solvers.genetic.split import make_splitter
from routelab.solvers.instance import Instance, Ints, Nodes, Routes
from routelab.solvers.local_search.descent import descend, set_penalties
from routelab.solvers.local_search.state import make_search
from routelab.solvers.neighbours import Renumbered, nearest
from routelab.solvers.penalties import Penalties
from routelab.solvers.rng import make_rng
from routelab.solvers.routes import giant_tour
from routelab.solvers.run import Run

#: Picks two parents, writes their child's tour to `search.child`, and returns the parents' slots.
Mating = Callable[["GeneticSearch"], tuple[int, int]]
#: Given the slots of two parents, the first and last position of the stretch of the first parent's
#: tour that the child keeps.
CutChooser = Callable[["GeneticSearch", int, int], tuple[int, int]]

MAX_CUSTOMERS = 100_000
_MAX_SPLIT_CELLS = 50_000_000
_SLICE = 400  # steps of local search between two checks of the time limit
_INITIAL_INDIVIDUALS = 4  # times mu
_REPAIR_CHANCE = 0.5
_REPAIR_FACTOR = 10.0  # on the penalties, once more for each further attempt
_MOST_REPAIRS = 4
_PROHIBITIVE = 1e9  # a factor on the penalties


def check_supported(instance: Instance, run: Run) -> None:
    n = instance.customers
    require(n <= MAX_CUSTOMERS, f"it takes up to {MAX_CUSTOMERS:,} customers; use auto")
    require(
        (instance.vehicles or n) >= n or n * (instance.vehicles or 0) <= _MAX_SPLIT_CELLS,
        f"under a fleet limit it takes up to {_MAX_SPLIT_CELLS:,} customers x vehicles; use auto",
    )


def hgs(
    instance: Instance, run: Run, params: GeneticParams, mating: Mating | None = None
) -> Routes:
    """Hybrid Genetic Search. Returns no routes if it found no feasible solution."""
    inner = Renumbered(instance)
    search = GeneticSearch(inner.instance, run, params)
    search.keep_a_fallback()
    if run.initial is not None:
        search.adopt(inner.inward(run.initial))
    search.populate()
    search.evolve(mating or order_mating(random_cut))
    return inner.outward(search.best_routes())


def order_mating(choose_cut: CutChooser) -> Mating:
    """Binary tournaments, then OX at the chosen cut."""

    def mate(search: GeneticSearch) -> tuple[int, int]:
        first, second = search.select_parents()
        search.cross(first, second, *choose_cut(search, first, second))
        return first, second

    return mate


def random_cut(search: "GeneticSearch", first: int, second: int) -> tuple[int, int]:
    """Two different positions, uniformly: the original's choice."""
    n = search.instance.customers
    draw = search.random.random
    start = int(draw() * n)
    return start, (start + 1 + int(draw() * (n - 1))) % n


class GeneticSearch:
    """The state of one search. `near` replaces the nearest neighbours in the local search."""

    def __init__(
        self, instance: Instance, run: Run, params: GeneticParams, near: Ints | None = None
    ) -> None:
        n = instance.customers
        self.instance = instance
        self.params = params
        if near is None:
            near = nearest(instance, params.neighbours)
        self.local = make_search(instance, near)
        self.splitter = make_splitter(n, self.local.limits.vehicles)
        self.population = make_population(
            n,
            params.population,
            params.generation,
            params.elite,
            params.close,
            instance.is_symmetric,
        )
        self.penalties = FeasibleShare(instance, params.feasible)
        self.child = no_parent(n)
        self._orphan = no_parent(n)
        self.begin(run)

    def begin(self, run: Run) -> None:
        """Sets out on a run, with no best solution yet."""
        self.run = run
        self.random = random.Random(run.seed)
        self.local.rng[:] = make_rng(run.seed)
        self._best: Genes | None = None
        # An epoch lasts from one restart to the next.
        self.best_cost = self._epoch_cost = math.inf
        self._improved_at = self._epoch_improved_at = run.iterations

    def evolve(self, mate: Mating, until: float = 1.0) -> None:
        """Breeds until that share of the run is over."""
        run = self.run
        genes = self.population.genes
        while run.progress() < until and not self._idle(self._improved_at, self.params.patience):
            first, second = mate(self)
            self._load_child(genes[first], genes[second], self.penalties.current)
            run.iterations += 1
            if self.is_promising(first):
                self._educate()
            if self._idle(self._epoch_improved_at, self.params.restart):
                clear(self.population)
                self._epoch_cost = math.inf
                self._epoch_improved_at = run.iterations
                self.populate()

    def is_promising(self, parent: int) -> bool:
        """Whether the child just loaded, of that first parent, gets its local search."""
        return True

    def is_worth_repair(self, outcome: Outcome) -> bool:
        """Of an infeasible child."""
        return self.random.random() < _REPAIR_CHANCE

    def select_parents(self) -> tuple[int, int]:
        return select_parents(self.population, self.local.rng)

    def cross(self, first: int, second: int, start: int, end: int) -> None:
        genes = self.population.genes
        order_crossover(genes[first], genes[second], start, end, self.child)

    def populate(self) -> None:
        """Adds random individuals."""
        shuffler = np.random.default_rng(self.random.getrandbits(63))
        for _ in range(_INITIAL_INDIVIDUALS * self.params.population):
            if self.run.out_of_time():
                break
            self._load_tour(1 + shuffler.permutation(self.instance.customers))
            self._educate()

    def adopt(self, routes: Routes) -> None:
        """Adds a solution from outside, after local search."""
        tour, cuts = giant_tour(routes)
        if len(routes) <= self.local.limits.vehicles:
            load_routes(self.local, tour, cuts, self._orphan, self.penalties.current)
        else:
            self._load_tour(tour)
        self.offer(self.child, export(self.local, self.child))
        self._educate()

    def keep_a_fallback(self) -> None:
        """An answer for the shortest time limit: the customers in their order, split."""
        self._load_tour(np.arange(1, self.instance.customers + 1), _PROHIBITIVE)
        self.offer(self.child, export(self.local, self.child))

    def offer(self, genes: Genes, outcome: Outcome) -> None:
        """Keeps the solution if it is the best so far."""
        if outcome.feasible and outcome.distance < self.best_cost - self.local.limits.epsilon:
            self._best, self.best_cost = genes.copy(), outcome.distance
            self._improved_at = self.run.iterations
            self.run.report(outcome.distance)

    def best_routes(self) -> Routes:
        return [] if self._best is None else routes_of(self._best)

    def _educate(self) -> None:
        """Improves the loaded child and admits it. If it is infeasible, it may be repaired."""
        outcome = self._descend()
        admit(self.population, self.child, outcome, self.penalties.current)
        if not outcome.feasible and self.is_worth_repair(outcome):
            self._repair()
        if self.penalties.observe(outcome):
            revalue(self.population, self.penalties.current)

    def _repair(self) -> None:
        """Searches on under higher penalties; ever higher until there is a feasible individual."""
        attempts = 1 if self._epoch_cost < math.inf else _MOST_REPAIRS
        for attempt in range(1, attempts + 1):
            if self.run.out_of_time():
                return
            set_penalties(self.local, self.penalties.current.scaled(_REPAIR_FACTOR**attempt))
            if (repaired := self._descend()).feasible:
                admit(self.population, self.child, repaired, self.penalties.current)
                return

    def _descend(self) -> Outcome:
        self.run.local_searches += 1
        while not descend(self.local, _SLICE) and not self.run.out_of_time():
            pass
        outcome = export(self.local, self.child)
        if outcome.distance < self._epoch_cost - self.local.limits.epsilon and outcome.feasible:
            self._epoch_cost = outcome.distance
            self._epoch_improved_at = self.run.iterations
            if self._best is None or self.run.remaining() >= 0:  # later ones do not count
                self.offer(self.child, outcome)
        return outcome

    def _load_tour(self, tour: Ints | Nodes, penalty_factor: float = 1.0) -> None:
        self.child[TOUR, :-1] = tour
        self._load_child(self._orphan, self._orphan, self.penalties.current.scaled(penalty_factor))

    def _load_child(self, first: Genes, second: Genes, penalties: Penalties) -> None:
        load_child(self.local, self.splitter, self.child, first, second, penalties)

    def _idle(self, since: int, most: int | None) -> bool:
        return most is not None and self.run.iterations - since >= most
