"""A crossover that moves whole routes, in the spirit of SREX (Nagata and Kobayashi 2010)."""

from typing import Any

import numpy as np

from routelab.solvers.arrays import NodeVector
from routelab.solvers.genetic.offspring import PRED, SUCC, TOUR, Genes
from routelab.solvers.jit import inline, kernel
from routelab.solvers.rng import Rng, below

#: Random draws before a search for such a customer is given up.
_DRAWS_FOR_STRANDED = 10
_DRAWS_FOR_DIFFERING = 100


@kernel
def exchange_routes(first: Genes, second: Genes, count: int, rng: Rng, child: Genes) -> None:
    """Makes the child's tour: `count` routes of the second parent, then the rest as in the first.

    It starts where the parents differ. Each further route is one that serves a customer whom the
    routes taken so far leave stranded, so that the two parts fit together with few loose ends.
    """
    taken = child[SUCC]  # free until the child is exported
    taken[:] = 0
    size = 0
    customer = _where_parents_differ(first, second, rng)
    for _ in range(count):
        while second[PRED, customer]:
            customer = second[PRED, customer]
        while customer:
            child[TOUR, size] = customer
            size += 1
            taken[customer] = 1
            customer = second[SUCC, customer]
        customer = _stranded(first, child[TOUR, :size], taken, rng)
        if not customer:
            break
    for customer in first[TOUR, :-1]:
        if not taken[customer]:
            child[TOUR, size] = customer
            size += 1


@inline
def _stranded(first: Genes, placed: NodeVector, taken: NodeVector, rng: Rng) -> Any:
    """A customer that is not taken, but beside a taken one in the first parent; or else 0."""
    for _ in range(_DRAWS_FOR_STRANDED):
        customer = placed[below(rng, len(placed))]
        way = PRED if below(rng, 2) else SUCC
        while taken[customer]:
            customer = first[way, customer]
        if customer:
            break
    return customer


@inline
def _where_parents_differ(first: Genes, second: Genes, rng: Rng) -> Any:
    for _ in range(_DRAWS_FOR_DIFFERING):
        c = np.uint32(1 + below(rng, first.shape[1] - 1))
        if first[SUCC, c] != second[SUCC, c] and first[SUCC, c] != second[PRED, c]:
            break
    return c
