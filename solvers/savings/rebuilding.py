"""Building a few neighbouring routes again with savings, from the fragments worth keeping.

An edge is cut the more readily the lower its score and the nearer it is to a random centre. The
list then holds the kept edges first, and all pairs of loose ends by saving plus score. The new
routes stay if they are shorter.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from routelab.solvers.arrays import (
    FloatMatrix,
    FloatVector,
    IntVector,
    Layout,
    NodeMatrix,
    NodeVector,
    Records,
)
from routelab.solvers.instance import Floats, Ints, Nodes, Routes
from routelab.solvers.jit import helper, inline, kernel
from routelab.solvers.metric import distance
from routelab.solvers.rng import Rng, below, make_rng, uniform
from routelab.solvers.routes import giant_tour
from routelab.solvers.savings.construction import (
    Builder,
    Totals,
    construct,
    is_overlong,
    violations,
)
from routelab.solvers.savings.pairs import saving

#: Each attempt draws its own route shape, weight of the scores and noise, the last two in `unit`.
_LEAST_SHAPE, _MOST_SHAPE = 0.5, 2.0
_MOST_WEIGHT = 6.0
_MOST_NOISE = 5.0
_MOST_ROUTES = 7
_MOST_ENDS = 60
_MOST_PAIRS = _MOST_ENDS * (_MOST_ENDS - 1) // 2
_LEAST_DOUBT = 0.1  # so that even an edge of score 1 is cut at times
_EDGES_AT_RISK = 30  # away from the centre; with more, each is cut less readily
_LEVELS = 512  # priorities are sorted by counting, to this precision

CUSTOMER = np.dtype(
    [
        ("succ", "u4"),
        ("first", "u4"),  # of its route
        ("overlong", "i8"),  # at the first of a route: whether it breaks the duration limit
        ("taken", "i8"),  # the attempt that last took its route apart
        ("central", "i8"),  # the attempt that last had it near the centre
        ("score", "f8"),  # scratch: the score of its edge to the customer at hand
    ]
)
STATUS = np.dtype([("cost", "f8"), ("routes", "i8"), ("overlong", "i8"), ("attempt", "i8")])


class Rebuilder(NamedTuple):
    near: NodeMatrix  # (n + 1, k)
    scores: FloatMatrix  # (n + 1, k) of the edges to them
    unit: float  # the length that a score of 1 is weighed against
    customers: Annotated[Records, Layout(CUSTOMER)]  # (n + 1,)
    status: Annotated[Records, Layout(STATUS)]  # (1,)
    taken: NodeVector  # (n,) the customers of the routes that are taken apart
    loose_ends: NodeVector  # (n,) those of them that lack an edge
    pairs: NodeMatrix  # (n + _MOST_PAIRS, 2) the savings list
    loose_pairs: NodeMatrix  # (_MOST_PAIRS, 2) before they are sorted into it
    priorities: FloatVector  # (_MOST_PAIRS,) of those
    counts: IntVector  # (_LEVELS + 1,)
    rng: Rng


def make_rebuilder(
    builder: Builder, routes: Routes, near: Ints, scores: Floats, unit: float, seed: int
) -> Rebuilder:
    n = len(near)
    rebuilder = Rebuilder(
        near=np.vstack([near[:1], near]).astype(np.uint32, order="C"),
        scores=np.ascontiguousarray(np.vstack([scores[:1], scores])),
        unit=unit,
        customers=np.zeros(n + 1, CUSTOMER),
        status=np.zeros(1, STATUS),
        taken=np.zeros(n, np.uint32),
        loose_ends=np.zeros(n, np.uint32),
        pairs=np.zeros((n + _MOST_PAIRS, 2), np.uint32),
        loose_pairs=np.zeros((_MOST_PAIRS, 2), np.uint32),
        priorities=np.zeros(_MOST_PAIRS),
        counts=np.zeros(_LEVELS + 1, np.int64),
        rng=make_rng(seed),
    )
    builder.tour[:], builder.cuts[: len(routes) + 1] = giant_tour(routes)
    _keep(builder, rebuilder, len(routes))
    return rebuilder


def routes_of(rebuilder: Rebuilder) -> Routes:
    succ = rebuilder.customers["succ"].tolist()
    routes = [[first] for first in np.unique(rebuilder.customers["first"][1:]).tolist()]
    for route in routes:
        while succ[route[-1]]:
            route.append(succ[route[-1]])
    return routes


@kernel
def rebuild(builder: Builder, rebuilder: Rebuilder, attempts: int) -> Totals:
    """Returns the totals of the whole solution."""
    status = rebuilder.status[0]
    for _ in range(attempts):
        status.attempt += 1
        taken, old = _take_routes(builder, rebuilder)
        kept, ends = _cut_edges(rebuilder, taken)
        loose = _rate_loose_pairs(builder, rebuilder, ends)
        _sort_loose_pairs(rebuilder, loose, rebuilder.pairs[kept:])
        vehicles = builder.limits.vehicles - status.routes + old.routes
        new = construct(builder, taken, rebuilder.pairs[: kept + loose], vehicles)
        mended = violations(old, vehicles) - violations(new, vehicles)
        if mended > 0 or (mended == 0 and new.cost < old.cost + builder.limits.epsilon):
            status.cost -= old.cost
            status.routes -= old.routes
            status.overlong -= old.overlong
            _keep(builder, rebuilder, new.routes)
    return Totals(status.cost, status.routes, status.overlong)


@kernel
def _keep(builder: Builder, rebuilder: Rebuilder, routes: int) -> None:
    """Makes the builder's last construction part of the solution."""
    status = rebuilder.status[0]
    status.routes += routes
    for r in range(routes):
        route = builder.tour[builder.cuts[r] : builder.cuts[r + 1]]
        succ = np.uint32(0)
        home = length = distance(builder.metric, 0, route[0])
        for customer in route[::-1]:
            own = rebuilder.customers[customer]
            own.succ = succ
            own.first = route[0]
            edge = distance(builder.metric, customer, succ)
            status.cost += edge
            length += edge
            succ = customer
        status.cost += home
        overlong = is_overlong(builder, route, length)
        rebuilder.customers[route[0]].overlong = overlong
        status.overlong += overlong


