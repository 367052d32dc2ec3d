"""What a plan makes of each customer's surroundings, which never change."""

import numpy as np

from routelab.solvers.annealing.plan import Plan
from routelab.solvers.annealing.state import Annealing

_NEAREST = 8  # whose mean distance is a customer's spacing
#: Bounds of a spacing, in mean edges, against shared addresses and missing roads.
_ADDED_SPACING = 0.1
_WIDEST_SPACING = 20.0
_ADDED_DEMAND = 0.2  # of the mean, since a demand may be 0
#: Capacity is worth more far from the depot. This share of the load penalty follows the radius.
_RADIAL_SHARE = 0.8


def fill_traits(state: Annealing, plan: Plan, edge: float) -> None:
    """The state's `near_lengths` must be filled. `edge` is the length of a mean one."""
    lengths = state.near_lengths[:, :_NEAREST]
    spacing = lengths.sum(axis=1) / max(lengths.shape[1], 1)
    spacing = np.minimum(spacing, _WIDEST_SPACING * edge) + _ADDED_SPACING * edge
    log_spacing = np.log(spacing / spacing[1:].mean())
    log_demand = np.log(state.demands * state.status["per_demand"] + _ADDED_DEMAND)
    state.traits["spacing"] = spacing
    state.traits["heat"] = np.exp(plan.local_heat * log_spacing)
    state.traits["appeal"] = plan.centre_spacing * log_spacing + plan.centre_demand * log_demand
    remoteness = state.radii / (state.radii.mean() or 1.0)
    state.traits["strictness"] = 1 - _RADIAL_SHARE + _RADIAL_SHARE * remoteness
