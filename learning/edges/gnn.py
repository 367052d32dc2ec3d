"""The edge scorer that passes messages on the nearest-neighbour graph."""

import numpy as np

from routelab.learning.edges.features import DEGREE, GRAPH_FEATURES, edge_graph
from routelab.learning.edges.weights import EdgeWeights
from routelab.learning.inference import Network
from routelab.learning.model import Model
from routelab.solvers.instance import Floats, Instance, Nodes
from routelab.solvers.savings.pairs import pair_keys


class GnnScorer:
    """An edge gets the mean of its two directions, and 0 if it is not in the graph."""

    def __init__(self, model: Model) -> None:
        self._network = Network(model, (DEGREE, GRAPH_FEATURES), DEGREE)

    def __call__(self, instance: Instance, pairs: Nodes, seed: int) -> Floats:
        graph = edge_graph(instance)
        logits = self._network(graph.features, graph.near - 1).ravel()
        chances = 0.5 + 0.5 * np.tanh(logits / 2)  # the sigmoid, without overflow
        own = np.arange(1, instance.customers + 1)[:, None]
        keys, which = np.unique(pair_keys(own, graph.near).ravel(), return_inverse=True)
        return EdgeWeights(keys, np.bincount(which, chances) / np.bincount(which)).of(*pairs.T)
