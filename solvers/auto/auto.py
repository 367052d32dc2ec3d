"""`auto`: anneal many initial solutions and recombine them; or anneal alone."""

import math

from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.first_solutions import first_solutions, has_time_to_set_up
from routelab.solvers.annealing.plan import Plan, Planner
from routelab.solvers.annealing.sisr import effort, temperatures
from routelab.solvers.auto.breeding import Breeder
from routelab.solvers.auto.control import tuned_plan
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.auto.sectors import anneal_in_sectors
from routelab.solvers.auto.seeding import Seeding
from routelab.solvers.errors import require
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.limits import is_feasible
from routelab.solvers.neighbours import Renumbered, likeliest, nearest
from routelab.solvers.run import Run
from routelab.solvers.savings.scorers import Scorer, checked_scores

#: A population pays once there are this many annealing steps for each customer, per customer.
_EFFORT_FOR_A_POPULATION = 5.0
_MAX_CUSTOMERS_FOR_A_POPULATION = 5000
#: With this many, it has the time to converge from unrelated solutions.
_EFFORT_WITHOUT_A_LEADER = 21.0
_STANDARD_EFFORT = 15_000  # of a run of 0.024n seconds
_MOST_GROWTH = 4.0  # of the population, in longer runs
#: Iterations without improvement before a restart: for each customer, and at least.
_RESTART_PER_CUSTOMER = 60
_EARLIEST_RESTART = 10_000


def auto(
    instance: Instance,
    run: Run,
    params: AutoParams,
    scorer: Scorer | None = None,
    planner: Planner | None = None,
) -> Routes:
    """The planner makes the annealing's choices.

    With a scorer, the local search tries the best-scored neighbours instead of the nearest.
    """
    if run.iteration_limit is not None:  # the routes must then not depend on the number of workers
        run.workers = 1
    inner = Renumbered(instance)
    instance = inner.instance
    n = instance.customers
    first = first_solutions(inner, run)
    if first.best and not has_time_to_set_up(run):
        return inner.outward(first.best)
    start = first.most_promising
    steps = effort(instance, run)
    breeds = n <= _MAX_CUSTOMERS_FOR_A_POPULATION and steps >= _EFFORT_FOR_A_POPULATION * n
    if breeds:  # the plan is then for the annealing of one individual
        steps *= params.seeding / GeneticParams.population
    planner = planner if planner and params.learned else tuned_plan
    plan = planner(instance, start, steps)
    require(isinstance(plan, Plan), f"the planner must return a Plan, not a {type(plan).__name__}")
    if breeds:
        routes = _breeder(instance, start, plan, run, params, scorer).breed(run, params.seeding)
    else:
        routes = _anneal(instance, start, plan, run)
    return inner.outward(first.or_better(routes, run))


def _breeder(
    instance: Instance,
    start: Routes,
    plan: Plan,
    run: Run,
    params: AutoParams,
    scorer: Scorer | None,
) -> Breeder:
    # A longer run affords a larger population, which converges later and lower.
    growth = min(max(math.sqrt(effort(instance, run) / _STANDARD_EFFORT), 1.0), _MOST_GROWTH)
    restart = max(_EARLIEST_RESTART, _RESTART_PER_CUSTOMER * instance.customers)
    genetic = GeneticParams(
        population=round(GeneticParams.population * growth),
        generation=round(GeneticParams.generation * growth),
        feasible=params.feasible,
        restart=round(growth * restart),
    )
    if scorer is None:
        near = nearest(instance, params.neighbours)
    else:
        near = likeliest(
            instance,
            params.neighbours,
            lambda pairs: checked_scores(scorer, instance, pairs, run.seed),
        )
    has_leader = effort(instance, run) < _EFFORT_WITHOUT_A_LEADER * instance.customers
    seeding = Seeding(instance, start, plan, has_leader, params.varied)
    return Breeder(instance, seeding, genetic, near, params.exchange)


def _anneal(instance: Instance, start: Routes, plan: Plan, run: Run) -> Routes:
    hot, cold = temperatures(instance, start, run, plan)
    if run.workers > 1 and is_feasible(instance, start):
        return anneal_in_sectors(instance, start, plan, run, hot, cold)
    return Annealer(instance, start, run.seed, plan).finish(run, hot, cold)
