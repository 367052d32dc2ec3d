"""What the adapters share: refusals, and the instance in whole numbers."""

import math
from typing import NamedTuple

import numpy as np

from routelab.solvers.errors import require
from routelab.solvers.instance import Floats, Instance, Ints


def limit_size(instance: Instance, most: int) -> None:
    require(
        instance.customers <= most,
        f"it needs a distance matrix, so it takes up to {most:,} customers; use auto",
    )


class WholeNumbers(NamedTuple):
    """Loads and times are rounded against the solver, so what it finds feasible is feasible."""

    #: Distances are multiplied by this.
    scale: float
    distances: Ints
    demands: list[int]
    capacity: int
    #: Travel plus service at the destination; None without a duration limit.
    durations: Ints | None
    duration_limit: int


def whole_numbers(instance: Instance) -> WholeNumbers:
    matrix, limit = instance.distance_matrix(), instance.duration_limit
    times = matrix + instance.service_times if limit else matrix
    scale, load_scale = _scale(times), _scale(np.append(instance.demands, instance.capacity))
    durations = _up(times * scale) * ~np.eye(len(matrix), dtype=bool) if limit else None
    return WholeNumbers(
        scale,
        np.rint(matrix * scale).astype(np.int64),
        _up(instance.demands * load_scale).tolist(),
        math.floor(instance.capacity * load_scale + 1e-6),
        durations,
        math.floor((limit or 0) * scale + 1e-6),
    )


def _scale(values: Floats) -> float:
    """The least power of ten that makes them whole, or else one that keeps six digits."""
    scale = 1.0
    while (
        values.max() * scale < 1e5 and np.abs(values * scale - np.rint(values * scale)).max() > 1e-9
    ):
        scale *= 10
    return scale


def _up(values: Floats) -> Ints:
    return np.ceil(values - 1e-6).astype(np.int64)
