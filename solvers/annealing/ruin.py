"""Adjacent string removal (Christiaens and Vanden Berghe 2020, algorithm 2)."""

import math
from typing import Any

import numpy as np

from routelab.solvers.annealing.state import CURRENT, UNROUTED, Annealing, route_cost, touch
from routelab.solvers.jit import inline
from routelab.solvers.metric import distance, is_directed, missing
from routelab.solvers.rng import below, uniform

_LONGEST_STRING = 10.0
_KEEP_MORE = 0.9  # the chance that a split string spares one more customer in its middle


@inline
def ruin(state: Annealing, seed: Any, mean_removed: float) -> float:
    """Takes one string each out of a few routes around `seed`. Returns the change of cost."""
    status = state.status[0]
    rng = state.rng
    longest = min(_LONGEST_STRING, (len(state.customers) - 1) / status.used)
    most_strings = max(4 * mean_removed / (1 + longest) - 1, 1.0)
    strings = int(uniform(rng) * most_strings) + 1
    change = 0.0
    if is_directed(state.metric):
        status.has_shortcuts = missing(state.metric) < math.inf
    for customer in state.near[seed]:
        index = state.customers[customer].route
        if index == UNROUTED or state.routes[CURRENT, np.uint32(index)].touched == status.step:
            continue
        route = state.routes[CURRENT, np.uint32(index)]
        touch(state, np.uint32(index))
        change -= route_cost(state, route)
        whole = route.distance
        # Half of the strings are split: their middle is spared. (As a helper this is 5% slower.)
        length = int(uniform(rng) * min(route.size, longest)) + 1
        spared = 0
        if 1 < length < route.size and below(rng, 2):
            spared = 1
            while length + spared < route.size and uniform(rng) < _KEEP_MORE:
                spared += 1
        position = state.customers[customer].position
        span = length + spared
        earliest = max(0, position - span + 1)
        latest = min(position, route.size - span)
        start = earliest + below(rng, latest - earliest + 1)
        first_part = 1 + below(rng, length - 1) if spared else length
        if spared:
            _remove(state, np.uint32(index), start + first_part + spared, length - first_part)
        _remove(state, np.uint32(index), start, first_part)
        change += route_cost(state, route)
        if is_directed(state.metric) and route.distance > whole + state.limits.epsilon:
            status.has_shortcuts = True
        if status.touched == strings:
            break
    return change


@inline
def _remove(state: Annealing, index: Any, start: int, count: int) -> None:
    status = state.status[0]
    route = state.routes[CURRENT, index]
    visits = state.visits[CURRENT, index]
    edges = state.edges[CURRENT, index]
    for k in range(np.uint64(start), np.uint64(start + count)):
        customer = state.customers[visits[k]]
        customer.route = UNROUTED
        state.removed[status.removed] = visits[k]
        status.removed += 1
        route.load -= customer.demand
        route.service -= customer.service
        route.distance -= edges[k]
    route.size -= count
    for k in range(np.uint64(start), np.uint64(route.size + 1)):
        visits[k], edges[k] = visits[k + np.uint64(count)], edges[k + np.uint64(count)]
        state.customers[visits[k]].position = k
    bridge = distance(state.metric, visits[start - 1] if start else np.uint32(0), visits[start])
    route.distance += bridge - edges[start]
    edges[start] = bridge
