"""One-way distances, missing roads and the globe, everywhere outside our solvers."""

import numpy as np
import pytest

import routelab
from routelab import InputError


def roads(customers, seed=1):
    return routelab.read_instances(f"roads:customers={customers},seed={seed}")[0]


@pytest.mark.parametrize("seed", range(1, 6))
def test_generated_roads_are_one_way_shortest_paths_between_the_usual_customers(seed):
    instance = roads(60, seed)
    (plane,) = routelab.read_instances(f"generated:customers=60,seed={seed}")
    matrix = instance.matrix
    assert np.array_equal(instance.coordinates, plane.coordinates)
    assert np.array_equal(instance.demands, plane.demands)
    assert not (matrix % 1).any()
    assert (matrix != matrix.T).mean() > 0.5
    assert (matrix <= (matrix[:, :, None] + matrix).min(axis=1)).all()
    assert (matrix >= plane.distance_matrix()).all()
    assert roads(60, seed).fingerprint == instance.fingerprint


def test_generated_roads_read_back_from_their_files(tmp_path):
    (path,) = routelab.generate(tmp_path, 30, roads=True)
    assert path.name == "R-n31-s1.vrp"
    assert "TYPE : ACVRP" in path.read_text()
    assert routelab.read_instance(path).fingerprint == roads(30).fingerprint
    with pytest.raises(InputError, match="10,000"):
        roads(10_001)
