"""Slack induction by string removals, from a constructed solution."""

import math
from dataclasses import asdict
from functools import partial

from routelab.solvers.annealing.annealer import STEPS_PER_ITERATION, Annealer, edge_length
from routelab.solvers.annealing.bundles import bundles_of
from routelab.solvers.annealing.first_solutions import first_solutions, has_time_to_set_up
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.neighbours import Renumbered
from routelab.solvers.run import Run

#: A nominal speed, only to fit the schedule to the length of a run.
_ITERATIONS_PER_SECOND = 6000
#: Steps for each customer that it takes to settle from the full first temperature. With fewer, it
#: falls with their root; and with very few, in proportion, so that the start is still improved.
_STEPS_TO_SETTLE = 900
_VERY_FEW_STEPS = 100
#: Routes of more customers than this need more heat to change their layout, up to a factor.
_LONG_ROUTE = 30
_MOST_BOOST = 2.0
_SHARE_OF_BUNDLES = 0.6  # the rest of a run goes to single orders


def sisr(instance: Instance, run: Run, params: AnnealingParams) -> Routes:
    inner = Renumbered(instance)
    first = first_solutions(inner, run, params.filling)
    if first.best and not has_time_to_set_up(run):
        return inner.outward(first.best)
    start = first.most_promising
    anneal = partial(_anneal, params=params)
    if first.best and (bundles := bundles_of(inner.instance, start)):
        start = bundles.search(run, anneal, _SHARE_OF_BUNDLES)
    routes = anneal(inner.instance, start, run)
    return inner.outward(first.or_better(routes, run))


def _anneal(instance: Instance, start: Routes, run: Run, params: AnnealingParams) -> Routes:
    annealer = Annealer(instance, start, run.seed, Plan(**asdict(params)))
    return annealer.finish(run, *temperatures(instance, start, run, params))


def effort(instance: Instance, run: Run) -> float:
    """About how many annealing steps for each customer the run's limits allow."""
    by_time = (run.time_limit or math.inf) * _ITERATIONS_PER_SECOND * run.workers
    return min(by_time, run.iteration_limit or math.inf) * STEPS_PER_ITERATION / instance.customers


def temperatures(
    instance: Instance, routes: Routes, run: Run, params: AnnealingParams
) -> tuple[float, float]:
    unit = edge_length(instance, routes)
    steps = effort(instance, run)
    damping = math.sqrt(min(steps / _STEPS_TO_SETTLE, 1.0) * min(steps / _VERY_FEW_STEPS, 1.0))
    boost = min(max(math.sqrt(instance.route_length / _LONG_ROUTE), 1.0), _MOST_BOOST)
    hot = params.hot * boost * damping
    return max(hot, params.cold) * unit, params.cold * unit
