"""Where the next step of the annealing takes place."""

from typing import Any

import numpy as np

from routelab.solvers.annealing.state import Annealing, stretch
from routelab.solvers.jit import either, inline
from routelab.solvers.rng import below, uniform

_WINDOW = 1000  # customers
_STEPS_TO_SLIDE = 2  # by one customer
#: The ranks of the neighbours whose routes show whether a customer lies at a border.
_PROBES = 1, 3, 6


@inline
def choose_centre(state: Annealing) -> Any:
    centre = _draw(state)
    if state.status[0].rivals:
        best = _appeal(state, centre)
        for _ in range(state.status[0].rivals):
            rival = _draw(state)
            appeal = _appeal(state, rival)
            centre = either(appeal > best, rival, centre)
            best = max(best, appeal)
    return centre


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
