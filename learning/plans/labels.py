"""The costs at which whole annealings end, under plans around the present one."""

import time
from typing import NamedTuple

import numpy as np

from routelab.learning.plans.features import describe
from routelab.learning.plans.knobs import KNOBS, plan_at, point_of
from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.first_solutions import first_solutions
from routelab.solvers.annealing.overloads import lenient
from routelab.solvers.annealing.plan import Plan, Planner
from routelab.solvers.annealing.sisr import effort, temperatures
from routelab.solvers.errors import require
from routelab.solvers.instance import Floats, Instance, Routes
from routelab.solvers.neighbours import Renumbered
from routelab.solvers.routes import total_distance
from routelab.solvers.run import Run

PAIRS = 3
RUNS = 2 * PAIRS


class PlanLabels(NamedTuple):
    features: Floats
    #: The point of the present plan; see `knobs`.
    centre: Floats
    #: (PAIRS, knobs): random steps, each of which is taken forwards and backwards.
    steps: Floats
    #: (PAIRS, 2): the cost at the end of either run.
    costs: Floats


def label_plans(
    instance: Instance, planner: Planner | None, seconds: float, seed: int
) -> PlanLabels:
    """Around the planner's plan, or the hand rules. Runs are timed, since plans differ in speed."""
    inner = Renumbered(instance)
    instance = inner.instance
    first = first_solutions(inner, Run())
    require(first.best, "no construction is feasible, so plans cannot be compared")
    start = first.most_promising
    work = effort(instance, Run(time_limit=seconds))
    centre = point_of(planner(instance, start, work) if planner else Plan())
    steps = np.random.default_rng(seed).choice([-1.0, 1.0], (PAIRS, len(KNOBS)))
    plans = [plan_at(centre + way * step) for step in steps for way in (1, -1)]
    plans = [lenient(plan, instance, work) for plan in plans]
    costs = np.array([_final_cost(instance, start, plan, seconds, seed) for plan in plans])
    return PlanLabels(describe(instance, start, work), centre, steps, costs.reshape(PAIRS, 2))


def _final_cost(instance: Instance, start: Routes, plan: Plan, seconds: float, seed: int) -> float:
    annealer = Annealer(instance, start, seed, plan)
    run = Run(seed, seconds, clock=time.thread_time)
    routes = annealer.finish(run, *temperatures(instance, start, run, plan))
    return total_distance(instance, routes)
