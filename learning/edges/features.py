"""Route-independent features of an edge: the paper's ten, and richer ones for the graph network."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.instance import Floats, Instance, Ints, Nodes
from routelab.solvers.limits import radius
from routelab.solvers.neighbours import nearest

Features = NDArray[np.float32]

_NODE_FEATURES = ("demand", "nearest_distance", "nearest_demand", "depot_distance")
PAPER_FEATURES = (
    "cost",
    *(f"{name}_i" for name in _NODE_FEATURES),
    *(f"{name}_j" for name in _NODE_FEATURES),
    "angle",
)
DEGREE = 12
GRAPH_FEATURES = 18

_FLOOR = 0.02  # of the mean edge, added to lengths so that a ratio of them is always defined
_NEAR_FOR_SPACING = 4
#: Where the demand of both ends, in vehicles, and one demand, in mean demands, are cut off.
_MOST_JOINT_DEMAND = 1.2
_MOST_RELATIVE_DEMAND = 5


class PaperFeatures:
    """Lengths are divided by the instance's radius, demands by the capacity, the angle by pi."""

    def __init__(self, instance: Instance) -> None:
        nodes = np.arange(instance.customers + 1)
        closest = np.append(0, nearest(instance, 1)[:, 0]) if instance.customers > 1 else nodes
        share = instance.demands / instance.capacity
        self._instance = instance
        self._radius = radius(instance)
        self._home = instance.distance(0, nodes)
        columns = {
            "demand": share,
            "nearest_distance": instance.distance(nodes, closest) / self._radius,
            "nearest_demand": share[closest],
            "depot_distance": self._home / self._radius,
        }
        self._own = np.column_stack([columns[name] for name in _NODE_FEATURES]).astype(np.float32)

    def __call__(self, pairs: Nodes) -> Features:
        """(m, len(PAPER_FEATURES)), for pairs with i < j."""
        i, j = pairs.T.astype(np.intp)
        length = self._instance.distance(i, j)
        cost = length / self._radius
        of_i, of_j = self._own.take(i, axis=0), self._own.take(j, axis=0)
        angle = np.arccos(_cosine(self._home[i], self._home[j], length)) / math.pi
        return np.hstack([cost[:, None], of_i, of_j, angle[:, None]], dtype=np.float32)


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
    floor = _FLOOR * length.mean() or 1.0
    padded = length + floor
    spacing = length[:, :_NEAR_FOR_SPACING].mean(axis=1, keepdims=True) + floor
    home = instance.distance(0, own)
    share = instance.demands[1:, None] / instance.capacity

    def of_j(column: Floats) -> Floats:
        return column[near - 1, 0]

    # The rank of i among j's neighbours, DEGREE if it is not among them.
    back = np.full(near.shape, DEGREE)
    for rank in reversed(range(DEGREE)):
        back[near[near - 1, rank] == own] = rank
    to_closest = instance.distance(near, near[:, :1])  # from j to the closest of i
    columns = {
        "length_by_spacing_i": np.log(padded / spacing),
        "length_by_spacing_j": np.log(padded / of_j(spacing)),
        "length_by_shortest_i": np.log(padded / padded[:, :1]),
        "length_by_shortest_j": np.log(padded / of_j(padded[:, :1])),
        "rank_at_i": np.log1p(np.arange(DEGREE)),
        "rank_at_j": np.log1p(back),
        "depot_by_spacing_i": np.log1p(home / spacing) / 2,
        "depot_by_spacing_j": np.log1p(of_j(home / spacing)) / 2,
        "leads_outward": (of_j(home) - home) / padded,
        "is_radial": np.abs(of_j(home) - home) / padded,
        "depot_distance_i": home / radius(instance),
        "demand_i": np.sqrt(share) * 2,
        "demand_j": np.sqrt(of_j(share)) * 2,
        "joint_demand": np.minimum(share + of_j(share), _MOST_JOINT_DEMAND) * 2,
        "relative_demand_i": np.minimum(share / (share.mean() or 1.0), _MOST_RELATIVE_DEMAND),
        "route_length": math.log(instance.route_length) / 2,
        "sparsity_i": np.log(spacing / spacing.mean()),
        "cosine_to_shortest_i": _cosine(length, length[:, :1], to_closest),
    }
    features = np.empty((*near.shape, GRAPH_FEATURES), np.float32)
    for k, column in enumerate(columns.values()):
        features[..., k] = column
    return Graph(near, features)


def _cosine(a: Floats, b: Floats, opposite: Floats) -> Floats:
    """Of the angle between two sides of a triangle. It needs no coordinates."""
    return np.clip((a * a + b * b - opposite * opposite) / np.maximum(2 * a * b, 1e-30), -1, 1)
