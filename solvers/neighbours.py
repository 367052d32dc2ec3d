"""Which customers lie near each other, without an n x n array for coordinates."""

from collections.abc import Callable

import numpy as np
from scipy.spatial import KDTree

from routelab.solvers.addresses import Addresses
from routelab.solvers.arrays import IntMatrix, IntVector
from routelab.solvers.instance import Floats, Instance, Ints, Nodes, Routes
from routelab.solvers.jit import inline, kernel
from routelab.solvers.routes import relabel

#: A list holds at most this many customers of one address, if other addresses can fill it.
_MOST_AT_AN_ADDRESS = 4
_QUERY_ROWS = 50_000  # at a time, which bounds the memory


def nearest(instance: Instance, count: int) -> Ints:
    """(n, min(count, n - 1)): row c - 1 holds the customers nearest to c, nearest first.

    Two customers are as near as the shorter of the two ways between them.

    A crowded address gives each list only a few of its customers, and each list different ones.
    A search could otherwise see neither the next address nor most routes at its own.
    """
    n = instance.customers
    count = min(count, n - 1)
    addresses = Addresses(instance)
    if addresses.sizes.max() <= _MOST_AT_AN_ADDRESS:
        near = nearest_among(instance, np.arange(1, n + 1), count)
        near += 1
        return near
    others = nearest_among(instance, addresses.firsts(), count)
    near = np.empty((n, count), np.int64)
    _sample_addresses(others, addresses.customers, addresses.starts, addresses.sizes, near)
    return near


def nearest_among(instance: Instance, nodes: Ints, count: int) -> Ints:
    """For each of `nodes`, the positions in `nodes` of up to `count` others, nearest first."""
    size = len(nodes)
    count = min(count, size - 1)
    near = np.empty((size, count), np.int64)
    if instance.matrix is None:
        assert instance.points is not None
        tree = KDTree(instance.points[nodes])
    for start in range(0, size, _QUERY_ROWS):
        rows = np.arange(start, min(start + _QUERY_ROWS, size))
        if instance.matrix is None:
            found = tree.query(tree.data[rows], count + 1)[1].reshape(len(rows), count + 1)
        else:
            distances = instance.matrix[np.ix_(nodes[rows], nodes)]
            if not instance.is_symmetric:
                np.minimum(distances, instance.matrix[np.ix_(nodes, nodes[rows])].T, out=distances)
            found = np.argsort(distances, axis=1, kind="stable")[:, : count + 1]
        # Among duplicate points a node need not come first in its own row, nor be in it at all.
        itself = found == rows[:, None]
        itself[~itself.any(axis=1), -1] = True
        near[rows] = found[~itself].reshape(len(rows), count)
    return near


@kernel
def _sample_addresses(
    others: IntMatrix, customers: IntVector, starts: IntVector, sizes: IntVector, near: IntMatrix
) -> None:
    """Fills each customer's list from its own address, and then from the `others` near that."""
    count = near.shape[1]
    for address in range(len(sizes)):
        quota = _quota(sizes, address, others[address], count)
        for rank in range(sizes[address]):
            row = near[customers[starts[address] + rank] - 1]
            filled = 0
            for k in range(-1, others.shape[1]):
                source = address if k < 0 else others[address, k]
                available = sizes[source] - (k < 0)
                taken = min(available, quota, count - filled)
                for step in range(taken):
                    place = (rank + 1 + step * available // taken) % sizes[source]
                    row[filled + step] = customers[starts[source] + place]
                filled += taken


@inline
def _quota(sizes: IntVector, address: int, others: IntVector, count: int) -> int:
    """How many customers each address must give, at most, for a list of `count`."""
    quota = _MOST_AT_AN_ADDRESS
    while True:
        total = min(sizes[address] - 1, quota)
        for other in others:
            total += min(sizes[other], quota)
        if total >= count:
            return quota
        quota += 1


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
        if instance.points is not None:
            self._order[1:] = KDTree(instance.points[1:], leafsize=2).indices + 1
        self.instance = instance.take(self._order, instance.vehicles)

    def inward(self, routes: Routes) -> Routes:
        return relabel(routes, np.argsort(self._order))

    def outward(self, routes: Routes) -> Routes:
        return relabel(routes, self._order)
