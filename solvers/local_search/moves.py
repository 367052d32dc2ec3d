"""Relocate, swap, 2-opt and 2-opt* around two nodes.

Every one of them exchanges two stretches of route, of which one may be empty, and may reverse both.
Where reversing is dear, on a directed metric, a string of any length may move instead.
"""

from typing import Any, NamedTuple

from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper, inline, wide
from routelab.solvers.local_search.state import (
    NEW_VISITS,
    VISITS_A,
    VISITS_B,
    Search,
    read_route,
    start_of,
    write_route,
)
from routelab.solvers.metric import distance, is_directed
from routelab.solvers.penalties import penalty
from routelab.solvers.two_opt import reversal_margin, two_opt_change

#: Penalties can be so large that their rounding errors exceed `epsilon`.
_PENALTY_NOISE = 1e-9
_SHORTEST_STRING = 3  # `find_move` has the shorter ones


class Move(NamedTuple):
    """Exchanges `size_a` customers after the first `skip_a` of one route with those of another."""

    skip_a: int
    size_a: int
    skip_b: int
    size_b: int
    reverse: bool


class Segment(NamedTuple):
    """Consecutive customers, and the places around them."""

    skip: int
    size: int
    before: Any
    first: Any
    last: Any
    after: Any
    cut: float  # length of the edges that hold it
    bridge: float  # length of the edge that closes the route without it
    load: float
    time: float


@inline
def _gap_after(u: Any) -> Segment:
    return Segment(
        skip=wide(u.position),
        size=0,
        before=u.place,
        first=u.place,
        last=u.place,
        after=u.succ,
        cut=u.to_succ,
        bridge=0.0,
        load=0.0,
        time=0.0,
    )


@inline
def _one(u: Any) -> Segment:
    return Segment(
        skip=u.position - 1,
        size=1,
        before=u.pred,
        first=u.place,
        last=u.place,
        after=u.succ,
        cut=u.cut1,
        bridge=u.bridge1,
        load=u.demand,
        time=u.service,
    )


@inline
def _two(u: Any) -> Segment:
    return Segment(
        skip=u.position - 1,
        size=2,
        before=u.pred,
        first=u.place,
        last=u.succ,
        after=u.succ2,
        cut=u.cut2,
        bridge=u.bridge2,
        load=u.demand2,
        time=u.service2,
    )


@inline
def _between(u: Any, last: Any, v: Any, bridge: float) -> Segment:
    """The customers between u and v of one route, of which `last` comes just before v."""
    return Segment(
        skip=wide(u.position),
        size=wide(last.position - u.position),
        before=u.place,
        first=u.succ,
        last=last.place,
        after=v.place,
        cut=u.to_succ + last.to_succ,
        bridge=bridge,
        load=last.load - u.load,
        time=last.time - u.time - u.to_succ,
    )


@inline
def _replace(search: Search, old: Segment, new: Segment, reverse: bool) -> float:
    """The change in a route's connecting edges when `new` takes the place of `old`.

    It includes what `new` gains in length by being reversed.
    """
    if new.size == 0:
        return old.bridge - old.cut
    first, last = (new.last, new.first) if reverse else (new.first, new.last)
    joined = distance(search.metric, old.before, first) + distance(search.metric, last, old.after)
    if is_directed(search.metric) and reverse:
        joined += distance(search.metric, first, last) - distance(search.metric, last, first)
    return joined - old.cut


@inline
def _pays(search: Search, pair: Any, a: Segment, b: Segment, reverse: bool) -> bool:
    route_a, route_b, same = pair
    change_a = _replace(search, a, b, reverse)
    change_b = _replace(search, b, a, reverse)
    if same:
        apart = (a.skip + a.size < b.skip) | (b.skip + b.size < a.skip)
        return apart & (change_a + change_b < -search.limits.epsilon)
    load = b.load - a.load
    time = b.time - a.time
    after = penalty(search, route_a.load + load, route_a.time + time + change_a)
    after += penalty(search, route_b.load - load, route_b.time - time + change_b)
    return _improves(search, route_a, route_b, change_a + change_b + after)


