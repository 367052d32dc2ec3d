"""Telling solutions that belong to other instances from a solver's own failures.

A tour of one instance is a random tour of any other of its size. It usually overloads a vehicle
there, but not always, so it is also compared with what a random tour would cost.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from routelab.harness.instances.loading import Case
from routelab.harness.instances.verify import Verdict, verify
from routelab.solvers.errors import InputError
from routelab.solvers.instance import Floats, Instance

#: Merits, in standard deviations of a random tour's cost.
_LIKE_CHANCE = 2.5
_BEYOND_CHANCE = 5.0
#: The standard deviation of a random leg, as a share of its mean, between points in a square.
_LEG_SPREAD = 0.4
#: The doubtful solutions that are tried on other instances.
_PROBES = 5
_PAIRS_A_CUSTOMER = 20


class Judged(NamedTuple):
    #: Where the solution came from, for messages.
    place: str
    case: Case
    seed: int
    verdict: Verdict


def refuse_mix_up(judged: list[Judged]) -> None:
    doubtful = [each for each in judged if _merit(each.case.instance, each.verdict) < _LIKE_CHANCE]
    # An instance whose solution went elsewhere holds a wrong one itself.
    others = {each.case.id: each.case for each in doubtful}
    for place, own, _, verdict in doubtful[:: max(1, len(doubtful) // _PROBES)]:
        customers = sum(map(len, verdict.routes))
        for case in others.values():
            if case.id == own.id or case.instance.customers != customers:
                continue
            if _merit(case.instance, verify(case.instance, verdict.routes)) > _BEYOND_CHANCE:
                raise InputError(
                    f"{place} solves {case.name}, not {own.name}: the solutions are not in the "
                    "order of the instances, and nothing was stored"
                )
    failed = [each for each in judged if not each.verdict.feasible]
    if 2 * len(failed) > len(judged):
        place, case, _, verdict = failed[0]
        raise InputError(
            f"{len(failed):,} of {len(judged):,} solutions fail, so nothing was stored; are they "
            f"for these instances, in this order? {place} on {case.name}: {verdict.faults[0]}"
        )


def _merit(instance: Instance, verdict: Verdict) -> float:
    """By how many standard deviations the routes beat the same routes with shuffled customers."""
    if not verdict.feasible or verdict.cost is None:
        return -math.inf
    customers = np.arange(1, instance.customers + 1)
    there_and_back = _mean_road(instance.distance(0, customers)) + _mean_road(
        instance.distance(customers, 0)
    )
    between = _mean_road(instance.distance(*_random_pairs(instance.customers)))
    routes = len(verdict.routes)
    by_chance = routes * there_and_back + (instance.customers - routes) * between
    deviation = _LEG_SPREAD * by_chance / math.sqrt(instance.customers + routes)
    return float((by_chance - verdict.cost) / deviation) if deviation else 0.0


def _mean_road(legs: Floats) -> float:
    roads = legs[np.isfinite(legs)]
    return float(roads.mean()) if len(roads) else 0.0


@cache
def _random_pairs(customers: int) -> np.ndarray:
    return np.random.default_rng(0).integers(1, customers + 1, (2, _PAIRS_A_CUSTOMER * customers))
