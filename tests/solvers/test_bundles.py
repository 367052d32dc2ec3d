import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.annealing.bundles import bundles_of
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.annealing.sisr import sisr
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.savings.construction import savings
from tests.support import cost, is_feasible

ORDERS = 240
LIMITS = {
    "load": {},
    "fleet": {"vehicles": 12},
    "duration": {"duration_limit": 3500, "service_times": 20},
}


def crowded(seed, as_matrix=False, **limits):
    rng = np.random.default_rng(seed)
    places = rng.integers(1000, size=(7, 2))
    points = places[[0, *rng.integers(1, 7, ORDERS)]]
    demands = [0, *rng.integers(0, 6, ORDERS)]
    if not as_matrix:
        return Instance(demands, 70, coordinates=points, **limits)
    matrix = Instance(demands, 70, coordinates=points).distance_matrix()
    return Instance(demands, 70, matrix=matrix, **limits)


@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_any_route_of_bundles_has_the_length_load_and_service_of_its_orders(seed, as_matrix):
    instance = crowded(seed, as_matrix, **LIMITS["duration"])
    before = instance.copy()
    start = savings(instance, Run())
    bundles = bundles_of(instance, start)
    assert bundles.outward(bundles.routes) == start
    assert instance.fingerprint == before.fingerprint

    merged = bundles.instance
    shuffled = np.random.default_rng(seed).permutation(merged.customers) + 1
    routes = [route.tolist() for route in np.array_split(shuffled, 5)]
    orders = bundles.outward(routes)
    assert sorted(np.concatenate(orders)) == list(range(1, ORDERS + 1))
    assert cost(merged, routes) == cost(instance, orders)
    for route, own in zip(routes, orders, strict=True):
        assert merged.demands[route].sum() == instance.demands[own].sum()
        assert merged.service_times[route].sum() == instance.service_times[own].sum()


def test_the_bundles_of_a_visit_double():
    instance = Instance([0] + [1] * 40, 20, coordinates=[[0, 0]] + [[3, 4]] * 40)
    bundles = bundles_of(instance, [list(range(1, 21)), list(range(21, 41))])
    assert bundles.instance.demands[1:].tolist() == [1, 2, 4, 8, 5] * 2


def test_full_loads_after_the_second_for_an_address_stay_whole():
    instance = Instance([0] + [1] * 31, 7, coordinates=[[0, 0]] + [[3, 4]] * 31)
    routes = [list(range(first, min(first + 7, 32))) for first in range(1, 32, 7)]
    bundles = bundles_of(instance, routes)
    assert bundles.instance.demands[1:].tolist() == [1, 2, 4, 1, 2, 4, 7, 7, 1, 2]


def test_there_are_none_where_addresses_have_few_orders():
    points = np.random.default_rng(0).random((51, 2))[[0, *np.arange(1, 51).repeat(2)]]
    instance = Instance([0] + [1] * 100, 10, coordinates=points)
    assert bundles_of(instance, savings(instance, Run())) is None


def test_there_are_none_where_customers_at_distance_zero_differ():
    plain = crowded(0, as_matrix=True)
    matrix = plain.matrix.copy()
    matrix[0, ORDERS] = matrix[ORDERS, 0] = 1
    instance = Instance(plain.demands, plain.capacity, matrix=matrix)
    assert bundles_of(instance, savings(instance, Run())) is None


@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize(("solver", "params"), [(auto, AutoParams()), (sisr, AnnealingParams())])
def test_a_search_keeps_the_limits_and_reports_the_true_cost(solver, params, limits):
    improved = 0
    for seed in range(10):
        instance = crowded(seed, **LIMITS[limits])
        run = Run(1, None, 300)
        routes = solver(instance, run, params)
        assert is_feasible(instance, routes)
        assert cost(instance, routes) == run.trace[-1].cost
        improved += run.trace[-1].iteration > 0
    assert improved


def test_bundles_pay():
    def total(params):
        instances = [crowded(seed) for seed in range(6)]
        return sum(cost(each, auto(each, Run(1, None, 300), params)) for each in instances)

    assert total(AutoParams()) < total(AutoParams(bundles=False))


def test_single_orders_find_packings_that_bundles_do_not_allow():
    """The start makes nine bundles of 21. Two vehicles hold only eight, but all their orders."""
    demands = [0, *[21, 10, 11, 5, 5, 5, 6] * 3]
    tight = Instance(demands, 95, coordinates=[(0, 0), *[(100, 0)] * 21])
    start = np.arange(1, 22).reshape(3, 7).tolist()
    run = Run(1, None, 300, initial=start)
    routes = auto(tight, run, AutoParams())
    assert run.iteration_limit == run.iterations == 300
    assert is_feasible(tight, routes)
    assert len(routes) == 2
    assert len(auto(tight, Run(1, None, 300, initial=start), AutoParams(subproblems=False))) == 3


def test_sisr_does_as_well_as_on_a_jittered_copy():
    rng = np.random.default_rng(0)
    points = rng.integers(1000, size=(31, 2))[[0, *rng.integers(1, 31, 1200)]]
    exact = Instance([0] + [1] * 1200, 30, coordinates=points)
    jittered = Instance(exact.demands, 30, coordinates=points + 2 * rng.random(points.shape))
    own, borrowed = (
        sisr(each, Run(1, None, 1000), AnnealingParams()) for each in (exact, jittered)
    )
    assert cost(exact, own) < cost(exact, borrowed)


def test_each_round_bundles_the_best_routes_anew():
    """The first search joins two visits of seven orders, and the others find nothing."""

    def search(merged, routes, run):
        seen.append(merged.demands[1:].tolist())
        run.iterations = run.iteration_limit
        return [[b for route in routes for b in route]] if len(seen) == 1 else []

    seen = []
    instance = Instance([0] + [1] * 14, 14, coordinates=[[0, 0]] + [[3, 4]] * 14)
    run = Run(1, None, 100)
    bundles = bundles_of(instance, [list(range(1, 8)), list(range(8, 15))])
    assert bundles.search(run, search, 0.75, rounds=3) == [list(range(1, 15))]
    assert seen == [[1, 2, 4, 1, 2, 4], [1, 2, 4, 7], [1, 2, 4, 7]]
    assert run.iterations == 75
