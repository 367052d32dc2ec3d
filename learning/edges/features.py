"""Route-independent features of an edge: the paper's ten, and richer ones for the graph network."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.instance import Floats, Instance, Ints, Nodes
from routelab.solvers.limits import radius
from routelab.solvers.neighbours import nearest

Features = NDArray[np.float32]

PAPER_FEATURES = (
    "cost",
    "demand_i", "nearest_distance_i", "nearest_demand_i", "depot_distance_i",
    "demand_j", "nearest_distance_j", "nearest_demand_j", "depot_distance_j",
    "angle",
)  # fmt: skip
DEGREE = 12
GRAPH_FEATURES = 18


class PaperFeatures:
    """Lengths are divided by the instance's radius, demands by the capacity, the angle by pi."""

    def __init__(self, instance: Instance) -> None:
        self._instance, self._radius = instance, radius(instance)
        nodes = np.arange(instance.customers + 1)
        closest = np.append(0, nearest(instance, 1)[:, 0]) if instance.customers > 1 else nodes
        self._home, share = instance.distance(0, nodes), instance.demands / instance.capacity
        columns = (
            share,
            instance.distance(nodes, closest) / self._radius,
            share[closest],
            self._home / self._radius,
        )
        self._own = np.column_stack(columns).astype(np.float32)

    def __call__(self, pairs: Nodes) -> Features:
        """(m, 10), for pairs with i < j."""
        i, j = pairs.T.astype(np.intp)
        length = self._instance.distance(i, j)
        features = np.empty((len(pairs), len(PAPER_FEATURES)), np.float32)
        features[:, 0] = length / self._radius
        features[:, 1:5], features[:, 5:9] = self._own.take(i, axis=0), self._own.take(j, axis=0)
        features[:, 9] = np.arccos(_cosine(self._home[i], self._home[j], length)) / math.pi
        return features


class Graph(NamedTuple):
    """Each customer with its edges to its DEGREE nearest ones."""

    near: Ints  # (n, DEGREE) customer numbers; the last repeats if there are too few
    features: Features  # (n, DEGREE, GRAPH_FEATURES)


def edge_graph(instance: Instance) -> Graph:
    """Its features use distances only, each against a local scale, so they suit any instance."""
    near = nearest(instance, DEGREE)
    near = np.pad(near, ((0, 0), (0, DEGREE - near.shape[1])), mode="edge")
    own = np.arange(1, instance.customers + 1)[:, None]
    length = instance.distance(own, near)
    floor = 0.02 * length.mean() or 1.0
    spacing = length[:, :4].mean(axis=1, keepdims=True) + floor
    home, share = instance.distance(0, own), instance.demands[1:, None] / instance.capacity

    def of_j(column: Floats) -> Floats:
        return column[near - 1, 0]

    # The rank of i among j's neighbours, DEGREE if it is not among them.
    back = np.full(near.shape, DEGREE)
    for rank in reversed(range(DEGREE)):
        back[near[near - 1, rank] == own] = rank
    columns = [
        np.log((length + floor) / spacing),
        np.log((length + floor) / of_j(spacing)),
        np.log((length + floor) / (length[:, :1] + floor)),
        np.log((length + floor) / of_j(length[:, :1] + floor)),
        np.log1p(np.arange(DEGREE)),
        np.log1p(back),
        np.log1p(home / spacing) / 2,
        np.log1p(of_j(home / spacing)) / 2,
        (of_j(home) - home) / (length + floor),  # whether the edge leads away from the depot
        np.abs(of_j(home) - home) / (length + floor),
        home / radius(instance),
        np.sqrt(share) * 2,
        np.sqrt(of_j(share)) * 2,
        np.minimum(share + of_j(share), 1.2) * 2,
        np.minimum(share / (share.mean() or 1.0), 5),
        math.log(instance.route_length) / 2,
        np.log(spacing / spacing.mean()),
        _cosine(
            length, length[:, :1], instance.distance(near, near[:, :1])
        ),  # against i's shortest edge
    ]
    features = np.empty((*near.shape, GRAPH_FEATURES), np.float32)
    for k, column in enumerate(columns):
        features[..., k] = column
    return Graph(near, features)


def _cosine(a: Floats, b: Floats, opposite: Floats) -> Floats:
    """Of the angle between two sides of a triangle. It needs no coordinates."""
    return np.clip((a * a + b * b - opposite * opposite) / np.maximum(2 * a * b, 1e-30), -1, 1)
