"""The solution under annealing: routes as rings of nodes, with what it takes to undo a step.

Nodes 1..n are the customers, and each route has a node of its own for the depot. So a step costs
the same on a route of any length.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.plan import PLAN
from routelab.solvers.arrays import (
    FloatMatrix,
    FloatVector,
    Layout,
    NodeMatrix,
    NodeVector,
    Records,
)
from routelab.solvers.jit import inline
from routelab.solvers.limits import Limits
from routelab.solvers.metric import Metric, distance
from routelab.solvers.penalties import PENALTY_FIELDS, penalty
from routelab.solvers.rng import Rng

NODE = np.dtype(
    [
        ("number", "u4"),
        ("route", "u4"),
        ("pred", "u4"),
        ("succ", "u4"),
        ("edge_in", "f8"),
        ("edge_out", "f8"),
    ]
)
#: Both edges of a removed customer have this length, which makes any place beside it too dear.
REMOVED = -math.inf
ROUTE = np.dtype(
    [
        ("load", "f8"),
        ("service", "f8"),
        ("distance", "f8"),
        ("size", "i4"),
        ("edits", "u2"),  # accepted steps that changed it since it was summed up
        ("is_touched", "u1"),  # by this step
        ("is_stale", "u1"),  # whether it changed since the best solution was stored
    ]
)
#: Of a route, from the depot up to and including a node. The depot's own are those of all of it.
SUMS = np.dtype(
    [
        ("position", "i8"),
        ("load", "f8"),
        ("forwards", "f8"),  # time
        ("backwards", "f8"),  # time, when driven the other way
    ]
)
#: Of a customer; see `Plan`.
TRAITS = np.dtype(
    [
        ("spacing", "f8"),
        ("heat", "f4"),  # a factor of the temperature, in steps around it
        ("appeal", "f4"),  # the part that never changes
        ("strictness", "f8"),  # a factor of the load penalty, in steps around it
    ]
)
STATUS = np.dtype(
    [
        *PENALTY_FIELDS,
        ("packing", "f8"),  # `slack_reward` for each unit of temperature and of radius
        ("slack_reward", "f8"),  # in this step, for the square of a route's unused capacity
        ("per_demand", "f8"),  # 1 / the mean demand
        ("rivals", "i8"),  # further customers that are drawn for the centre of a step
        ("is_mending", "i8"),  # whether steps seek out overloaded routes
        ("distance", "f8"),
        ("best", "f8"),
        ("overloaded", "i8"),  # routes
        ("overlong", "i8"),
        ("load_ok", "i8"),  # steps that ended within the capacity
        ("time_ok", "i8"),
        ("overloads", "i8"),  # the sum of `overloaded` over those steps and the others
        ("used", "i8"),  # routes that are not empty
        ("spare", "i8"),  # an empty route, or -1
        ("step", "i8"),
        ("has_shortcuts", "i8"),  # in this step: whether an insertion may well shorten a route
        # How much of the array of that name is in use.
        ("touched", "u8"),
        ("journal", "u8"),
        ("removed", "u8"),
        ("anchors", "u8"),
        ("stale", "u8"),
    ]
)
#: A step writes at most this many nodes into the journal for each customer.
JOURNAL_PER_CUSTOMER = 6
_MOST_STRETCH = 4.0


class Annealing(NamedTuple):
    metric: Metric
    limits: Limits
    demands: FloatVector  # (n + 1,)
    services: FloatVector  # (n + 1,)
    radii: FloatVector  # (n + 1,) the distance to the depot
    near: NodeMatrix  # (n + 1, k): each customer, then its nearest
    near_lengths: FloatMatrix  # (n + 1, fewer): the distance to each of those but itself
    plan: Annotated[Records, Layout(PLAN)]  # (1,)
    traits: Annotated[Records, Layout(TRAITS)]  # (n + 1,)

    nodes: Annotated[Records, Layout(NODE)]  # (n + 1 + slots,)
    sums: Annotated[Records, Layout(SUMS)]  # likewise; valid for routes without `edits`
    routes: Annotated[Records, Layout(ROUTE)]  # (slots,)
    status: Annotated[Records, Layout(STATUS)]  # (1,)
    best: NodeVector  # each node's successor in the best feasible solution
    stale: NodeVector  # (slots,) the routes that changed since that was stored

    touched: NodeVector  # (slots,) the routes that this step changes
    untouched: Annotated[Records, Layout(ROUTE)]  # each of them as it was
    journal: Annotated[Records, Layout(NODE)]  # each node that it writes, as it was
    removed: NodeVector  # (n,) the customers that it took out
    anchors: NodeVector  # the nodes beside which it tries each of them, however far away
    keys: FloatVector  # (n,) for sorting them
    visits: NodeVector  # (n,) room for customers in a row
    rng: Rng


@inline
def depot_of(state: Annealing, index: Any) -> Any:
    return np.uint32(len(state.demands) + index)


@inline
def is_customer(state: Annealing, node: Any) -> bool:
    return bool(np.uint32(node) < np.uint32(len(state.demands)))


@inline
def site(state: Annealing, node: Any) -> Any:
    """The node as the instance knows it: 0 for any route's depot."""
    return np.uint32(node) if is_customer(state, node) else np.uint32(0)


@inline
def between(state: Annealing, origin: Any, destination: Any) -> float:
    return distance(state.metric, site(state, origin), site(state, destination))


@inline
def stretch(state: Annealing, customer: Any) -> float:
    """The length of a customer's two edges, in its spacings."""
    node = state.nodes[customer]
    return min((node.edge_in + node.edge_out) / state.traits[customer].spacing, _MOST_STRETCH)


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
def link(state: Annealing, origin: Any, destination: Any, length: float) -> None:
    state.nodes[origin].succ = destination
    state.nodes[origin].edge_out = length
    state.nodes[destination].pred = origin
    state.nodes[destination].edge_in = length


@inline
def count_route(state: Annealing, route: Any, sign: int) -> None:
    """Adds a route to the totals of the solution, or with a sign of -1 takes it out."""
    status = state.status[0]
    status.distance += sign * route.distance
    status.used += sign * (route.size > 0)
    status.overloaded += sign * (route.load > state.limits.capacity)
    status.overlong += sign * (route.distance + route.service > state.limits.duration)