@inline
def _take_routes(builder: Builder, rebuilder: Rebuilder) -> tuple[Nodes, Totals]:
    """The customers and the totals of the routes around a random centre."""
    customers = rebuilder.customers
    attempt = rebuilder.status[0].attempt
    width = rebuilder.near.shape[1]
    centre = np.uint32(1 + below(rebuilder.rng, len(customers) - 1))
    wanted = 2 + below(rebuilder.rng, _MOST_ROUTES - 1)
    zone = below(rebuilder.rng, width)
    size = routes = overlong = 0
    cost = 0.0
    for k in range(-1, width):
        close = customers[rebuilder.near[centre, k] if k >= 0 else centre]
        if k < zone:
            close.central = attempt
        if close.taken != attempt and routes < wanted:
            customer = close.first
            routes += 1
            overlong += customers[customer].overlong
            cost += distance(builder.metric, 0, customer)
            while customer:
                rebuilder.taken[size] = customer
                size += 1
                own = customers[customer]
                own.taken = attempt
                cost += distance(builder.metric, customer, own.succ)
                customer = own.succ
    return rebuilder.taken[:size], Totals(cost, routes, overlong)


@inline
def _cut_edges(rebuilder: Rebuilder, taken: Nodes) -> tuple[int, int]:
    """Puts the edges that stay at the head of the list. Returns their number, and that of ends."""
    customers = rebuilder.customers
    attempt = rebuilder.status[0].attempt
    chance = 2 * uniform(rebuilder.rng) * min(1.0, _EDGES_AT_RISK / len(taken))
    kept = ends = 0
    joined = False
    for customer in taken:
        own = customers[customer]
        doubt = 1.0
        for k in range(rebuilder.near.shape[1]):
            doubt -= rebuilder.scores[customer, k] * (rebuilder.near[customer, k] == own.succ)
        central = own.central == attempt or customers[own.succ].central == attempt
        cut = uniform(rebuilder.rng) < (_LEAST_DOUBT + doubt) * (2.0 if central else chance)
        is_full = ends >= _MOST_ENDS - 2 * _MOST_ROUTES - 2  # the routes' own ends must still fit
        keep = own.succ != 0 and (not cut or is_full)
        if keep:
            rebuilder.pairs[kept, 0], rebuilder.pairs[kept, 1] = customer, own.succ
            kept += 1
        if not (keep and joined):
            rebuilder.loose_ends[ends] = customer
            ends += 1
        joined = keep
    return kept, ends


@helper
def _rate_loose_pairs(builder: Builder, rebuilder: Rebuilder, ends: int) -> int:
    """Lists every pair of loose ends with its priority, and returns their number."""
    customers = rebuilder.customers
    rng = rebuilder.rng
    shape = _LEAST_SHAPE + (_MOST_SHAPE - _LEAST_SHAPE) * uniform(rng)
    weight = _MOST_WEIGHT * uniform(rng) * rebuilder.unit
    noise = _MOST_NOISE * uniform(rng) * rebuilder.unit
    count = 0
    for a in range(ends):
        i = rebuilder.loose_ends[a]
        for k in range(rebuilder.near.shape[1]):
            customers[rebuilder.near[i, k]].score = rebuilder.scores[i, k]
        for j in rebuilder.loose_ends[:a]:
            priority = saving(builder.metric, i, j, shape) + weight * customers[j].score
            rebuilder.priorities[count] = priority + noise * uniform(rng)
            rebuilder.loose_pairs[count, 0], rebuilder.loose_pairs[count, 1] = i, j
            count += 1
        for k in range(rebuilder.near.shape[1]):
            customers[rebuilder.near[i, k]].score = 0.0
    return count


@inline
def _sort_loose_pairs(rebuilder: Rebuilder, count: int, out: Nodes) -> None:
    """A counting sort, by falling priority."""
    priorities = rebuilder.priorities
    counts = rebuilder.counts
    low, high = math.inf, -math.inf
    for k in range(count):
        low, high = min(low, priorities[k]), max(high, priorities[k])
    scale = (_LEVELS - 1) / max(high - low, 1e-300)
    counts[:] = 0
    for k in range(count):
        counts[int((high - priorities[k]) * scale) + 1] += 1
    for level in range(_LEVELS):
        counts[level + 1] += counts[level]
    for k in range(count):
        level = int((high - priorities[k]) * scale)
        at = counts[level]
        counts[level] += 1
        out[at, 0], out[at, 1] = rebuilder.loose_pairs[k, 0], rebuilder.loose_pairs[k, 1]
