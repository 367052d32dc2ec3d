"""The descent to a local optimum.

A queue holds the customers whose surroundings changed; only they try moves with their neighbours.
When it is empty, routes that changed try SWAP* with the routes beside them. Two routes that one
parent also has are never tried together, since that parent was a local optimum.
"""

from typing import Any

import numpy as np

from routelab.solvers.jit import helper, inline, kernel, wide
from routelab.solvers.local_search.moves import apply_move, find_move
from routelab.solvers.local_search.state import (
    QUEUE,
    Search,
    customers,
    enqueue,
    penalty,
    read_route,
    start_of,
    write_route,
)
from routelab.solvers.local_search.swap_star import swap_star

#: Routes lie beside each other if one holds one of these many nearest neighbours of the other's.
_BESIDE = 4
#: So do two whose polar sectors overlap, as in the paper, if the product of their sizes is at most
#: this: short routes trade customers along the way to the depot, and are cheap to try.
_SECTOR_WORK = 150
_SECTOR_ROUTES = 500  # with more routes than this, too many overlap


@kernel
def descend(search: Search, effort: int) -> bool:
    """Improves the solution for about `effort` steps. True once it is a local optimum.

    The state of the descent is in `search`, so the next call carries on as if never paused.
    """
    status = search.status[0]
    while effort > 0:
        if status.waiting:
            customer = search.buffers[QUEUE, status.head]
            status.head = status.head + 1 if status.head + 1 < customers(search) else 0
            status.waiting -= 1
            search.nodes[customer].queued = False
            effort -= _improve_customer(search, customer)
            continue
        route = _next_changed_route(search)
        if route < 0:
            return True
        effort -= _improve_route(search, route)
    return False


@helper
def set_penalties(search: Search, load_penalty: float, time_penalty: float) -> None:
    """Prices the current solution anew, and reopens the routes that pay a penalty."""
    status = search.status[0]
    status.load_penalty, status.time_penalty = load_penalty, time_penalty
    for index in range(status.routes):
        route = search.routes[index]
        if route.penalty > 0:
            status.clock += 1
            route.penalty = penalty(search, route.load, route.time)
            route.modified, route.parents = status.clock, 0
            for customer in search.buffers[0, : read_route(search, index, search.buffers[0])]:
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
def _improve_customer(search: Search, customer: Any) -> int:
    """Tries the customer with each of its neighbours, and returns the steps that this took."""
    nodes, routes, neighbours = search.nodes, search.routes, search.neighbours
    u, began, steps = nodes[customer], search.status[0].clock, 1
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
        ):
            steps += 1 + (route_u.size + route_v.size) // 16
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
    nodes, routes, status = search.nodes, search.routes, search.status[0]
    route, beside, count, steps = routes[index], search.buffers[4], 0, 1
    status.clock += 1
    began = route.seen = status.clock
    customer = nodes[start_of(search, index)].succ
    while customer:
        first = search.neighbours[customer]
        for k in range(first, min(first + _BESIDE, search.neighbours[customer + 1])):
            other = nodes[search.neighbours[k]].route
            beside[count] = other
            count += routes[other].seen != began
            routes[other].seen = began
        customer = nodes[customer].succ
    if status.routes <= _SECTOR_ROUTES:
        for other in range(status.routes):
            partner = routes[other]
            overlap = abs(np.int16(route.bearing - partner.bearing)) < route.spread + partner.spread
            beside[count] = other
            count += overlap & (partner.seen != began) & (route.size * partner.size <= _SECTOR_WORK)
    for other in beside[:count]:
        partner = routes[other]
        known = max(route.tested, partner.tested) >= max(route.modified, partner.modified)
        if route.size and partner.size and not known and not route.parents & partner.parents:
            swap_star(search, index, wide(other))
            steps += 1 + route.size * partner.size // 64
    if not route.parents:
        _try_empty_route(search, index)
    route.tested = began
    return steps


@inline
def _try_empty_route(search: Search, index: int) -> None:
    status, empty = search.status[0], 0
    while empty < status.routes and search.routes[empty].size:
        empty += 1
    if empty == search.limits.vehicles:
        return
    if empty == status.routes:
        status.routes += 1
        write_route(search, empty, search.buffers[0, :0])
    start = search.nodes[start_of(search, empty)]
    customer = search.nodes[start_of(search, index)].succ
    while customer and not _try_pair(search, search.nodes[customer], start):
        customer = search.nodes[customer].succ
