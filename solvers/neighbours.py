"""Which customers lie near each other, without an n x n array for coordinates."""

import numpy as np
from scipy.spatial import KDTree

from solvers.instance import Instance, Ints, Nodes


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


def spatial_order(instance: Instance) -> Nodes:
    """The depot, then the customers in an order that keeps near ones together.

    Renumbering nodes this way keeps what a search step reads within a few cache lines.
    """
    if instance.coordinates is None:
        return np.arange(len(instance.demands), dtype=np.uint32)
    leaves = KDTree(instance.coordinates[1:], leafsize=2).indices
    return np.append(0, leaves + 1).astype(np.uint32)
