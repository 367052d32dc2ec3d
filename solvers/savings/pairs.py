"""The savings list: pairs of customers, by how much joining them saves."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.addresses import Addresses
from routelab.solvers.arrays import FloatVector, IntVector, NodeMatrix
from routelab.solvers.instance import Floats, Instance, Nodes
from routelab.solvers.jit import inline, kernel
from routelab.solvers.metric import Metric, distance, distance_into, is_missing, missing
from routelab.solvers.neighbours import nearest_among

#: Up to this many customers the list holds every pair; beyond, only near ones.
ALL_PAIRS_LIMIT = 2000
#: Of each customer then: as many neighbours as give the pairs wanted, within these bounds.
_PAIRS_WANTED = 10_000_000
_FEWEST_NEAR, _MOST_NEAR = 10, 100
_INDEX_BITS = 27
_VALUE_BITS = 36


def candidate_pairs(instance: Instance, wanted: int = _PAIRS_WANTED) -> Nodes:
    """(m, 2), each with the smaller customer first, in lexicographic order.

    On a directed instance a pair leads from its first customer to its second, and the same pairs
    follow the other way round.
    """
    n = instance.customers
    if n > ALL_PAIRS_LIMIT:
        return near_pairs(instance, min(max(wanted // n, _FEWEST_NEAR), _MOST_NEAR))
    pairs = np.empty((n * (n - 1) // 2, 2), np.uint32)
    _all_pairs(n, pairs)
    return _in_each_direction(instance, pairs)


def near_pairs(instance: Instance, count: int) -> Nodes:
    """The pairs in which either is among the `count` nearest customers of the other.

    The customers of one address are paired in a chain, and only its two ends with other addresses.
    """
    addresses = Addresses(instance)
    ends = np.union1d(addresses.firsts(), addresses.lasts())
    keys = pair_keys(ends[:, None], ends[nearest_among(instance, ends, count)])
    keys = np.append(keys, pair_keys(*addresses.chains().T))
    keys.sort()
    return _in_each_direction(instance, pairs_of_keys(keys[np.diff(keys, prepend=0) != 0]))


def _in_each_direction(instance: Instance, pairs: Nodes) -> Nodes:
    return np.vstack([pairs, pairs[:, ::-1]]) if instance.is_directed else pairs


def pair_keys(i: NDArray[Any], j: NDArray[Any]) -> NDArray[np.int64]:
    """One number for each unordered pair, which sorts like (smaller, larger)."""
    return np.minimum(i, j).astype(np.int64) << 32 | np.maximum(i, j)


def pairs_of_keys(keys: NDArray[np.int64]) -> Nodes:
    """The inverse of `pair_keys`: (m, 2)."""
    return np.stack([(keys >> 32).astype(np.uint32), keys.astype(np.uint32)], axis=1)


@inline
def saving(metric: Metric, i: Any, j: Any, shape: float) -> float:
    """Of driving from i to j; `shape` is the classical route-shape parameter.

    Joins that do away with a missing road to or from the depot come first, the shortest of them
    first, however many such roads they spare.
    """
    home = distance_into(metric, 0, i)
    out = distance(metric, 0, j)
    spared = missing(metric) if is_missing(metric, max(home, out)) else home + out
    return spared - shape * distance(metric, i, j)


def savings_of(metric: Metric, pairs: Nodes, shape: float = 1.0) -> Floats:
    """The `saving` of each pair."""
    values = np.empty(len(pairs))
    _savings(metric, pairs, float(shape), values)
    return values


def descending(values: NDArray[Any]) -> NDArray[np.int64]:
    """The indices from the largest value to the smallest, with ties in their given order.

    Values closer than 2**-36 of their range tie. That packs value and index into one integer, which
    sorts several times faster than a stable argsort, and alike on every CPU.
    """
    keys = np.empty(len(values), np.int64)
    if len(values):
        floats = np.ascontiguousarray(values, np.float64)
        _pack(floats, float(values.max()), float(np.ptp(values)), keys)
    keys.sort()
    keys &= 2**_INDEX_BITS - 1
    return keys


def ranked(pairs: Nodes, priorities: Floats) -> Nodes:
    """The pairs by falling priority."""
    return pairs.take(descending(priorities), axis=0)


def savings_list(instance: Instance, metric: Metric, wanted: int = _PAIRS_WANTED) -> Nodes:
    """Clarke and Wright's list: the candidate pairs, largest saving first."""
    pairs = candidate_pairs(instance, wanted)
    return ranked(pairs, savings_of(metric, pairs))


@kernel
def _all_pairs(n: int, pairs: NodeMatrix) -> None:
    at = 0
    for i in range(1, n + 1):
        for j in range(i + 1, n + 1):
            pairs[at, 0], pairs[at, 1] = i, j
            at += 1


@kernel
def _savings(metric: Metric, pairs: NodeMatrix, shape: float, values: FloatVector) -> None:
    for k in range(len(pairs)):
        values[k] = saving(metric, pairs[k, 0], pairs[k, 1], shape)


@kernel
def _pack(values: FloatVector, largest: float, spread: float, keys: IntVector) -> None:
    for k in range(len(values)):
        level = (largest - values[k]) / spread * (2**_VALUE_BITS - 1) if spread > 0 else 0.0
        keys[k] = np.int64(level) << _INDEX_BITS | k
