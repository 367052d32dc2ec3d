"""From two parents to a child under local search, and back to genes."""

import math
from typing import Any, NamedTuple

import numpy as np

from routelab.solvers.arrays import Int32Vector, NodeMatrix, NodeVector, Records
from routelab.solvers.genetic.split import Splitter, split
from routelab.solvers.instance import Nodes, Routes
from routelab.solvers.jit import helper, inline, kernel
from routelab.solvers.local_search.state import (
    ROUTE_LIST,
    VISITS_A,
    Search,
    customers,
    links,
    read_route,
    write_route,
)
from routelab.solvers.penalties import Penalties
from routelab.solvers.rng import shuffle
from routelab.solvers.routes import cut_tour

#: (ROWS, n + 1). Row TOUR holds the giant tour in its first n places. Rows SUCC and PRED hold each
#: customer's neighbours in its route, 0 for the depot.
Genes = NodeMatrix
TOUR, SUCC, PRED = range(3)
ROWS = 3


class Outcome(NamedTuple):
    distance: float
    excess_load: float
    excess_time: float

    @property
    def feasible(self) -> bool:
        return self.excess_load == 0 and self.excess_time == 0


@inline
def penalised_cost(outcome: Any, penalties: Penalties) -> float:
    """Of an `Outcome`, or of a record with its fields."""
    with_load = outcome.distance + penalties.load * outcome.excess_load
    return with_load + penalties.time * outcome.excess_time


@kernel
def order_crossover(first: Genes, second: Genes, start: int, end: int, child: Genes) -> None:
    """OX (Oliver et al. 1987) on genes; only the child's tour is meaningful afterwards.

    The child keeps positions `start` to `end` of the first tour, inclusive and wrapping around.
    The others follow in the order that the second tour has after `end`.
    """
    n = first.shape[1] - 1
    taken = child[SUCC]  # free until the child is exported
    taken[:] = 0
    at = start
    for _ in range((end - start) % n + 1):
        child[TOUR, at] = first[TOUR, at]
        taken[first[TOUR, at]] = 1
        at = at + 1 if at + 1 < n else 0
    source = at
    for _ in range(n):
        customer = second[TOUR, source]
        if not taken[customer]:
            child[TOUR, at] = customer
            at = at + 1 if at + 1 < n else 0
        source = source + 1 if source + 1 < n else 0


@kernel
def load_child(
    search: Search,
    splitter: Splitter,
    child: Genes,
    first: Genes,
    second: Genes,
    penalties: Penalties,
) -> None:
    """Splits the child's tour and makes it the solution under search.

    The parents must be local optima. A child without parents has `no_parent` for both.
    """
    _reset(search, first, second, penalties)
    tour = child[TOUR, : customers(search)]
    _load(search, tour, splitter.cuts[: split(search, splitter, tour) + 1])


@kernel
def load_routes(
    search: Search, tour: NodeVector, cuts: Int32Vector, orphan: Genes, penalties: Penalties
) -> None:
    """Makes the routes tour[cuts[r] : cuts[r + 1]] the solution under search."""
    _reset(search, orphan, orphan, penalties)
    _load(search, tour, cuts)


def routes_of(genes: Genes) -> Routes:
    tour = genes[TOUR, :-1]
    ends = np.flatnonzero(genes[SUCC, tour] == 0) + 1
    return cut_tour(tour, np.append(0, ends))


def no_parent(n: int) -> Genes:
    """Genes that share no route with any solution: every customer follows itself."""
    return np.tile(np.arange(n + 1, dtype=np.uint32), (ROWS, 1))


@helper
def _reset(search: Search, first: Genes, second: Genes, penalties: Penalties) -> None:
    status = search.status[0]
    status.routes = status.head = status.waiting = status.cursor = 0
    status.load_penalty, status.time_penalty = penalties
    for customer in range(1, customers(search) + 1):
        node = search.nodes[customer]
        node.links_in_first = links(search, first[PRED, customer], first[SUCC, customer])
        node.links_in_second = links(search, second[PRED, customer], second[SUCC, customer])
        node.pred, node.succ = first[PRED, customer], first[SUCC, customer]
        node.queued = False


@inline
def _load(search: Search, tour: NodeVector, cuts: Int32Vector) -> None:
    status = search.status[0]
    status.routes = len(cuts) - 1
    for r in range(status.routes):
        write_route(search, r, tour[cuts[r] : cuts[r + 1]])
    shuffle(search.rng, search.queue, status.waiting)


@kernel
def export(search: Search, genes: Genes) -> Outcome:
    """Writes the solution under search as genes, its routes in order of their polar angle."""
    used = search.scratch[ROUTE_LIST]
    count = 0
    length = excess_load = excess_time = 0.0
    for index in range(search.status[0].routes):
        route = search.routes[index]
        if route.size == 0:
            continue
        x = y = 0.0
        for customer in read_route(search, index, search.scratch[VISITS_A]):
            node = search.nodes[customer]
            genes[PRED, customer], genes[SUCC, customer] = node.pred, node.succ
            x, y = x + node.x, y + node.y
        route.angle = math.atan2(y, x)
        length += route.distance
        excess_load += max(route.load - search.limits.capacity, 0.0)
        excess_time += max(route.time - search.limits.duration, 0.0)
        used[count] = index
        count += 1
    _sort_by_angle(search.routes, used[:count])
    at = 0
    for index in used[:count]:
        at += len(read_route(search, index, genes[TOUR, at:]))
    genes[TOUR, at] = genes[SUCC, 0] = genes[PRED, 0] = 0
    return Outcome(length, excess_load, excess_time)


@inline
def _sort_by_angle(routes: Records, indices: Nodes) -> None:
    """Shellsort with Knuth's gaps, ties by index.

    It needs no memory, and is quick on a child's routes, which come nearly in order.
    """
    gap = 1
    while gap < len(indices) // 9:
        gap = 3 * gap + 1
    while gap:
        for k in range(gap, len(indices)):
            index = indices[k]
            key = routes[index].angle, index
            at = k
            while at >= gap and (routes[indices[at - gap]].angle, indices[at - gap]) > key:
                indices[at] = indices[at - gap]
                at -= gap
            indices[at] = index
        gap //= 3
