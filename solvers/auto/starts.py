"""Where founders start.

A short annealing keeps the coarse layout of its start: how many routes serve each region. Founders
of one start all share it, and no crossover can then find a better one.
"""

from collections.abc import Iterator

import numpy as np

from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction
from routelab.solvers.savings.pairs import descending, near_pairs, savings_of

_NEAR = 150
_TRIES = 3
_SHAPES = 0.3, 1.9
#: Weights of the difference between two customers' distances to the depot.
_SKEWS = -0.2, 0.7
#: Larger vehicles give fewer routes, whose excess the annealing then spreads.
_CAPACITIES = 0.99, 1.04


def varied_savings(instance: Instance, seed: int) -> Iterator[Routes]:
    """Endless savings solutions under randomly bent rules. They may exceed the capacity."""
    best, pairs = BestConstruction(instance, Run()), near_pairs(instance, _NEAR)
    builder, draw = best.builder, np.random.default_rng(seed).uniform
    skew = np.abs(instance.distance(0, pairs[:, 0]) - instance.distance(0, pairs[:, 1]))
    while True:
        capacity, shape = draw(*_CAPACITIES) * builder.limits.capacity, draw(*_SHAPES)
        best.builder = builder._replace(limits=builder.limits._replace(capacity=capacity))
        best.forget()
        savings = savings_of(builder.metric, pairs, shape)
        for weight in shape * draw(*_SKEWS, _TRIES):
            best.construct(pairs.take(descending(savings + weight * skew), axis=0))
        yield best.routes
