"""`auto` without a population: one long annealing, and then its subproblems."""

import math
from dataclasses import replace

from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.params import HIGHEST
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.annealing.sisr import effort, temperatures
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.auto.sectors import Sectors, plan_for_sectors, sector_count
from routelab.solvers.auto.setting import Setting
from routelab.solvers.auto.subproblems import (
    FEWEST_CUSTOMERS,
    MOST_CUSTOMERS,
    STEPS,
    Subproblems,
    subproblem_size,
)
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.limits import is_feasible
from routelab.solvers.run import Run

#: The smallest subproblems pay from this many steps for each customer, and larger ones from more,
#: by the square. Their share of the run grows by so much whenever the steps double, up to a limit.
_EFFORT_FOR_SUBPROBLEMS = 1500
_SHARE_PER_DOUBLING = 0.2
_MOST_FOR_SUBPROBLEMS = 0.6
#: Plans are fitted to runs of about this many steps for each customer. Longer ones can settle from
#: more heat, and from a higher reward for slack, up to a factor on the heat.
_PLANNED_EFFORT = 1200
_MOST_EXTRA_HEAT = 1.5
#: Subproblems mend what the coldest steps would. So the last temperature rises by this many times
#: their share.
_WARMER_END = 5


def anneal_and_refine(instance: Instance, start: Routes, setting: Setting) -> Routes:
    """Returns no routes if it found no feasible ones."""
    run, params, planner, _ = setting
    share = _share_of_subproblems(instance, run) if has_subproblems(instance, params) else 0.0
    until = 1 - share
    steps = effort(instance, run)
    plan = _fitted(planner(instance, start, steps * until), steps, share)
    hot, cold = temperatures(instance, start, run, plan)
    if sector_count(start, run) > 1 and is_feasible(instance, start):
        routes = Sectors(instance, plan_for_sectors(plan, start, run), run).anneal(
            start, until, hot, cold
        )
    else:
        routes = _anneal(Annealer(instance, start, run.seed, plan), run, until, hot, cold)
    if not share or not routes:
        return routes
    return refine(instance, routes, setting)


def has_subproblems(instance: Instance, params: AutoParams) -> bool:
    return params.subproblems and subproblem_size(instance) <= MOST_CUSTOMERS


def refine(instance: Instance, routes: Routes, setting: Setting) -> Routes:
    """Breeds the subproblems of feasible routes for the rest of the run."""
    run, params, planner, neighbourhood = setting
    following = planner(instance, routes, STEPS)
    subproblems = Subproblems(following, params, neighbourhood, subproblem_size(instance))
    if run.workers > 1 and neighbourhood.scorer is None:  # a scorer is not loaded on the workers
        return Sectors(instance, following, run).breed(routes, subproblems)
    return subproblems.improve(instance, routes, run)


def _fitted(plan: Plan, steps: float, share_of_subproblems: float) -> Plan:
    """To a run of so many steps for each customer."""
    extra = min(max(math.sqrt(steps / _PLANNED_EFFORT), 1.0), _MOST_EXTRA_HEAT)
    hot = min(plan.hot * extra, HIGHEST)
    cold = min(plan.cold * (1 + _WARMER_END * share_of_subproblems), hot)
    return replace(plan, hot=hot, cold=cold, packing=min(plan.packing * extra**2, HIGHEST))


def _anneal(annealer: Annealer, run: Run, until: float, hot: float, cold: float) -> Routes:
    """If it has found nothing feasible by `until`, it anneals again for the rest of the run."""
    if until < 1:
        annealer.cool(run, until, hot, cold)
        if routes := annealer.best():
            return routes
    return annealer.finish(run, hot, cold)


def _share_of_subproblems(instance: Instance, run: Run) -> float:
    size = max(subproblem_size(instance), FEWEST_CUSTOMERS)
    needed = _EFFORT_FOR_SUBPROBLEMS * (size / FEWEST_CUSTOMERS) ** 2
    doublings = math.log2(max(effort(instance, run) / needed, 1.0))
    return min(_SHARE_PER_DOUBLING * doublings, _MOST_FOR_SUBPROBLEMS)
