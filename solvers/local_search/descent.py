"""The descent to a local optimum.

A queue holds the customers whose surroundings changed; only they try moves with their neighbours.
When it is empty, routes that changed try SWAP* with the routes beside them. Two routes that one
parent also has are never tried together, since that parent was a local optimum.
"""

from typing import Any

import numpy as np

from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper, inline, kernel, slicing, wide
from routelab.solvers.local_search.moves import Move, apply_move, find_move, move_string
from routelab.solvers.local_search.state import (
    NEW_VISITS,
    ROUTE_LIST,
    VISITS_A,
    Search,
    customers,
    enqueue,
    read_route,
    start_of,
    write_route,
)
from routelab.solvers.local_search.swap_star import swap_star
from routelab.solvers.metric import distance, is_directed
from routelab.solvers.penalties import Penalties, penalty
from routelab.solvers.two_opt import reversal_margin

#: Routes lie beside each other if one holds one of these many nearest neighbours of the other's.
_BESIDE = 4
#: So do two whose polar sectors overlap, as in the paper, if the product of their sizes is at most
#: this: short routes trade customers along the way to the depot, and are cheap to try.
_SECTOR_WORK = 150
_SECTOR_ROUTES = 500  # with more routes than this, too many overlap
#: What counts as one step of effort, besides trying one customer.
_VISITS_REWRITTEN_PER_STEP = 16
_PAIRS_COMPARED_PER_STEP = 64
_ROUTES_SCANNED_PER_STEP = 256


@kernel
def descend(search: Search, effort: int) -> bool:
    """Improves the solution for about `effort` steps. True once it is a local optimum.

    The state of the descent is in `search`, so the next call carries on as if never paused.
    """
    effort = make_quick_moves(search, effort)
    while effort > 0:
        route = _next_changed_route(search)
        if route < 0:
            return True
        effort -= _improve_route(search, route)
        effort = make_quick_moves(search, effort)
    return False


@kernel
def make_quick_moves(search: Search, effort: int) -> int:
    """Those between neighbours, until the queue is empty. Returns the effort that is left."""
    status = search.status[0]
    while effort > 0 and status.waiting:
        customer = search.queue[status.head]
        status.head = status.head + 1 if status.head + 1 < customers(search) else 0
        status.waiting -= 1
        search.nodes[customer].queued = False
        effort -= _improve_customer(search, customer)
    return effort


@kernel
def set_penalties(search: Search, penalties: Penalties) -> None:
    """Applies them to the current solution, and reopens the routes that pay a penalty."""
    status = search.status[0]
    status.load_penalty, status.time_penalty = penalties
    for index in range(status.routes):
        route = search.routes[index]
        if route.penalty > 0:
            status.clock += 1
            route.penalty = penalty(search, route.load, route.time)
            route.modified = status.clock
            route.parents = 0
            for customer in read_route(search, index, search.scratch[VISITS_A]):
                enqueue(search, customer)


@helper
def _try_pair(search: Search, u: Any, v: Any) -> bool:
    """The out-of-line form of `_improve_pair`, for the rare pairs with the start of a route."""
    return _improve_pair(search, u, v)


@inline
def _improve_pair(search: Search, u: Any, v: Any) -> bool:
    move = find_move(search, u, v, True) if u.route == v.route else find_move(search, u, v, False)
    if move.skip_a < 0:
        return False
    apply_move(search, wide(u.route), wide(v.route), move)
    return True


@inline
def _try_directed(search: Search, u: Any, v: Any) -> bool:
    """Further ways to make one follow the other, in the place of those that reverse a stretch."""
    if u.route == v.route and move_string(search, u, v):
        return True
    # Moves cut a route after a node. So to enter v from u, u is tried with the node before v.
    if distance(search.metric, v.place, u.place) < distance(search.metric, u.place, v.place):
        u, v = v, u
    if v.pred == 0 or v.pred == u.place:
        return False
    before = search.nodes[v.pred]
    is_shorter = distance(search.metric, u.place, v.place) < max(u.to_succ, before.to_succ)
    return is_shorter and _try_pair(search, u, before)


