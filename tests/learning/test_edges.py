import math

import numpy as np
import pytest

from routelab.learning.edges.features import PAPER_FEATURES, PaperFeatures, edge_graph
from routelab.learning.edges.gnn import GnnScorer
from routelab.learning.edges.labels import edge_weights, labelled_pairs, perturbations
from routelab.learning.edges.mlp import MlpScorer, fit_mlp
from routelab.learning.model import Model, shipped_model
from routelab.solvers import Instance, Run
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.savings.pairs import candidate_pairs
from routelab.solvers.savings.scorers import shortest_scores
from tests.support import is_feasible, random_instance

CORNER = Instance([0, 2, 5, 1], 10, coordinates=[[0, 0], [3, 0], [0, 4], [6, 0]])


def test_the_ten_features_by_hand():
    features = PaperFeatures(CORNER)(np.array([[1, 2]], np.uint32))[0]
    assert dict(zip(PAPER_FEATURES, features, strict=True)) == pytest.approx(
        {
            "cost": 5 / 6, "angle": 0.5,
            "demand_i": 0.2, "nearest_distance_i": 3 / 6, "nearest_demand_i": 0.1, "depot_distance_i": 3 / 6,
            "demand_j": 0.5, "nearest_distance_j": 5 / 6, "nearest_demand_j": 0.2, "depot_distance_j": 4 / 6,
        }
    )  # fmt: skip


def test_graph_features_ignore_scale_and_rotation():
    instance = random_instance(0, 50, "exact")
    turn = 1000 * np.array([[math.cos(1), math.sin(1)], [-math.sin(1), math.cos(1)]])
    moved = Instance(
        instance.demands * 7, instance.capacity * 7, coordinates=instance.coordinates @ turn
    )
    assert edge_graph(moved).features == pytest.approx(edge_graph(instance).features, abs=1e-4)


def test_edge_weights_by_hand():
    # Costs 200, 202 and 230: weights 1, 0.5 and 0.
    matrix = np.array([[0, 50, 50, 50], [50, 0, 1, 30], [50, 1, 0, 0], [50, 30, 0, 0]])
    matrix[1, 2] = matrix[2, 1] = 2
    instance = Instance([0, 1, 1, 1], 2, matrix=matrix)
    weights = edge_weights(instance, [[[1], [2, 3]], [[2, 1], [3]], [[1, 3], [2]]])
    assert weights.of(np.array([3, 1, 1]), np.array([2, 2, 3])) == pytest.approx([2 / 3, 1 / 3, 0])
    pairs, found = labelled_pairs(instance, weights, 1.0, 1)
    assert pairs.tolist() == [[2, 3], [1, 3]]  # 1-2 is neither good nor bad
    assert found == pytest.approx([2 / 3, 0])


@pytest.fixture(scope="module")
def solved():
    instance = generate(Recipe(150, seed=7))
    return instance, auto(instance, Run(1, None, 2000), AutoParams())


def test_perturbed_solutions_are_feasible_and_varied_and_p_thins_only_bad_edges(solved):
    instance, routes = solved
    solutions = perturbations(instance, routes, 1)
    assert all(is_feasible(instance, solution) for solution in solutions)
    assert len({str(sorted(solution)) for solution in solutions}) > 10
    weights = edge_weights(instance, solutions)
    few, many = (labelled_pairs(instance, weights, share, 1)[1] for share in (0.01, 0.05))
    assert (few > 0.5).sum() == (many > 0.5).sum() > 100
    assert (many < 0.2).sum() == pytest.approx(0.05 * 150 * 149 / 2, rel=0.2)


def test_the_stored_mlp_computes_what_scikit_learn_fitted():
    features = np.random.default_rng(0).normal(5, 3, (2000, 10)).astype(np.float32)
    good = features[:, 0] > features[:, 3]
    model = Model.from_bytes(Model("edges-mlp", fit_mlp(features, good, 1, 60)).to_bytes())
    assert ((MlpScorer(model).logits(features) > 0) == good).mean() > 0.97


def test_the_shipped_network_knows_more_than_length(solved):
    instance, routes = solved
    pairs = candidate_pairs(instance)
    used = edge_weights(instance, [routes]).of(*pairs.T) > 0

    def precision(scorer):
        return used[np.argsort(-scorer(instance, pairs, 1))[: used.sum()]].mean()

    assert precision(GnnScorer(shipped_model("edges-gnn"))) > precision(shortest_scores) + 0.1
