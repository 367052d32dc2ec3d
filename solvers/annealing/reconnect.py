"""2-opt and 2-opt* between the steps of the annealing. They move more than a string."""

from typing import Any

import numpy as np

from routelab.solvers.annealing.state import (
    ACCEPTED,
    CURRENT,
    Annealing,
    penalty,
    route_cost,
    touch,
)
from routelab.solvers.jit import helper, inline, wide
from routelab.solvers.metric import distance

_NEIGHBOURS = 10


@inline
def reconnect(state: Annealing, customer: Any) -> bool:
    """Joins the customer to a neighbour, by the first move that lowers the cost.

    A route is cut before a position. The heads are then joined to each other, and so are the
    tails; or, `crosswise`, each head to the other tail. If True, the caller must accept the step.
    """
    own = state.customers[customer]
    a = np.uint32(own.route)
    for other in state.near[customer, 1 : 1 + _NEIGHBOURS]:
        neighbour, joined = state.customers[other], distance(state.metric, customer, other)
        b = np.uint32(neighbour.route)
        for after_a in range(2):
            for after_b in range(2):
                i, j, crosswise = (
                    own.position + after_a,
                    neighbour.position + after_b,
                    after_a != after_b,
                )
                change = joined - state.edges[ACCEPTED, a, i] - state.edges[ACCEPTED, b, j]
                if change >= -state.limits.epsilon or (a == b and (crosswise or abs(i - j) < 2)):
                    continue
                loose_a, loose_b = (
                    _visit(state, a, i - 1 + after_a),
                    _visit(state, b, j - 1 + after_b),
                )
                change += distance(state.metric, loose_a, loose_b)
                if change >= -state.limits.epsilon:
                    continue
                if a == b:
                    if _reverse(state, a, min(i, j), max(i, j), change):
                        return True
                elif _swap_ends(state, a, i, b, j, crosswise):
                    return True
    return False


@inline
def _visit(state: Annealing, index: Any, position: int) -> Any:
    return state.visits[ACCEPTED, index, position] if position >= 0 else np.uint32(0)


@helper
def _reverse(state: Annealing, index: Any, start: int, end: int, change: float) -> bool:
    route = state.routes[CURRENT, index]
    time = route.distance + route.service
    if (
        change + penalty(state, 0.0, time + change) - penalty(state, 0.0, time)
        >= -state.limits.epsilon
    ):
        return False
    touch(state, index)
    for k in range(start, end):
        state.visits[CURRENT, index, k] = state.visits[ACCEPTED, index, start + end - 1 - k]
    return True


@inline
def _head(state: Annealing, index: Any, cut: int) -> tuple[Any, int, float, float]:
    """The loose end, size, load and time of the part before the cut."""
    last = _visit(state, index, cut - 1)
    return last, wide(cut), state.customers[last].load, state.customers[last].time


@inline
def _tail(state: Annealing, index: Any, cut: int) -> tuple[Any, int, float, float]:
    route, (_, _, load, time) = state.routes[ACCEPTED, index], _head(state, index, cut)
    time = route.distance + route.service - time - state.edges[ACCEPTED, index, cut]
    return _visit(state, index, cut), route.size - cut, route.load - load, time


@helper
def _swap_ends(state: Annealing, a: Any, i: int, b: Any, j: int, crosswise: bool) -> bool:
    for_a, for_b = _head(state, b, j), _tail(state, b, j)
    if crosswise:
        for_a, for_b = for_b, for_a
    change = -state.edges[ACCEPTED, a, i] - state.edges[ACCEPTED, b, j]
    for index, one, two in ((a, _head(state, a, i), for_a), (b, _tail(state, a, i), for_b)):
        route, link = state.routes[ACCEPTED, index], distance(state.metric, one[0], two[0])
        if one[1] + two[1] + 2 > state.visits.shape[2]:
            return False
        change += link + penalty(state, one[2] + two[2], one[3] + link + two[3])
        change -= route_cost(state, route) - route.distance
    if change >= -state.limits.epsilon:
        return False
    touch(state, a)
    touch(state, b)
    old_a, old_b = state.visits[ACCEPTED, a], state.visits[ACCEPTED, b]
    new_a, new_b = state.visits[CURRENT, a], state.visits[CURRENT, b]
    for k in range(for_a[1]):
        new_a[i + k] = old_b[j + k if crosswise else j - 1 - k]
    for k in range(for_b[1]):
        new_b[k] = old_b[k if crosswise else j + for_b[1] - 1 - k]
    rest = state.routes[ACCEPTED, a].size - i
    for k in range(rest):
        new_b[for_b[1] + k] = old_a[i + k]
    state.routes[CURRENT, a].size, state.routes[CURRENT, b].size = i + for_a[1], for_b[1] + rest
    return True
