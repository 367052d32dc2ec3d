"""HGS-CVRP through `hygese`. It limits its own CPU time, and prints its progress from C++."""

import math
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import numpy as np

from routelab.harness.instances.drawing import flat_places
from routelab.harness.peers.refusals import limit_size, require_two_way_roads
from routelab.harness.peers.timing import (
    add_to_trace,
    correct_last_cost,
    forgive_last_step,
    off_the_clock,
)
from routelab.harness.peers.whole_numbers import power_of_two, reach
from routelab.solvers.errors import require
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.instance import Floats, Instance, Routes
from routelab.solvers.run import Run

_PROGRESS = re.compile(
    r"^It +(?P<iteration>\d+) +(?P<unimproved>\d+) \| T\(s\) (?P<seconds>[\d.]+)"
    r"(?: \| Feas \d+ (?P<cost>[\d.]+))?",
    re.MULTILINE,
)
_FINISHED = re.compile(r"FINISHED AFTER (\d+) ITERATIONS")
_NEVER = 2**31 - 2  # iterations
_ITERATIONS_PER_LINE = 25
_PRINTED_PRECISION = 0.01
#: It refuses a longer edge and a larger demand.
_LARGEST = 1e5
#: Its penalties and tolerances are absolute. They suit the classical sets, down to this reach.
_LEAST_REACH = 10
#: Other instances are brought to the scale of X.
_X_REACH = 1000
_X_DEMAND = 100


class _Line(NamedTuple):
    """A line of its progress."""

    iteration: int
    #: The iteration that found its best solution.
    improved_at: int
    seconds: float
    cost: float


def check_supported(instance: Instance, run: Run, params: GeneticParams) -> None:
    require_two_way_roads(instance)
    limit_size(instance, 10_000)
    require(run.iteration_limit is None, "it has no iteration limit; give a time limit or patience")
    require(
        run.time_limit is None or params.patience is None,
        "it takes a time limit or patience, not both",
    )


def warm_up() -> None:
    import hygese

    hygese.Solver()  # loads its library


def solve(instance: Instance, run: Run, params: GeneticParams) -> Routes:
    import hygese

    if instance.customers == 1:  # it would hang
        return [[1]]
    with off_the_clock(run):
        problem, scale = _problem(instance)
        solver = hygese.Solver(_parameters(run, params), verbose=True)
    with tempfile.TemporaryFile("w+") as log:
        with _stdout_to(log):
            found = solver.solve_cvrp(problem)
        log.seek(0)
        printed = log.read()
    if not (finished := _FINISHED.search(printed)):
        raise RuntimeError(f"HGS-CVRP failed: {printed.strip()[-300:]}")
    run.iterations = int(finished[1])
    if found.routes:
        last = _Line(run.iterations, run.iterations, found.time, found.cost)
        _make_trace(run, [*_progress(printed), last], scale)
        correct_last_cost(run, instance, found.routes)
    return found.routes


def _parameters(run: Run, params: GeneticParams) -> Any:
    import hygese

    return hygese.AlgorithmParameters(
        mu=params.population,
        lambda_=params.generation,
        nbElite=params.elite,
        nbClose=params.close,
        nbGranular=params.neighbours,
        targetFeasible=params.feasible,
        # After so many idle iterations it restarts if it has a time limit, and else it stops.
        nbIter=min(params.patience or params.restart or _NEVER, _NEVER),
        timeLimit=run.time_limit or 0.0,
        seed=run.seed,
        nbIterTraces=_ITERATIONS_PER_LINE,
    )


def _problem(instance: Instance) -> tuple[dict[str, Any], float]:
    """The instance as `hygese` takes it, and the factor between its costs and ours."""
    n = instance.customers
    matrix = instance.distance_matrix()
    farthest = reach(instance)
    usual = farthest >= _LEAST_REACH and matrix.max() <= _LARGEST
    scale = 1.0 if usual else power_of_two(farthest, _X_REACH)
    distances = np.minimum(matrix * scale, _LARGEST)  # still 100 times the reach
    places = flat_places(instance)
    points = np.zeros((n + 1, 2)) if places is None else places
    demands, capacity = _loads(instance)
    problem = {
        "distance_matrix": distances if distances.any() else distances + 1,  # it refuses all zeros
        "x_coordinates": points[:, 0] - points[:, 0].min(),
        "y_coordinates": points[:, 1] - points[:, 1].min(),
        "demands": demands,
        "vehicle_capacity": capacity,
    }
    if instance.duration_limit:
        problem["duration_limit"] = instance.duration_limit * scale
        problem["service_times"] = instance.service_times * scale
        # Its own guess of the fleet looks at the load alone, and can be too small.
        busy = (2 * farthest + instance.service_times.sum()) / instance.duration_limit
        problem["num_vehicles"] = min(n, 3 * math.ceil(max(n / instance.route_length, busy)) + 5)
    if instance.vehicles is not None:
        problem["num_vehicles"] = min(n, instance.vehicles)
    return problem, scale


def _loads(instance: Instance) -> tuple[Floats, float]:
    """The demands and the capacity."""
    largest = instance.demands.max()
    if largest == 0:  # which it refuses; unit demands that all fit one vehicle are the same problem
        return np.append(0.0, np.ones(instance.customers)), instance.customers
    usual = largest <= _LARGEST and not (instance.demands % 1).any()
    scale = 1.0 if usual else power_of_two(largest, _X_DEMAND)
    return instance.demands * scale, instance.capacity * scale


def _progress(printed: str) -> Iterator[_Line]:
    for match in _PROGRESS.finditer(printed):
        iteration = int(match["iteration"])
        improved_at = max(iteration - int(match["unimproved"]) + 1, 0)
        yield _Line(
            iteration, improved_at, float(match["seconds"]), float(match["cost"] or math.inf)
        )


def _make_trace(run: Run, lines: list[_Line], scale: float) -> None:
    """The last line is its answer. It prints none before its first population is complete."""
    iterations = [line.iteration for line in lines]
    seconds = [forgive_last_step(run, line.seconds) for line in lines]
    run.trace_from = seconds[0]
    for line in lines:
        if line.cost < math.inf:
            found_at = float(np.interp(line.improved_at, iterations, seconds))
            add_to_trace(run, found_at, line.improved_at, line.cost / scale)
        if line.cost <= lines[-1].cost + _PRINTED_PRECISION / 2:
            break


@contextmanager
def _stdout_to(file: IO[str]) -> Iterator[None]:
    saved = os.dup(1)
    os.dup2(file.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
