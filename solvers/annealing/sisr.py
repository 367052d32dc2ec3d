"""Slack induction by string removals, from a savings solution."""

import math

import numpy as np

from routelab.solvers.annealing.annealer import STEPS_PER_ITERATION, Annealer
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.instance import Floats, Instance, Routes
from routelab.solvers.limits import is_feasible, radius
from routelab.solvers.neighbours import Renumbered
from routelab.solvers.routes import customer_edges, total_distance
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction
from routelab.solvers.savings.pairs import savings_list

#: A nominal speed, only to fit the schedule to the length of a run.
_ITERATIONS_PER_SECOND = 6000
_SHORT_ROUTE = 20  # customers
_STEPS_TO_SETTLE = 2000  # for each customer, from the full first temperature


def sisr(instance: Instance, run: Run, params: AnnealingParams) -> Routes:
    inner = Renumbered(instance)
    start = first_solution(inner, run)
    annealer = Annealer(inner.instance, start, run.seed, params.removed)
    annealer.cool(run, 1.0, *temperatures(inner.instance, start, run, params))
    return inner.outward(annealer.best())


def first_solution(inner: Renumbered, run: Run) -> Routes:
    """The run's initial routes if they are feasible, or else a savings solution.

    Infeasible ones head a second savings list, which keeps as many of their edges as the limits
    allow. The better of the two constructions is taken.
    """
    instance = inner.instance
    initial = None if run.initial is None else inner.inward(run.initial)
    if initial is not None and is_feasible(instance, initial):
        run.report(total_distance(instance, initial))
        return initial
    best = BestConstruction(instance, Run())
    pairs = savings_list(instance, best.builder.metric)
    best.construct(pairs)
    if initial is not None:
        edges = np.column_stack(customer_edges(initial)).astype(np.uint32)
        best.construct(np.vstack([edges, pairs]))
    for point in best.run.trace:
        run.report(point.cost)
    return best.routes


def effort(instance: Instance, run: Run) -> float:
    """About how many annealing steps for each customer the run's limits allow."""
    by_time = (run.time_limit or math.inf) * _ITERATIONS_PER_SECOND * run.workers
    return min(by_time, run.iteration_limit or math.inf) * STEPS_PER_ITERATION / instance.customers


def temperatures(
    instance: Instance, routes: Routes, run: Run, params: AnnealingParams
) -> tuple[float, float]:
    """Where edges differ much in length, the long ones hold most of the cost and need more heat.

    Short routes do not get it, since it makes them multiply.
    """
    unit = edge_length(instance, routes)
    edges = _edges(instance, routes)
    spread = math.sqrt(np.square(edges / unit).sum() / max(len(edges), 1))
    boost = max(min(spread, instance.route_length / _SHORT_ROUTE), 1.0)
    hot = params.hot * boost * min(1.0, math.sqrt(effort(instance, run) / _STEPS_TO_SETTLE))
    return max(hot, params.cold) * unit, params.cold * unit


def edge_length(instance: Instance, routes: Routes) -> float:
    """The mean length of the solution's edges between customers: the unit of temperature."""
    edges = _edges(instance, routes)
    return float(edges.mean()) if edges.any() else radius(instance) / math.sqrt(instance.customers)


def _edges(instance: Instance, routes: Routes) -> Floats:
    return instance.distance(*customer_edges(routes))