@inline
def _improves(search: Search, route_a: Any, route_b: Any, change_and_penalties: float) -> bool:
    return change_and_penalties < allowance(search, route_a, route_b)


@inline
def allowance(search: Search, route_a: Any, route_b: Any) -> float:
    """What a move's change of distance plus its new penalties must stay under to improve."""
    return (route_a.penalty + route_b.penalty) * (1 - _PENALTY_NOISE) - search.limits.epsilon


@inline
def _exchange(a: Segment, b: Segment, reverse: bool) -> Move:
    return Move(a.skip, a.size, b.skip, b.size, reverse)


@inline
def find_move(search: Search, u: Any, v: Any, same: bool) -> Move:
    """The first improving move between nodes u and v, in either role; `skip_a` is -1 for none.

    `same` says whether they share a route.
    """
    pair = search.routes[u.route], search.routes[v.route], same
    gap_u, one_u, two_u = _gap_after(u), _one(u), _two(u)
    gap_v, one_v, two_v = _gap_after(v), _one(v), _two(v)
    if _pays(search, pair, one_u, gap_v, False):
        return _exchange(one_u, gap_v, False)
    if _pays(search, pair, gap_u, one_v, False):
        return _exchange(gap_u, one_v, False)
    if _pays(search, pair, two_u, gap_v, False):
        return _exchange(two_u, gap_v, False)
    if _pays(search, pair, gap_u, two_v, False):
        return _exchange(gap_u, two_v, False)
    if _pays(search, pair, two_u, gap_v, True):
        return _exchange(two_u, gap_v, True)
    if _pays(search, pair, gap_u, two_v, True):
        return _exchange(gap_u, two_v, True)
    if _pays(search, pair, one_u, one_v, False):
        return _exchange(one_u, one_v, False)
    if _pays(search, pair, two_u, one_v, False):
        return _exchange(two_u, one_v, False)
    if _pays(search, pair, one_u, two_v, False):
        return _exchange(one_u, two_v, False)
    if _pays(search, pair, two_u, two_v, False):
        return _exchange(two_u, two_v, False)
    return _two_opt(search, u, v) if same else _two_opt_star(search, u, v)


@helper
def move_string(search: Search, u: Any, v: Any) -> bool:
    """Drives straight from the earlier of two nodes of a route to the later, if that pays.

    The string between them goes behind a neighbour of its first customer, in any route, or to the
    start of its own. It is only tried if the new edge is shorter than one of the two that it ends.
    """
    nodes = search.nodes
    if v.position < u.position:
        u, v = v, u
    if v.position - u.position <= _SHORTEST_STRING:
        return False
    last = nodes[v.pred]
    bridge = distance(search.metric, u.place, v.place)
    if bridge >= max(u.to_succ, last.to_succ):
        return False
    string = _between(u, last, v, bridge)
    first = wide(search.neighbours[u.succ])
    stop = wide(search.neighbours[u.succ + 1])
    for k in range(first, stop + 1):
        w = nodes[search.neighbours[k] if k < stop else start_of(search, u.route)]
        pair = search.routes[u.route], search.routes[w.route], u.route == w.route
        if _pays(search, pair, string, _gap_after(w), False):
            move = _exchange(string, _gap_after(w), False)
            apply_move(search, wide(u.route), wide(w.route), move)
            return True
    return False


@inline
def _no_move() -> Move:
    return Move(-1, 0, 0, 0, False)


@inline
def _turning(search: Search, u: Any, time: float, time_back: float) -> float:
    """What it adds to reverse the stretch from u's successor to the stop with these times."""
    forwards = time - u.time - u.to_succ
    backwards = time_back - u.time_back - distance(search.metric, u.succ, u.place)
    return backwards - forwards + reversal_margin(time + time_back)


