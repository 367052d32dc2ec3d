"""The constraints of an instance, in the form that kernels take.

Kernels know a missing road as one that is longer than any route may be. So whatever keeps to the
duration limit uses none, and an instance without such a limit gets one that no real route reaches.
"""

import math
from typing import NamedTuple

import numpy as np

from routelab.solvers.instance import TOLERANCE, Floats, Instance, Routes
from routelab.solvers.routes import edge_lengths, walk

_NOISE = 1e-8  # of the radius


class Limits(NamedTuple):
    capacity: float
    duration: float  # infinite without a limit, if all roads exist
    vehicles: int  # the number of customers without a limit
    epsilon: float  # a change of cost below this is rounding noise


def make_limits(instance: Instance) -> Limits:
    # Half the tolerance: what a kernel accepts must pass a checker that sums in another order.
    slack = 1 + TOLERANCE / 2
    duration = _longest_duration(instance) * slack
    vehicles = min(instance.vehicles or instance.customers, instance.customers)
    return Limits(instance.capacity * slack, duration, vehicles, _NOISE * radius(instance))


def missing_length(instance: Instance) -> float:
    """What stands in for a missing road: a power of two, at least twice the longest duration."""
    if instance.has_all_roads:
        return math.inf
    return 2.0 ** math.ceil(math.log2(2 * _longest_duration(instance) or 1.0))


def _longest_duration(instance: Instance) -> float:
    limit = math.inf if instance.duration_limit is None else instance.duration_limit
    if instance.has_all_roads:
        return limit
    assert instance.matrix is not None
    longest_roads = instance.matrix.max(axis=1, where=np.isfinite(instance.matrix), initial=0.0)
    longest_stops = np.sort(longest_roads[1:] + instance.service_times[1:])
    lightest_loads = np.cumsum(np.sort(instance.demands[1:]))
    most_stops = np.searchsorted(lightest_loads, instance.capacity, side="right") + 1
    return min(limit, float(longest_roads[0] + longest_stops[-most_stops:].sum()))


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
    return float(radii(instance).max()) or 1.0


def radii(instance: Instance) -> Floats:
    """(n + 1,): how far each node is from the depot, as the mean of the ways there and back.

    If one of them is missing the other counts, and if both are, the node is among the farthest.
    """
    nodes = np.arange(len(instance.demands))
    out = instance.distance(0, nodes)
    if not instance.is_directed:
        return out
    home = instance.distance(nodes, 0)
    mean = (out + home) / 2
    known = np.where(np.isfinite(mean), mean, np.minimum(out, home))
    return np.minimum(known, known[np.isfinite(known)].max())
