"""The solution under annealing: routes as arrays, with what it takes to undo a step."""

from typing import Annotated, Any, NamedTuple

import numpy as np

from routelab.solvers.arrays import Layout, NodeMatrix, NodeVector, Records
from routelab.solvers.instance import Floats, Nodes
from routelab.solvers.jit import inline
from routelab.solvers.limits import Limits
from routelab.solvers.metric import Metric, distance, distance_into, is_directed
from routelab.solvers.penalties import PENALTY_FIELDS, penalty
from routelab.solvers.rng import Rng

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
        *PENALTY_FIELDS,
        ("packing", "f8"),  # `slack_reward` for each unit of temperature and of radius
        ("slack_reward", "f8"),  # in this step, for the square of a route's unused capacity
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
        ("touched", "i8"),  # how much of each of these three arrays is in use
        ("removed", "i8"),
        ("stale", "i8"),
        ("has_shortcuts", "i8"),  # in this step: whether an insertion may well shorten a route
    ]
)
UNROUTED = -1
#: The solution that a step is changing, the one before that step, and the best feasible one.
CURRENT, ACCEPTED, BEST = range(3)
#: A further layer of `edges`, for directed metrics. Place k holds the time that the first k visits
#: of an ACCEPTED route take when driven backwards to the depot, and place size + 1 that of it all.
BACKWARDS = 2


class Annealing(NamedTuple):
    metric: Metric
    limits: Limits
    near: NodeMatrix  # (n + 1, k): each customer, then its nearest
    customers: Annotated[Records, Layout(CUSTOMER)]  # (n + 1,)
    #: The next three hold the CURRENT, the ACCEPTED and the BEST solution along their first axis.
    routes: Annotated[Records, Layout(ROUTE, 2)]  # (3, slots)
    visits: Annotated[Nodes, Layout(np.uint32, 3)]  # (3, slots, room): a route's customers, then 0
    #: (3, slots, room): the length of the edge into each of them; BACKWARDS in the place of BEST.
    edges: Annotated[Floats, Layout(np.float64, 3)]
    status: Annotated[Records, Layout(STATUS)]  # (1,)
    touched: NodeVector  # (slots,) the routes that this step changes
    removed: NodeVector  # (n,) the customers that it took out
    stale: NodeVector  # (slots,) the routes that changed since the best solution was stored
    rng: Rng


@inline
def surcharge(state: Annealing, load: float, time: float) -> float:
    """What the annealing adds to a route's length: its penalty, less a reward for its slack.

    The reward is convex, so that slack gathers in a few routes, which can then be emptied.
    """
    slack = max(state.limits.capacity - load, 0.0)
    return penalty(state, load, time) - state.status[0].slack_reward * slack * slack


@inline
def route_cost(state: Annealing, route: Any) -> float:
    return route.distance + surcharge(state, route.load, route.distance + route.service)


@inline
def touch(state: Annealing, index: Any) -> None:
    """Notes that this step changes the route."""
    route = state.routes[CURRENT, index]
    status = state.status[0]
    if route.touched != status.step:
        route.touched = status.step
        state.touched[status.touched] = index
        status.touched += 1


@inline
def refresh(state: Annealing, index: Any, size: int) -> None:
    """Recomputes a route's edges and totals from its first `size` visits."""
    visits = state.visits[CURRENT, index]
    edges = state.edges[CURRENT, index]
    before = np.uint32(0)
    load = service = length = 0.0
    for k in range(np.uint64(size)):
        customer = state.customers[visits[k]]
        customer.route, customer.position = index, k
        edges[k] = distance(state.metric, before, visits[k])
        before = visits[k]
        load += customer.demand
        service += customer.service
        length += edges[k]
        customer.load = load
        customer.time = length + service
    visits[size] = 0
    edges[size] = distance_into(state.metric, 0, before)
    route = state.routes[CURRENT, index]
    route.size = size
    route.load = load
    route.service = service
    route.distance = length + edges[size]
    if is_directed(state.metric):
        _sum_backwards(state, index, size)


@inline
def _sum_backwards(state: Annealing, index: Any, size: int) -> None:
    before = np.uint32(0)
    time = 0.0
    for k in range(np.uint64(size + 1)):
        visit = state.visits[CURRENT, index, k]
        time += state.customers[visit].service + distance(state.metric, visit, before)
        state.edges[BACKWARDS, index, k + np.uint64(1)] = time
        before = visit


@inline
def copy_route(state: Annealing, index: Any, source: int, target: int) -> None:
    old, new = state.routes[source, index], state.routes[target, index]
    new.size = old.size
    new.load = old.load
    new.service = old.service
    new.distance = old.distance
    for k in range(np.uint64(old.size + 1)):
        visit = state.visits[source, index, k]
        state.visits[target, index, k] = visit
        if target != BEST:
            state.edges[target, index, k] = state.edges[source, index, k]
        if target == CURRENT:
            state.customers[visit].route, state.customers[visit].position = index, k
