"""Adjacent string removal (Christiaens and Vanden Berghe 2020, algorithm 2)."""

import math
from typing import Any

import numpy as np

from routelab.solvers.annealing.journal import anchor, note, touch
from routelab.solvers.annealing.state import REMOVED, Annealing, between, is_customer, link, stretch
from routelab.solvers.jit import either, inline, wide
from routelab.solvers.metric import is_directed, missing
from routelab.solvers.rng import below, uniform

_SPARED = 9.5  # the mean number of customers beyond one that a split string spares in its middle
#: A gap is an anchor if it is this many times as wide as a customer's neighbours reach.
_WIDE_GAP = 2.0


@inline
def ruin(state: Annealing, centre: Any, mean_removed: float) -> None:
    """Takes one string each out of a few routes around the centre."""
    status = state.status[0]
    plan = state.plan[0]
    longest = min(plan.longest, (len(state.demands) - 1) / status.used)
    most_strings = max(4 * mean_removed / (1 + longest) - 1, 1.0)
    strings = int(uniform(state.rng) * most_strings + plan.extra_strings) + 1
    length = 0
    if is_directed(state.metric):
        status.has_shortcuts = missing(state.metric) < math.inf
    for customer in state.near[centre]:
        index = state.nodes[customer].route
        if state.routes[index].is_touched:
            continue
        if plan.skip and length and uniform(state.rng) < plan.skip:
            continue
        touch(state, index)
        route = state.routes[index]
        fresh_length = int(uniform(state.rng) * min(route.size, longest)) + 1
        is_same = (length > 0) & (uniform(state.rng) < plan.same_length)
        length = either(is_same, min(length, wide(route.size)), fresh_length)
        _remove_string(state, route, customer, length)
        strings -= 1
        if not strings:
            break


@inline
def _remove_string(state: Annealing, route: Any, customer: Any, length: int) -> None:
    """Some strings are split: their middle is spared."""
    rng = state.rng
    spared = 0
    if (length > 1) & (length < route.size) & (uniform(rng) < state.plan[0].split):
        spared = min(1 + int(-_SPARED * math.log(1.0 - uniform(rng))), route.size - length)
    first = _start_of_string(state, customer, length + spared)
    if spared:
        first_part = 1 + below(rng, length - 1)
        first = _remove(state, route, first, first_part)
        length -= first_part
        for _ in range(spared):
            first = state.nodes[first].succ
    _remove(state, route, first, length)


@inline
def _start_of_string(state: Annealing, customer: Any, span: int) -> Any:
    """Of a random one that holds the customer, and is shifted so as not to pass the depot."""
    first = last = np.uint32(customer)
    ahead = below(state.rng, span)
    size = 1
    while size <= ahead and is_customer(state, state.nodes[last].succ):
        last = state.nodes[last].succ
        size += 1
    while size < span and is_customer(state, state.nodes[first].pred):
        first = state.nodes[first].pred
        size += 1
    return first


@inline
def _remove(state: Annealing, route: Any, first: Any, count: int) -> Any:
    """Returns the node after those that it removes."""
    status = state.status[0]
    before = state.nodes[first].pred
    length = state.nodes[first].edge_in
    after = np.uint32(first)
    for _ in range(count):
        note(state, after)
        state.removed[status.removed] = after
        state.keys[status.removed] = stretch(state, after)
        status.removed += np.uint64(1)
        route.load -= state.demands[after]
        route.service -= state.services[after]
        node = state.nodes[after]
        length += node.edge_out
        node.edge_in = node.edge_out = REMOVED
        after = node.succ
    note(state, before)
    note(state, after)
    gap = between(state, before, after)
    link(state, before, after, gap)
    route.size -= count
    route.distance += gap - length
    is_inner = is_customer(state, before) & is_customer(state, after)
    if is_inner and gap > _WIDE_GAP * state.near_lengths[first, -1]:
        anchor(state, before)
    if is_directed(state.metric) and gap > length + state.limits.epsilon:
        status.has_shortcuts = True
    return after
