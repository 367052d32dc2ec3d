"""Great-circle distances, also across the date line and at the poles."""

from dataclasses import replace

import numpy as np
import pytest

from routelab.harness.registry.resolve import resolve
from routelab.solvers import Instance, Run
from routelab.solvers.addresses import Addresses
from routelab.solvers.instance import MetricKind
from routelab.solvers.metric import make_metric
from routelab.solvers.neighbours import nearest
from tests.support import cost, is_feasible

RADIUS = 6_371_008.8
#: The ranges of longitude and latitude.
REGIONS = {
    "town": ([4.3, 50.8], [4.4, 50.9]),
    "country": ([2, 49], [7, 53]),
    "date line": ([179, -18], [181, -16]),
    "pole": ([-180, 89], [180, 90]),
    "world": ([-180, -90], [180, 90]),
}


def on_the_sphere(places):
    demands = [0] + [1] * (len(places) - 1)
    return Instance(demands, 7, coordinates=places, distances="great-circle")


def stops_in(region, n=40):
    places = np.random.default_rng(0).uniform(*REGIONS[region], (n + 1, 2))
    places[places[:, 0] > 180, 0] -= 360
    return on_the_sphere(places)


def haversine(instance):
    lon, lat = np.radians(instance.coordinates).T
    across = np.outer(np.cos(lat), np.cos(lat)) * np.sin((lon[:, None] - lon) / 2) ** 2
    return 2 * RADIUS * np.arcsin(np.sqrt(np.sin((lat[:, None] - lat) / 2) ** 2 + across))


@pytest.mark.parametrize("region", REGIONS)
def test_python_and_kernels_agree_with_the_haversine(region):
    instance = stops_in(region)
    assert instance.distance_matrix() == pytest.approx(haversine(instance), rel=1e-11, abs=1e-7)
    assert make_metric(instance) == pytest.approx(instance.distance_matrix(), rel=1e-14)


def test_antipodes_are_half_way_round():
    instance = on_the_sphere([[10, 20], [-170, -20]])
    assert instance.distance(0, 1) == pytest.approx(np.pi * RADIUS, abs=1e-6)
    assert make_metric(instance)[0, 1] == pytest.approx(np.pi * RADIUS, abs=1e-6)


@pytest.mark.parametrize("region", REGIONS)
def test_neighbours_are_nearest_on_the_sphere(region):
    instance = stops_in(region)
    expected = np.argsort(haversine(instance)[1:, 1:], axis=1)[:, 1:6] + 1
    assert np.array_equal(nearest(instance, 5), expected)


def test_two_names_of_one_place_are_one_address():
    places = [[0, 0], [180, 5], [-180, 5], [10, 90], [-70, 90], [180, -5]]
    of = Addresses(on_the_sphere(places)).of
    assert of[0] == of[1] != of[2] == of[3]
    assert len(set(of)) == 3


def test_angles_are_compass_bearings_across_the_date_line():
    instance = on_the_sphere([[179.9, 0], [-179.9, 0], [179.9, 0.2], [179.7, 0]])
    metres = np.radians(0.2) * RADIUS
    expected = metres * np.array([[0, 0], [1, 0], [0, 1], [-1, 0]])
    assert instance.offsets == pytest.approx(expected, abs=1e-3)


def test_a_depot_at_the_pole_has_customers_all_round():
    x, y = on_the_sphere([[0, 90], [0, 89], [90, 89], [180, 89], [-90, 89]]).offsets[1:].T
    assert np.diff(np.unwrap(np.arctan2(y, x))) == pytest.approx([np.pi / 2] * 3)


@pytest.mark.parametrize("region", ["date line", "pole"])
def test_routes_cost_what_the_solver_says(region):
    instance = stops_in(region)
    routes = resolve("auto").solve(instance, run := Run(1, None, 300))
    assert is_feasible(instance, routes)
    assert run.trace[-1].cost == pytest.approx(cost(instance, routes))


@pytest.mark.slow  # for the time that it takes to compile
@pytest.mark.parametrize("region", REGIONS)
def test_computed_distances_give_the_same_search_as_a_table(region):
    table = stops_in(region)
    computed = replace(table, tabulate=False)
    assert computed.metric_kind == MetricKind.SPHERE
    solver = resolve("sisr")
    solver.warm_up(computed)
    assert solver.solve(computed, Run(1, None, 100)) == solver.solve(table, Run(1, None, 100))
