"""A search on several cores: each takes the routes of one sector, which keeps changing."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median_low
from typing import NamedTuple

from routelab.solvers.annealing.annealer import Annealer, Stretch, hurried_from
from routelab.solvers.annealing.overloads import is_lenient
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.auto.parts import Group, Part, divide
from routelab.solvers.auto.subproblems import Subproblems
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.limits import is_feasible
from routelab.solvers.penalties import Penalties
from routelab.solvers.routes import total_distance
from routelab.solvers.run import Run

_ROUNDS = 16
_FEWEST_ROUTES = 12  # in a sector under annealing
_FEWEST_LENIENT_ROUTES = 100
_MOST_LENIENT_SECTORS = 8
#: In seconds: for each customer of a sector, ten times what it takes to set up; and at least.
_ROUND_PER_CUSTOMER = 1e-4
_SHORTEST_ROUND = 0.05
#: The end of a round wastes half a subproblem. So it lasts this many seconds for each customer of
#: one, in which about eight are bred.
_ROUND_FOR_SUBPROBLEMS = 0.016
#: Seconds kept for the answers to travel: a fixed part, and one for each customer.
_RESERVE = 0.005
_RESERVE_PER_CUSTOMER = 1e-6


class _Cooling(NamedTuple):
    sector: Group
    seed: int
    seconds: float
    hot: float
    cold: float
    stretch: Stretch
    #: Those that the round before ended with, in prices of capacity.
    penalties: Penalties | None


class _Annealed(NamedTuple):
    routes: Routes
    is_feasible: bool
    penalties: Penalties
    iterations: int


class _Breeding(NamedTuple):
    sector: Group
    seed: int
    seconds: float
    subproblems: Subproblems


class _Bred(NamedTuple):
    routes: Routes
    size: float  # to which the subproblems have grown
    iterations: int


@dataclass
class _Worker:
    """Calling it does one sector's share of a round."""

    instance: Instance
    plan: Plan

    def __call__(self, task: _Cooling | _Breeding) -> _Annealed | _Bred:
        run = Run(task.seed, task.seconds)
        part = Part(self.instance, task.sector)
        if isinstance(task, _Cooling):
            return self._anneal(part, task, run)
        routes = task.subproblems.improve(part.instance, part.routes, run)
        return _Bred(part.outward(routes), task.subproblems.size, run.iterations)

    def _anneal(self, part: Part, task: _Cooling, run: Run) -> _Annealed:
        annealer = Annealer(part.instance, part.routes, task.seed, self.plan)
        annealer.penalties.in_prices = task.penalties or annealer.penalties.in_prices
        annealer.cool(run, 1.0, task.hot, task.cold, task.stretch)
        routes = annealer.current()
        if not (annealer.is_feasible() or is_lenient(self.plan, task.stretch[1])):
            routes = annealer.best() or routes
        return _Annealed(
            part.outward(routes),
            is_feasible(part.instance, routes),
            annealer.penalties.in_prices,
            run.iterations,
        )


def sector_count(routes: Routes, run: Run) -> int:
    """For an annealing: one for each worker, as long as routes have neighbours to trade with."""
    return max(min(run.workers, len(routes) // _FEWEST_ROUTES), 1)


def plan_for_sectors(plan: Plan, routes: Routes, run: Run) -> Plan:
    """Among small or many sectors, some have too little slack to mend their own overloads."""
    count = sector_count(routes, run)
    if count > _MOST_LENIENT_SECTORS or len(routes) / count < _FEWEST_LENIENT_ROUTES:
        return replace(plan, leniency=0.0)
    return plan


class Sectors:
    """Both stages of a search without a population, from feasible routes."""

    def __init__(self, instance: Instance, plan: Plan, run: Run) -> None:
        self._instance = instance
        self._run = run
        self._draw = random.Random(run.seed)
        self._reserve = _RESERVE + _RESERVE_PER_CUSTOMER * instance.customers
        self._worker = _Worker(instance, plan)

    def anneal(self, start: Routes, until: float, hot: float, cold: float) -> Routes:
        """Until that share of the run is over."""
        run = self._run
        best = routes = start
        best_cost = total_distance(self._instance, best)
        penalties = None
        count = sector_count(start, run)
        for seconds, stretch in self._stretches(until, count):
            tasks = [
                _Cooling(sector, self._draw.getrandbits(31), seconds, hot, cold, stretch, penalties)
                for sector in divide(self._instance, routes, count, self._draw, by_bearing=True)
            ]
            results = list(run.map(self._worker, tasks))
            routes = self._merge(results)
            penalties = self._next_penalties(results, stretch[1])
            if all(result.is_feasible for result in results):
                cost = total_distance(self._instance, routes)
                run.report(cost)
                if cost < best_cost:
                    best, best_cost = routes, cost
        return best

    def breed(self, routes: Routes, subproblems: Subproblems) -> Routes:
        """For the rest of the run."""
        run = self._run
        length = max(run.remaining() / _ROUNDS, _ROUND_FOR_SUBPROBLEMS * subproblems.size)
        for seconds in self._rounds(1.0, length):
            count = min(run.workers, subproblems.count(self._instance))
            tasks = [
                _Breeding(sector, self._draw.getrandbits(31), seconds, replace(subproblems))
                for sector in divide(self._instance, routes, count, self._draw)
            ]
            results = list(run.map(self._worker, tasks))
            routes = self._merge(results)
            run.report(total_distance(self._instance, routes))
            subproblems.size = min(result.size for result in results)
        return routes

    def _next_penalties(self, results: list[_Annealed], share: float) -> Penalties:
        """Where no excess is tolerated, the sector that has some sets the pace."""
        loads, times = zip(*(result.penalties for result in results), strict=True)
        load = median_low(loads) if is_lenient(self._worker.plan, share) else max(loads)
        return Penalties(load, max(times))

    def _stretches(self, until: float, sectors: int) -> Iterator[tuple[float, Stretch]]:
        """The seconds of each round of a cooling, and what part of it the round does."""
        run = self._run
        total = run.seconds_until(until) - self._reserve
        set_up = _ROUND_PER_CUSTOMER * self._instance.customers / sectors
        first = 0.0
        for seconds in self._rounds(until, max(total / _ROUNDS, set_up, _SHORTEST_ROUND)):
            last = 1 - (run.seconds_until(until) - self._reserve - seconds) / total
            yield seconds, (first, last)
            first = last
        if seconds := run.seconds_to_settle():
            yield seconds, hurried_from(first)

    def _rounds(self, until: float, length: float) -> Iterator[float]:
        """The seconds of each. The last is stretched or shortened, so that no sliver is left."""
        run = self._run
        sliver = min(length, run.seconds_until(until)) / 4
        while not run.out_of_time():
            left = run.seconds_until(until) - self._reserve
            if left <= max(sliver, 0):
                return
            yield left if left < 1.5 * length else length

    def _merge(self, results: list[_Annealed] | list[_Bred]) -> Routes:
        """The routes of all sectors. Their work counts for the run."""
        self._run.iterations += sum(result.iterations for result in results)
        return [route for result in results for route in result.routes]
