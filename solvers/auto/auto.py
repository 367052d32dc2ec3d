"""`auto`: breed a population of annealed solutions; or anneal one, and breed its subproblems."""

import math
from functools import partial

from routelab.solvers.annealing.bundles import Bundles, bundles_of
from routelab.solvers.annealing.first_solutions import first_solutions, has_time_to_set_up
from routelab.solvers.annealing.overloads import lenient
from routelab.solvers.annealing.plan import Plan, Planner
from routelab.solvers.annealing.sisr import effort
from routelab.solvers.auto.breeding import Breeder
from routelab.solvers.auto.control import tuned_plan
from routelab.solvers.auto.neighbourhood import Neighbourhood
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.auto.seeding import Seeding, unrelated
from routelab.solvers.auto.setting import Setting
from routelab.solvers.auto.stages import anneal_and_refine, has_subproblems, refine
from routelab.solvers.errors import require
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.neighbours import Renumbered
from routelab.solvers.run import Run
from routelab.solvers.savings.scorers import Scorer

#: A population of whole solutions pays from so many annealing steps for each customer: this many
#: times their number n, and n³ divided by the second figure.
_EFFORT_FOR_A_POPULATION = 2
_CUSTOMERS_CUBED_PER_STEP = 40_000
#: Short annealings cannot pack many routes, so each counts as at least this many customers.
_LEAST_ROUTE_LENGTH = 5.5
_STANDARD_EFFORT = 15_000  # of a run of 0.024n seconds
#: The least and the most by which the population is scaled, for shorter and longer runs.
_LEAST_GROWTH = 1 / 3
_MOST_GROWTH = 4.0
_SHARE_OF_BUNDLES = 0.8  # the rest of a run goes to subproblems of single orders
_MOST_BUNDLINGS = 6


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
    first = first_solutions(inner, run)
    if first.best and not has_time_to_set_up(run):
        return inner.outward(first.best)
    start = first.most_promising
    planner = partial(_plan, planner if planner and params.learned else tuned_plan, params)
    setting = Setting(run, params, planner, Neighbourhood(params.neighbours, scorer, run.seed))
    if params.bundles and first.best and (bundles := bundles_of(instance, start)):
        routes = _search_bundles(instance, bundles, setting)
    else:
        routes = _search(instance, start, setting)
    return inner.outward(first.or_better(routes, run))


def _search_bundles(instance: Instance, bundles: Bundles, setting: Setting) -> Routes:
    """In as many rounds as can each afford a population."""

    def search(merged: Instance, start: Routes, stage: Run) -> Routes:
        return _search(merged, start, setting._replace(run=stage))

    run = setting.run
    until = _SHARE_OF_BUNDLES if has_subproblems(instance, setting.params) else 1.0
    populations = until * effort(bundles.instance, run) / _effort_for_a_population(bundles.instance)
    routes = bundles.search(run, search, until, int(min(max(populations, 1), _MOST_BUNDLINGS)))
    return refine(instance, routes, setting) if until < 1 else routes


def _search(instance: Instance, start: Routes, setting: Setting) -> Routes:
    run, params, planner, neighbourhood = setting
    steps = effort(instance, run)
    if steps < _effort_for_a_population(instance):
        return anneal_and_refine(instance, start, setting)
    genetic = _genetic_params(steps, params)
    each = steps * params.seeding / genetic.population
    plan = planner(instance, start, each)
    seeding = Seeding(instance, start, plan, unrelated(each), params.varied)
    near = neighbourhood.of(instance)
    breeder = Breeder(instance, seeding, genetic, near, params.exchange, params.screening)
    return breeder.breed(run, params.seeding, params.spacing)


def _effort_for_a_population(instance: Instance) -> float:
    n = instance.customers * max(_LEAST_ROUTE_LENGTH / instance.route_length, 1.0)
    return max(_EFFORT_FOR_A_POPULATION * n, n**3 / _CUSTOMERS_CUBED_PER_STEP)


def _plan(
    planner: Planner, params: AutoParams, instance: Instance, start: Routes, steps: float
) -> Plan:
    plan = planner(instance, start, steps)
    require(isinstance(plan, Plan), f"the planner must return a Plan, not a {type(plan).__name__}")
    return lenient(plan, instance, steps) if params.lenient else plan


def _genetic_params(steps: float, params: AutoParams) -> GeneticParams:
    """A longer run affords a larger population, which converges lower."""
    growth = min(max(math.sqrt(steps / _STANDARD_EFFORT), _LEAST_GROWTH), _MOST_GROWTH)
    return GeneticParams(
        population=round(GeneticParams.population * growth),
        generation=round(GeneticParams.generation * growth),
        feasible=params.feasible,
        restart=None,  # it is meant to improve late
    )
