"""OR-Tools' routing solver. It takes no seed. An iteration is one solution that it accepts."""

import math
from dataclasses import dataclass
from typing import Literal

from routelab.harness.peers.common import limit_size, whole_numbers
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run


@dataclass(frozen=True)
class OrToolsParams:
    start: Literal["parallel_savings", "savings", "path_cheapest_arc"] = "parallel_savings"
    search: Literal["guided_local_search", "tabu_search", "greedy_descent"] = "guided_local_search"


def check_supported(instance: Instance, run: Run) -> None:
    limit_size(instance, 5000)


def warm_up() -> None:
    import ortools.constraint_solver.pywrapcp
    import ortools.constraint_solver.routing_enums_pb2  # noqa: F401


def solve(instance: Instance, run: Run, params: OrToolsParams) -> Routes:
    from ortools.constraint_solver import pywrapcp
    from ortools.constraint_solver import routing_enums_pb2 as enums

    n, numbers = instance.customers, whole_numbers(instance)
    # Every unused vehicle slows it down. Twice the fewest always suffices for the load alone.
    enough = n if instance.duration_limit else 2 * math.ceil(n / instance.route_length)
    fleet = min(instance.vehicles or n, enough, n)
    manager = pywrapcp.RoutingIndexManager(n + 1, fleet, 0)
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(numbers.distances.tolist()))
    model.AddDimension(
        model.RegisterUnaryTransitVector(numbers.demands), 0, numbers.capacity, True, "load"
    )
    if numbers.durations is not None:
        model.AddDimension(
            model.RegisterTransitMatrix(numbers.durations.tolist()),
            0,
            numbers.duration_limit,
            True,
            "time",
        )

    def at_solution() -> None:
        run.iterations += 1
        run.report(model.CostVar().Value() / numbers.scale)
        if run.stopped:
            model.solver().FinishCurrentSearch()

    model.AddAtSolutionCallback(at_solution)
    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = getattr(enums.FirstSolutionStrategy, params.start.upper())
    search.local_search_metaheuristic = getattr(
        enums.LocalSearchMetaheuristic, params.search.upper()
    )
    if run.time_limit is not None:
        search.time_limit.FromMilliseconds(max(int(1000 * run.remaining()), 1))
    if run.iteration_limit is not None:
        search.solution_limit = run.iteration_limit
    if not (found := model.SolveWithParameters(search)):
        return []
    routes: Routes = [[] for _ in range(fleet)]
    for vehicle, route in enumerate(routes):
        index = model.Start(vehicle)
        while not model.IsEnd(index := found.Value(model.NextVar(index))):
            route.append(manager.IndexToNode(index))
    return routes
