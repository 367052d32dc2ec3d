"""Slack induction by string removals, from a constructed solution."""

import math

from routelab.solvers.annealing.annealer import STEPS_PER_ITERATION, Annealer, edge_length
from routelab.solvers.annealing.first_solutions import first_solutions
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.neighbours import Renumbered
from routelab.solvers.run import Run

#: A nominal speed, only to fit the schedule to the length of a run.
_ITERATIONS_PER_SECOND = 6000
_STEPS_TO_SETTLE = 1500  # for each customer, from the full first temperature


def sisr(instance: Instance, run: Run, params: AnnealingParams) -> Routes:
    inner = Renumbered(instance)
    first = first_solutions(inner, run, params.filling)
    start = first.most_promising
    annealer = Annealer(inner.instance, start, run.seed, params)
    annealer.cool(run, 1.0, *temperatures(inner.instance, start, run, params))
    return inner.outward(first.or_better(annealer.best(), run))


def effort(instance: Instance, run: Run) -> float:
    """About how many annealing steps for each customer the run's limits allow."""
    by_time = (run.time_limit or math.inf) * _ITERATIONS_PER_SECOND * run.workers
    return min(by_time, run.iteration_limit or math.inf) * STEPS_PER_ITERATION / instance.customers


def temperatures(
    instance: Instance, routes: Routes, run: Run, params: AnnealingParams
) -> tuple[float, float]:
    unit = edge_length(instance, routes)
    hot = params.hot * min(1.0, effort(instance, run) / _STEPS_TO_SETTLE)
    return max(hot, params.cold) * unit, params.cold * unit
