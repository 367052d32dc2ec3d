"""The order in which removed customers are inserted: by a random rule, and the plan's weights."""

from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.annealing.state import Annealing
from routelab.solvers.jit import inline
from routelab.solvers.metric import distance
from routelab.solvers.rng import uniform

#: What each rule adds to the weight of its own term. Each then spreads the keys about equally.
_AT_RANDOM = 6.0
_BY_DEMAND = 6.0
_BY_RADIUS = 2.0
_BY_OFFSET = 3.0
_JITTER = 1e-6  # breaks ties


class _Weights(NamedTuple):
    noise: float
    demand: float
    radius: float
    offset: float
    spacing: float


@inline
def sort_removed(state: Annealing, centre: Any) -> None:
    """By falling key, without a branch. `state.keys` holds the `stretch` that each had."""
    count = state.status[0].removed
    weights = _draw_weights(state, centre)
    for k in range(count):
        customer = state.visits[k] = state.removed[k]
        key = state.plan[0].order_edges * state.keys[k]
        key += weights.noise * uniform(state.rng)
        key += weights.demand * state.demands[customer]
        key += weights.radius * state.radii[customer]
        key += weights.spacing * state.traits[customer].spacing
        if weights.offset:
            key += weights.offset * distance(state.metric, centre, customer)
        state.keys[k] = key
    for k in range(count):
        rank = 0
        for other in range(count):
            is_tie = (state.keys[other] == state.keys[k]) & (other < k)
            rank += (state.keys[other] > state.keys[k]) | is_tie
        state.removed[np.uint64(rank)] = state.visits[k]


@inline
def _draw_weights(state: Annealing, centre: Any) -> _Weights:
    plan = state.plan[0]
    up_to_large = plan.at_random + plan.large_first
    up_to_far = up_to_large + plan.far_first
    up_to_near = up_to_far + plan.near_first
    draw = uniform(state.rng) * (up_to_near + plan.outer_first)
    is_large_first = (plan.at_random <= draw) & (draw < up_to_large)
    is_far_first = (up_to_large <= draw) & (draw < up_to_far)
    is_near_first = (up_to_far <= draw) & (draw < up_to_near)
    outwards = np.float64(is_far_first) - np.float64(is_near_first)
    per_spacing = 1 / state.traits[centre].spacing
    return _Weights(
        _JITTER + _AT_RANDOM * (draw < plan.at_random),
        (plan.order_demand + _BY_DEMAND * is_large_first) * state.status[0].per_demand,
        (plan.order_radius + _BY_RADIUS * outwards) * per_spacing,
        (plan.order_offset + _BY_OFFSET * (up_to_near <= draw)) * per_spacing,
        plan.order_spacing * per_spacing,
    )
