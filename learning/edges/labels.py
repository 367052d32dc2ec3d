"""Good and bad edges, from perturbations of a reference solution (Legrand et al., section 3)."""

from typing import NamedTuple

import numpy as np

from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.sisr import edge_length
from routelab.solvers.instance import Floats, Instance, Ints, Nodes, Routes
from routelab.solvers.run import Run
from routelab.solvers.savings.pairs import candidate_pairs, pair_keys

GOOD, BAD = 0.5, 0.2
_SOLUTIONS = 50
_WORTHLESS_GAP = 0.02  # a solution this far above the best of the set has weight 0
_WARMEST = 0.3  # in mean edge lengths


class EdgeWeights(NamedTuple):
    """The edges between customers that any solution of the set has."""

    keys: Ints  # sorted, as `pair_keys` makes them
    weights: Floats

    def of(self, i: Ints | Nodes, j: Ints | Nodes) -> Floats:
        wanted = pair_keys(i, j)
        found = np.searchsorted(self.keys, wanted)
        keys, weights = np.append(self.keys, -1), np.append(self.weights, 0.0)
        return np.where(keys[found] == wanted, weights[found], 0.0)


def perturbations(instance: Instance, reference: Routes, seed: int) -> list[Routes]:
    """The reference, and where short ruin-and-recreate walks from it end, ever warmer ones."""
    annealer, unit = Annealer(instance, reference, seed), edge_length(instance, reference)
    solutions = [reference]
    for temperature in np.linspace(0.1, 1, _SOLUTIONS - 1) * _WARMEST * unit:
        annealer.begin(reference)
        annealer.cool(
            Run(iteration_limit=max(instance.customers // 20, 1)), 1.0, temperature, temperature
        )
        if annealer.is_feasible():
            solutions.append(annealer.current())
    return solutions


def edge_weights(instance: Instance, solutions: list[Routes]) -> EdgeWeights:
    """The weight of the solutions that hold each edge, over the weight of all solutions."""
    walks = [np.concatenate([*([0, *route] for route in routes), [0]]) for routes in solutions]
    costs = np.array([instance.distance(walk[:-1], walk[1:]).sum() for walk in walks])
    quality = np.clip(1 - (costs - costs.min()) / (_WORTHLESS_GAP * costs.min() or 1.0), 0, 1)
    edges = [pair_keys(walk[:-1], walk[1:])[(walk[:-1] > 0) & (walk[1:] > 0)] for walk in walks]
    keys, which = np.unique(np.concatenate(edges), return_inverse=True)
    held = np.bincount(which, np.repeat(quality, list(map(len, edges))), len(keys))
    return EdgeWeights(keys, held / quality.sum())


def labelled_pairs(
    instance: Instance, weights: EdgeWeights, share: float, seed: int
) -> tuple[Nodes, Floats]:
    """Every good pair, and each bad one with probability `share`; with their weights."""
    pairs = candidate_pairs(instance)
    drawn = pairs[np.random.default_rng(seed).random(len(pairs)) < share]
    good = weights.keys[weights.weights > GOOD]
    chosen = np.vstack(
        [np.column_stack(divmod(good, 2**32)).astype(np.uint32), drawn[weights.of(*drawn.T) < BAD]]
    )
    return chosen, weights.of(*chosen.T)
