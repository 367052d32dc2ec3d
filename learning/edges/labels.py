"""Good and bad edges, from perturbations of a reference solution (Legrand et al., section 3)."""

import numpy as np

from routelab.learning.edges.weights import EdgeWeights
from routelab.solvers.annealing.annealer import Annealer, edge_length
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.instance import Floats, Instance, Nodes, Routes
from routelab.solvers.routes import customer_edges, edge_lengths
from routelab.solvers.run import Run
from routelab.solvers.savings.pairs import candidate_pairs, pair_keys, pairs_of_keys

#: An edge is good above the first weight, and bad below the second.
GOOD, BAD = 0.5, 0.2
_SOLUTIONS = 50
_WORTHLESS_GAP = 0.02  # a solution this far above the best of the set has weight 0
_WARMEST = 0.3  # in mean edge lengths
_CUSTOMERS_PER_ITERATION = 20  # of a walk


def perturbations(instance: Instance, reference: Routes, seed: int) -> list[Routes]:
    """The reference, and where short ruin-and-recreate walks from it end, ever warmer ones."""
    annealer = Annealer(instance, reference, seed, Plan(packing=0))
    unit = edge_length(instance, reference)
    iterations = max(instance.customers // _CUSTOMERS_PER_ITERATION, 1)
    solutions = [reference]
    for temperature in np.linspace(0.1, 1, _SOLUTIONS - 1) * _WARMEST * unit:
        annealer.begin(reference)
        annealer.cool(Run(iteration_limit=iterations), 1.0, temperature, temperature)
        if annealer.is_feasible():
            solutions.append(annealer.current())
    return solutions


def edge_weights(instance: Instance, solutions: list[Routes]) -> EdgeWeights:
    """The weight of the solutions that hold each edge, over the weight of all solutions."""
    costs = np.array([edge_lengths(instance, routes).sum() for routes in solutions])
    quality = np.clip(1 - (costs - costs.min()) / (_WORTHLESS_GAP * costs.min() or 1.0), 0, 1)
    edges = [pair_keys(*customer_edges(routes)) for routes in solutions]
    keys, which = np.unique(np.concatenate(edges), return_inverse=True)
    held = np.bincount(which, np.repeat(quality, list(map(len, edges))), len(keys))
    return EdgeWeights(keys, held / quality.sum())


def labelled_pairs(
    instance: Instance, weights: EdgeWeights, share: float, seed: int
) -> tuple[Nodes, Floats]:
    """Every good pair, and each bad one with probability `share`; with their weights."""
    pairs = candidate_pairs(instance)
    drawn = pairs[np.random.default_rng(seed).random(len(pairs)) < share]
    good = pairs_of_keys(weights.keys[weights.weights > GOOD])
    bad = drawn[weights.of(*drawn.T) < BAD]
    chosen = np.vstack([good, bad])
    return chosen, weights.of(*chosen.T)
