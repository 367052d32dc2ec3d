"""Savings guided by edge scores: whole constructions first, then a few routes at a time."""

import numpy as np

from routelab.solvers.instance import Floats, Instance, Nodes, Routes
from routelab.solvers.neighbours import nearest
from routelab.solvers.pacing import slice_size
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction, Builder, violations
from routelab.solvers.savings.pairs import candidate_pairs, pair_keys, ranked, savings_of
from routelab.solvers.savings.params import GuidedParams
from routelab.solvers.savings.rebuilding import Rebuilder, make_rebuilder, rebuild, routes_of
from routelab.solvers.savings.scorers import Scorer, checked_scores
from routelab.solvers.savings.shaped import spread_evenly

_NEAR = 16
_NEAR_FOR_UNIT = 3  # the mean distance to this many neighbours is the unit of a score's weight
_SHAPES = 0.4, 1.6
_WEIGHTS = 0.0, 3.0  # of a score against the saving
_MOST_CONSTRUCTIONS = 10**6
_SLICE = 100  # attempts


def guided_savings(instance: Instance, run: Run, params: GuidedParams, scorer: Scorer) -> Routes:
    """Customers are only ever joined in the order of a savings list, and routes only see 2-opt."""
    n = instance.customers
    best = BestConstruction(instance, run)
    pairs = candidate_pairs(instance)
    scores = checked_scores(scorer, instance, pairs, run.seed)
    near = nearest(instance, _NEAR)
    own = np.arange(1, n + 1)[:, None]
    unit = float(instance.distance(own, near[:, :_NEAR_FOR_UNIT]).mean()) if n > 1 else 0.0

    _construct(best, pairs, scores, unit, min(params.constructions, _MOST_CONSTRUCTIONS))
    if not params.rebuilds or n < 2 or run.finished():
        return best.routes

    found = np.searchsorted(pair_keys(*pairs.T), pair_keys(own, near))
    near_scores = scores[np.minimum(found, len(pairs) - 1)].clip(0, 1)
    rebuilder = make_rebuilder(best.builder, best.routes, near, near_scores, unit, run.seed)
    _rebuild(best.builder, rebuilder, run, params.rebuilds * n)
    return routes_of(rebuilder)


def _construct(
    best: BestConstruction, pairs: Nodes, scores: Floats, unit: float, count: int
) -> None:
    shapes = spread_evenly(count, *_SHAPES)
    weights = spread_evenly(count, *_WEIGHTS, step=2**0.5)
    for shape, weight in zip(shapes, weights, strict=True):
        priorities = savings_of(best.builder.metric, pairs, shape) + weight * unit * scores
        best.construct(ranked(pairs, priorities))
        if best.run.finished():
            break


def _rebuild(builder: Builder, rebuilder: Rebuilder, run: Run, attempts: int) -> None:
    goal = run.iterations + attempts
    if run.iteration_limit:
        goal = min(goal, run.iteration_limit)
    while run.iterations < goal and not run.finished():
        count = min(slice_size(run, _SLICE), goal - run.iterations)
        totals = rebuild(builder, rebuilder, count)
        run.iterations += count
        if not violations(totals, builder.limits.vehicles):
            run.report(totals.cost)
