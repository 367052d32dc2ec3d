"""HGS-CVRP through `hygese`. It limits its CPU time, and prints its progress from C++."""

import math
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

import numpy as np

from routelab.harness.peers.common import limit_size
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Improvement, Run

_PROGRESS = re.compile(r"^It +(\d+) +\d+ \| T\(s\) ([\d.]+) \| Feas \d+ ([\d.]+)", re.MULTILINE)
_FINISHED = re.compile(r"FINISHED AFTER (\d+) ITERATIONS")


def check_supported(instance: Instance, run: Run) -> None:
    limit_size(instance, 10_000)
    require(run.iteration_limit is None, "it has no iteration limit; give a time limit alone")


def solve(instance: Instance, run: Run) -> Routes:
    import hygese

    n, matrix = instance.customers, instance.distance_matrix()
    if n == 1:  # it would hang
        return [[1]]
    scale, load_scale = _into_range(matrix.max()), _into_range(instance.demands.max())
    points = np.zeros((n + 1, 2)) if instance.coordinates is None else instance.coordinates
    data = {
        "distance_matrix": matrix * scale + (0 if matrix.any() else 1),
        "x_coordinates": points[:, 0] - points[:, 0].min(),
        "y_coordinates": points[:, 1] - points[:, 1].min(),
        "demands": instance.demands * load_scale,
        "vehicle_capacity": instance.capacity * load_scale,
    }
    if instance.duration_limit is not None:
        data["duration_limit"] = instance.duration_limit * scale
        data["service_times"] = instance.service_times * scale
        # Its own guess of the fleet looks at the load alone, and can be too small.
        busy = (2 * matrix[0].max() + instance.service_times.sum()) / instance.duration_limit
        data["num_vehicles"] = min(n, 3 * math.ceil(max(n / instance.route_length, busy)) + 5)
    if instance.vehicles is not None:
        data["num_vehicles"] = min(n, instance.vehicles)
    before = run.elapsed()
    params = hygese.AlgorithmParameters(
        timeLimit=max(run.remaining(), 1e-3), seed=run.seed, nbIterTraces=100
    )
    with tempfile.TemporaryFile("w+") as log:
        with _stdout_to(log):
            found = hygese.Solver(params, verbose=True).solve_cvrp(data)
        log.seek(0)
        printed = log.read()
    if not (finished := _FINISHED.search(printed)):
        raise RuntimeError(f"HGS-CVRP failed: {printed.strip()[-300:]}")
    run.iterations = int(finished[1])
    points_in_time = [(float(t), int(i), float(c)) for i, t, c in _PROGRESS.findall(printed)]
    for seconds, iteration, cost in [*points_in_time, (found.time, run.iterations, found.cost)]:
        if found.routes and (not run.trace or cost / scale < run.trace[-1].cost):
            run.trace.append(Improvement(before + seconds, iteration, cost / scale, 0))
    return found.routes


def _into_range(largest: float) -> float:
    """A power of two, which scales exactly, that brings values into the range that it accepts."""
    return 1.0 if largest == 0 or 1 <= largest <= 1e5 else 2.0 ** round(math.log2(1000 / largest))


@contextmanager
def _stdout_to(file: IO[str]) -> Iterator[None]:
    saved = os.dup(1)
    os.dup2(file.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
