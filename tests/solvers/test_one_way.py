"""Whole solvers on one-way and missing roads.

Those of the searches are marked slow for the time that it takes to compile them.
"""

import itertools
import math
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import routelab
from routelab.harness.registry.listing import LISTINGS
from routelab.harness.registry.resolve import resolve
from routelab.solvers import InputError, Instance, Run
from routelab.solvers.addresses import Addresses
from routelab.solvers.annealing.annealer import edge_length
from routelab.solvers.limits import is_feasible as kernels_call_it_feasible
from routelab.solvers.limits import make_limits, missing_length, radius
from routelab.solvers.neighbours import nearest
from routelab.solvers.roads import RoadRecipe, generate_roads
from routelab.solvers.savings.construction import savings
from tests.solvers.one_way import KINDS, one_way_instance
from tests.support import ROOT, cost, excess, is_feasible, length, optimum, random_instance

INF = math.inf
SEARCHES = ("sisr", "hgs", "auto")
TAKERS = (*SEARCHES, "savings", "shaped-savings", "hgs-exhaustive")
#: An infinite length less an infinite limit, in the references.
pytestmark = pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:tests.support")


def is_solution(instance, routes):
    return is_feasible(instance, routes) and cost(instance, routes) < INF


def test_an_instance_keeps_directions_and_gaps():
    instance = Instance([0, 1, 1], 2, matrix=[[9, 1, INF], [4, INF, 2], [3, 5, -1]])
    assert instance.distance([0, 1, 0, 1], [1, 0, 2, 1]).tolist() == [1, 4, INF, 0]
    assert not instance.is_symmetric
    assert not instance.has_all_roads
    assert instance.fingerprint != replace(instance, matrix=instance.matrix.T).fingerprint
    assert instance.take(np.array([0, 1]), None).metric_kind == instance.metric_kind


def test_a_matrix_that_is_symmetric_but_for_rounding_counts_as_symmetric():
    instance = Instance([0, 1], 2, matrix=[[0, 0.3], [0.1 + 0.2, 0]])
    assert instance.is_symmetric
    assert instance.fingerprint == replace(instance, matrix=np.full((2, 2), 0.1 + 0.2)).fingerprint


def test_a_duration_limit_counts_the_way_there_and_the_way_back():
    ring = [[0, 1, INF], [INF, 0, 2], [4, INF, 0]]
    assert Instance([0, 1, 1], 2, matrix=ring, duration_limit=7).duration_limit == 7
    with pytest.raises(InputError, match="takes 7,"):
        Instance([0, 1, 1], 2, matrix=ring, duration_limit=6)


def test_customers_share_an_address_only_if_both_ways_are_free():
    matrix = [[0, 1, 1, 1], [1, 0, 0, 7], [1, 0, 0, 7], [1, 0, 0, 0]]
    assert Addresses(Instance([0, 1, 1, 1], 3, matrix=matrix)).of.tolist() == [0, 0, 1]


@pytest.mark.parametrize("kind", KINDS)
def test_neighbours_are_nearest_by_the_shorter_way(kind):
    instance = one_way_instance(0, 30, kind)
    shorter = np.minimum(instance.matrix, instance.matrix.T)
    for customer, row in enumerate(nearest(instance, 4), 1):
        others = np.delete(shorter[customer], [0, customer])
        assert shorter[customer, row].tolist() == sorted(others)[:4]


@pytest.mark.parametrize("seed", range(10))
def test_the_limit_that_rules_out_missing_roads_rules_out_nothing_else(seed):
    instance = one_way_instance(seed, 5, "missing")
    instance = replace(instance, service_times=40 * seed)
    limit = make_limits(instance).duration
    assert missing_length(instance) > limit
    for size in range(1, 6):
        for route in map(list, itertools.permutations(range(1, 6), size)):
            fits = not excess(instance, route)[0] and length(instance, route) < INF
            assert kernels_call_it_feasible(instance, [route]) == fits


def test_missing_roads_do_not_change_the_scales_of_penalty_and_temperature():
    whole = random_instance(0, 30, "round")
    matrix = whole.distance_matrix()
    matrix[0, 1] = matrix[2, 0] = matrix[0, 3] = matrix[3, 0] = matrix[4, 5] = INF
    gappy = replace(whole, matrix=matrix)
    assert radius(gappy) == pytest.approx(radius(whole), rel=0.1)
    assert edge_length(gappy, [[4, 5, 6, 7]]) == edge_length(whole, [[5, 6, 7]])


@pytest.mark.parametrize("spec", [*sorted({*LISTINGS} - {*TAKERS}), "auto:scorer=nearest"])
@pytest.mark.parametrize("kind", ["random", "closed both ways"])
def test_a_solver_that_cannot_take_them_names_one_that_can(spec, kind):
    with pytest.raises(InputError, match=r"asymmetric.*auto"):
        routelab.solve(one_way_instance(0, 8, kind), spec)


