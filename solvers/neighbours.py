"""Which customers lie near each other, without an n x n array for coordinates."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from routelab.solvers.instance import Floats, Instance, Ints, Nodes, Routes
from routelab.solvers.routes import relabel


def nearest(instance: Instance, count: int) -> Ints:
    """(n, min(count, n - 1)): row c - 1 holds the customers nearest to c, nearest first."""
    n = instance.customers
    count = min(count, n - 1)
    if instance.matrix is not None:
        found = np.argsort(instance.matrix[1:, 1:], axis=1, kind="stable")[:, : count + 1]
    else:
        assert instance.coordinates is not None
        xy = instance.coordinates[1:]
        found = KDTree(xy).query(xy, count + 1)[1].reshape(n, count + 1)
    # Among duplicate points a customer need not come first in its own row, nor be in it at all.
    itself = found == np.arange(n)[:, None]
    itself[~itself.any(axis=1), -1] = True
    return found[~itself].reshape(n, count) + 1


def likeliest(instance: Instance, count: int, score: Callable[[Nodes], Floats]) -> Ints:
    """Like `nearest`, but the `count` best-scored of twice as many, the best first."""
    near = nearest(instance, 2 * count)
    own = np.repeat(np.arange(1, instance.customers + 1), near.shape[1])
    pairs = np.sort(np.column_stack([own, near.ravel()]), axis=1).astype(np.uint32)
    ranking = np.argsort(-score(pairs).reshape(near.shape), axis=1, kind="stable")
    return np.take_along_axis(near, ranking[:, :count], axis=1)


class Renumbered:
    """An instance with near customers given near numbers, so that a step reads few cache lines."""

    def __init__(self, instance: Instance) -> None:
        self._order = np.arange(len(instance.demands), dtype=np.uint32)
        if instance.coordinates is not None:
            self._order[1:] = KDTree(instance.coordinates[1:], leafsize=2).indices + 1
        self.instance = instance.take(self._order, instance.vehicles)

    def inward(self, routes: Routes) -> Routes:
        return relabel(routes, np.argsort(self._order))

    def outward(self, routes: Routes) -> Routes:
        return relabel(routes, self._order)
