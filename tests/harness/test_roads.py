"""One-way distances, missing roads and the globe, everywhere outside our solvers."""

import re

import numpy as np
import pytest
from matplotlib.quiver import Quiver

import routelab
from routelab import InputError, Instance
from routelab.harness.instances.sources import load_cases
from tests.harness import users
from tests.support import INPUTS, needs_peer, optimum

ONE_WAY = INPUTS / "one-way-distances.vrp"
RING = Instance(
    [0, 1, 1, 1],
    3,
    matrix=[[0, 1, 5, 6], [9, 0, 1, 4], [np.inf, 7, 0, 1], [1, 8, np.inf, 0]],
    coordinates=[[0, 0], [1, 0], [1, 1], [0, 1]],
)
#: On both sides of the date line.
FIJI = Instance(
    [0, 1, 1, 1],
    3,
    coordinates=[[179.9, -16.8], [-179.9, -16.7], [179.7, -16.6], [-179.8, -16.9]],
    distances="great-circle",
)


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


@pytest.mark.parametrize(
    "filler", ["9999999", "1e30", "-1", "inf", "Infinity", "nan", "-", "X", "NA"]
)
def test_the_diagonal_of_a_file_may_hold_anything(filler, tmp_path):
    text = re.sub(r"(?m)(^|(?<= ))0(?= |\nDEMAND)", filler, ONE_WAY.read_text())
    assert text.count(filler) >= 8
    (tmp_path / "a.vrp").write_text(text.replace("CVRP", "ACVRP"))
    instance = routelab.read_instance(tmp_path / "a.vrp")
    assert instance.fingerprint == routelab.read_instance(ONE_WAY).fingerprint
    assert instance.distance([0, 1], [1, 0]).tolist() == [52, 43]


def test_a_route_is_judged_in_its_direction_and_a_missing_road_is_named():
    assert routelab.check(RING, [[1, 2, 3]]).cost == 4
    verdict = routelab.check(RING, [[1], [], [3, 2]])
    assert (verdict.status, verdict.cost) == ("infeasible", None)
    assert verdict.faults == (
        "route 3 goes from customer 3 to customer 2, where there is no road",
        "route 3 goes from customer 2 to the depot, where there is no road",
    )


@pytest.mark.parametrize("instance", [RING, FIJI], ids=["missing", "globe"])
def test_a_file_holds_missing_roads_and_the_globe(instance, tmp_path):
    routelab.write_instance(tmp_path / "a.vrp", instance)
    assert routelab.read_instance(tmp_path / "a.vrp").fingerprint == instance.fingerprint


def test_no_option_turns_degrees_into_a_plane():
    (case,) = load_cases([FIJI], distances="exact")
    assert case.instance.distances == "great-circle"
    with pytest.raises(InputError, match="never rounded"):
        load_cases([FIJI], distances="round")


def sparse(seed):
    """Fractional one-way distances, a third of them missing, and a duration limit."""
    rng = np.random.default_rng(seed)
    matrix = np.where(rng.random((7, 7)) < 0.3, np.inf, rng.integers(10, 999, (7, 7)) / 100)
    matrix[0, 1:4] = matrix[3:, 0] = 5.5
    return Instance([0, 1, 2, 3, 1, 2, 3], 6, matrix=matrix, duration_limit=25, service_times=0.5)


@pytest.mark.parametrize("peer", ["pyvrp", "ortools"])
def test_peers_find_the_optimum_on_roads(peer):
    needs_peer(peer)
    for instance in [routelab.read_instance(ONE_WAY), RING, FIJI, *map(sparse, range(3))]:
        result = routelab.solve(instance, peer, iterations=200 if peer == "pyvrp" else 40, time=1)
        assert result.cost == pytest.approx(optimum(instance))
        assert result.trace[0].cost < 3 * result.cost


@pytest.mark.parametrize("peer", ["ref-hgs", "ails2", "filo2"])
def test_other_peers_refuse_roads_and_name_those_that_can(peer):
    needs_peer(peer)
    two_way = Instance([0, 1, 1], 2, matrix=[[0, 1, 1], [1, 0, np.inf], [1, np.inf, 0]])
    refused = {"asymmetric": RING, "missing roads": two_way}
    if peer == "ref-hgs":
        assert routelab.solve(FIJI, peer, time=0.1).cost == pytest.approx(optimum(FIJI))
    else:
        refused["great-circle"] = FIJI
    for cause, instance in refused.items():
        with pytest.raises(InputError, match=f"{cause}.*auto, pyvrp and ortools can"):
            routelab.solve(instance, peer, time=1)


def test_a_program_gets_a_finite_matrix_and_the_results_know_the_direction(tmp_path):
    script = '#!/bin/sh\ngrep -v "^Route" "$1"\nprintf "Route #1: 1 2 3\\nCost 1\\n"\n'
    users.write(tmp_path / "show.sh", script, executable=True)
    solvers = [{"name": "show", "command": ["./show.sh", "{instance}"]}]
    users.run(tmp_path, solvers, instances=[RING, FIJI])
    rows = {row["distances"]: row for row in users.stored(tmp_path)}
    assert rows["matrix"]["cost"] == 4
    assert "ACVRP" in rows["matrix"]["output"]
    assert "\n0 1 5 6\n" in rows["matrix"]["output"]
    assert "\n43 7 0 1\n" in rows["matrix"]["output"]  # above 9 + 7 + 8 + 3 * 6
    assert "EXPLICIT" in rows["great-circle"]["output"]
    places = "select directed, list_max(x) - list_min(x) from all_places order by 1"
    globe, ring = routelab.query(places, tmp_path / "results").fetchall()
    assert globe == (False, pytest.approx(53_000, rel=0.02))
    assert ring[0]
    assert "great circles" in routelab.describe(tmp_path / "results")


def test_a_plot_has_arrows_only_where_the_direction_counts():
    def arrows(instance, routes):
        drawn = routelab.plot(instance, routes).axes[0].collections
        return [[each.U.tolist(), each.V.tolist()] for each in drawn if isinstance(each, Quiver)]

    assert arrows(RING, [[1, 2, 3]]) == [[[1, 0, -1, 0], [0, 1, 0, -1]]]
    assert arrows(RING, [[3, 2, 1]]) == [[[0, 1, 0, -1], [1, 0, -1, 0]]]
    assert arrows(FIJI, [[1, 2, 3]]) == []
