"""Penalties for excess load and duration, which let a search pass through infeasible solutions."""

import math
from typing import Any, NamedTuple

from routelab.solvers.instance import Instance
from routelab.solvers.jit import inline
from routelab.solvers.limits import radius


class Penalties(NamedTuple):
    """The cost of one unit of excess."""

    load: float
    time: float

    def scaled(self, factor: float) -> "Penalties":
        return Penalties(self.load * factor, self.time * factor)


#: The fields of a search's status record that `penalty` reads.
PENALTY_FIELDS = [("load_penalty", "f8"), ("time_penalty", "f8")]


@inline
def penalty(state: Any, load: float, time: float) -> float:
    """Of a route with this load and duration. `state` has `limits` and a `status` record."""
    status = state.status[0]
    total = status.load_penalty * max(load - state.limits.capacity, 0.0)
    if state.limits.duration < math.inf:
        total += status.time_penalty * max(time - state.limits.duration, 0.0)
    return total


def natural_penalties(instance: Instance) -> Penalties:
    """In the instance's own units: an excess of the largest demand costs about one more route."""
    largest_demand = float(instance.demands.max()) or 1.0
    return Penalties(load=1.5 * radius(instance) / largest_demand, time=1.0)


class PenaltyControl:
    """Penalties that a search adapts, at most a factor of `reach` away from the initial ones."""

    def __init__(self, initial: Penalties, reach: float) -> None:
        self.initial = initial
        self.current = initial
        self._reach = reach

    def adapt(self, load_factor: float, time_factor: float) -> None:
        self.current = Penalties(
            self._bounded(self.current.load * load_factor, self.initial.load),
            self._bounded(self.current.time * time_factor, self.initial.time),
        )

    def _bounded(self, value: float, initial: float) -> float:
        return min(max(value, initial / self._reach), initial * self._reach)
