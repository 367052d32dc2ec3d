"""Distances inside kernels.

A metric is a matrix or, for instances too large for one, `Points`. Kernels call `distance` and are
compiled once for each kind, so neither pays for the other.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from routelab.solvers.arrays import FloatMatrix
from routelab.solvers.instance import CONVENTIONS, Instance
from routelab.solvers.jit import inline, kernel
from routelab.solvers.numba_internals import NO_REFERENCE_COUNTS

_ROUND = CONVENTIONS.index("round")
_CEIL = CONVENTIONS.index("ceil")


class Points(NamedTuple):
    xy: FloatMatrix  # (n + 1, 2)
    convention: int


Metric = FloatMatrix | Points


def make_metric(instance: Instance) -> Metric:
    if not (instance.is_symmetric and instance.has_all_roads):
        raise NotImplementedError("the kernels take no one-way or missing roads yet")
    if instance.distances == "great-circle":
        return instance.distance_matrix()
    if instance.matrix is not None:
        return np.require(instance.matrix, requirements=["C", "W"])
    assert instance.coordinates is not None
    xy = np.require(instance.coordinates, requirements=["C", "W"])
    points = Points(xy, CONVENTIONS.index(instance.distances))
    if not instance.has_table:
        return points
    matrix = np.empty((len(xy), len(xy)))
    _tabulate(points, matrix)
    return matrix


def distance(metric: Metric, i: Any, j: Any) -> float:
    """The distance between two nodes. It exists only inside kernels."""
    raise TypeError("call Instance.distance from Python")


@overload(distance, jit_options={"forceinline": True, **NO_REFERENCE_COUNTS})
def _compiled_distance(metric: Any, i: Any, j: Any) -> Callable[..., float]:
    def look_up(metric: Any, i: Any, j: Any) -> float:
        return metric[np.uint32(i), np.uint32(j)]

    def compute(metric: Any, i: Any, j: Any) -> float:
        return _euclidean(metric, np.uint32(i), np.uint32(j))

    return look_up if isinstance(metric, types.Array) else compute


@inline
def _euclidean(points: Points, i: Any, j: Any) -> float:
    dx = points.xy[i, 0] - points.xy[j, 0]
    dy = points.xy[i, 1] - points.xy[j, 1]
    length = math.sqrt(dx * dx + dy * dy)
    if points.convention == _ROUND:
        return np.floor(length + 0.5)
    return np.ceil(length) if points.convention == _CEIL else length


@kernel
def _tabulate(points: Points, matrix: FloatMatrix) -> None:
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            matrix[i, j] = _euclidean(points, i, j)
