"""Building a few neighbouring routes again with savings, from the fragments worth keeping.

An edge is cut the more readily the lower its score and the nearer it is to a random centre. The
list then holds the kept edges first, and all pairs of loose ends by saving plus score. The new
routes stay if they are shorter.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.instance import Floats, Ints, Nodes, Routes
from routelab.solvers.jit import helper, inline, kernel
from routelab.solvers.metric import distance
from routelab.solvers.rng import Rng, below, make_rng, uniform
from routelab.solvers.savings.construction import Builder, construct

#: Each attempt draws its own weight of the scores and its own noise up to these, in `unit`.
_MOST_WEIGHT, _MOST_NOISE = 6.0, 5.0
_MOST_ROUTES = 7
_MOST_ENDS = 60
_MOST_PAIRS = _MOST_ENDS * (_MOST_ENDS - 1) // 2
_LEVELS = 512  # priorities are sorted by counting, to this precision

CUSTOMER = np.dtype(
    [
        ("succ", "u4"),
        ("first", "u4"),  # of its route
        ("taken", "i8"),  # the attempt that last took its route apart
        ("central", "i8"),  # the attempt that last had it near the centre
        ("score", "f8"),  # scratch: the score of its edge to the customer at hand
    ]
)
TOTALS = np.dtype([("cost", "f8"), ("routes", "i8"), ("attempt", "i8")])


class Rebuilder(NamedTuple):
    near: Nodes  # (n + 1, k)
    scores: Floats  # (n + 1, k) of the edges to them
    unit: float  # the length that a score of 1 is weighed against
    customers: NDArray[Any]  # (n + 1,) CUSTOMER
    totals: NDArray[Any]  # (1,) TOTALS
    lists: Nodes  # (2, n): the customers taken, and the loose ends among them
    pairs: Nodes  # (2, n + _MOST_PAIRS, 2): the list, and its part still to be sorted
    priorities: Floats  # (_MOST_PAIRS,)
    counts: Ints  # (_LEVELS + 1,)
    rng: Rng


def make_rebuilder(
    builder: Builder, routes: Routes, near: Ints, scores: Floats, unit: float, seed: int
) -> Rebuilder:
    n = len(near)
    rebuilder = Rebuilder(
        np.vstack([near[:1], near]).astype(np.uint32),
        np.vstack([scores[:1], scores]),
        unit,
        np.zeros(n + 1, CUSTOMER),
        np.zeros(1, TOTALS),
        np.zeros((2, n), np.uint32),
        np.zeros((2, n + _MOST_PAIRS, 2), np.uint32),
        np.zeros(_MOST_PAIRS),
        np.zeros(_LEVELS + 1, np.int64),
        make_rng(seed),
    )
    builder.tour[:], builder.cuts[: len(routes) + 1] = (
        np.concatenate(routes),
        np.cumsum([0, *map(len, routes)]),
    )
    _keep(builder, rebuilder, len(routes))
    return rebuilder


def routes_of(rebuilder: Rebuilder) -> Routes:
    succ, routes = rebuilder.customers["succ"].tolist(), []
    for first in np.unique(rebuilder.customers["first"][1:]).tolist():
        routes.append(route := [first])
        while succ[route[-1]]:
            route.append(succ[route[-1]])
    return routes


@kernel
def rebuild(builder: Builder, rebuilder: Rebuilder, attempts: int) -> tuple[float, int]:
    """Returns the cost and the number of routes of the whole solution."""
    totals = rebuilder.totals[0]
    for _ in range(attempts):
        totals.attempt += 1
        size, routes, cost = _take_routes(builder, rebuilder)
        kept, ends = _cut_edges(rebuilder, size)
        length = kept + _list_loose_pairs(builder, rebuilder, kept, ends)
        vehicles = builder.limits.vehicles - totals.routes + routes
        new_cost, new_routes = construct(
            builder, rebuilder.lists[0, :size], rebuilder.pairs[0, :length], vehicles
        )
        excess, new_excess = max(routes - vehicles, 0), max(new_routes - vehicles, 0)
        if new_excess < excess or (
            new_excess == excess and new_cost < cost + builder.limits.epsilon
        ):
            totals.cost, totals.routes = totals.cost - cost, totals.routes - routes
            _keep(builder, rebuilder, new_routes)
    return totals.cost, totals.routes


@kernel
def _keep(builder: Builder, rebuilder: Rebuilder, routes: int) -> None:
    """Makes the builder's last construction part of the solution."""
    totals = rebuilder.totals[0]
    totals.routes += routes
    for r in range(routes):
        succ = np.uint32(0)
        for customer in builder.tour[builder.cuts[r] : builder.cuts[r + 1]][::-1]:
            own = rebuilder.customers[customer]
            own.succ, own.first = succ, builder.tour[builder.cuts[r]]
            totals.cost, succ = totals.cost + distance(builder.metric, customer, succ), customer
        totals.cost += distance(builder.metric, 0, succ)


