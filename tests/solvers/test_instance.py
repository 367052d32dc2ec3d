import numpy as np
import pytest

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
        ({"matrix": [[0, 1, 2], [1, 0, 3], [2, 4, 0]]}, "symmetric"),
        ({"distances": "rounded"}, "did you mean 'round'"),
    ],
)
def test_bad_data_is_refused_at_the_border(change, word):
    with pytest.raises(InputError, match=word):
        Instance(**{"demands": [0, 1, 1], "capacity": 2, "coordinates": LINE} | change)


@pytest.mark.parametrize("seed", range(7))
def test_nearest_matches_sorting_even_among_duplicate_points(seed):
    instance = random_instance(seed, 40)
    matrix = instance.distance_matrix()
    for customer, row in enumerate(nearest(instance, 5), 1):
        assert customer not in row
        assert len(set(row)) == 5
        assert (
            matrix[customer, row].tolist() == sorted(np.delete(matrix[customer], [0, customer]))[:5]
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
