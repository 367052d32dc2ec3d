"""PyVRP's iterated local search, with its default parameters."""

import warnings
from typing import Any

import numpy as np

from routelab.harness.peers.refusals import limit_size
from routelab.harness.peers.timing import correct_last_cost, off_the_clock, would_count
from routelab.harness.peers.whole_numbers import (
    Amounts,
    Distances,
    whole_distances,
    whole_durations,
    whole_loads,
)
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

#: Its range of penalties suits instances with up to this reach and demand, such as those of X.
_USUAL_REACH = 1e4
_USUAL_DEMAND = 100


def check_supported(instance: Instance, run: Run) -> None:
    limit_size(instance, 10_000)


def warm_up() -> None:
    import pyvrp  # noqa: F401


def solve(instance: Instance, run: Run) -> Routes:
    import pyvrp

    class Progress(pyvrp.IteratedLocalSearchCallbacks):
        best: Any = None

        def on_start(self, search: Any) -> None:
            self.on_best(search.initial_solution)

        def on_iteration(self, *_: Any) -> None:
            run.iterations += 1

        def on_best(self, solution: Any) -> None:
            cost = solution.distance() / distances.scale
            is_feasible = solution.is_feasible() and solution.distance() < distances.impassable
            if is_feasible and would_count(run, cost):
                run.report(cost)
                self.best = solution

    with off_the_clock(run):
        matrix = instance.distance_matrix()
        distances = whole_distances(instance, matrix)
        loads = whole_loads(instance)
        data = _problem(instance, distances, loads, whole_durations(instance, matrix))
        progress = Progress()
        params = pyvrp.SolveParams(
            ils=pyvrp.IteratedLocalSearchParams(callbacks=progress),
            penalty=_penalties(distances, loads),
        )
        start = None
        if run.initial and len(run.initial) <= data.num_vehicles:
            clients = [[customer - 1 for customer in route] for route in run.initial]
            start = pyvrp.Solution(data, clients)
    with warnings.catch_warnings(action="ignore"):
        pyvrp.solve(
            data,
            stop=lambda _: run.finished(),
            seed=run.seed,
            collect_stats=False,
            params=params,
            initial_solution=start,
        )
    if progress.best is None:
        return []
    routes = _routes(progress.best)
    correct_last_cost(run, instance, routes)
    return routes


def _problem(
    instance: Instance, distances: Distances, loads: Amounts, durations: Amounts | None
) -> Any:
    import pyvrp

    n = instance.customers
    points = np.zeros((n + 1, 2)) if instance.coordinates is None else instance.coordinates
    fleet = min(instance.vehicles or n, n)
    shift = {} if durations is None else {"shift_duration": durations.limit}
    demands = loads.each.tolist()
    return pyvrp.ProblemData(
        [pyvrp.Location(x, y) for x, y in points.tolist()],
        [pyvrp.Client(node, delivery=[demands[node]]) for node in range(1, n + 1)],
        [pyvrp.Depot(0)],
        [pyvrp.VehicleType(fleet, capacity=[loads.limit], **shift)],
        [distances.matrix],
        [np.zeros_like(distances.matrix) if durations is None else durations.each],
    )


def _penalties(distances: Distances, loads: Amounts) -> Any:
    """Its default range, widened as far as the units of length and load are finer than usual."""
    import pyvrp

    usual = pyvrp.PenaltyParams()
    finer_length = max(distances.reach / _USUAL_REACH, 1.0)
    finer_load = max(loads.each.max() / _USUAL_DEMAND, 1.0)
    return pyvrp.PenaltyParams(
        min_penalty=usual.min_penalty * min(finer_length / finer_load, 1.0),
        max_penalty=usual.max_penalty * finer_length,
    )


def _routes(solution: Any) -> Routes:
    return [[stop.idx + 1 for stop in route if stop.is_client()] for route in solution.routes()]
