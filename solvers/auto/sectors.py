"""Annealing on several cores: each takes the routes of one sector, and the sectors keep turning."""

import math
import random
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.neighbours import relabel
from routelab.solvers.run import Run

_ROUNDS = 16
_SECONDS_TO_SET_UP = 1e-5  # for each customer of a sector; a round should be ten times that


class _Sector(NamedTuple):
    routes: Routes
    vehicles: int | None
    seed: int
    seconds: float
    hot: float
    cold: float
    prices: dict[str, float]


@dataclass
class _SectorAnnealer:
    instance: Instance

    def __call__(self, sector: _Sector) -> tuple[Routes, dict[str, float], int]:
        run = Run(sector.seed, sector.seconds)
        nodes = np.sort(np.concatenate([[0], *sector.routes])).astype(np.uint32)
        start = [np.searchsorted(nodes, route).tolist() for route in sector.routes]
        annealer = Annealer(self.instance.take(nodes, sector.vehicles), start, sector.seed)
        annealer.prices = sector.prices
        annealer.cool(run, 1.0, sector.hot, sector.cold)
        routes = annealer.current() if annealer.is_feasible() else annealer.best() or start
        return relabel(routes, nodes), annealer.prices, run.iterations


def anneal_in_sectors(
    instance: Instance, annealer: Annealer, run: Run, hot: float, cold: float
) -> Routes:
    """Uses the rest of the run, from the annealer's best solution, which must exist."""
    best = routes = annealer.best()
    work, prices, draw = _SectorAnnealer(instance), annealer.prices, random.Random(run.seed)
    total, least = run.remaining(), _cost(instance, best)
    length = max(total / _ROUNDS, 10 * _SECONDS_TO_SET_UP * instance.customers / run.workers, 0.05)
    reserve = 0.005 + 1e-6 * instance.customers  # for the answers to travel
    while not run.stopped and (left := run.remaining() - reserve) > length / 4:
        seconds = left if left < 1.5 * length else length
        first, last = (hot * (cold / hot) ** (1 - t / total) for t in (left, left - seconds))
        parts = _sectors(instance, routes, run.workers, draw.random())
        spare = (
            None if instance.vehicles is None else (instance.vehicles - len(routes)) // len(parts)
        )
        sectors = [
            _Sector(
                part,
                None if spare is None else len(part) + spare,
                draw.getrandbits(31),
                seconds,
                first,
                last,
                prices,
            )
            for part in parts
        ]
        results = list(run.map(work, sectors))
        routes, prices = [route for part, _, _ in results for route in part], results[0][1]
        run.iterations += sum(iterations for _, _, iterations in results)
        if (cost := _cost(instance, routes)) < least:
            best, least = routes, cost
            run.report(cost)
    return best


def _sectors(instance: Instance, routes: Routes, count: int, turn: float) -> list[Routes]:
    """About equally many routes each. Without coordinates, by distance from a random route."""
    if instance.coordinates is None:
        keys = instance.distance(routes[int(turn * len(routes))][0], [route[0] for route in routes])
    else:
        x, y = (
            np.array([instance.coordinates[route].mean(axis=0) for route in routes])
            - instance.coordinates[0]
        ).T
        keys = np.arctan2(y, x)
    order = np.roll(
        np.argsort(keys), 0 if instance.coordinates is None else int(turn * len(routes))
    )
    return [[routes[r] for r in part] for part in np.array_split(order, min(count, len(routes)))]


def _cost(instance: Instance, routes: Routes) -> float:
    walk = np.concatenate([[0, *route] for route in routes])
    return math.fsum(instance.distance(walk, np.roll(walk, -1)))