@inline
def _take_routes(builder: Builder, rebuilder: Rebuilder) -> tuple[int, int, float]:
    """Lists the routes around a random centre. Returns their customers, number and length."""
    customers, attempt, rng = rebuilder.customers, rebuilder.totals[0].attempt, rebuilder.rng
    centre, width = np.uint32(1 + below(rng, len(customers) - 1)), rebuilder.near.shape[1]
    wanted, zone = 2 + below(rng, _MOST_ROUTES - 1), below(rng, width)
    size, routes, cost = 0, 0, 0.0
    for k in range(-1, width):
        close = customers[rebuilder.near[centre, k] if k >= 0 else centre]
        if k < zone:
            close.central = attempt
        if close.taken != attempt and routes < wanted:
            customer, routes = close.first, routes + 1
            cost += distance(builder.metric, 0, customer)
            while customer:
                rebuilder.lists[0, size], size = customer, size + 1
                own = customers[customer]
                own.taken, cost = attempt, cost + distance(builder.metric, customer, own.succ)
                customer = own.succ
    return size, routes, cost


@inline
def _cut_edges(rebuilder: Rebuilder, size: int) -> tuple[int, int]:
    """Puts the edges that stay at the head of the list. Returns their number, and that of ends."""
    customers, attempt = rebuilder.customers, rebuilder.totals[0].attempt
    kept, ends, joined = 0, 0, False
    chance = 2 * uniform(rebuilder.rng) * min(1.0, 30 / size)
    for customer in rebuilder.lists[0, :size]:
        own, doubt = customers[customer], 1.0
        for k in range(rebuilder.near.shape[1]):
            doubt -= rebuilder.scores[customer, k] * (rebuilder.near[customer, k] == own.succ)
        central = own.central == attempt or customers[own.succ].central == attempt
        cut = uniform(rebuilder.rng) < (0.1 + doubt) * (2.0 if central else chance)
        keep = own.succ != 0 and (not cut or ends >= _MOST_ENDS - 2 * _MOST_ROUTES - 2)
        if keep:
            rebuilder.pairs[0, kept, 0], rebuilder.pairs[0, kept, 1] = customer, own.succ
            kept += 1
        if not (keep and joined):
            rebuilder.lists[1, ends], ends = customer, ends + 1
        joined = keep
    return kept, ends


@helper
def _list_loose_pairs(builder: Builder, rebuilder: Rebuilder, at: int, ends: int) -> int:
    """Adds every pair of loose ends to the list, by falling priority. Returns their number."""
    metric, customers, rng, unsorted = (
        builder.metric,
        rebuilder.customers,
        rebuilder.rng,
        rebuilder.pairs[1],
    )
    shape, weight = 0.5 + 1.5 * uniform(rng), _MOST_WEIGHT * uniform(rng) * rebuilder.unit
    noise = _MOST_NOISE * uniform(rng) * rebuilder.unit
    count, low, high = 0, math.inf, -math.inf
    for a in range(ends):
        i = rebuilder.lists[1, a]
        for k in range(rebuilder.near.shape[1]):
            customers[rebuilder.near[i, k]].score = rebuilder.scores[i, k]
        for j in rebuilder.lists[1, :a]:
            saving = (
                distance(metric, 0, i) + distance(metric, 0, j) - shape * distance(metric, i, j)
            )
            priority = saving + weight * customers[j].score + noise * uniform(rng)
            unsorted[count, 0], unsorted[count, 1], rebuilder.priorities[count] = i, j, priority
            count, low, high = count + 1, min(low, priority), max(high, priority)
        for k in range(rebuilder.near.shape[1]):
            customers[rebuilder.near[i, k]].score = 0.0

    counts, scale = rebuilder.counts, (_LEVELS - 1) / max(high - low, 1e-300)
    counts[:] = 0
    for k in range(count):
        counts[int((high - rebuilder.priorities[k]) * scale) + 1] += 1
    for level in range(_LEVELS):
        counts[level + 1] += counts[level]
    for k in range(count):
        level = int((high - rebuilder.priorities[k]) * scale)
        place, counts[level] = at + counts[level], counts[level] + 1
        rebuilder.pairs[0, place, 0], rebuilder.pairs[0, place, 1] = unsorted[k, 0], unsorted[k, 1]
    return count
