"""2-opt and 2-opt* between the steps of the annealing. They move more than a string."""

from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.state import (
    ACCEPTED,
    BACKWARDS,
    CURRENT,
    Annealing,
    route_cost,
    surcharge,
    touch,
)
from routelab.solvers.jit import helper, inline, wide
from routelab.solvers.metric import distance, is_directed, shorter_way
from routelab.solvers.penalties import penalty
from routelab.solvers.two_opt import reverse

_NEIGHBOURS = 10


class Piece(NamedTuple):
    """The head or the tail of a route that is cut."""

    loose_end: Any
    size: int
    load: float
    outward: float  # its time when driven from the depot to the loose end
    homeward: float


@inline
def reconnect(state: Annealing, customer: Any) -> bool:
    """Joins the customer to a neighbour, by the first move that lowers the cost.

    A route is cut before a position. The heads are then joined to each other, and so are the
    tails; or, `crosswise`, each head to the other tail. If True, the caller must accept the step.

    On a directed metric a move is priced in full if its new edges, taken the shorter way, would
    pay. Each new route is then driven in its better direction.
    """
    own = state.customers[customer]
    a = np.uint32(own.route)
    if is_directed(state.metric) and _turn_round(state, a):
        return True
    for other in state.near[customer, 1 : 1 + _NEIGHBOURS]:
        neighbour = state.customers[other]
        b = np.uint32(neighbour.route)
        joined = shorter_way(state.metric, customer, other)
        for after_a in range(2):
            for after_b in range(2):
                i = own.position + after_a
                j = neighbour.position + after_b
                crosswise = after_a != after_b
                cut_a = state.edges[ACCEPTED, a, i]
                cut_b = state.edges[ACCEPTED, b, j]
                if joined - cut_a - cut_b >= -state.limits.epsilon:
                    continue
                if a == b and (crosswise or abs(i - j) < 2):
                    continue
                loose_a = _visit(state, a, i - 1 + after_a)
                loose_b = _visit(state, b, j - 1 + after_b)
                change = joined + shorter_way(state.metric, loose_a, loose_b) - cut_a - cut_b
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


@inline
def _turn_round(state: Annealing, index: Any) -> bool:
    """Reverses a whole route, if that shortens it."""
    route = state.routes[CURRENT, index]
    change = state.edges[BACKWARDS, index, route.size + 1] - route.distance - route.service
    return change < -state.limits.epsilon and _reverse(state, index, 0, route.size, change)


@helper
def _reverse(state: Annealing, index: Any, start: int, end: int, change: float) -> bool:
    """2-opt, if it pays. `change` is that of the length, if direction does not matter."""
    route = state.routes[CURRENT, index]
    time = route.distance + route.service
    if is_directed(state.metric):
        change = _time_with_reversal(state, index, start, end) - time
    change += penalty(state, 0.0, time + change) - penalty(state, 0.0, time)
    if change >= -state.limits.epsilon:
        return False
    touch(state, index)
    reverse(state.visits[CURRENT, index], start, end)
    return True


@inline
def _time_with_reversal(state: Annealing, index: Any, start: int, end: int) -> float:
    head = _head(state, index, start)
    tail = _tail(state, index, end)
    first = _visit(state, index, start)
    last = _visit(state, index, end - 1)
    backwards = state.edges[BACKWARDS, index]
    stretch = backwards[end] - backwards[start + 1] + state.customers[first].service
    into = distance(state.metric, head.loose_end, last)
    out = distance(state.metric, first, tail.loose_end)
    return head.outward + into + stretch + out + tail.homeward


@inline
def _head(state: Annealing, index: Any, cut: int) -> Piece:
    last = _visit(state, index, cut - 1)
    outward = state.customers[last].time
    homeward = state.edges[BACKWARDS, index, cut] if is_directed(state.metric) else outward
    return Piece(last, wide(cut), state.customers[last].load, outward, homeward)


@inline
def _tail(state: Annealing, index: Any, cut: int) -> Piece:
    route = state.routes[ACCEPTED, index]
    head = _head(state, index, cut)
    first = _visit(state, index, cut)
    homeward = route.distance + route.service - head.outward - state.edges[ACCEPTED, index, cut]
    outward = homeward
    if is_directed(state.metric):
        backwards = state.edges[BACKWARDS, index]
        outward = backwards[route.size + 1] - backwards[cut + 1] + state.customers[first].service
    return Piece(first, route.size - cut, route.load - head.load, outward, homeward)


@inline
def _time_through(state: Annealing, one: Piece, two: Piece) -> float:
    """Of the route that goes out along one piece and comes home along the other."""
    return one.outward + distance(state.metric, one.loose_end, two.loose_end) + two.homeward


@helper
def _swap_ends(state: Annealing, a: Any, i: int, b: Any, j: int, crosswise: bool) -> bool:
    """2-opt*, if it pays: route a keeps its head, and route b ends with the tail of a."""
    head_a, tail_a = _head(state, a, i), _tail(state, a, i)
    for_a, for_b = _head(state, b, j), _tail(state, b, j)
    if crosswise:
        for_a, for_b = for_b, for_a
    change = -state.edges[ACCEPTED, a, i] - state.edges[ACCEPTED, b, j]
    if is_directed(state.metric):  # the pieces change their lengths too, so whole routes count
        change = -_time_through(state, head_a, tail_a)
        change -= _time_through(state, _head(state, b, j), _tail(state, b, j))
    for index, one, two in ((a, head_a, for_a), (b, tail_a, for_b)):
        if one.size + two.size + 2 > state.visits.shape[2]:
            return False
        route = state.routes[ACCEPTED, index]
        time = _time_through(state, one, two)
        added = distance(state.metric, one.loose_end, two.loose_end)
        if is_directed(state.metric):
            time = min(time, _time_through(state, two, one))
            added = time
        change += added + surcharge(state, one.load + two.load, time)
        change -= route_cost(state, route) - route.distance
    if change >= -state.limits.epsilon:
        return False
    touch(state, a)
    touch(state, b)
    old_a, old_b = state.visits[ACCEPTED, a], state.visits[ACCEPTED, b]
    new_a, new_b = state.visits[CURRENT, a], state.visits[CURRENT, b]
    for k in range(for_a.size):
        new_a[i + k] = old_b[j + k if crosswise else j - 1 - k]
    for k in range(for_b.size):
        new_b[k] = old_b[k if crosswise else j + for_b.size - 1 - k]
    for k in range(tail_a.size):
        new_b[for_b.size + k] = old_a[i + k]
    state.routes[CURRENT, a].size = head_a.size + for_a.size
    state.routes[CURRENT, b].size = for_b.size + tail_a.size
    if is_directed(state.metric):
        for index, one, two in ((a, head_a, for_a), (b, for_b, tail_a)):
            if _time_through(state, two, one) < _time_through(state, one, two):
                reverse(state.visits[CURRENT, index], 0, one.size + two.size)
    return True
