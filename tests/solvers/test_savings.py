import itertools

import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.savings.construction import BestConstruction, savings
from routelab.solvers.savings.guided import guided_savings
from routelab.solvers.savings.pairs import candidate_pairs, descending, savings_list
from routelab.solvers.savings.params import (
    BestSublistsParams,
    GuidedParams,
    ShapedParams,
    SublistsParams,
)
from routelab.solvers.savings.scorers import nearest_scores, random_scores, shortest_scores
from routelab.solvers.savings.shaped import shaped_savings
from routelab.solvers.savings.sublists import ScoredList, best_sublists, sublists
from tests.support import KINDS, cost, excess, is_feasible, length, random_instance


def plain_savings(instance, pairs):
    routes = [[c] for c in range(1, instance.customers + 1)]
    d = instance.distance_matrix()
    for i, j in pairs:
        a, b = (next(route for route in routes if c in route) for c in (i, j))
        pays = d[0, i] + d[0, j] >= d[i, j] or len(routes) > (instance.vehicles or 10**9)
        if a is not b and i in (a[0], a[-1]) and j in (b[0], b[-1]) and pays:
            joined = (a if a[-1] == i else a[::-1]) + (b if b[0] == j else b[::-1])
            if not any(excess(instance, joined)):
                routes = [route for route in routes if route not in (a, b)] + [joined]
    return routes


@pytest.mark.parametrize("seed", range(21))
def test_any_order_of_the_list_builds_the_plain_routes_then_2_opt_optimal(seed):
    instance = random_instance(seed, 25)
    best = BestConstruction(instance, Run())
    pairs = savings_list(instance, best.builder.metric)
    pairs = np.random.default_rng(seed).permutation(pairs) if seed % 2 else pairs
    assert best.construct(pairs) == pytest.approx(cost(instance, best.routes))
    assert sorted(map(sorted, best.routes)) == sorted(
        map(sorted, plain_savings(instance, pairs.tolist()))
    )
    for route in best.routes:
        for i, j in itertools.combinations(range(len(route) + 1), 2):
            assert (
                length(instance, route[:i] + route[i:j][::-1] + route[j:])
                >= length(instance, route) - 1e-6
            )


def test_descending_is_a_stable_sort():
    values = np.random.default_rng(0).integers(-50, 50, 1000).astype(float)
    assert np.array_equal(descending(values), np.argsort(-values, kind="stable"))


@pytest.mark.parametrize("size", [1, 2, 7, 100, 10**9])
def test_sublists_are_sorted_by_score_and_keep_their_order(size):
    instance = random_instance(0, 30)
    best = BestConstruction(instance, Run())
    pairs = savings_list(instance, best.builder.metric)
    scores = shortest_scores(instance, pairs, 1)
    expected = sorted(range(len(pairs)), key=lambda k: (k // size, -scores[k]))
    assert np.array_equal(
        ScoredList(instance, best, shortest_scores).reordered(size), pairs[expected]
    )


def test_sublists_of_one_are_savings_and_best_sublists_is_the_best():
    instance = random_instance(0, 60)
    sizes = (1, 5, 40, 300)
    each = [sublists(instance, Run(), SublistsParams(size), random_scores) for size in sizes]
    assert each[0] == savings(instance, Run())
    best = best_sublists(instance, Run(), BestSublistsParams(sizes), random_scores)
    assert cost(instance, best) == min(cost(instance, routes) for routes in each)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [1, 2, 3, 70])
def test_variants_stay_feasible_and_report_their_true_cost(kind, n):
    instance = random_instance(n, n, kind)
    whole = guided_savings(instance, Run(), GuidedParams(rebuilds=0), nearest_scores)
    rebuilt = guided_savings(instance, run := Run(), GuidedParams(), nearest_scores)
    assert is_feasible(instance, rebuilt)
    assert run.trace[-1].cost == pytest.approx(cost(instance, rebuilt))
    assert cost(instance, rebuilt) <= cost(instance, whole) + 1e-6
    shaped = shaped_savings(instance, Run(), ShapedParams(10))
    assert cost(instance, shaped) <= cost(instance, savings(instance, Run()))


def test_a_construction_that_ends_after_the_time_limit_does_not_replace_one_in_time():
    now = 0.0
    instance = random_instance(0, 30)
    best = BestConstruction(instance, Run(time_limit=1, clock=lambda: now))
    pairs = savings_list(instance, best.builder.metric)
    in_time = best.construct(pairs[::-1].copy())
    now = 2.0
    assert best.construct(pairs) < in_time
    assert cost(instance, best.routes) == best.run.trace[-1].cost == in_time


def test_rebuilding_copes_with_long_routes():
    instance = generate(Recipe(400, route_length=300, demands="unit"))
    assert is_feasible(instance, guided_savings(instance, Run(), GuidedParams(2, 3), random_scores))


def test_large_instances_get_no_quadratic_list():
    instance = generate(Recipe(2500))
    assert len(candidate_pairs(instance)) <= 100 * 2500
    assert is_feasible(instance, savings(instance, Run()))


def test_fractional_demands_that_fill_a_vehicle_exactly_fit():
    instance = Instance([0, 0.1, 0.2], 0.3, coordinates=[[0, 0], [10, 0], [10, 1]])
    assert len(savings(instance, Run())) == 1


def test_routes_of_far_apart_clusters_are_joined_without_all_pairs():
    rng = np.random.default_rng(0)
    centres = np.repeat([[9000, 500 * k] for k in range(14)], 150, axis=0)
    points = np.vstack([[0, 0], centres + rng.integers(50, size=centres.shape)])
    instance = Instance([0] + [1] * len(centres), 1100, coordinates=points)
    routes = savings(instance, Run())
    assert is_feasible(instance, routes)
    assert len(routes) == 2
