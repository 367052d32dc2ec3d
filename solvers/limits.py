"""The constraints of an instance, in the form that kernels take."""

import math
from typing import NamedTuple

import numpy as np

from routelab.solvers.instance import TOLERANCE, Instance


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
    return Limits(instance.capacity * slack, duration, vehicles, 1e-8 * radius(instance))


def load_price(instance: Instance) -> float:
    """A first price for one unit of excess load, in the instance's own units."""
    return 1.5 * radius(instance) / (float(instance.demands.max()) or 1.0)


def radius(instance: Instance) -> float:
    """The instance's scale of length: how far the farthest customer is from the depot."""
    return float(instance.distance(0, np.arange(len(instance.demands))).max()) or 1.0
