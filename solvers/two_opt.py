"""2-opt: the move, which all solvers share, and hill climbing with it on one route."""

from typing import Any

import numpy as np

from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper, inline
from routelab.solvers.metric import Metric, distance, is_directed

#: The longest stretch that `two_opt` reverses. It keeps a pass linear on routes of thousands.
SPAN = 500
#: The rounding error of a sum along a route, at most, as a share of it.
_SUM_NOISE = 1e-12


@inline
def two_opt_change(
    metric: Metric, joined: float, loose_a: Any, loose_b: Any, cut_a: float, cut_b: float
) -> float:
    """The change of length when two edges, of lengths `cut_a` and `cut_b`, are replaced.

    One end of each is joined by an edge of length `joined`, and `loose_a` is joined to `loose_b`.
    On a directed metric, the caller adds what it costs to drive a stretch backwards.
    """
    return joined + distance(metric, loose_a, loose_b) - cut_a - cut_b


@inline
def reversal_margin(sums: float) -> float:
    """What to add to the price of a reversal that was computed from sums of this size.

    One very long road, driven the wrong way, blurs those sums. A search must not take the blur for
    a gain, or it would turn the same stretch for ever.
    """
    return _SUM_NOISE * sums


@inline
def reverse(visits: Nodes, start: int, stop: int) -> None:
    """Reverses visits[start:stop] in place."""
    for k in range((stop - start) // 2):
        visits[start + k], visits[stop - 1 - k] = visits[stop - 1 - k], visits[start + k]


@helper
def two_opt(metric: Metric, route: Nodes, epsilon: float) -> float:
    """Reverses stretches of `route` in place until none shortens it, and returns its length."""
    size = len(route)
    depot = np.uint32(0)
    improved = True
    while improved:
        improved = False
        before = depot
        length = 0.0
        for i in range(size):
            edge_in = distance(metric, before, route[i])
            forwards = backwards = 0.0  # the length from i to j, and from j to i
            for j in range(i + 1, min(size, i + SPAN)):
                after = route[j + 1] if j + 1 < size else depot
                joined = distance(metric, before, route[j])
                edge_out = distance(metric, route[j], after)
                change = two_opt_change(metric, joined, route[i], after, edge_out, edge_in)
                if is_directed(metric):
                    forwards += distance(metric, route[j - 1], route[j])
                    backwards += distance(metric, route[j], route[j - 1])
                    change += backwards - forwards + reversal_margin(backwards + forwards)
                if change < -epsilon:
                    reverse(route, i, j + 1)
                    improved = True
                    edge_in = joined
                    forwards, backwards = backwards, forwards
            before = route[i]
            length += edge_in
    return length + distance(metric, before, depot)
