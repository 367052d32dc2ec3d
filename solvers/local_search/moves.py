"""Relocate, swap, 2-opt and 2-opt* around two nodes.

Every one of them exchanges two stretches of route, of which one may be empty, and may reverse both.
"""

from typing import Any, NamedTuple

from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper, inline, wide
from routelab.solvers.local_search.state import Search, penalty, read_route, write_route
from routelab.solvers.metric import distance


class Move(NamedTuple):
    """Exchanges `size_a` customers after the first `skip_a` of one route with those of another."""

    skip_a: int
    size_a: int
    skip_b: int
    size_b: int
    reverse: bool


class Segment(NamedTuple):
    """Up to two consecutive customers, and the places around them."""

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
    return Segment(wide(u.position), 0, u.place, u.place, u.place, u.succ, u.to_succ, 0.0, 0.0, 0.0)


@inline
def _one(u: Any) -> Segment:
    return Segment(
        u.position - 1, 1, u.pred, u.place, u.place, u.succ, u.cut1, u.bridge1, u.demand, u.service
    )


@inline
def _two(u: Any) -> Segment:
    return Segment(
        u.position - 1,
        2,
        u.pred,
        u.place,
        u.succ,
        u.succ2,
        u.cut2,
        u.bridge2,
        u.demand2,
        u.service2,
    )


@inline
def _replace(search: Search, old: Segment, new: Segment, reverse: bool) -> float:
    """The change in a route's connecting edges when `new` takes the place of `old`."""
    if new.size == 0:
        return old.bridge - old.cut
    first, last = (new.last, new.first) if reverse else (new.first, new.last)
    joined = distance(search.metric, old.before, first) + distance(search.metric, last, old.after)
    return joined - old.cut


@inline
def _pays(search: Search, pair: Any, a: Segment, b: Segment, reverse: bool) -> bool:
    route_a, route_b, same = pair
    change_a, change_b = _replace(search, a, b, reverse), _replace(search, b, a, reverse)
    if same:
        apart = (a.skip + a.size < b.skip) | (b.skip + b.size < a.skip)
        return apart & (change_a + change_b < -search.limits.epsilon)
    load, time = b.load - a.load, b.time - a.time
    after = penalty(search, route_a.load + load, route_a.time + time + change_a)
    after += penalty(search, route_b.load - load, route_b.time - time + change_b)
    return _improves(search, route_a, route_b, change_a + change_b + after)


@inline
def _improves(search: Search, route_a: Any, route_b: Any, change_and_penalties: float) -> bool:
    return change_and_penalties < allowance(search, route_a, route_b)


@inline
def allowance(search: Search, route_a: Any, route_b: Any) -> float:
    """What a move's change of distance plus its new penalties must stay under to improve."""
    return (route_a.penalty + route_b.penalty) * (1 - 1e-9) - search.limits.epsilon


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


@inline
def _no_move() -> Move:
    return Move(-1, 0, 0, 0, False)


@inline
def _two_opt(search: Search, u: Any, v: Any) -> Move:
    joined = distance(search.metric, u.place, v.place) + distance(search.metric, u.succ, v.succ)
    low, high = wide(min(u.position, v.position)), wide(max(u.position, v.position))
    if (joined - u.to_succ - v.to_succ < -search.limits.epsilon) & (high - low > 1):
        return Move(low, high - low, high, 0, True)
    return _no_move()


@inline
def _two_opt_star(search: Search, u: Any, v: Any) -> Move:
    """Cuts both routes after u and v, and joins the four parts in either other way."""
    metric, a, b = search.metric, search.routes[u.route], search.routes[v.route]
    head_a, head_b, cut = wide(u.position), wide(v.position), u.to_succ + v.to_succ
    load_a, time_a = a.load - u.load, a.time - u.time - u.to_succ  # of the tails
    load_b, time_b = b.load - v.load, b.time - v.time - v.to_succ

    heads, tails = distance(metric, u.place, v.place), distance(metric, u.succ, v.succ)
    after = penalty(search, u.load + v.load, u.time + heads + v.time)
    after += penalty(search, load_a + load_b, time_a + tails + time_b)
    if _improves(search, a, b, heads + tails - cut + after):
        return Move(head_a, a.size - head_a, 0, head_b, True)

    from_u, from_v = distance(metric, u.place, v.succ), distance(metric, v.place, u.succ)
    after = penalty(search, u.load + load_b, u.time + from_u + time_b)
    after += penalty(search, v.load + load_a, v.time + from_v + time_a)
    if _improves(search, a, b, from_u + from_v - cut + after):
        return Move(head_a, a.size - head_a, head_b, b.size - head_b, False)
    return _no_move()


@inline
def _append(out: Nodes, at: int, visits: Nodes, start: int, stop: int, reverse: bool) -> int:
    for k in range(stop - start):
        out[at + k] = visits[stop - 1 - k if reverse else start + k]
    return at + stop - start


@helper
def apply_move(search: Search, route_a: int, route_b: int, move: Move) -> None:
    old_a, old_b, new = search.buffers[0], search.buffers[1], search.buffers[2]
    a, b = (move.skip_a, move.skip_a + move.size_a), (move.skip_b, move.skip_b + move.size_b)
    size_a = read_route(search, route_a, old_a)
    if route_a == route_b:
        if b[0] < a[0]:
            a, b = b, a
        at = _append(new, 0, old_a, 0, a[0], False)
        at = _append(new, at, old_a, b[0], b[1], move.reverse)
        at = _append(new, at, old_a, a[1], b[0], False)
        at = _append(new, at, old_a, a[0], a[1], move.reverse)
        write_route(search, route_a, new[: _append(new, at, old_a, b[1], size_a, False)])
        return
    size_b = read_route(search, route_b, old_b)
    for route, own, size, leaving, other, coming in (
        (route_a, old_a, size_a, a, old_b, b),
        (route_b, old_b, size_b, b, old_a, a),
    ):
        at = _append(new, 0, own, 0, leaving[0], False)
        at = _append(new, at, other, coming[0], coming[1], move.reverse)
        write_route(search, route, new[: _append(new, at, own, leaving[1], size, False)])
