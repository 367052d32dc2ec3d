"""Greedy insertion with blinks (Christiaens and Vanden Berghe 2020, algorithm 3).

A customer is tried beside its nearest neighbours and beside the step's anchors, and the repair is
given up as soon as it costs more than the annealing would accept. On a directed metric it goes on
if roads are missing or the ruin lengthened a route, since later insertions may then pay.

Most of a run is spent here, and most of that would be spent on mispredicted branches. So places are
priced without any.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.journal import note, touch
from routelab.solvers.annealing.ordering import sort_removed
from routelab.solvers.annealing.state import Annealing, link, site, surcharge
from routelab.solvers.jit import either, inline
from routelab.solvers.metric import distance, distance_into, is_directed
from routelab.solvers.rng import uniform


class Place(NamedTuple):
    cost: float
    after: Any  # a node


@inline
def recreate(state: Annealing, centre: Any, allowance: float) -> bool:
    """Inserts the removed customers. False once that has cost `allowance` or more."""
    status = state.status[0]
    may_recover = is_directed(state.metric) and status.has_shortcuts != 0
    only_load_counts = status.slack_reward == 0 and state.limits.duration == math.inf
    plan = state.plan[0]
    aversion = plan.aversion * state.traits[centre].spacing * uniform(state.rng)
    sort_removed(state, centre)
    for customer in state.removed[: status.removed]:
        if only_load_counts:
            place = _cheapest_place(state, customer, aversion, True, -math.inf)
        else:
            place = _cheapest_place(state, customer, aversion, False, -math.inf)
        if uniform(state.rng) < plan.blink:
            floor = place.cost + state.limits.epsilon
            place = _cheapest_place(state, customer, aversion, False, floor)
        cost = place.cost - _dislike(state, customer, place.after, aversion)
        if cost >= (math.inf if may_recover else allowance):
            return False
        _insert(state, customer, place.after)
        allowance -= cost
        aversion *= plan.aversion_decay
    return allowance > 0


@inline
def _cheapest_place(
    state: Annealing, customer: Any, aversion: float, only_load_counts: bool, floor: float
) -> Place:
    """Of those that cost more than `floor`. Its cost is infinite if there is none."""
    best = Place(math.inf, np.uint32(0))
    for k in range(np.uint64(state.near_lengths.shape[1])):
        other = state.near[customer, k + np.uint64(1)]
        length = state.near_lengths[customer, k]
        place = _beside(state, customer, other, length, aversion, only_load_counts)
        best = _cheaper(best, place, floor)
    for other in state.anchors[: state.status[0].anchors]:
        length = distance(state.metric, customer, site(state, other))
        place = _beside(state, customer, other, length, aversion, only_load_counts)
        best = _cheaper(best, place, floor)
    return best


@inline
def _dislike(state: Annealing, customer: Any, other: Any, aversion: float) -> float:
    """What a place in the customer's old route seems to cost on top. It sways only the choice."""
    return aversion * (state.nodes[other].route == state.nodes[customer].route)


@inline
def _cheaper(best: Place, place: Place, floor: float) -> Place:
    is_cheaper = (place.cost < best.cost) & ((floor == -math.inf) | (place.cost > floor))
    cost = place.cost if is_cheaper else best.cost
    return Place(cost, either(is_cheaper, place.after, best.after))


@inline
def _beside(
    state: Annealing,
    customer: Any,
    other: Any,
    to_other: float,
    aversion: float,
    only_load_counts: bool,
) -> Place:
    """The cheaper of the places before and after the other node."""
    metric = state.metric
    node = state.nodes[other]
    from_other = distance(metric, site(state, other), customer) if is_directed(metric) else to_other
    before = distance_into(metric, customer, site(state, node.pred)) + (to_other - node.edge_in)
    after = distance(metric, customer, site(state, node.succ)) + (from_other - node.edge_out)
    detour = before if before < after else after
    route = state.routes[node.route]
    demand = state.demands[customer]
    if only_load_counts:
        excess = min(max(route.load + (demand - state.limits.capacity), 0.0), demand)
        added = state.status[0].load_penalty * excess
    else:
        time = route.distance + route.service
        added = surcharge(state, route.load + demand, time + detour + state.services[customer])
        added -= surcharge(state, route.load, time)
    added += _dislike(state, customer, other, aversion)
    return Place(detour + added, either(before < after, node.pred, np.uint32(other)))


@inline
def _insert(state: Annealing, customer: Any, pred: Any) -> None:
    index = state.nodes[pred].route
    succ = state.nodes[pred].succ
    touch(state, index)
    note(state, pred)
    note(state, succ)
    edge_in = distance_into(state.metric, customer, site(state, pred))
    edge_out = distance(state.metric, customer, site(state, succ))
    route = state.routes[index]
    route.size += 1
    route.load += state.demands[customer]
    route.service += state.services[customer]
    route.distance += edge_in + edge_out - state.nodes[pred].edge_out
    link(state, pred, customer, edge_in)
    link(state, customer, succ, edge_out)
    state.nodes[customer].route = index
