"""2-opt and 2-opt* between the steps of the annealing. They move more than a string."""

from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.journal import rewrite, sum_up
from routelab.solvers.annealing.state import (
    Annealing,
    between,
    depot_of,
    is_customer,
    route_cost,
    site,
    surcharge,
)
from routelab.solvers.jit import helper, inline, wide
from routelab.solvers.metric import is_directed, shorter_way
from routelab.solvers.two_opt import reverse


class Piece(NamedTuple):
    """The head or the tail of a route that is cut. If it is empty, its loose end is the depot."""

    loose_end: Any
    is_tail: bool
    load: float
    outward: float  # its time when driven from the depot to the loose end
    homeward: float


@inline
def reconnect(state: Annealing, customer: Any) -> bool:
    """Joins the customer to a neighbour, by the first move that lowers the cost.

    One edge of each is cut, and the two loose ends are joined too. Only neighbours that are nearer
    than the far end of one of the customer's edges are tried. If True, the caller must accept the
    step.

    On a directed metric a move is priced in full if its new edges, taken the shorter way, would
    pay. Each new route is then driven in its better direction.
    """
    metric = state.metric
    own = state.nodes[customer]
    if is_directed(metric) and _turn_round(state, own.route):
        return True
    for other in state.near[customer, 1 : 1 + state.near_lengths.shape[1]]:
        joined = shorter_way(metric, customer, other)
        if joined >= max(own.edge_in, own.edge_out):
            break
        if other == own.pred or other == own.succ:
            continue
        node = state.nodes[other]
        for loose_a, cut_a in ((own.pred, own.edge_in), (own.succ, own.edge_out)):
            for loose_b, cut_b in ((node.pred, node.edge_in), (node.succ, node.edge_out)):
                closed = shorter_way(metric, site(state, loose_a), site(state, loose_b))
                may_pay = joined + closed - cut_a - cut_b < -state.limits.epsilon
                if may_pay and _join(state, customer, loose_a, other, loose_b):
                    return True
    return False


@helper
def _join(state: Annealing, a: Any, loose_a: Any, b: Any, loose_b: Any) -> bool:
    """Replaces the edges from a and b to their loose ends by (a, b) and (loose_a, loose_b)."""
    route_a = state.nodes[a].route
    route_b = state.nodes[b].route
    sum_up(state, route_a)
    sum_up(state, route_b)
    a_is_tail = loose_a != state.nodes[a].succ
    b_is_tail = loose_b != state.nodes[b].succ
    if route_a == route_b:
        if a_is_tail != b_is_tail:
            return False
        if state.sums[a].position > state.sums[b].position:
            a, loose_a, b, loose_b = b, loose_b, a, loose_a
        return _reverse(state, a, loose_b) if a_is_tail else _reverse(state, loose_a, b)
    joined = _piece(state, a, a_is_tail), _piece(state, b, b_is_tail)
    rest = _piece(state, loose_a, not a_is_tail), _piece(state, loose_b, not b_is_tail)
    cost = _cost_of(state, *joined) + _cost_of(state, *rest)
    before = route_cost(state, state.routes[route_a]) + route_cost(state, state.routes[route_b])
    service = state.routes[route_a].service + state.routes[route_b].service
    if cost - service >= before - state.limits.epsilon:
        return False
    middle = _lay_out(state, *joined, 0)
    end = _lay_out(state, *rest, middle)
    rewrite(state, route_a, 0, middle)
    rewrite(state, route_b, middle, end)
    return True


@inline
def _turn_round(state: Annealing, index: Any) -> bool:
    """Reverses a whole route, if that shortens it."""
    sum_up(state, index)
    depot = state.nodes[depot_of(state, index)]
    return _reverse(state, depot.succ, depot.pred)


@helper
def _reverse(state: Annealing, first: Any, last: Any) -> bool:
    """2-opt, if it pays: drives the stretch from `first` to `last` backwards."""
    index = state.nodes[first].route
    route = state.routes[index]
    head = _piece(state, state.nodes[first].pred, False)
    tail = _piece(state, state.nodes[last].succ, True)
    stretch = state.sums[last].backwards - state.sums[first].backwards + state.services[first]
    time = head.outward + between(state, head.loose_end, last) + stretch
    time += between(state, first, tail.loose_end) + tail.homeward
    if time >= route.distance + route.service - state.limits.epsilon:
        return False
    size = _copy(state, state.nodes[depot_of(state, index)].succ, True, 0)
    reverse(state.visits, state.sums[first].position, state.sums[last].position + 1)
    rewrite(state, index, 0, size)
    return True


@inline
def _piece(state: Annealing, loose_end: Any, is_tail: bool) -> Piece:
    if not is_customer(state, loose_end):
        return Piece(loose_end, is_tail, 0.0, 0.0, 0.0)
    own = state.sums[loose_end]
    if not is_tail:
        return Piece(loose_end, is_tail, own.load, own.forwards, own.backwards)
    whole = state.sums[depot_of(state, state.nodes[loose_end].route)]
    load = whole.load - own.load + state.demands[loose_end]
    outward = whole.backwards - own.backwards + state.services[loose_end]
    homeward = whole.forwards - own.forwards + state.services[loose_end]
    return Piece(loose_end, is_tail, load, outward, homeward)


@inline
def _time_through(state: Annealing, one: Piece, two: Piece) -> float:
    """Of the route that goes out along one piece and comes home along the other."""
    return one.outward + between(state, one.loose_end, two.loose_end) + two.homeward


@inline
def _is_better_backwards(state: Annealing, one: Piece, two: Piece) -> bool:
    if not is_directed(state.metric):
        return False
    return _time_through(state, two, one) < _time_through(state, one, two)


@inline
def _cost_of(state: Annealing, one: Piece, two: Piece) -> float:
    """Of the route that two pieces make, with its service times."""
    if _is_better_backwards(state, one, two):
        one, two = two, one
    time = _time_through(state, one, two)
    return time + surcharge(state, one.load + two.load, time)


@inline
def _lay_out(state: Annealing, one: Piece, two: Piece, start: int) -> int:
    """Writes that route into `state.visits`, and returns where it ends."""
    if _is_better_backwards(state, one, two):
        one, two = two, one
    middle = _copy(state, one.loose_end, one.is_tail, start)
    reverse(state.visits, start, middle)
    return _copy(state, two.loose_end, two.is_tail, middle)


@inline
def _copy(state: Annealing, node: Any, forwards: bool, start: int) -> int:
    """Writes the customers from the node to the depot into `state.visits`. Returns the end."""
    node = np.uint32(node)
    end = wide(start)
    while is_customer(state, node):
        state.visits[end] = node
        end += 1
        node = state.nodes[node].succ if forwards else state.nodes[node].pred
    return end
