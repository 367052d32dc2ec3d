"""SWAP* (Vidal 2022, section 3): two routes trade a customer, each put in its best place."""

import math
from typing import Any

import numpy as np

from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper, inline, slicing, wide
from routelab.solvers.local_search.moves import Move, allowance, apply_move
from routelab.solvers.local_search.state import (
    MOVERS_A,
    MOVERS_B,
    VISITS_A,
    VISITS_B,
    Search,
    read_route,
    start_of,
)
from routelab.solvers.metric import distance, distance_into
from routelab.solvers.penalties import penalty


@inline
def _insertions(search: Search, u: Any, route: int, visits: Nodes) -> Any:
    """The three cheapest places for u in another route, computed when first asked for."""
    best = search.insertions[u.place]
    if best.known:
        return best
    cost0 = cost1 = cost2 = math.inf
    after = after0 = after1 = after2 = start_of(search, route)
    home = distance(search.metric, u.place, 0)
    from_pred = distance_into(search.metric, u.place, 0)
    for k in range(len(visits) + 1):
        to_succ = from_succ = home
        if k < len(visits):
            to_succ = distance(search.metric, u.place, visits[k])
            from_succ = distance_into(search.metric, u.place, visits[k])
        cost = from_pred + to_succ - search.nodes[after].to_succ
        # Written as selections, not branches: which place wins is unpredictable.
        after2 = after1 if cost < cost1 else (after if cost < cost2 else after2)
        after1 = after0 if cost < cost0 else (after if cost < cost1 else after1)
        after0 = after if cost < cost0 else after0
        cost2 = min(cost2, max(cost1, cost))
        cost1 = min(cost1, max(cost0, cost))
        cost0 = min(cost0, cost)
        if k < len(visits):
            after = visits[k]
            from_pred = from_succ
    best.cost[0], best.cost[1], best.cost[2] = cost0, cost1, cost2
    best.after[0], best.after[1], best.after[2] = after0, after1, after2
    best.known = True
    return best


@inline
def _best_without(search: Search, u: Any, v: Any, visits: Nodes) -> tuple[float, Any]:
    """The cost of the best place for u in v's route once v has left, and the node before it."""
    before = v.pred if v.pred else start_of(search, v.route)
    in_place = distance_into(search.metric, u.place, v.pred)
    in_place += distance(search.metric, u.place, v.succ)
    in_place -= v.bridge1
    best = _insertions(search, u, v.route, visits)
    for k in range(3):
        if best.cost[k] >= in_place:
            break
        if best.after[k] != v.place and best.after[k] != before:
            return best.cost[k], best.after[k]
    return in_place, before


@inline
def _outcome(search: Search, u: Any, v: Any, route_v: Any, into_u: float, into_v: float) -> float:
    """Change of distance plus new penalties if u and v trade routes at these insertion costs.

    With the depot for v, u moves and nothing comes back.
    """
    route_u = search.routes[u.route]
    change_u = u.bridge1 - u.cut1 + into_u
    change_v = (v.bridge1 - v.cut1 if v.place else 0.0) + into_v
    load = v.demand - u.demand
    time = v.service - u.service
    after = penalty(search, route_u.load + load, route_u.time + time + change_u)
    after += penalty(search, route_v.load - load, route_v.time - time + change_v)
    return change_u + change_v + after


@inline
def _rate_transfers(search: Search, own: Nodes, other: Nodes) -> float:
    """Notes each customer's cheapest place in the other route. Returns the cheapest transfer."""
    metric = search.metric
    edges = search.edges
    least = math.inf
    previous = np.uint32(0)
    for k in range(len(other)):
        edges[k] = distance(metric, previous, other[k])
        previous = other[k]
    last_edge = distance_into(metric, 0, previous)
    for customer in own:
        cheapest = math.inf
        home = distance(metric, customer, 0)
        from_pred = distance_into(metric, customer, 0)
        for k in range(len(other)):
            to_succ = distance(metric, customer, other[k])
            cheapest = min(cheapest, from_pred + to_succ - edges[k])
            from_pred = distance_into(metric, customer, other[k])
        u = search.nodes[customer]
        note = search.insertions[customer]
        note.known = False
        note.cheapest = min(cheapest, from_pred + home - last_edge)
        note.transfer = note.cheapest + u.bridge1 - u.cut1
        least = min(least, note.transfer)
    return least


@slicing
def _shortlist(search: Search, visits: Nodes, limit: float, out: Nodes) -> Nodes:
    """The customers whose transfer costs less than `limit`."""
    count = 0
    for customer in visits:
        out[count] = customer
        count += search.insertions[customer].transfer < limit
    return out[:count]


@helper
def swap_star(search: Search, route_a: int, route_b: int) -> bool:
    """Applies the best trade or one-way transfer between two routes, if it improves them.

    A trade is only worked out if it would pay with both customers in their cheapest places. That
    leaves a few of all pairs, and misses only those that depend on the gap that the other leaves.
    """
    nodes = search.nodes
    notes = search.insertions
    depot = np.uint32(0)
    visits_a = read_route(search, route_a, search.scratch[VISITS_A])
    visits_b = read_route(search, route_b, search.scratch[VISITS_B])
    a, b = search.routes[route_a], search.routes[route_b]
    bound = allowance(search, a, b)
    least_a = min(_rate_transfers(search, visits_a, visits_b), 0.0)
    least_b = min(_rate_transfers(search, visits_b, visits_a), 0.0)
    movers_a = _shortlist(search, visits_a, bound - least_b, search.scratch[MOVERS_A])
    movers_b = _shortlist(search, visits_b, bound - least_a, search.scratch[MOVERS_B])
    # Each is a customer and the node that it will follow.
    nobody = depot, depot
    first = second = nobody

    for movers, route, other in ((movers_a, route_b, visits_b), (movers_b, route_a, visits_a)):
        for customer in movers:
            u = nodes[customer]
            target = search.routes[route]
            outcome = _outcome(search, u, nodes[0], target, 0.0, notes[customer].cheapest)
            if outcome < bound:
                before = _insertions(search, u, route, other).after[0]
                bound = outcome
                first = customer, before
    for customer_a in movers_a:
        for customer_b in movers_b:
            u, v = nodes[customer_a], nodes[customer_b]
            into_a, into_b = notes[customer_b].cheapest, notes[customer_a].cheapest
            if _outcome(search, u, v, b, into_a, into_b) >= bound:
                continue
            into_b, before_u = _best_without(search, u, v, visits_b)
            into_a, before_v = _best_without(search, v, u, visits_a)
            outcome = _outcome(search, u, v, b, into_a, into_b)
            if outcome < bound:
                bound = outcome
                first = customer_a, before_u
                second = customer_b, before_v

    for customer, before in (first, second):
        if customer:
            u, v = nodes[customer], nodes[before]
            move = Move(u.position - 1, 1, wide(v.position), 0, False)
            apply_move(search, wide(u.route), wide(v.route), move)
    return first[0] != depot
