"""The genetic stage of `auto`: annealed individuals, then route exchange, on any cores."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from routelab.solvers.auto.narrowing import Narrowing
from routelab.solvers.auto.screening import ScreenedSearch
from routelab.solvers.auto.seeding import Seeding
from routelab.solvers.genetic.hgs import GeneticSearch, random_cut
from routelab.solvers.genetic.offspring import Genes, Outcome
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.genetic.population import Population, admit, outcome_of, revalue
from routelab.solvers.genetic.route_exchange import Overlap, exchange_routes, make_overlap
from routelab.solvers.instance import Instance, Ints, Routes
from routelab.solvers.penalties import Penalties
from routelab.solvers.run import Run

_MOST_ROUTES_EXCHANGED = 20
_ROUNDS = 60  # in which workers breed apart, between merges of their populations
_SHORTEST_ROUND = 0.06  # seconds
_RESERVE = 0.02  # seconds, for the last children to travel
_SHORTEST_TASK = 1e-3  # seconds


class _Batch(NamedTuple):
    seed: int
    seconds: float
    individuals: int


class _Seeded(NamedTuple):
    solutions: list[Routes]
    iterations: int


class _Round(NamedTuple):
    seed: int
    seconds: float
    population: Population
    penalties: Penalties


class _Bred(NamedTuple):
    children: list[tuple[Genes, Outcome]]
    penalties: Penalties
    iterations: int


@dataclass
class Breeder:
    """All that a worker needs. Calling it does one worker's share of a stage."""

    instance: Instance
    seeding: Seeding
    params: GeneticParams
    near: Ints
    exchange: float
    screening: float = 0.0

    def breed(self, run: Run, seeded: float, spacing: float) -> Routes:
        """Seeds a population by the share `seeded` of the run, and evolves it for the rest."""
        search = self._new_search(run)
        search.adopt(self.seeding.start)
        if not seeded:
            search.populate()
        elif run.workers == 1:
            for routes in self.seeding.solutions(run, seeded, self.params.population):
                search.adopt(routes)
        else:
            self._seed_together(search, seeded)
        narrowing = Narrowing(search, spacing)
        if run.workers == 1:
            while not run.finished():
                search.evolve(self._mate, narrowing.adjust())
        else:
            self._evolve_together(search, narrowing)
        return search.best_routes()

    def breed_from(self, individuals: list[Routes], run: Run) -> Routes:
        """Evolves them and the start, on one core."""
        search = self._new_search(run)
        for routes in [self.seeding.start, *individuals]:
            search.adopt(routes)
        search.evolve(self._mate)
        return search.best_routes()

    def _new_search(self, run: Run) -> GeneticSearch:
        if self.screening:
            return ScreenedSearch(self.instance, run, self.params, self.near, self.screening)
        return GeneticSearch(self.instance, run, self.params, self.near)

    def _mate(self, search: GeneticSearch) -> tuple[int, int]:
        first, second = search.select_parents()
        if search.random.random() < self.exchange:
            genes = search.population.genes
            count = search.random.randint(1, _MOST_ROUTES_EXCHANGED)
            parents = genes[first], genes[second]
            exchange_routes(*parents, count, self._overlap, search.local.rng, search.child)
        else:
            search.cross(first, second, *random_cut(search, first, second))
        return first, second

    def _seed_together(self, search: GeneticSearch, until: float) -> None:
        run = search.run
        seconds = run.seconds_until(until)
        each = math.ceil(self.params.population / run.workers)
        tasks = [_Batch(seed, seconds, each) for seed in _worker_seeds(search)]
        for result in run.map(self, tasks):
            run.iterations += result.iterations
            for routes in result.solutions:
                search.adopt(routes)

    def _evolve_together(self, search: GeneticSearch, narrowing: Narrowing) -> None:
        """Each worker breeds from a copy of the population, and all their children join it."""
        run = search.run
        length = max(run.remaining() / _ROUNDS, _SHORTEST_ROUND)
        while not run.out_of_time() and (left := run.remaining() - _RESERVE) > _SHORTEST_ROUND / 2:
            narrowing.adjust()
            population = search.population
            tasks = [
                _Round(seed, min(length, left), population, search.penalties.current)
                for seed in _worker_seeds(search)
            ]
            results = list(run.map(self, tasks))
            search.penalties.current = penalties = results[0].penalties
            revalue(population, penalties)
            for result in results:
                run.iterations += result.iterations
                for genes, outcome in result.children:
                    admit(population, genes, outcome, penalties)
                    search.offer(genes, outcome)

    def __call__(self, task: _Batch | _Round) -> _Seeded | _Bred:
        run = Run(task.seed, max(task.seconds, _SHORTEST_TASK))
        if isinstance(task, _Round):
            return self._breed_apart(run, task.population, task.penalties)
        solutions = list(self.seeding.solutions(run, 1.0, task.individuals))
        return _Seeded(solutions, run.iterations)

    def _breed_apart(self, run: Run, population: Population, penalties: Penalties) -> _Bred:
        members = population.members
        known = set(members["distance"].tolist())
        search = self._search
        search.begin(run)
        search.population = population
        search.penalties.current = penalties
        search.evolve(self._mate)
        children = [
            (population.genes[slot], outcome_of(population, slot))
            for slot in np.flatnonzero(members["alive"]).tolist()
            if members["distance"][slot] not in known
        ]
        return _Bred(children, search.penalties.current, run.iterations)

    @cached_property
    def _overlap(self) -> Overlap:
        return make_overlap(self.instance.customers)

    @cached_property
    def _search(self) -> GeneticSearch:
        return self._new_search(Run())


def _worker_seeds(search: GeneticSearch) -> list[int]:
    return [search.random.getrandbits(31) for _ in range(search.run.workers)]
