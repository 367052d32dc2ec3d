"""A crossover that moves whole routes, in the spirit of SREX (Nagata and Kobayashi 2010)."""

from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.arrays import IntVector, NodeVector
from routelab.solvers.genetic.offspring import PRED, SUCC, TOUR, Genes
from routelab.solvers.jit import inline, kernel
from routelab.solvers.rng import Rng, below

#: Random draws before a search for such a customer is given up.
_DRAWS_FOR_STRANDED = 10
_DRAWS_FOR_DIFFERING = 100
#: The share of the routes asked for that is taken, however badly they fit.
_LEAST_SHARE = 0.4


class Overlap(NamedTuple):
    """How the routes taken from the second parent cut into those of the first."""

    taken: NodeVector  # (n + 1,) 1 for each of their customers
    routes: NodeVector  # (n + 1,) each customer's route in the first parent
    sizes: IntVector  # (n + 1,) of those routes
    losses: IntVector  # (n + 1,) how many of their customers are taken


def make_overlap(n: int) -> Overlap:
    return Overlap(*np.zeros((2, n + 1), np.uint32), *np.zeros((2, n + 1), np.int64))


@kernel
def exchange_routes(
    first: Genes, second: Genes, most: int, overlap: Overlap, rng: Rng, child: Genes
) -> None:
    """Makes the child's tour: some routes of the second parent, then the rest as in the first."""
    routes = _number_routes(first, overlap)
    size = _take_routes(first, second, min(most, max(routes // 2, 1)), overlap, rng, child[TOUR])
    for customer in first[TOUR, :-1]:
        if not overlap.taken[customer]:
            child[TOUR, size] = customer
            size += 1


@inline
def _number_routes(first: Genes, overlap: Overlap) -> int:
    """Makes it an overlap with nothing taken, and returns the number of routes."""
    count = size = 0
    for customer in first[TOUR, :-1]:
        overlap.taken[customer] = 0
        overlap.routes[customer] = count
        size += 1
        if not first[SUCC, customer]:
            overlap.sizes[count] = size
            overlap.losses[count] = size = 0
            count += 1
    return count


@inline
def _take_routes(
    first: Genes, second: Genes, most: int, overlap: Overlap, rng: Rng, tour: NodeVector
) -> int:
    """Writes them at the start of the tour, and returns their number of customers.

    It starts where the parents differ. Each further route is one that serves a customer whom the
    routes so far leave stranded. It keeps them up to where they were closest to replacing whole
    routes of the first parent, since that leaves the local search least to mend.
    """
    size = kept = misfits = 0
    fewest_misfits = len(tour)
    customer = _where_parents_differ(first, second, rng)
    for count in range(1, most + 1):
        while second[PRED, customer]:
            customer = second[PRED, customer]
        while customer:
            tour[size] = customer
            size += 1
            misfits += _take(overlap, customer)
            customer = second[SUCC, customer]
        if count >= _LEAST_SHARE * most and misfits <= fewest_misfits:
            kept, fewest_misfits = size, misfits
        customer = _stranded(first, tour[:size], overlap.taken, rng)
        if not customer:
            break
    kept = kept if kept and misfits else size
    for customer in tour[kept:size]:
        overlap.taken[customer] = 0
    return kept


@inline
def _take(overlap: Overlap, customer: Any) -> int:
    """Returns the change in misfits: those on the smaller side of a route that is cut in two."""
    overlap.taken[customer] = 1
    route = overlap.routes[customer]
    lost = overlap.losses[route]
    left = overlap.sizes[route] - lost
    overlap.losses[route] += 1
    return min(lost + 1, left - 1) - min(lost, left)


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
