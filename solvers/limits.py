"""The constraints of an instance, in the form that kernels take."""

import math
from typing import NamedTuple

import numpy as np

from routelab.solvers.instance import TOLERANCE, Instance, Routes
from routelab.solvers.routes import edge_lengths, walk

_NOISE = 1e-8  # of the radius


class Limits(NamedTuple):
    capacity: float
    duration: float  # infinite without a limit
    vehicles: int  # the number of customers without a limit
    epsilon: float  # a change of cost below this is rounding noise


def make_limits(instance: Instance) -> Limits:
    # Half the tolerance: what a kernel accepts must pass a checker that sums in another order.
    slack = 1 + TOLERANCE / 2
    duration = math.inf if instance.duration_limit is None else instance.duration_limit * slack
    vehicles = min(instance.vehicles or instance.customers, instance.customers)
    return Limits(instance.capacity * slack, duration, vehicles, _NOISE * radius(instance))


def is_feasible(instance: Instance, routes: Routes) -> bool:
    """Whether routes that visit every customer once keep to the limits."""
    limits = make_limits(instance)
    nodes = walk(routes)
    starts = np.flatnonzero(nodes == 0)[:-1]
    legs = edge_lengths(instance, routes) + instance.service_times[nodes[1:]]
    return bool(
        len(routes) <= limits.vehicles
        and np.add.reduceat(instance.demands[nodes], starts).max() <= limits.capacity
        and np.add.reduceat(legs, starts).max() <= limits.duration
    )


def radius(instance: Instance) -> float:
    """The instance's scale of length: how far the farthest customer is from the depot."""
    return float(instance.distance(0, np.arange(len(instance.demands))).max()) or 1.0
