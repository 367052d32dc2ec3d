"""Random instances with one-way and missing roads. None keeps to the triangle inequality."""

import math
from dataclasses import replace

import numpy as np

from routelab.solvers import Instance
from routelab.solvers.limits import make_limits, missing_length

KINDS = ("random", "skewed", "duration", "fleet", "missing", "sparse", "closed both ways")


def one_way_instance(seed, n, kind=None):
    """Cycles through KINDS. Each has a solution, unless the fleet happens to be too tight."""
    rng = np.random.default_rng(seed)
    kind = kind or KINDS[seed % len(KINDS)]
    demands = np.append(0, rng.integers(1, 10, n))
    capacity = int(rng.integers(18, 40))
    matrix = rng.integers(1, 100, (n + 1, n + 1)).astype(float)
    options = {}
    if kind in ("skewed", "closed both ways"):
        points = rng.random((n + 1, 2)) * 100
        matrix = np.linalg.norm(points[:, None] - points, axis=2)
    if kind == "skewed":
        matrix *= rng.uniform(1, 1.4, matrix.shape)
    elif kind == "duration":
        service_times = np.append(0, rng.integers(0, 30, n))
        limit = (matrix[0] + matrix[:, 0] + service_times)[1:].max()
        options = {"duration_limit": limit, "service_times": service_times}
    elif kind == "fleet":
        options = {"vehicles": math.ceil(demands.sum() / capacity * 1.15)}
    elif kind != "random":
        closed = rng.random(matrix.shape) < (0.7 if kind == "sparse" else 0.2)
        both_ways = kind == "closed both ways"
        if both_ways:
            closed |= closed.T
        for route in np.array_split(rng.permutation(n) + 1, math.ceil(n / 2)):
            closed[[0, *route], [*route, 0]] = False
        matrix[closed & closed.T if both_ways else closed] = math.inf
    return Instance(demands, capacity, matrix=matrix, **options)


def as_kernels_see_it(instance):
    """With the stand-in for missing roads, and the duration limit that goes with it."""
    if instance.has_all_roads:
        return instance
    seen = replace(instance, matrix=np.minimum(instance.matrix, missing_length(instance)))
    vars(seen)["duration_limit"] = make_limits(instance).duration
    return seen
