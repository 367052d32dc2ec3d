from math import inf

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from routelab.solvers import InputError, Instance
from routelab.solvers.generate import DEMANDS, POSITIONS, Recipe, generate
from routelab.solvers.metric import make_metric
from routelab.solvers.neighbours import Renumbered, nearest
from routelab.solvers.sources import source_hash
from tests.support import cost, random_instance

LINE = [[0, 0], [2.5, 0], [4.2, 0]]


@pytest.mark.parametrize(
    ("convention", "expected"), [("round", [3, 4]), ("exact", [2.5, 4.2]), ("ceil", [3, 5])]
)
def test_python_and_kernels_agree_on_each_convention(convention, expected):
    instance = Instance([0, 1, 1], 2, coordinates=LINE, distances=convention)
    assert instance.distance(0, [1, 2]).tolist() == expected
    assert np.array_equal(make_metric(instance), instance.distance_matrix())


def test_only_integer_coordinates_round_by_default():
    assert Instance([0, 1, 1], 2, coordinates=LINE).distances == "exact"
    assert Instance([0, 1, 1], 2, coordinates=np.round(LINE)).distances == "round"


@pytest.mark.parametrize(
    ("change", "word"),
    [
        ({"demands": [0, 1]}, "shape"),
        ({"demands": [0, -1, 1]}, "demands"),
        ({"demands": [1, 1, 1]}, "depot"),
        ({"demands": [0, "x", 1]}, "numeric"),
        ({"capacity": float("nan")}, "nan"),
        ({"capacity": 0.5}, "capacity"),
        ({"coordinates": [[0, 0], [1, np.inf], [2, 2]]}, "inf"),
        ({"vehicles": 1.5}, "whole"),
        ({"capacity": 1, "vehicles": 1}, "vehicles"),
        ({"duration_limit": 8}, "duration"),
        ({"matrix": [[0, 1, inf], [1, 0, inf], [2, 4, 0]]}, "from the depot to customer 2"),
        ({"matrix": [[0, 1, 2], [inf, 0, inf], [2, 4, 0]]}, "from customer 1 to the depot"),
        ({"matrix": [[0, 1, 2], [1, 0, -inf], [2, 4, 0]]}, r"-inf \(row 2, column 3\)"),
        ({"matrix": [[0, 1, 2], [1, 0, np.nan], [2, 4, 0]]}, r"nan \(row 2, column 3\)"),
        ({"coordinates": [[0, 0], [9, 91], [2, 2]], "distances": "great-circle"}, "latitudes"),
        ({"coordinates": [[0, 0], [181, 9], [2, 2]], "distances": "great-circle"}, "longitudes"),
        ({"matrix": [[0, 1, 2], [1, 0, -3], [2, -3, 0]]}, r"-3 \(row 2, column 3\)"),
        ({"demands": [0, 1, np.nan]}, r"nan \(customer 2\)"),
        ({"distances": "rounded"}, "did you mean 'round'"),
    ],
)
def test_bad_data_is_refused_at_the_border(change, word):
    with pytest.raises(InputError, match=word):
        Instance(**{"demands": [0, 1, 1], "capacity": 2, "coordinates": LINE} | change)


def with_demands(demands, capacity):
    return Instance([0, *demands], capacity, coordinates=np.zeros((len(demands) + 1, 2)))


def printed(form):
    return lambda d, q: [float(form(value)) for value in np.float32(d / q)]


DIVISIONS = {
    "double": lambda d, q: d / q,
    "single": lambda d, q: np.float32(d) / np.float32(q),
    "reciprocal": lambda d, q: np.float32(d) * np.float32(1 / q),
    "shortest": printed(str),
    "eight decimals": printed("{:.8f}".format),
    "six decimals": printed("{:f}".format),
    "six digits": printed("{:g}".format),
}


@pytest.mark.parametrize("division", DIVISIONS)
def test_demands_over_the_capacity_are_recovered_exactly(division):
    rng = np.random.default_rng(0)
    large = [] if "six" in division or division in ("shortest", "eight decimals") else [20_011]
    for capacity in [15, 30, 50, 206, 997, *large]:
        for most in (9, capacity):
            demands = rng.integers(1, most + 1, 20)
            instance = with_demands(DIVISIONS[division](demands, capacity), 1)
            assert instance.demands[1:].tolist() == (demands / capacity).tolist()
            assert instance.capacity == 1


def test_decimals_in_single_precision_are_recovered():
    instance = with_demands(np.float32([0.1, 2.3, 7]), np.float32(9.4))
    assert instance.demands.tolist() == [0, 0.1, 2.3, 7]
    assert instance.capacity == 9.4


