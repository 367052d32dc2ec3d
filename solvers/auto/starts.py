"""Where the annealings of some initial solutions start.

A short annealing keeps the coarse layout of its start: how many routes serve each region. A
population from one start would all share it, and no crossover could then find a better one.
"""

from collections.abc import Iterator

import numpy as np

from routelab.solvers.instance import Instance, Routes
from routelab.solvers.limits import radii
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction
from routelab.solvers.savings.pairs import near_pairs, ranked, savings_of

_NEAR = 150
_TRIES = 3
_SHAPES = 0.3, 1.9
#: Weights of the difference between two customers' distances to the depot.
_SKEWS = -0.2, 0.7
#: Larger vehicles give fewer routes, whose excess the annealing then spreads.
_CAPACITIES = 0.99, 1.04


def varied_savings(instance: Instance, seed: int) -> Iterator[Routes]:
    """Endless savings solutions with random parameters. They may exceed the capacity."""
    best = BestConstruction(instance, Run())
    builder = best.builder
    pairs = near_pairs(instance, _NEAR)
    draw = np.random.default_rng(seed).uniform
    to_depot = radii(instance)
    skew = np.abs(to_depot[pairs[:, 0]] - to_depot[pairs[:, 1]])
    while True:
        capacity = draw(*_CAPACITIES) * builder.limits.capacity
        shape = draw(*_SHAPES)
        best.builder = builder._replace(limits=builder.limits._replace(capacity=capacity))
        best.forget()
        savings = savings_of(builder.metric, pairs, shape)
        for weight in shape * draw(*_SKEWS, _TRIES):
            best.construct(ranked(pairs, savings + weight * skew))
        yield best.routes
