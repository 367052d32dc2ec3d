"""2-opt hill climbing on one route."""

import numpy as np

from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper
from routelab.solvers.metric import Metric, distance

#: The longest stretch that is reversed. It keeps the work linear on routes of thousands.
SPAN = 500


@helper
def two_opt(metric: Metric, route: Nodes, epsilon: float) -> float:
    """Reverses stretches of `route` in place until none shortens it, and returns its length."""
    size, depot = len(route), np.uint32(0)
    improved = True
    while improved:
        improved, before, length = False, depot, 0.0
        for i in range(size):
            edge = distance(metric, before, route[i])
            for j in range(i + 1, min(size, i + SPAN)):
                after = route[j + 1] if j + 1 < size else depot
                joined = distance(metric, before, route[j])
                change = (
                    joined + distance(metric, route[i], after) - distance(metric, route[j], after)
                )
                if change - edge < -epsilon:
                    for k in range((j - i + 1) // 2):
                        route[i + k], route[j - k] = route[j - k], route[i + k]
                    improved, edge = True, joined
            before, length = route[i], length + edge
    return length + distance(metric, before, depot)
