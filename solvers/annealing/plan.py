"""Every choice of an annealing as a number, so that a model can make them all.

The defaults are the hand rules of `sisr`.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass, fields

import numpy as np

from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.arrays import Records
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance, Routes

NEAR = 48  # neighbours among which a ruin finds its routes
_MOST_POWER = 3
_SHARES = (
    "penalty_rate",
    "feasible",
    "leniency",
    "split",
    "same_length",
    "skip",
    "aversion_decay",
    "blink",
)


@dataclass(frozen=True)
class Plan(AnnealingParams):
    """Lengths count in spacings: the mean distance from a customer to its nearest few."""

    #: The power of its centre's spacing with which the temperature of a step varies.
    local_heat: float = 0.0
    #: The logarithm of the factor by which a ruin grows from the first step to the last.
    growth: float = 0.0

    #: The first penalties, as multiples of the natural ones.
    first_penalty: float = 10.0
    #: How much a penalty may change in one step for each customer. A route is revisited every
    #: n / 10 steps or so, and penalties must move slower than that.
    penalty_rate: float = 0.02
    #: The share of steps that should end within each limit.
    feasible: float = 0.3
    #: The share of routes that may be overloaded at first. With 0, `auto` chooses it.
    leniency: float = 0.0

    #: The centre of a ruin is the most appealing of a few random customers. Appeal is a random
    #: number from 0 to 1, plus these weights times: the logarithms of its spacing and its demand,
    centre_spacing: float = 0.0
    centre_demand: float = 0.0
    #: how many of three neighbours are in other routes, the length of its edges,
    centre_border: float = 0.0
    centre_edges: float = 0.0
    #: and whether its route is overloaded.
    centre_overload: float = 0.0

    #: The chances that a string spares its middle, that it is as long as the one before,
    split: float = 0.5
    same_length: float = 0.0
    #: and that a ruin passes over the next neighbour in search of a route.
    skip: float = 0.0

    #: The odds of two more orders of insertion: by demand, and far from the centre first.
    large_first: float = 4.0
    outer_first: float = 0.0
    #: In any order, a customer comes earlier by these weights times: its distances to the depot
    #: and to the centre, its demand against the mean, its spacing, and the edges that it had.
    order_radius: float = 0.0
    order_offset: float = 0.0
    order_demand: float = 0.0
    order_spacing: float = 0.0
    order_edges: float = 0.0

    #: The share of `aversion` that passes on from one inserted customer to the next.
    aversion_decay: float = 0.5
    #: A customer is tried beside this many neighbours.
    tried: float = 12.0
    #: The chance that an insertion overlooks the cheapest place.
    blink: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        require(np.isfinite(astuple(self)).all(), "a plan must have finite values")
        require(1 <= self.tried <= NEAR, f"tried must be from 1 to {NEAR}")
        require(self.first_penalty > 0, "first_penalty must be above 0")
        for name in ("local_heat", "growth"):
            require(abs(getattr(self, name)) <= _MOST_POWER, f"{name} must be from -3 to 3")
        for name in ("large_first", "outer_first"):
            require(getattr(self, name) >= 0, f"{name} must not be negative")
        for name in _SHARES:
            require(0 <= getattr(self, name) <= 1, f"{name} must be from 0 to 1")

    def as_record(self) -> Records:
        return np.array([astuple(self)], PLAN)

    def weighs_centres(self) -> bool:
        static = self.centre_spacing, self.centre_demand
        return any((*static, self.centre_border, self.centre_edges, self.centre_overload))


PLAN = np.dtype([(field.name, "f8") for field in fields(Plan)])

#: Makes a plan from an instance, the start, and the number of steps for each customer.
Planner = Callable[[Instance, Routes, float], Plan]
