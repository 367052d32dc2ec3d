"""A crossover that moves whole routes, in the spirit of SREX (Nagata and Kobayashi 2010)."""

from typing import Any

import numpy as np

from routelab.solvers.genetic.offspring import PRED, SUCC, TOUR
from routelab.solvers.instance import Nodes
from routelab.solvers.jit import inline, kernel
from routelab.solvers.rng import Rng, below


@kernel
def exchange_routes(first: Nodes, second: Nodes, count: int, rng: Rng, child: Nodes) -> None:
    """Makes the child's tour: `count` routes of the second parent, then the rest as in the first.

    It starts where the parents differ. Each further route is one that serves a customer whom the
    routes taken so far leave stranded, so that the two parts fit together with few loose ends.
    """
    n, taken, size = first.shape[1] - 1, child[SUCC], 0
    taken[:] = 0
    customer = _where_parents_differ(first, second, rng)
    for _ in range(count):
        while second[PRED, customer]:
            customer = second[PRED, customer]
        while customer:
            child[TOUR, size], taken[customer], size = customer, 1, size + 1
            customer = second[SUCC, customer]
        for _ in range(10):
            customer = child[TOUR, below(rng, size)]
            way = SUCC + below(rng, 2)
            while taken[customer]:
                customer = first[way, customer]
            if customer:
                break
        if not customer:
            break
    for customer in first[TOUR, :n]:
        if not taken[customer]:
            child[TOUR, size], size = customer, size + 1


@inline
def _where_parents_differ(first: Nodes, second: Nodes, rng: Rng) -> Any:
    for _ in range(100):
        c = np.uint32(1 + below(rng, first.shape[1] - 1))
        if first[SUCC, c] != second[SUCC, c] and first[SUCC, c] != second[PRED, c]:
            break
    return c
