"""A number for each of a few edges."""

from typing import NamedTuple

import numpy as np

from routelab.solvers.instance import Floats, Ints, Nodes
from routelab.solvers.savings.pairs import pair_keys


class EdgeWeights(NamedTuple):
    """Edges that are not listed have weight 0."""

    keys: Ints  # sorted, as `pair_keys` makes them
    weights: Floats

    def of(self, i: Ints | Nodes, j: Ints | Nodes) -> Floats:
        wanted = pair_keys(i, j)
        found = np.searchsorted(self.keys, wanted)
        # One more entry, for what sorts after the last key.
        keys = np.append(self.keys, -1)
        weights = np.append(self.weights, 0.0)
        return np.where(keys[found] == wanted, weights[found], 0.0)
