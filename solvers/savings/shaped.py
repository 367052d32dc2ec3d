"""Savings with the classical route-shape parameter: many constructions, and no learning."""

import numpy as np

from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction
from routelab.solvers.savings.pairs import candidate_pairs, ranked, savings_of
from routelab.solvers.savings.params import ShapedParams

_GOLDEN = (5**0.5 - 1) / 2
_SHAPES = 0.1, 2.0


def spread_evenly(count: int, low: float, high: float, step: float = _GOLDEN) -> list[float]:
    """Values of which every beginning covers the range well, as a time limit may cut the list."""
    return (low + (high - low) * (np.arange(1, count + 1) * step % 1)).tolist()


def shaped_savings(instance: Instance, run: Run, params: ShapedParams) -> Routes:
    best = BestConstruction(instance, run)
    pairs = candidate_pairs(instance)
    for shape in [1.0, *spread_evenly(params.count - 1, *_SHAPES)]:
        best.construct(ranked(pairs, savings_of(best.builder.metric, pairs, shape)))
        if run.finished():
            break
    return best.routes
