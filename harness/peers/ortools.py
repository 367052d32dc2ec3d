"""OR-Tools' routing solver. It takes no seed. An iteration is one solution that it accepts."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from routelab.harness.peers.refusals import limit_size
from routelab.harness.peers.timing import correct_last_cost, off_the_clock, would_count
from routelab.harness.peers.whole_numbers import (
    Distances,
    whole_distances,
    whole_durations,
    whole_loads,
)
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

#: For when the first solution that was asked for cannot be built within the limits.
_SECOND_START = "path_cheapest_arc"


@dataclass(frozen=True)
class OrToolsParams:
    start: Literal["parallel_savings", "savings", "path_cheapest_arc"] = "parallel_savings"
    search: Literal["guided_local_search", "tabu_search", "greedy_descent"] = "guided_local_search"


def check_supported(instance: Instance, run: Run, params: OrToolsParams) -> None:
    limit_size(instance, 5000)


def warm_up() -> None:
    import ortools.constraint_solver.pywrapcp
    import ortools.constraint_solver.routing_enums_pb2  # noqa: F401


def solve(instance: Instance, run: Run, params: OrToolsParams) -> Routes:
    successors: list[int] = []

    def at_solution() -> None:
        run.iterations += 1
        length = model.CostVar().Value()
        cost = length / distances.scale
        if length < distances.impassable and would_count(run, cost):
            run.report(cost)
            successors[:] = [variable.Value() for variable in variables]
        if run.finished():
            model.solver().FinishCurrentSearch()

    with off_the_clock(run):
        manager, model, distances = _model(instance)
        variables = [model.NextVar(index) for index in range(model.Size())]
        model.AddAtSolutionCallback(at_solution)
    model.SolveWithParameters(_search(run, params.start, params.search))
    if not successors and not run.finished():
        model.SolveWithParameters(_search(run, _SECOND_START, params.search))
    if not successors:
        return []
    routes: Routes = [[] for _ in range(model.vehicles())]
    for vehicle, route in enumerate(routes):
        index = model.Start(vehicle)
        while not model.IsEnd(index := successors[index]):
            route.append(manager.IndexToNode(index))
    correct_last_cost(run, instance, routes)
    return routes


def _model(instance: Instance) -> tuple[Any, Any, Distances]:
    """Its index manager, its model, and the distances that the model has."""
    from ortools.constraint_solver import pywrapcp

    n = instance.customers
    matrix = instance.distance_matrix()
    distances = whole_distances(instance, matrix)
    # Every unused vehicle slows it down. Twice the fewest always suffices for the load alone.
    only_load_counts = instance.duration_limit is None and instance.has_all_roads
    enough = 2 * math.ceil(n / instance.route_length) if only_load_counts else n
    fleet = min(instance.vehicles or n, enough, n)
    manager = pywrapcp.RoutingIndexManager(n + 1, fleet, 0)
    model = pywrapcp.RoutingModel(manager)
    model.SetArcCostEvaluatorOfAllVehicles(model.RegisterTransitMatrix(distances.matrix.tolist()))
    loads = whole_loads(instance)
    demands = model.RegisterUnaryTransitVector(loads.each.tolist())
    model.AddDimension(demands, 0, loads.limit, True, "load")
    if durations := whole_durations(instance, matrix):
        times = model.RegisterTransitMatrix(durations.each.tolist())
        model.AddDimension(times, 0, durations.limit, True, "time")
    return manager, model, distances


def _search(run: Run, start: str, metaheuristic: str) -> Any:
    from ortools.constraint_solver import pywrapcp
    from ortools.constraint_solver import routing_enums_pb2 as enums

    search = pywrapcp.DefaultRoutingSearchParameters()
    search.first_solution_strategy = getattr(enums.FirstSolutionStrategy, start.upper())
    search.local_search_metaheuristic = getattr(
        enums.LocalSearchMetaheuristic, metaheuristic.upper()
    )
    if run.time_limit is not None:
        search.time_limit.FromMilliseconds(math.ceil(1000 * _backstop(run.time_limit)))
    if run.iteration_limit is not None:
        search.solution_limit = run.iteration_limit
    return search


def _backstop(time_limit: float) -> float:
    """Wall seconds after which it gives up looking for its next solution.

    The run's clock stops it, but only at a solution: asking at every move costs a fifth of its
    speed. This leaves room to wait for a busy core, and comes before a run is taken to hang.
    """
    return min(4 * time_limit, 1.2 * time_limit + 5)
