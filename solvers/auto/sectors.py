"""Annealing on several cores: each takes the routes of one sector, which keeps changing."""

import random
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.instance import Floats, Instance, Ints, Routes
from routelab.solvers.penalties import Penalties
from routelab.solvers.routes import giant_tour, relabel, total_distance, walk
from routelab.solvers.run import Run

_ROUNDS = 16
#: In seconds: for each customer of a sector, ten times what it takes to set up; and at least.
_ROUND_PER_CUSTOMER = 1e-4
_SHORTEST_ROUND = 0.05
#: Seconds kept for the answers to travel: a fixed part, and one for each customer.
_RESERVE = 0.005
_RESERVE_PER_CUSTOMER = 1e-6


class _Sector(NamedTuple):
    routes: Routes
    vehicles: int | None
    seed: int
    seconds: float
    hot: float
    cold: float
    #: Those that the round before ended with.
    penalties: Penalties | None


class _Annealed(NamedTuple):
    routes: Routes
    penalties: Penalties
    iterations: int


@dataclass
class _SectorAnnealer:
    instance: Instance
    plan: Plan

    def __call__(self, sector: _Sector) -> _Annealed:
        run = Run(sector.seed, sector.seconds)
        nodes = np.unique(walk(sector.routes)).astype(np.uint32)
        start = [np.searchsorted(nodes, route).tolist() for route in sector.routes]
        part = self.instance.take(nodes, sector.vehicles)
        annealer = Annealer(part, start, sector.seed, self.plan)
        annealer.penalties.current = sector.penalties or annealer.penalties.current
        annealer.cool(run, 1.0, sector.hot, sector.cold)
        routes = annealer.current() if annealer.is_feasible() else annealer.best() or start
        return _Annealed(relabel(routes, nodes), annealer.penalties.current, run.iterations)


def anneal_in_sectors(
    instance: Instance, start: Routes, plan: Plan, run: Run, hot: float, cold: float
) -> Routes:
    """Uses the rest of the run, from a feasible start."""
    n = instance.customers
    best = routes = start
    best_cost = total_distance(instance, best)
    penalties = None
    work = _SectorAnnealer(instance, replace(plan, growth=0.0))  # it would begin anew in each round
    draw = random.Random(run.seed)
    total = run.remaining()
    length = max(total / _ROUNDS, _ROUND_PER_CUSTOMER * n / run.workers, _SHORTEST_ROUND)
    reserve = _RESERVE + _RESERVE_PER_CUSTOMER * n

    def temperature(seconds_left: float) -> float:
        return hot * (cold / hot) ** (1 - seconds_left / total)

    # The last round is stretched or shortened, so that no sliver of time is left for another.
    while not run.stopped and (left := run.remaining() - reserve) > length / 4:
        seconds = left if left < 1.5 * length else length
        parts = _sectors(instance, routes, run.workers, draw)
        sectors = [
            _Sector(
                routes=part,
                vehicles=vehicles,
                seed=draw.getrandbits(31),
                seconds=seconds,
                hot=temperature(left),
                cold=temperature(left - seconds),
                penalties=penalties,
            )
            for part, vehicles in zip(parts, _fleets(instance, parts), strict=True)
        ]
        results = list(run.map(work, sectors))
        routes = [route for result in results for route in result.routes]
        penalties = results[0].penalties
        run.iterations += sum(result.iterations for result in results)
        if (cost := total_distance(instance, routes)) < best_cost:
            best, best_cost = routes, cost
            run.report(cost)
    return best


def _sectors(instance: Instance, routes: Routes, count: int, draw: random.Random) -> list[Routes]:
    """Compact groups of about equally many routes, and other ones each time."""
    count = min(count, len(routes))
    if (offsets := instance.offsets) is None:
        firsts = [route[0] for route in routes]
        groups = np.array_split(np.argsort(instance.distance(draw.choice(firsts), firsts)), count)
    else:
        tour, cuts = giant_tour(routes)
        centres = np.add.reduceat(offsets[tour], cuts[:-1]) / np.diff(cuts)[:, None]
        groups = _bisect(centres, np.arange(len(routes)), count, draw)
    return [[routes[r] for r in group] for group in groups]


def _bisect(points: Floats, members: Ints, count: int, draw: random.Random) -> list[Ints]:
    """Cuts the members in two across a random direction, and likelier across their longer one."""
    if count == 1:
        return [members]
    own = points[members]
    direction = np.cov(own.T) @ [draw.gauss(), draw.gauss()]
    members = members[np.argsort(own @ direction)]
    fewer = count // 2
    first, second = np.split(members, [len(members) * fewer // count])
    return _bisect(points, first, fewer, draw) + _bisect(points, second, count - fewer, draw)


def _fleets(instance: Instance, parts: list[Routes]) -> list[int | None]:
    """Each part's own vehicles, and an equal share of those that are not in use."""
    if instance.vehicles is None:
        return [None] * len(parts)
    spare = (instance.vehicles - sum(map(len, parts))) // len(parts)
    return [len(part) + spare for part in parts]
