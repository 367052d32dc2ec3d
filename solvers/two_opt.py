"""2-opt: the move, which all solvers share, and hill climbing with it on one route."""

from typing import Any

import numpy as np

from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper, inline
from routelab.solvers.metric import Metric, distance

#: The longest stretch that `two_opt` reverses. It keeps a pass linear on routes of thousands.
SPAN = 500


@inline
def two_opt_change(
    metric: Metric, joined: float, loose_a: Any, loose_b: Any, cut_a: float, cut_b: float
) -> float:
    """The change of length when two edges, of lengths `cut_a` and `cut_b`, are replaced.

    One end of each is joined by an edge of length `joined`, and so are the two loose ends.
    """
    return joined + distance(metric, loose_a, loose_b) - cut_a - cut_b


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
            for j in range(i + 1, min(size, i + SPAN)):
                after = route[j + 1] if j + 1 < size else depot
                joined = distance(metric, before, route[j])
                edge_out = distance(metric, route[j], after)
                if two_opt_change(metric, joined, route[i], after, edge_out, edge_in) < -epsilon:
                    reverse(route, i, j + 1)
                    improved = True
                    edge_in = joined
            before = route[i]
            length += edge_in
    return length + distance(metric, before, depot)
