"""From two parents to a child under local search, and back to genes."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.genetic.split import Splitter, split
from routelab.solvers.instance import Nodes, Routes
from routelab.solvers.jit import helper, inline, kernel
from routelab.solvers.local_search.descent import set_penalties
from routelab.solvers.local_search.state import (
    QUEUE,
    Search,
    customers,
    links,
    read_route,
    write_route,
)
from routelab.solvers.rng import shuffle

#: Genes are a (3, n + 1) array. Row TOUR holds the giant tour in its first n places. Rows SUCC and
#: PRED hold each customer's neighbours in its route, 0 for the depot.
TOUR, SUCC, PRED = 0, 1, 2


class Penalties(NamedTuple):
    """The price of one unit of excess."""

    load: float
    time: float


class Outcome(NamedTuple):
    distance: float
    excess_load: float
    excess_time: float

    @property
    def feasible(self) -> bool:
        return self.excess_load == 0 and self.excess_time == 0


@kernel
def order_crossover(first: Nodes, second: Nodes, start: int, end: int, child: Nodes) -> None:
    """OX (Oliver et al. 1987) on genes; only the child's tour is meaningful afterwards.

    The child keeps positions `start` to `end` of the first tour, inclusive and wrapping around.
    The others follow in the order that the second tour has after `end`.
    """
    n, taken = first.shape[1] - 1, child[SUCC]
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
    search: Search, splitter: Splitter, child: Nodes, first: Nodes, second: Nodes, prices: Penalties
) -> None:
    """Splits the child's tour and makes it the solution under search.

    The parents must be local optima. A child without parents has `no_parent` for both.
    """
    _reset(search, first, second, prices)
    tour = child[TOUR, : customers(search)]
    _load(search, tour, splitter.cuts[: split(search, splitter, tour) + 1])


@kernel
def load_routes(
    search: Search, tour: Nodes, cuts: NDArray[np.int32], orphan: Nodes, prices: Penalties
) -> None:
    """Makes the routes tour[cuts[r] : cuts[r + 1]] the solution under search."""
    _reset(search, orphan, orphan, prices)
    _load(search, tour, cuts)


def routes_of(genes: Nodes) -> Routes:
    tour = genes[TOUR, :-1]
    visits, ends = tour.tolist(), (np.flatnonzero(genes[SUCC, tour] == 0) + 1).tolist()
    return [visits[start:end] for start, end in pairwise([0, *ends])]


def no_parent(n: int) -> Nodes:
    """Genes that share no route with any solution: every customer follows itself."""
    return np.tile(np.arange(n + 1, dtype=np.uint32), (3, 1))


@helper
def _reset(search: Search, first: Nodes, second: Nodes, prices: Penalties) -> None:
    status = search.status[0]
    status.routes = status.head = status.waiting = status.cursor = 0
    status.load_penalty, status.time_penalty = prices
    for customer in range(1, customers(search) + 1):
        node = search.nodes[customer]
        node.links_in_first = links(first[PRED, customer], first[SUCC, customer])
        node.links_in_second = links(second[PRED, customer], second[SUCC, customer])
        node.pred, node.succ, node.queued = first[PRED, customer], first[SUCC, customer], False


@inline
def _load(search: Search, tour: Nodes, cuts: NDArray[np.int32]) -> None:
    status = search.status[0]
    status.routes = len(cuts) - 1
    for r in range(status.routes):
        write_route(search, r, tour[cuts[r] : cuts[r + 1]])
    shuffle(search.rng, search.buffers[QUEUE], status.waiting)


@kernel
def reprice(search: Search, prices: Penalties) -> None:
    set_penalties(search, prices.load, prices.time)


@kernel
def export(search: Search, genes: Nodes) -> Outcome:
    """Writes the solution under search as genes, its routes in order of their polar angle."""
    nodes, routes, limits = search.nodes, search.routes, search.limits
    ranking, count = search.buffers[1], 0
    length = excess_load = excess_time = 0.0
    for index in range(search.status[0].routes):
        route, x, y = routes[index], 0.0, 0.0
        if route.size == 0:
            continue
        for customer in search.buffers[0, : read_route(search, index, search.buffers[0])]:
            node = nodes[customer]
            genes[PRED, customer], genes[SUCC, customer] = node.pred, node.succ
            x, y = x + node.x, y + node.y
        length += route.distance
        excess_load += max(route.load - limits.capacity, 0.0)
        excess_time += max(route.time - limits.duration, 0.0)
        route.angle = math.atan2(y, x)
        # Insertion sort: a child's routes come nearly in order from its parents.
        at, count = count, count + 1
        while at and routes[ranking[at - 1]].angle > route.angle:
            ranking[at], at = ranking[at - 1], at - 1
        ranking[at] = index
    at = 0
    for index in ranking[:count]:
        at += read_route(search, index, genes[TOUR, at:])
    genes[TOUR, at] = genes[SUCC, 0] = genes[PRED, 0] = 0
    return Outcome(length, excess_load, excess_time)
