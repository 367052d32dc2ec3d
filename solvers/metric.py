"""Distances inside kernels.

A metric is a symmetric matrix, a `Directed` one or, for instances too large for a matrix, `Points`
or a `Sphere`. Kernels are compiled once for each kind, so that none pays for another.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from routelab.solvers.arrays import FloatMatrix
from routelab.solvers.instance import CONVENTIONS, GREAT_CIRCLE, Instance
from routelab.solvers.jit import inline, kernel
from routelab.solvers.limits import missing_length
from routelab.solvers.numba_internals import NO_REFERENCE_COUNTS
from routelab.solvers.sphere import EARTH_RADIUS

_ROUND = CONVENTIONS.index("round")
_CEIL = CONVENTIONS.index("ceil")
#: Up to this squared chord, about 200 km, four terms of the arcsine's series give every digit.
_SHORT_CHORD = 1e-3
_INLINED = {"forceinline": True, **NO_REFERENCE_COUNTS}


class Points(NamedTuple):
    xy: FloatMatrix  # (n + 1, 2)
    convention: int


class Directed(NamedTuple):
    table: FloatMatrix  # (n + 1, n + 1), from the row to the column
    missing: float  # what the table holds for a road that does not exist


class Sphere(NamedTuple):
    xyz: FloatMatrix  # (n + 1, 3) unit vectors


Metric = FloatMatrix | Points | Directed | Sphere


def make_metric(instance: Instance) -> Metric:
    if instance.matrix is not None:
        table = np.require(instance.matrix, requirements=["C", "W"])
        if not instance.is_directed:
            return table
        missing = missing_length(instance)
        return Directed(table if instance.has_all_roads else np.minimum(table, missing), missing)
    assert instance.points is not None
    places = np.require(instance.points, requirements=["C", "W"])
    computed: Points | Sphere
    if instance.distances == GREAT_CIRCLE:
        computed = Sphere(places)
    else:
        computed = Points(places, CONVENTIONS.index(instance.distances))
    if not instance.has_table:
        return computed
    matrix = np.empty((len(places), len(places)))
    if isinstance(computed, Sphere):
        _tabulate_sphere(computed, matrix)
    else:
        _tabulate_plane(computed, matrix)
    return matrix


def distance(metric: Metric, i: Any, j: Any) -> float:
    """The distance from node i to node j. It exists only inside kernels."""
    raise TypeError("call Instance.distance from Python")


def is_directed(metric: Metric) -> bool:
    """A constant to the compiler, which drops the branches for the other kinds of metric."""
    raise TypeError("read Instance.is_directed from Python")


def missing(metric: Metric) -> float:
    """The length that stands in for a missing road; infinite if there is none."""
    raise TypeError("call missing_length from Python")


def _is_a(metric: Any, kind: type) -> bool:
    """Whether a Numba type is that of this named tuple."""
    return isinstance(metric, types.BaseNamedTuple) and metric.instance_class is kind


@overload(distance, jit_options=_INLINED, strict=False)
def _compiled_distance(metric: Any, i: Any, j: Any) -> Callable[..., float]:
    if _is_a(metric, Points):
        return lambda metric, i, j: _euclidean(metric, np.uint32(i), np.uint32(j))
    if _is_a(metric, Sphere):
        return lambda metric, i, j: _great_circle(metric, np.uint32(i), np.uint32(j))
    if _is_a(metric, Directed):
        return lambda metric, i, j: metric.table[np.uint32(i), np.uint32(j)]
    return lambda metric, i, j: metric[np.uint32(i), np.uint32(j)]


@overload(is_directed, jit_options=_INLINED, strict=False)
def _compiled_is_directed(metric: Any) -> Callable[..., bool]:
    answer = _is_a(metric, Directed)
    return lambda metric: answer


@overload(missing, jit_options=_INLINED, strict=False)
def _compiled_missing(metric: Any) -> Callable[..., float]:
    if _is_a(metric, Directed):
        return lambda metric: metric.missing
    return lambda metric: math.inf


@inline
def distance_into(metric: Metric, i: Any, j: Any) -> float:
    """The distance from j to i.

    On a symmetric metric it compiles to `distance(metric, i, j)`. So a loop over j stays in one row
    of the table, and gets both directions for the price of one.
    """
    return distance(metric, j, i) if is_directed(metric) else distance(metric, i, j)


@inline
def shorter_way(metric: Metric, i: Any, j: Any) -> float:
    """The distance between two nodes, in the direction in which it is less."""
    if is_directed(metric):
        return min(distance(metric, i, j), distance(metric, j, i))
    return distance(metric, i, j)


@inline
def is_missing(metric: Metric, length: float) -> bool:
    """Whether the length of a road is only a stand-in."""
    return is_directed(metric) and length >= missing(metric)


@inline
def _euclidean(points: Points, i: Any, j: Any) -> float:
    dx = points.xy[i, 0] - points.xy[j, 0]
    dy = points.xy[i, 1] - points.xy[j, 1]
    length = math.sqrt(dx * dx + dy * dy)
    if points.convention == _ROUND:
        return np.floor(length + 0.5)
    return np.ceil(length) if points.convention == _CEIL else length


@inline
def _great_circle(sphere: Sphere, i: Any, j: Any) -> float:
    apart = together = 0.0  # both squared
    for axis in range(3):
        apart += (sphere.xyz[i, axis] - sphere.xyz[j, axis]) ** 2
    if apart < _SHORT_CHORD:
        arc_per_chord = 1 + apart * (1 / 24 + apart * (3 / 640 + apart * (5 / 7168)))
        return EARTH_RADIUS * math.sqrt(apart) * arc_per_chord
    for axis in range(3):
        together += (sphere.xyz[i, axis] + sphere.xyz[j, axis]) ** 2
    return 2 * EARTH_RADIUS * math.atan2(math.sqrt(apart), math.sqrt(together))


@kernel
def _tabulate_plane(points: Points, matrix: FloatMatrix) -> None:
    _tabulate(points, matrix)


@kernel
def _tabulate_sphere(sphere: Sphere, matrix: FloatMatrix) -> None:
    _tabulate(sphere, matrix)


@inline
def _tabulate(metric: Metric, matrix: FloatMatrix) -> None:
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            matrix[i, j] = distance(metric, i, j)
