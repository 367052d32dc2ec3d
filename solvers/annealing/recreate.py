"""Greedy insertion with blinks (Christiaens and Vanden Berghe 2020, algorithm 3).

A customer is tried beside its nearest neighbours and beside the step's anchors, and the repair is
given up as soon as it costs more than the annealing would accept. On a directed metric it goes on
if roads are missing or the ruin lengthened a route, since later insertions may then pay.

Most of a run is spent here, and most of that would be spent on mispredicted branches. So places are
priced and customers sorted without any.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.journal import note, touch
from routelab.solvers.annealing.state import Annealing, link, site, surcharge
from routelab.solvers.jit import either, inline
from routelab.solvers.metric import distance, distance_into, is_directed
from routelab.solvers.rng import below, uniform

_BLINK_EVERY = 100  # one insertion in this many overlooks the cheapest place
#: A draw below the first number leaves the customers in random order, else below the second sorts
#: them by demand, and so on: the paper's weights of 4 : 4 : 2 : 1.
_AT_RANDOM, _BY_DEMAND, _FAR_FIRST, _NEAR_FIRST = 4, 8, 10, 11
_JITTER = 1e-6  # the random share of a key, which breaks ties in the order


class Place(NamedTuple):
    cost: float
    after: Any  # a node


@inline
def recreate(state: Annealing, allowance: float) -> bool:
    """Inserts the removed customers. False once that has cost `allowance` or more."""
    status = state.status[0]
    may_recover = is_directed(state.metric) and status.has_shortcuts != 0
    only_load_counts = status.slack_reward == 0 and state.limits.duration == math.inf
    _sort_removed(state)
    for customer in state.removed[: status.removed]:
        if only_load_counts:
            place = _cheapest_place(state, customer, True, -math.inf)
        else:
            place = _cheapest_place(state, customer, False, -math.inf)
        if below(state.rng, _BLINK_EVERY) == 0:
            place = _cheapest_place(state, customer, False, place.cost + state.limits.epsilon)
        if place.cost >= (math.inf if may_recover else allowance):
            return False
        _insert(state, customer, place.after)
        allowance -= place.cost
    return allowance > 0


@inline
def _sort_removed(state: Annealing) -> None:
    """At random, by demand, far from the depot first or near it first."""
    count = state.status[0].removed
    rule = below(state.rng, _NEAR_FIRST)
    by_demand = 1.0 if _AT_RANDOM <= rule < _BY_DEMAND else 0.0
    by_radius = 0.0 if rule < _BY_DEMAND else 1.0 if rule < _FAR_FIRST else -1.0
    for k in range(count):
        customer = state.visits[k] = state.removed[k]
        key = by_demand * state.demands[customer] + by_radius * state.radii[customer]
        state.keys[k] = key + (abs(key) + _JITTER) * _JITTER * uniform(state.rng)
    for k in range(count):
        rank = 0
        for other in range(count):
            is_tie = (state.keys[other] == state.keys[k]) & (other < k)
            rank += (state.keys[other] > state.keys[k]) | is_tie
        state.removed[np.uint64(rank)] = state.visits[k]


@inline
def _cheapest_place(state: Annealing, customer: Any, only_load_counts: bool, floor: float) -> Place:
    """Of those that cost more than `floor`. Its cost is infinite if there is none."""
    best = Place(math.inf, np.uint32(0))
    for k in range(np.uint64(state.near_lengths.shape[1])):
        other = state.near[customer, k + np.uint64(1)]
        place = _beside(state, customer, other, state.near_lengths[customer, k], only_load_counts)
        best = _cheaper(best, place, floor)
    for other in state.anchors[: state.status[0].anchors]:
        length = distance(state.metric, customer, site(state, other))
        best = _cheaper(best, _beside(state, customer, other, length, only_load_counts), floor)
    return best


@inline
def _cheaper(best: Place, place: Place, floor: float) -> Place:
    is_cheaper = (place.cost < best.cost) & ((floor == -math.inf) | (place.cost > floor))
    cost = place.cost if is_cheaper else best.cost
    return Place(cost, either(is_cheaper, place.after, best.after))


@inline
def _beside(
    state: Annealing, customer: Any, other: Any, to_other: float, only_load_counts: bool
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
