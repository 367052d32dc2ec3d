"""Greedy insertion with blinks (Christiaens and Vanden Berghe 2020, algorithm 3).

Places are tried only in ruined routes and in those of a customer's nearest neighbours, and the
repair is given up as soon as it costs more than the annealing would accept.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.state import (
    CURRENT,
    REMOVED,
    TOUCHED,
    UNROUTED,
    Annealing,
    penalty,
    touch,
)
from routelab.solvers.jit import inline, wide
from routelab.solvers.metric import distance
from routelab.solvers.rng import below, shuffle

_NEIGHBOURS = 10  # whose routes are tried
_LONG_ROUTE = 40  # in a longer route only the places beside a neighbour are tried
_BLINK_EVERY = 100


class Place(NamedTuple):
    cost: float
    route: int
    position: int


@inline
def recreate(state: Annealing, allowance: float) -> bool:
    """Inserts the removed customers. False once that has cost `allowance` or more."""
    removed = state.lists[REMOVED, : state.status[0].removed]
    _sort(state, removed)
    for customer in removed:
        place = _best_place(state, customer, allowance)
        if place.route < 0:
            return False
        _insert(state, customer, np.uint32(place.route), place.position)
        allowance -= place.cost
    return True


@inline
def _sort(state: Annealing, removed: Any) -> None:
    """At random, by demand, far from the depot first or near it first, weighted 4 : 4 : 2 : 1."""
    shuffle(state.rng, removed, len(removed))
    rule = below(state.rng, 11)
    if rule < 4:
        return
    for k in range(1, len(removed)):
        customer, at = removed[k], k
        key = _priority(state, customer, rule)
        while at and _priority(state, removed[at - 1], rule) < key:
            removed[at], at = removed[at - 1], at - 1
        removed[at] = customer


@inline
def _priority(state: Annealing, customer: Any, rule: int) -> float:
    if rule < 8:
        return state.customers[customer].demand
    return distance(state.metric, 0, customer) * (1.0 if rule < 10 else -1.0)


@inline
def _best_place(state: Annealing, customer: Any, allowance: float) -> Place:
    status, best = state.status[0], Place(allowance, -1, 0)
    status.insertion += 1
    for index in state.lists[TOUCHED, : status.touched]:
        route = state.routes[CURRENT, index]
        if route.size <= _LONG_ROUTE:
            route.scanned = status.insertion
            best = _scan(state, customer, index, 0, route.size, best)
        else:
            best = _scan(state, customer, index, 0, 0, best)
            best = _scan(state, customer, index, route.size, route.size, best)
    tried = 0
    for other in state.near[customer, 1:]:
        neighbour = state.customers[other]
        if neighbour.route == UNROUTED:
            continue
        index, at = np.uint32(neighbour.route), wide(neighbour.position)
        route = state.routes[CURRENT, index]
        if route.scanned != status.insertion:
            if route.size <= _LONG_ROUTE:
                route.scanned = status.insertion
                best = _scan(state, customer, index, 0, route.size, best)
            else:
                best = _scan(state, customer, index, at, at + 1, best)
        tried += 1
        if tried == _NEIGHBOURS:
            break
    if status.spare >= 0:
        best = _scan(state, customer, np.uint32(status.spare), 0, 0, best)
    return best


@inline
def _scan(state: Annealing, customer: Any, index: Any, first: int, last: int, best: Place) -> Place:
    """The better of `best` and the places before visits `first` to `last` of a route."""
    route, own, status = state.routes[CURRENT, index], state.customers[customer], state.status[0]
    load, time = route.load + own.demand, route.distance + route.service
    before = penalty(state, route.load, time)
    if penalty(state, load, time) - before >= best.cost or route.size + 2 > state.visits.shape[2]:
        return best
    visits, edges = state.visits[CURRENT, index], state.edges[CURRENT, index]
    from_pred = distance(state.metric, customer, visits[first - 1] if first else np.uint32(0))
    least, where, blink = math.inf, np.uint64(0), np.uint64(first + status.blink)
    for k in range(np.uint64(first), np.uint64(last + 1)):
        to_succ = distance(state.metric, customer, visits[k])
        detour = math.inf if k == blink else from_pred + to_succ - edges[k]
        where = np.uint64(k) if detour < least else where
        least, from_pred = min(least, detour), to_succ
    status.blink -= last + 1 - first
    if status.blink < 0:
        status.blink = below(state.rng, 2 * _BLINK_EVERY)
    cost = least + penalty(state, load, time + own.service + least) - before
    return Place(cost, wide(index), wide(where)) if cost < best.cost else best


@inline
def _insert(state: Annealing, customer: Any, index: Any, position: int) -> None:
    touch(state, index)
    route, own = state.routes[CURRENT, index], state.customers[customer]
    visits, edges = state.visits[CURRENT, index], state.edges[CURRENT, index]
    for back in range(route.size + 1 - position):
        k, to = np.uint64(route.size - back), np.uint64(route.size + 1 - back)
        visits[to], edges[to] = visits[k], edges[k]
        state.customers[visits[k]].position = to
    into = distance(state.metric, customer, visits[position - 1] if position else np.uint32(0))
    out = distance(state.metric, customer, visits[position + 1])
    route.distance += into + out - edges[position]
    visits[position], edges[position], edges[position + 1] = customer, into, out
    own.route, own.position = index, position
    route.size += 1
    route.load += own.demand
    route.service += own.service
