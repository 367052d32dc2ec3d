"""Greedy insertion with blinks (Christiaens and Vanden Berghe 2020, algorithm 3).

Places are tried only in ruined routes and in those of a customer's nearest neighbours, and the
repair is given up as soon as it costs more than the annealing would accept. On a directed metric it
goes on if roads are missing or the ruin lengthened a route, since later insertions may then pay.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.state import CURRENT, UNROUTED, Annealing, surcharge, touch
from routelab.solvers.jit import inline, wide
from routelab.solvers.metric import distance, distance_into, is_directed
from routelab.solvers.rng import below, shuffle

_NEIGHBOURS = 10  # whose routes are tried
_LONG_ROUTE = 12  # in a longer route only the places beside a neighbour are tried
_BLINK_EVERY = 100  # one place in this many is overlooked
#: A draw below the first number leaves the customers in random order, else below the second sorts
#: them by demand, and so on: the paper's weights of 4 : 4 : 2 : 1.
_AT_RANDOM, _BY_DEMAND, _FAR_FIRST, _NEAR_FIRST = 4, 8, 10, 11


class Place(NamedTuple):
    cost: float
    route: int
    position: int


@inline
def recreate(state: Annealing, allowance: float) -> bool:
    """Inserts the removed customers. False once that has cost `allowance` or more."""
    removed = state.removed[: state.status[0].removed]
    _sort(state, removed)
    for customer in removed:
        place = _best_place(state, customer, math.inf if _has_shortcuts(state) else allowance)
        if place.route < 0:
            return False
        _insert(state, customer, np.uint32(place.route), place.position)
        allowance -= place.cost
    return allowance > 0 or not _has_shortcuts(state)


@inline
def _has_shortcuts(state: Annealing) -> bool:
    return is_directed(state.metric) and state.status[0].has_shortcuts != 0


@inline
def _sort(state: Annealing, removed: Any) -> None:
    """At random, by demand, far from the depot first or near it first."""
    shuffle(state.rng, removed, len(removed))
    rule = below(state.rng, _NEAR_FIRST)
    if rule < _AT_RANDOM:
        return
    for k in range(1, len(removed)):
        customer = removed[k]
        at = k
        key = _priority(state, customer, rule)
        while at and _priority(state, removed[at - 1], rule) < key:
            removed[at] = removed[at - 1]
            at -= 1
        removed[at] = customer


@inline
def _priority(state: Annealing, customer: Any, rule: int) -> float:
    if rule < _BY_DEMAND:
        return state.customers[customer].demand
    return distance(state.metric, 0, customer) * (1.0 if rule < _FAR_FIRST else -1.0)


@inline
def _best_place(state: Annealing, customer: Any, allowance: float) -> Place:
    status = state.status[0]
    best = Place(allowance, -1, 0)
    status.insertion += 1
    for index in state.touched[: status.touched]:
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
        index = np.uint32(neighbour.route)
        at = wide(neighbour.position)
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
    status = state.status[0]
    route = state.routes[CURRENT, index]
    own = state.customers[customer]
    load = route.load + own.demand
    time = route.distance + route.service
    before = surcharge(state, route.load, time)
    may_shorten = _has_shortcuts(state) and (
        route.touched == status.step or time > state.limits.duration
    )
    if surcharge(state, load, time) - before >= best.cost and not may_shorten:
        return best
    if route.size + 2 > state.visits.shape[2]:
        return best
    visits = state.visits[CURRENT, index]
    edges = state.edges[CURRENT, index]
    from_pred = distance_into(state.metric, customer, visits[first - 1] if first else np.uint32(0))
    least = math.inf
    where = np.uint64(0)
    blink = np.uint64(first + status.blink)
    for k in range(np.uint64(first), np.uint64(last + 1)):
        to_succ = distance(state.metric, customer, visits[k])
        detour = math.inf if k == blink else from_pred + to_succ - edges[k]
        where = np.uint64(k) if detour < least else where
        least = min(least, detour)
        from_pred = distance_into(state.metric, customer, visits[k])
    status.blink -= last + 1 - first
    if status.blink < 0:
        status.blink = below(state.rng, 2 * _BLINK_EVERY)
    cost = least + surcharge(state, load, time + own.service + least) - before
    return Place(cost, wide(index), wide(where)) if cost < best.cost else best


@inline
def _insert(state: Annealing, customer: Any, index: Any, position: int) -> None:
    touch(state, index)
    route = state.routes[CURRENT, index]
    own = state.customers[customer]
    visits = state.visits[CURRENT, index]
    edges = state.edges[CURRENT, index]
    for back in range(route.size + 1 - position):
        k = np.uint64(route.size - back)
        to = np.uint64(route.size + 1 - back)
        visits[to], edges[to] = visits[k], edges[k]
        state.customers[visits[k]].position = to
    into = distance_into(state.metric, customer, visits[position - 1] if position else np.uint32(0))
    out = distance(state.metric, customer, visits[position + 1])
    route.distance += into + out - edges[position]
    visits[position] = customer
    edges[position] = into
    edges[position + 1] = out
    own.route, own.position = index, position
    route.size += 1
    route.load += own.demand
    route.service += own.service
