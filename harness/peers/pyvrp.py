"""PyVRP's iterated local search, with its default parameters."""

import math
import warnings
from typing import Any

from routelab.harness.peers.common import WholeNumbers, limit_size, whole_numbers
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run


def check_supported(instance: Instance, run: Run) -> None:
    limit_size(instance, 10_000)


def solve(instance: Instance, run: Run) -> Routes:
    import pyvrp

    class Progress(pyvrp.IteratedLocalSearchCallbacks):
        def on_iteration(self, *_: Any) -> None:
            run.iterations += 1

        def on_best(self, best: Any) -> None:
            if best.is_feasible():
                run.report(_cost(instance, numbers, best))

    numbers = whole_numbers(instance)
    data = _problem(instance, numbers)
    start = None
    if run.initial and len(run.initial) <= data.num_vehicles:
        start = pyvrp.Solution(
            data, [[customer - 1 for customer in route] for route in run.initial]
        )
    # Its range of penalties suits distances like those of X, so it grows with larger ones.
    penalties, units = pyvrp.PenaltyParams(), max(numbers.distances.max() / 1e4, 1.0)
    params = pyvrp.SolveParams(
        ils=pyvrp.IteratedLocalSearchParams(callbacks=Progress()),
        penalty=pyvrp.PenaltyParams(max_penalty=penalties.max_penalty * units),
    )
    with warnings.catch_warnings(action="ignore"):
        result = pyvrp.solve(
            data, lambda _: run.finished(), run.seed, False, params=params, initial_solution=start
        )
    return _routes(result.best) if result.is_feasible() else []


def _problem(instance: Instance, numbers: WholeNumbers) -> Any:
    import pyvrp

    size = instance.customers + 1
    points = [(0, 0)] * size if instance.coordinates is None else instance.coordinates.tolist()
    shift = {} if numbers.durations is None else {"shift_duration": numbers.duration_limit}
    fleet = min(instance.vehicles or size, size - 1)
    return pyvrp.ProblemData(
        [pyvrp.Location(x, y) for x, y in points],
        [pyvrp.Client(k, delivery=[numbers.demands[k]]) for k in range(1, size)],
        [pyvrp.Depot(0)],
        [pyvrp.VehicleType(fleet, capacity=[numbers.capacity], **shift)],
        [numbers.distances],
        [0 * numbers.distances if numbers.durations is None else numbers.durations],
    )


def _routes(solution: Any) -> Routes:
    return [[stop.idx + 1 for stop in route if stop.is_client()] for route in solution.routes()]


def _cost(instance: Instance, numbers: WholeNumbers, solution: Any) -> float:
    if numbers.scale == 1:
        return solution.distance()
    walk = [node for route in _routes(solution) for node in (0, *route)]
    return math.fsum(instance.distance(walk, [*walk[1:], 0]))