@inline
def _improve_customer(search: Search, customer: Any) -> int:
    """Tries the customer with each of its neighbours, and returns the steps that this took."""
    nodes = search.nodes
    routes = search.routes
    neighbours = search.neighbours
    u = nodes[customer]
    began = search.status[0].clock
    steps = 1
    for k in range(neighbours[customer], neighbours[customer + 1]):
        v = nodes[neighbours[k]]
        route_u, route_v = routes[u.route], routes[v.route]
        known = max(u.tested, v.tested) >= max(route_u.modified, route_v.modified)
        if known | (route_u.parents & route_v.parents != 0):
            continue
        if (
            _improve_pair(search, u, v)
            or (v.pred == 0 and _try_pair(search, u, nodes[start_of(search, v.route)]))
            or (u.pred == 0 and _try_pair(search, v, nodes[start_of(search, u.route)]))
            or (is_directed(search.metric) and _try_directed(search, u, v))
        ):
            steps += 1 + (route_u.size + route_v.size) // _VISITS_REWRITTEN_PER_STEP
    u.tested = began
    return steps


@inline
def _next_changed_route(search: Search) -> int:
    status = search.status[0]
    for _ in range(status.routes):
        status.cursor = status.cursor + 1 if status.cursor + 1 < status.routes else 0
        route = search.routes[status.cursor]
        if route.size and route.tested < route.modified:
            return status.cursor
    return -1


@helper
def _improve_route(search: Search, index: int) -> int:
    """Tries SWAP* with each route beside this one, then moves into an empty route."""
    status = search.status[0]
    route = search.routes[index]
    if is_directed(search.metric):
        _try_turning_round(search, index)
    status.clock += 1
    began = status.clock
    steps = 1 + status.routes // _ROUTES_SCANNED_PER_STEP
    for other in _routes_beside(search, index, began):
        partner = search.routes[other]
        known = max(route.tested, partner.tested) >= max(route.modified, partner.modified)
        if route.size and partner.size and not known and not route.parents & partner.parents:
            swap_star(search, index, wide(other))
            steps += 1 + route.size * partner.size // _PAIRS_COMPARED_PER_STEP
    if not route.parents:
        _try_empty_route(search, index)
    route.tested = began
    return steps


@inline
def _try_turning_round(search: Search, index: int) -> None:
    route = search.routes[index]
    change = route.time_back - route.time + reversal_margin(route.time_back + route.time)
    if change < -search.limits.epsilon:
        apply_move(search, index, index, Move(0, route.size, route.size, 0, True))


@slicing
def _routes_beside(search: Search, index: int, mark: int) -> Nodes:
    """Each candidate is written down and counted only if it is new, which spares a branch."""
    nodes = search.nodes
    routes = search.routes
    beside = search.scratch[ROUTE_LIST]
    count = 0
    route = routes[index]
    route.seen = mark
    customer = nodes[start_of(search, index)].succ
    while customer:
        first = search.neighbours[customer]
        for k in range(first, min(first + _BESIDE, search.neighbours[customer + 1])):
            other = nodes[search.neighbours[k]].route
            beside[count] = other
            count += routes[other].seen != mark
            routes[other].seen = mark
        customer = nodes[customer].succ
    if search.status[0].routes <= _SECTOR_ROUTES:
        for other in range(search.status[0].routes):
            partner = routes[other]
            overlap = abs(np.int16(route.bearing - partner.bearing)) < route.spread + partner.spread
            beside[count] = other
            count += overlap & (partner.seen != mark) & (route.size * partner.size <= _SECTOR_WORK)
    return beside[:count]


@inline
def _try_empty_route(search: Search, index: int) -> None:
    status = search.status[0]
    empty = 0
    while empty < status.routes and search.routes[empty].size:
        empty += 1
    if empty == search.limits.vehicles:
        return
    if empty == status.routes:
        status.routes += 1
        write_route(search, empty, search.scratch[NEW_VISITS, :0])
    start = search.nodes[start_of(search, empty)]
    customer = search.nodes[start_of(search, index)].succ
    while customer and not _try_pair(search, search.nodes[customer], start):
        customer = search.nodes[customer].succ