@pytest.mark.parametrize("capacity", [10**power for power in range(2, 12)])
def test_an_overload_of_one_unit_stays_an_overload(capacity):
    for tenths in range(1, 10):
        part = capacity * tenths // 10
        demands = np.array([part + 1, capacity - part])
        forms = [(demands, capacity), (demands / 10, capacity / 10)]
        if part + 1 != 80_000_001:  # 0.80000001 and 0.2 are also how float32 prints 4/5 and 1/5
            forms.append((demands / capacity, 1))
        if capacity <= 10**6:  # beyond, float32 has lost the unit
            forms.append((np.float32(demands / capacity), 1))
        for form in forms:
            with pytest.raises(InputError, match="at least 2 vehicles"):
                Instance([0, *form[0]], form[1], coordinates=LINE, vehicles=1)


@pytest.mark.parametrize("capacity", [1, 3.3])
@pytest.mark.parametrize("kind", [np.float32, np.float64])
def test_demands_that_nothing_simpler_explains_stay_as_they_are(kind, capacity):
    demands = np.random.default_rng(0).random(30).astype(kind)
    assert with_demands(demands, capacity).demands[1:].tolist() == demands.tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_duration_limit_is_refused_only_if_no_detour_meets_it(seed):
    plain = random_instance(seed, 5, "matrix")
    service_times = np.append(0, np.random.default_rng(seed).integers(0, 5, 5))
    arrivals = shortest_path(plain.matrix + service_times[:, None])[0]
    least = (2 * arrivals + service_times).max()
    data = {"matrix": plain.matrix, "service_times": service_times}
    assert Instance(plain.demands, 99, duration_limit=least, **data).duration_limit == least
    with pytest.raises(InputError, match=f"takes {least:g},"):
        Instance(plain.demands, 99, duration_limit=least - 1, **data)


@pytest.mark.parametrize("seed", range(7))
def test_nearest_matches_sorting_even_among_duplicate_points(seed):
    instance = random_instance(seed, 40)
    matrix = instance.distance_matrix()
    for customer, row in enumerate(nearest(instance, 4), 1):
        assert customer not in row
        assert len(set(row)) == 4
        assert (
            matrix[customer, row].tolist() == sorted(np.delete(matrix[customer], [0, customer]))[:4]
        )


def test_renumbering_keeps_costs_and_can_be_undone():
    instance, routes = random_instance(0, 9), [[1, 5, 9], [2, 3], [4, 8, 7, 6]]
    inner = Renumbered(instance)
    assert cost(inner.instance, inner.inward(routes)) == cost(instance, routes)
    assert inner.outward(inner.inward(routes)) == routes


@pytest.mark.parametrize("demands", DEMANDS)
@pytest.mark.parametrize("positions", POSITIONS)
def test_generated_instances_follow_their_recipe(demands, positions):
    recipe = Recipe(200, 3, "central", positions, demands, route_length=8)
    instance = generate(recipe)
    assert instance.fingerprint == generate(recipe).fingerprint
    assert instance.coordinates[0].tolist() == [500, 500]
    assert len(np.unique(instance.coordinates, axis=0)) == 201
    assert (
        instance.capacity / instance.demands[1:].mean() == pytest.approx(8, abs=0.3)
        or demands == "many-small"
    )
    if demands[0].isdigit():
        low, high = map(int, demands.split("-"))
        assert low <= instance.demands[1:].min() < instance.demands.max() <= high


def test_clustered_customers_stand_closer_together():
    def spacing(positions):
        instance = generate(Recipe(300, 1, positions=positions))
        return instance.distance(np.arange(1, 301), nearest(instance, 1)[:, 0]).mean()

    assert spacing("clustered") < 0.8 * spacing("random")


def test_an_edit_to_a_callee_changes_the_callers_hash_and_no_other(monkeypatch):
    from routelab.solvers import sources

    modules = ("routelab.solvers.genetic.hgs", "routelab.solvers.savings.construction")
    before, read = list(map(source_hash, modules)), sources._source
    monkeypatch.setattr(
        sources, "_source", lambda name: read(name) + "#" * name.endswith("swap_star")
    )
    after = list(map(source_hash.__wrapped__, modules))
    assert after[0] != before[0]
    assert after[1] == before[1]


def test_towns_are_far_more_uneven_than_random_positions():
    def unevenness(positions):
        instance = generate(Recipe(2000, positions=positions))
        customers = np.arange(1, 2001)[:, None]
        return np.log(instance.distance(customers, nearest(instance, 8)).mean(axis=1)).std()

    assert unevenness("towns") > 2 * unevenness("random")
