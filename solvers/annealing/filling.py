"""A construction that fills one vehicle at a time, from the farthest customer inwards.

Savings leaves half-empty routes all over the map. Where the trips to and from the depot are most of
the cost, that is most of its gap, and the annealing cannot carry the unused room far enough to save
a route. This construction makes untidier routes, which the annealing mends quickly, but full ones.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.arrays import FloatVector, Int32Vector, NodeMatrix, NodeVector
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.jit import inline, kernel
from routelab.solvers.limits import Limits, make_limits, radii
from routelab.solvers.metric import Metric, make_metric, shorter_way
from routelab.solvers.neighbours import nearest
from routelab.solvers.routes import cut_tour
from routelab.solvers.two_opt import two_opt

_NEAR = 20
#: How much being far from the depot counts for a customer, against being near the route.
_OUTWARD_PULL = 0.3
#: Room below this share of the mean demand is likely to stay unused.
_SLIVER = 0.9
#: A route that has no neighbour left to take looks at this many of the farthest customers.
_LOOKAHEAD = 2000
#: Values of `Filling.gaps` that are not distances.
_UNSEEN, _ROUTED = math.inf, -1.0


class Filling(NamedTuple):
    metric: Metric
    limits: Limits
    near: NodeMatrix  # (n, k)
    demands: FloatVector  # (n + 1,)
    sliver: float
    radii: FloatVector  # (n + 1,) the distance to the depot
    far_first: NodeVector  # (n,) the customers by falling radius
    gaps: FloatVector  # (n + 1,) the distance to the nearest customer of the growing route
    frontier: NodeVector  # (n,) the unrouted neighbours of that route


def fill_inwards(instance: Instance) -> Routes:
    """Routes within the capacity. They take no account of other limits, or of missing roads."""
    n = instance.customers
    to_depot = radii(instance)
    filling = Filling(
        metric=make_metric(instance),
        limits=make_limits(instance),
        near=nearest(instance, _NEAR).astype(np.uint32),
        demands=instance.demands,
        sliver=_SLIVER * float(instance.demands[1:].mean()),
        radii=to_depot,
        far_first=(np.argsort(-to_depot[1:], kind="stable") + 1).astype(np.uint32),
        gaps=np.full(n + 1, _UNSEEN),
        frontier=np.zeros(n, np.uint32),
    )
    tour = np.zeros(n, np.uint32)
    cuts = np.zeros(n + 1, np.int32)
    count = _fill_all(filling, tour, cuts)
    return cut_tour(tour, cuts[: count + 1])


@kernel
def _fill_all(filling: Filling, tour: NodeVector, cuts: Int32Vector) -> int:
    """Returns the number of routes."""
    count = 0
    for rank in range(len(tour)):
        if filling.gaps[filling.far_first[rank]] != _ROUTED:
            start = cuts[count]
            end = start + _fill(filling, rank, tour[start:])
            two_opt(filling.metric, tour[start:end], filling.limits.epsilon)
            count += 1
            cuts[count] = end
    return count


@inline
def _fill(filling: Filling, rank: int, route: NodeVector) -> int:
    """Grows a route from the customer of that rank, and returns its size."""
    customer = filling.far_first[rank]
    room = filling.limits.capacity
    room_value = 2 * filling.radii[customer] / room
    size = width = 0
    while customer:
        route[size] = customer
        size += 1
        room -= filling.demands[customer]
        filling.gaps[customer] = _ROUTED
        width = _widen_frontier(filling, customer, width)
        chosen = _best_neighbour(filling, width, room, room_value)
        customer = chosen if chosen else _best_stranger(filling, rank, customer, room)
    for other in filling.frontier[:width]:
        filling.gaps[other] = _UNSEEN
    return size


@inline
def _widen_frontier(filling: Filling, customer: Any, width: int) -> int:
    """Replaces a newly routed customer by its neighbours. Returns the frontier's new length."""
    for k in range(width):
        if filling.frontier[k] == customer:
            width -= 1
            filling.frontier[k] = filling.frontier[width]
            break
    for other in filling.near[customer - 1]:
        if filling.gaps[other] == _UNSEEN:
            filling.frontier[width] = other
            width += 1
        gap = shorter_way(filling.metric, customer, other)
        filling.gaps[other] = min(filling.gaps[other], gap)
    return width


@inline
def _best_neighbour(filling: Filling, width: int, room: float, room_value: float) -> Any:
    """The customer of the frontier to take next; 0 if none fits."""
    best, least = np.uint32(0), math.inf
    for other in filling.frontier[:width]:
        left = room - filling.demands[other]
        score = filling.gaps[other] - _OUTWARD_PULL * filling.radii[other]
        if left < filling.sliver:
            score += room_value * left
        if left >= 0 and score < least:
            best, least = other, score
    return best


@inline
def _best_stranger(filling: Filling, rank: int, last: Any, room: float) -> Any:
    """A far customer whose detour costs less than the room that is left is worth; or 0."""
    best, least = np.uint32(0), math.inf
    for other in filling.far_first[rank : rank + _LOOKAHEAD]:
        if filling.demands[other] > room or filling.gaps[other] == _ROUTED:
            continue
        radius = filling.radii[other]
        gap = shorter_way(filling.metric, last, other)
        detour = gap + radius - filling.radii[last]
        score = gap - _OUTWARD_PULL * radius
        if score < least and detour < 2 * radius * room / filling.limits.capacity:
            best, least = other, score
    return best
