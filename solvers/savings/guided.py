"""Savings guided by edge scores: whole constructions first, then a few routes at a time."""

import numpy as np

from routelab.solvers.instance import Instance, Routes
from routelab.solvers.neighbours import nearest
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction
from routelab.solvers.savings.pairs import candidate_pairs, descending, pair_keys, savings_of
from routelab.solvers.savings.params import GuidedParams
from routelab.solvers.savings.rebuilding import make_rebuilder, rebuild, routes_of
from routelab.solvers.savings.scorers import Scorer, checked_scores
from routelab.solvers.savings.shaped import spread_evenly

_NEAR = 16
_SLICE = 100
_MOST_WEIGHT = 3.0  # of a score against the saving, in distances between near neighbours


def guided_savings(instance: Instance, run: Run, params: GuidedParams, scorer: Scorer) -> Routes:
    """Customers are only ever joined in the order of a savings list, and routes only see 2-opt."""
    n, best = instance.customers, BestConstruction(instance, run)
    pairs, near = candidate_pairs(instance), nearest(instance, _NEAR)
    scores = checked_scores(scorer, instance, pairs, run.seed)
    own = np.arange(1, n + 1)[:, None]
    unit = float(instance.distance(own, near[:, :3]).mean()) if n > 1 else 0.0

    count = min(params.constructions, 10**6)
    for shape, weight in zip(
        spread_evenly(count, 0.4, 1.6), spread_evenly(count, 0.0, _MOST_WEIGHT, 2**0.5), strict=True
    ):
        priority = savings_of(best.builder.metric, pairs, shape) + weight * unit * scores
        best.construct(pairs.take(descending(priority), axis=0))
        if run.finished():
            break
    if not params.rebuilds or n < 2 or run.finished():
        return best.routes

    found = np.searchsorted(pair_keys(*pairs.T), pair_keys(own, near))
    near_scores = scores[np.minimum(found, len(pairs) - 1)].clip(0, 1)
    rebuilder = make_rebuilder(best.builder, best.routes, near, near_scores, unit, run.seed)
    goal = min(run.iterations + params.rebuilds * n, run.iteration_limit or 2**62)
    while run.iterations < goal and not run.finished():
        attempts = min(_SLICE, goal - run.iterations)
        cost, routes = rebuild(best.builder, rebuilder, attempts)
        run.iterations += attempts
        if routes <= best.builder.limits.vehicles:
            run.report(cost)
    return routes_of(rebuilder)