@inline
def _two_opt(search: Search, u: Any, v: Any) -> Move:
    if is_directed(search.metric) and v.position < u.position:
        u, v = v, u
    joined = distance(search.metric, u.place, v.place)
    change = two_opt_change(search.metric, joined, u.succ, v.succ, u.to_succ, v.to_succ)
    if is_directed(search.metric):
        change += _turning(search, u, v.time, v.time_back)
    low, high = wide(min(u.position, v.position)), wide(max(u.position, v.position))
    if (change < -search.limits.epsilon) & (high - low > 1):
        return Move(low, high - low, high, 0, True)
    return _no_move()


@inline
def _two_opt_star(search: Search, u: Any, v: Any) -> Move:
    """Cuts both routes after u and v, and joins the four parts in either other way."""
    metric = search.metric
    a, b = search.routes[u.route], search.routes[v.route]
    head_a, head_b = wide(u.position), wide(v.position)
    cut = u.to_succ + v.to_succ
    load_a, load_b = a.load - u.load, b.load - v.load  # of the tails
    time_a, time_b = a.time - u.time - u.to_succ, b.time - v.time - v.to_succ

    if _joining_heads_pays(search, u, v):
        return Move(head_a, a.size - head_a, 0, head_b, True)
    if is_directed(metric) and _joining_heads_pays(search, v, u):
        return Move(0, head_a, head_b, b.size - head_b, True)

    from_u, from_v = distance(metric, u.place, v.succ), distance(metric, v.place, u.succ)
    after = penalty(search, u.load + load_b, u.time + from_u + time_b)
    after += penalty(search, v.load + load_a, v.time + from_v + time_a)
    if _improves(search, a, b, from_u + from_v - cut + after):
        return Move(head_a, a.size - head_a, head_b, b.size - head_b, False)
    return _no_move()


@inline
def _joining_heads_pays(search: Search, u: Any, v: Any) -> bool:
    """One route goes from u to v and back along v's head; the other starts back along u's tail."""
    a, b = search.routes[u.route], search.routes[v.route]
    heads = distance(search.metric, u.place, v.place)
    tails = distance(search.metric, u.succ, v.succ)
    if is_directed(search.metric):
        heads += v.time_back - v.time + reversal_margin(v.time_back + v.time)
        tails += _turning(search, u, a.time, a.time_back)
    load_a, load_b = a.load - u.load, b.load - v.load  # of the tails
    time_a, time_b = a.time - u.time - u.to_succ, b.time - v.time - v.to_succ
    after = penalty(search, u.load + v.load, u.time + heads + v.time)
    after += penalty(search, load_a + load_b, time_a + tails + time_b)
    return _improves(search, a, b, heads + tails - (u.to_succ + v.to_succ) + after)


@inline
def _append(out: Nodes, at: int, visits: Nodes, start: int, stop: int, reverse: bool) -> int:
    for k in range(stop - start):
        out[at + k] = visits[stop - 1 - k if reverse else start + k]
    return at + stop - start


@helper
def apply_move(search: Search, route_a: int, route_b: int, move: Move) -> None:
    new = search.scratch[NEW_VISITS]
    a = move.skip_a, move.skip_a + move.size_a
    b = move.skip_b, move.skip_b + move.size_b
    old_a = read_route(search, route_a, search.scratch[VISITS_A])
    if route_a == route_b:
        (start_1, stop_1), (start_2, stop_2) = (b, a) if move.skip_b < move.skip_a else (a, b)
        at = _append(new, 0, old_a, 0, start_1, False)
        at = _append(new, at, old_a, start_2, stop_2, move.reverse)
        at = _append(new, at, old_a, stop_1, start_2, False)
        at = _append(new, at, old_a, start_1, stop_1, move.reverse)
        at = _append(new, at, old_a, stop_2, len(old_a), False)
        write_route(search, route_a, new[:at])
        return
    old_b = read_route(search, route_b, search.scratch[VISITS_B])
    for route, own, (start, stop), other, (other_start, other_stop) in (
        (route_a, old_a, a, old_b, b),
        (route_b, old_b, b, old_a, a),
    ):
        at = _append(new, 0, own, 0, start, False)
        at = _append(new, at, other, other_start, other_stop, move.reverse)
        at = _append(new, at, own, stop, len(own), False)
        write_route(search, route, new[:at])
