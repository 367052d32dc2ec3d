"""The solution under annealing: routes as arrays, with what it takes to undo a step."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.instance import Floats, Nodes
from routelab.solvers.jit import inline
from routelab.solvers.limits import Limits
from routelab.solvers.metric import Metric, distance
from routelab.solvers.rng import Rng

Records = NDArray[Any]

CUSTOMER = np.dtype(
    [
        ("route", "i4"),
        ("position", "i4"),
        ("demand", "f8"),
        ("service", "f8"),
        ("load", "f8"),  # of its ACCEPTED route, up to and including it
        ("time", "f8"),  # likewise
    ]
)
ROUTE = np.dtype(
    [
        ("size", "i8"),
        ("load", "f8"),
        ("service", "f8"),
        ("distance", "f8"),
        ("touched", "i8"),  # the step that last changed it
        ("scanned", "i8"),  # the insertion that last looked at it
        ("is_stale", "i8"),  # whether it changed since the best solution was stored
    ]
)
STATUS = np.dtype(
    [
        ("load_penalty", "f8"),
        ("time_penalty", "f8"),
        ("distance", "f8"),
        ("best", "f8"),
        ("overloaded", "i8"),  # routes
        ("overlong", "i8"),
        ("load_ok", "i8"),  # steps that ended within the capacity
        ("time_ok", "i8"),
        ("used", "i8"),  # routes that are not empty
        ("spare", "i8"),  # an empty route, or -1
        ("step", "i8"),
        ("insertion", "i8"),
        ("blink", "i8"),  # places left until one is overlooked
        ("touched", "i8"),  # lengths of the three lists
        ("removed", "i8"),
        ("stale", "i8"),
    ]
)
UNROUTED = -1


class Annealing(NamedTuple):
    metric: Metric
    limits: Limits
    near: Nodes  # (n + 1, k): each customer, then its nearest
    customers: Records  # (n + 1,) CUSTOMER
    #: The next three hold the CURRENT, the ACCEPTED and the BEST solution along their first axis.
    routes: Records  # (3, slots) ROUTE
    visits: Nodes  # (3, slots, room): a route's customers, then 0
    edges: Floats  # (2, slots, room): the length of the edge into each of them; not for BEST
    status: Records  # (1,) STATUS
    lists: Nodes  # (3, n + 1): TOUCHED routes, REMOVED customers, STALE routes
    rng: Rng


CURRENT, ACCEPTED, BEST = 0, 1, 2
TOUCHED, REMOVED, STALE = 0, 1, 2


@inline
def penalty(state: Annealing, load: float, time: float) -> float:
    status = state.status[0]
    total = status.load_penalty * max(load - state.limits.capacity, 0.0)
    if state.limits.duration < math.inf:
        total += status.time_penalty * max(time - state.limits.duration, 0.0)
    return total


@inline
def route_cost(state: Annealing, route: Any) -> float:
    return route.distance + penalty(state, route.load, route.distance + route.service)


@inline
def touch(state: Annealing, index: Any) -> None:
    """Notes that this step changes the route."""
    route, status = state.routes[CURRENT, index], state.status[0]
    if route.touched != status.step:
        route.touched = status.step
        state.lists[TOUCHED, status.touched] = index
        status.touched += 1


@inline
def refresh(state: Annealing, index: Any, size: int) -> None:
    """Recomputes a route's edges and totals from its first `size` visits."""
    route, visits = state.routes[CURRENT, index], state.visits[CURRENT, index]
    edges, before = state.edges[CURRENT, index], np.uint32(0)
    load = service = length = 0.0
    for k in range(np.uint64(size)):
        customer = state.customers[visits[k]]
        customer.route, customer.position = index, k
        edges[k], before = distance(state.metric, before, visits[k]), visits[k]
        load, service, length = (
            load + customer.demand,
            service + customer.service,
            length + edges[k],
        )
        customer.load, customer.time = load, length + service
    visits[size], edges[size] = 0, distance(state.metric, 0, before)
    route.size, route.load, route.service, route.distance = (
        size,
        load,
        service,
        length + edges[size],
    )


@inline
def copy_route(state: Annealing, index: Any, source: int, target: int) -> None:
    old, new = state.routes[source, index], state.routes[target, index]
    new.size, new.load, new.service, new.distance = old.size, old.load, old.service, old.distance
    for k in range(np.uint64(old.size + 1)):
        visit = state.visits[source, index, k]
        state.visits[target, index, k] = visit
        if target != BEST:
            state.edges[target, index, k] = state.edges[source, index, k]
        if target == CURRENT:
            state.customers[visit].route, state.customers[visit].position = index, k
