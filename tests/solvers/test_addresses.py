"""Many orders at one address."""

import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.annealing.sisr import sisr
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.genetic.hgs import hgs
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.neighbours import nearest
from routelab.solvers.savings.construction import savings
from tests.support import cost, is_feasible


def orders(count, addresses, capacity, jitter=0.0):
    random = np.random.default_rng(1)
    places = random.integers(1000, size=(addresses + 1, 2))
    points = places[np.append(0, random.integers(1, addresses + 1, count))]
    points = points + jitter * random.random(points.shape)
    return Instance([0] + [1] * count, capacity, coordinates=points, distances="exact")


@pytest.mark.parametrize("as_matrix", [False, True])
@pytest.mark.parametrize("addresses", [1, 2, 10, 40])
@pytest.mark.parametrize("count", [1, 12, 500])
def test_a_list_holds_different_customers_nearest_first(addresses, count, as_matrix):
    instance = orders(200, addresses, 20)
    if as_matrix:
        instance = Instance(instance.demands, 20, matrix=instance.distance_matrix())
    near = nearest(instance, count)
    assert near.shape == (200, min(count, 199))
    for customer, row in enumerate(near, 1):
        assert len(set(row) - {0, customer}) == len(row)
        assert (np.diff(instance.distance(customer, row)) >= 0).all()
        others = np.delete(np.arange(201), [0, customer])
        assert instance.distance(customer, row[0]) == instance.distance(customer, others).min()


def test_lists_reach_other_addresses_and_leave_no_customer_out():
    instance = orders(300, 10, 20)
    near = nearest(instance, 12)
    assert (instance.distance(np.arange(1, 301), near[:, -1]) > 0).all()
    assert set(near.ravel()) == set(range(1, 301))


@pytest.mark.parametrize(("count", "addresses"), [(6000, 10), (60_000, 1)])
def test_savings_fills_its_vehicles(count, addresses):
    instance = orders(count, addresses, 20)
    routes = savings(instance, Run())
    assert is_feasible(instance, routes)
    assert len(routes) <= count / 20 + addresses / 2


@pytest.mark.parametrize(
    ("solve", "params"),
    [(sisr, AnnealingParams()), (auto, AutoParams()), (hgs, GeneticParams())],
)
def test_searches_do_as_well_as_on_a_jittered_copy(solve, params):
    instance = orders(300, 10, 50)
    routes = solve(instance, Run(1, None, 1000), params)
    jittered = solve(orders(300, 10, 50, jitter=0.5), Run(1, None, 1000), params)
    assert is_feasible(instance, routes)
    assert cost(instance, routes) <= 1.005 * cost(instance, jittered)
    assert cost(instance, routes) < cost(instance, savings(instance, Run()))
