"""Where the next step of the annealing takes place."""

from typing import Any

import numpy as np

from routelab.solvers.annealing.state import Annealing, depot_of, stretch
from routelab.solvers.jit import either, helper, inline
from routelab.solvers.rng import below, uniform

_WINDOW = 1000  # customers
_STEPS_TO_SLIDE = 2  # by one customer
#: The ranks of the neighbours whose routes show whether a customer lies at a border.
_PROBES = 1, 3, 6
#: While overloads are mended, a step looks for one in one of this many routes, up to a number.
_ROUTES_PER_LOOK = 8
_MOST_LOOKS = 32


@inline
def choose_centre(state: Annealing) -> Any:
    if state.status[0].is_mending:
        overloaded = _in_an_overloaded_route(state)
        if overloaded:
            return overloaded
    centre = _draw(state)
    if state.status[0].rivals:
        best = _appeal(state, centre)
        for _ in range(state.status[0].rivals):
            rival = _draw(state)
            appeal = _appeal(state, rival)
            centre = either(appeal > best, rival, centre)
            best = max(best, appeal)
    return centre


@helper
def _in_an_overloaded_route(state: Annealing) -> Any:
    """A random customer of one, or 0 if a few random routes hold none."""
    slots = len(state.routes)
    looks = min(slots // _ROUTES_PER_LOOK, _MOST_LOOKS)
    first = below(state.rng, slots)
    for look in range(first, first + looks):
        index = look if look < slots else look - slots
        route = state.routes[index]
        if route.load > state.limits.capacity:
            customer = depot_of(state, index)
            for _ in range(1 + below(state.rng, route.size)):
                customer = state.nodes[customer].succ
            return customer
    return np.uint32(0)


@inline
def _draw(state: Annealing) -> Any:
    """A random customer from a window that slides over them all, and fits into the CPU's cache."""
    n = len(state.demands) - 1
    first = state.status[0].step // _STEPS_TO_SLIDE
    return np.uint32(1 + (first + below(state.rng, min(n, _WINDOW))) % n)


@inline
def _appeal(state: Annealing, customer: Any) -> float:
    plan = state.plan[0]
    index = state.nodes[customer].route
    border = 0
    for rank in _PROBES:
        other = state.near[customer, np.uint64(min(rank, state.near.shape[1] - 1))]
        border += state.nodes[other].route != index
    appeal = uniform(state.rng) + state.traits[customer].appeal
    appeal += plan.centre_border * border
    appeal += plan.centre_edges * stretch(state, customer)
    return appeal + plan.centre_overload * (state.routes[index].load > state.limits.capacity)