@pytest.mark.parametrize("label", [routelab.label_edges, routelab.label_cuts])
def test_labelling_refuses_them_before_it_stores_anything(label, tmp_path):
    with pytest.raises(InputError, match="asymmetric"):
        label([str(ROOT / "tests/inputs/one-way-distances.vrp")], tmp_path / "results")
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize("seed", range(21))
def test_savings_reports_its_true_cost_and_leaves_no_reversal_that_pays(seed):
    instance = one_way_instance(seed, 25)
    routes = savings(instance, run := Run())
    assert sorted(itertools.chain(*routes)) == list(range(1, 26))
    assert not any(excess(instance, route)[0] for route in routes)
    if not is_solution(instance, routes):
        assert not run.trace
        assert instance.vehicles or not instance.has_all_roads
        return
    assert run.trace[-1].cost == pytest.approx(cost(instance, routes))
    for route in routes:
        for i, j in itertools.combinations(range(len(route) + 1), 2):
            turned = route[:i] + route[i:j][::-1] + route[j:]
            assert length(instance, turned) >= length(instance, route) - 1e-5


def test_savings_follows_a_one_way_ring():
    order = [0, *np.random.default_rng(0).permutation(20) + 1]
    matrix = np.full((21, 21), INF)
    matrix[order, np.roll(order, -1)] = 1
    assert savings(Instance([0] + [1] * 20, 20, matrix=matrix), Run()) == [order[1:]]


def test_savings_loses_nothing_to_a_slight_asymmetry():
    plain = random_instance(0, 200, "exact")
    noise = np.random.default_rng(0).uniform(1, 1.001, (201, 201))
    skewed = replace(plain, matrix=plain.distance_matrix() * noise)
    assert cost(skewed, savings(skewed, Run())) < 1.005 * cost(plain, savings(plain, Run()))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(42))
@pytest.mark.parametrize("spec", SEARCHES)
def test_searches_find_the_optimum_of_tiny_instances(spec, seed):
    instance = one_way_instance(seed, 1 + seed % 6)
    routes = resolve(spec).solve(instance, run := Run(1, None, 200))
    assert is_solution(instance, routes)
    assert cost(instance, routes) == pytest.approx(optimum(instance))
    assert run.trace[-1].cost == pytest.approx(cost(instance, routes))


@pytest.mark.slow
@pytest.mark.parametrize("spec", SEARCHES)
def test_nothing_is_reported_if_every_solution_needs_a_missing_road(spec):
    star = [[0, 1, INF, INF], [1, 0, 1, 1], [INF, 1, 0, INF], [INF, 1, INF, 0]]
    instance = Instance([0, 1, 1, 1], 3, matrix=star)
    assert resolve(spec).solve(instance, run := Run(1, None, 50)) == []
    assert not run.trace


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("spec", SEARCHES)
def test_searches_beat_savings(spec, kind):
    instance = one_way_instance(2, 60, kind)
    routes = resolve(spec).solve(instance, run := Run(1, None, 200))
    assert is_solution(instance, routes)
    assert run.trace[-1].cost == pytest.approx(cost(instance, routes))
    constructed = savings(instance, Run())
    assert cost(instance, routes) < cost(instance, constructed) or instance.vehicles


@pytest.mark.slow
@pytest.mark.parametrize("spec", TAKERS)
def test_it_solves_roads_with_or_without_their_coordinates(spec):
    instance = generate_roads(RoadRecipe(40))
    plain = cost(instance, savings(instance, Run()))
    for form in (instance, replace(instance, coordinates=None)):
        result = routelab.solve(form, spec, iterations=5 if spec == "hgs-exhaustive" else 300)
        assert result.feasible
        assert result.cost == cost(instance, result.routes) <= plain


AFTER_THE_WARM_UP = """
from numba.core import event
from routelab.harness.registry.resolve import resolve
from routelab.solvers import Run
from tests.solvers.one_way import KINDS, one_way_instance

solver = resolve("auto")
solver.warm_up(one_way_instance(0, 5))
with event.install_recorder("numba:compiler_lock") as compilations:
    for kind in KINDS:
        solver.solve(one_way_instance(2, 30, kind), Run(1, None, 300))
        solver.solve(one_way_instance(2, 900, kind), Run(1, 0.2, workers=2))
assert not compilations.buffer
"""


@pytest.mark.slow
def test_nothing_is_compiled_or_loaded_once_the_clock_runs():
    command = [sys.executable, "-c", AFTER_THE_WARM_UP]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
