"""The genetic stage of `auto`: annealed founders, then route exchange, on one core or several."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.sisr import edge_length
from routelab.solvers.auto.starts import varied_savings
from routelab.solvers.genetic.hgs import GeneticSearch, random_cut
from routelab.solvers.genetic.offspring import Outcome, Penalties
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.genetic.population import Population, admit, revalue
from routelab.solvers.genetic.route_exchange import exchange_routes
from routelab.solvers.instance import Instance, Ints, Routes
from routelab.solvers.run import Run

_MOST_ROUTES_EXCHANGED = 6
_FOUNDER_TEMPERATURES = 1.0, 0.05
_ROUNDS = 60  # in which workers breed apart, between merges of their populations
_SHORTEST_ROUND = 0.06  # seconds


class _Founding(NamedTuple):
    seed: int
    seconds: float
    founders: int


class _Round(NamedTuple):
    seed: int
    seconds: float
    population: Population
    prices: Penalties


@dataclass
class Breeder:
    """All that a worker needs. Calling it does one worker's share of a stage."""

    instance: Instance
    start: Routes
    params: GeneticParams
    near: Ints
    exchange: float
    varied: bool

    def breed(self, run: Run, founded: float, until: float) -> Routes:
        """Founds a population by the share `founded` of the run, and evolves it until `until`."""
        search = GeneticSearch(self.instance, run, self.params, self.near)
        search.adopt(self.start)
        if not founded:
            search.populate()
        elif run.workers == 1:
            for routes in self._founders(run, founded, self.params.population):
                search.adopt(routes)
        else:
            self._found_together(search, founded)
        if run.workers == 1:
            search.evolve(self._mate, until)
        else:
            self._evolve_together(search, until)
        return search.best_routes()

    def _founders(self, run: Run, until: float, count: int) -> Iterator[Routes]:
        annealer = Annealer(self.instance, self.start, run.seed)
        hot, cold = (t * edge_length(self.instance, self.start) for t in _FOUNDER_TEMPERATURES)
        others = varied_savings(self.instance, run.seed) if self.varied else repeat(self.start)
        for left in range(count, 0, -1):
            if (now := run.progress()) >= until:
                break
            if left < count:
                annealer.begin(next(others))
            annealer.cool(run, now + (until - now) / left, hot, cold)
            # The best may still be the start; both are given, since its cost has been reported.
            yield from filter(None, [annealer.current(), annealer.best()])

    def _mate(self, search: GeneticSearch) -> tuple[int, int]:
        first, second = search.select_parents()
        if search.random.random() < self.exchange:
            genes, count = search.population.genes, search.random.randint(1, _MOST_ROUTES_EXCHANGED)
            exchange_routes(genes[first], genes[second], count, search.local.rng, search.child)
        else:
            search.cross(first, second, *random_cut(search, first, second))
        return first, second

    def _found_together(self, search: GeneticSearch, until: float) -> None:
        run = search.run
        seconds, count = run.seconds_until(until), -(-self.params.population // run.workers)
        tasks = [
            _Founding(search.random.getrandbits(31), seconds, count) for _ in range(run.workers)
        ]
        for founders, iterations in run.map(self, tasks):
            run.iterations += iterations
            for routes in founders:
                search.adopt(routes)

    def _evolve_together(self, search: GeneticSearch, until: float) -> None:
        """Each worker breeds from a copy of the population, and all their newborn join it."""
        run, population = search.run, search.population
        length = max(run.seconds_until(until) / _ROUNDS, _SHORTEST_ROUND)
        while not run.stopped and (left := run.seconds_until(until)) > _SHORTEST_ROUND / 2:
            seeds = [search.random.getrandbits(31) for _ in range(run.workers)]
            tasks = [
                _Round(seed, min(length, left), population, search.penalties.prices)
                for seed in seeds
            ]
            results = list(run.map(self, tasks))
            search.penalties.prices = prices = results[0][1]
            revalue(population, prices)
            for newborn, _, iterations in results:
                run.iterations += iterations
                for genes, outcome in newborn:
                    admit(population, genes, outcome, prices)
                    search.offer(genes, outcome)

    def __call__(self, task: _Founding | _Round) -> tuple:
        run = Run(task.seed, max(task.seconds, 1e-3))
        if isinstance(task, _Founding):
            return list(self._founders(run, 1.0, task.founders)), run.iterations
        search, before = self._search, set(task.population.members["distance"].tolist())
        search.begin(run)
        search.population, search.penalties.prices = task.population, task.prices
        search.evolve(self._mate)
        members = search.population.members
        newborn = [
            (
                search.population.genes[slot],
                Outcome(*members[["distance", "excess_load", "excess_time"]][slot].item()),
            )
            for slot in np.flatnonzero(members["alive"])
            if members["distance"][slot] not in before
        ]
        return newborn, search.penalties.prices, run.iterations

    @cached_property
    def _search(self) -> GeneticSearch:
        return GeneticSearch(self.instance, Run(), self.params, self.near)
