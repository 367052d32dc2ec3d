"""An instance in the whole numbers that most peers need.

Numbers that share a unit, such as decimals or demands divided by the capacity, are scaled exactly.
Other loads and times are rounded against the peer, so that what it finds feasible is feasible.
"""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from routelab.solvers.instance import TOLERANCE, Floats, Instance, Ints

#: The most units that a limit, or the reach of an instance, is divided into to be exact.
_MOST_UNITS = 10**8
#: The units that it is divided into when there is no exact way.
_ROUNDED_UNITS = 10**6
#: How far from a whole number, as a share of it, floating point alone puts a number.
_NOISE = TOLERANCE / 10
#: Longer edges, and missing roads, are cut to this, so that sums and penalties stay within 64 bits.
_LONGEST_EDGE = 2**40


class Amounts(NamedTuple):
    """Loads or times, and the limit on their sum over a route."""

    each: Ints
    limit: int
    #: False if a route that is within a millionth of the limit for each stop may no longer fit.
    exact: bool


class Distances(NamedTuple):
    matrix: Ints
    #: The instance's distances were multiplied by this.
    scale: float
    #: See `reach`. In the same units as the matrix.
    reach: float
    #: A solution that costs this much takes a road that does not exist.
    impassable: float


def whole_loads(instance: Instance) -> Amounts:
    total = math.fsum(instance.demands)
    capacity = min(instance.capacity, total or 1.0)  # more would limit nothing
    return _exact(instance.demands, capacity) or _rounded_up(instance.demands, capacity)


def whole_durations(instance: Instance, matrix: Floats) -> Amounts | None:
    """The time of each edge, with the service at its end. None without a duration limit."""
    if instance.duration_limit is None:
        return None
    times = matrix + instance.service_times
    np.fill_diagonal(times, 0)
    if exact := _exact(times, instance.duration_limit):
        return exact
    # Each edge is charged what it adds to the way home. A route's sum stays the same, and a round
    # trip becomes one number: rounded once, it still fits if it was exactly at the limit.
    home = _shortest_ways_home(matrix)
    return _rounded_up(times + home - home[:, None], instance.duration_limit)


def whole_distances(instance: Instance, matrix: Floats) -> Distances:
    farthest = reach(instance)
    roads = matrix if instance.has_all_roads else np.where(np.isinf(matrix), 0, matrix)
    scale = _common_scale(roads, _MOST_UNITS / farthest)
    if scale is None:
        scale = 10.0 ** math.floor(math.log10(_ROUNDED_UNITS / farthest))
    whole = np.rint(np.minimum(matrix * scale, _LONGEST_EDGE)).astype(np.int64)
    impassable = math.inf if instance.has_all_roads else _LONGEST_EDGE
    return Distances(whole, scale, farthest * scale, impassable)


def reach(instance: Instance) -> float:
    """The scale of an instance: the shortest way to or from its farthest customer, or else 1.

    Unlike the longest edge, it ignores the 999999 that stands for a missing road.
    """
    if instance.matrix is not None:
        ways = _shortest_ways_home(instance.matrix)
        if not instance.is_symmetric:
            ways = np.maximum(ways, _shortest_ways_home(instance.matrix.T))
    else:
        ways = instance.distance(np.arange(instance.customers + 1), 0)
    return float(ways.max()) or 1.0


def _shortest_ways_home(matrix: Floats) -> Floats:
    """Dijkstra's algorithm, on a full matrix whose zeros are edges too."""
    ways = matrix[:, 0].copy()
    settled = np.zeros(len(matrix), dtype=bool)
    for _ in range(len(matrix)):
        nearest = np.where(settled, np.inf, ways).argmin()
        settled[nearest] = True
        ways = np.minimum(ways, matrix[:, nearest] + ways[nearest])
    return ways


def _exact(amounts: Floats, limit: float) -> Amounts | None:
    fits = amounts <= limit * (1 + TOLERANCE)
    scale = _common_scale(np.where(fits, amounts, 0), _MOST_UNITS / (limit or 1.0))
    if scale is None:
        return None
    whole_limit = math.floor(limit * scale * (1 + TOLERANCE / 2))
    each = np.where(fits, np.minimum(np.rint(amounts * scale), whole_limit), whole_limit + 1)
    return Amounts(each.astype(np.int64), whole_limit, exact=True)


def _rounded_up(amounts: Floats, limit: float) -> Amounts:
    shares = amounts / limit
    rounded = np.ceil((shares - _NOISE / 100) * _ROUNDED_UNITS).clip(0, _ROUNDED_UNITS)
    each = np.where(shares <= 1 + TOLERANCE, rounded, _ROUNDED_UNITS + 1)
    return Amounts(each.astype(np.int64), _ROUNDED_UNITS, exact=False)


def _common_scale(values: Floats, largest: float) -> float | None:
    """1 for whole numbers; else the least factor that makes them whole, if not above `largest`."""
    rows = np.atleast_2d(values)
    if not any((row % 1).any() for row in rows):
        return 1.0
    smallest = float(values.min(where=values > 0, initial=np.inf))
    units = 1  # in the smallest value
    for row in rows:
        while (fractional := _fractional(row / smallest * units)).size:
            room = int(largest * smallest / units)
            denominator = Fraction(fractional.min()).limit_denominator(max(room, 1)).denominator
            if denominator == 1:
                return None
            units *= denominator
    return units / smallest if units / smallest <= largest else None


def _fractional(values: Floats) -> Floats:
    return values[np.abs(values - np.rint(values)) > _NOISE * values]


def power_of_two(value: float, at_most: float) -> float:
    """The factor that brings a value as near to `at_most` as it can without changing a digit."""
    return 2.0 ** math.floor(math.log2(at_most / value)) if value else 1.0
