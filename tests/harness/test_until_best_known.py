import pytest

import routelab
from routelab import Cluster, Experiment, InputError
from routelab.harness.experiments import contenders
from routelab.harness.experiments.config import read_experiment
from routelab.harness.instances.catalogue import catalogue, published_cost
from tests.harness.made_up import row, store
from tests.harness.users import PAIRS, write

INSTANCE = "generated:customers=150,count=1"
STOPPING = {"spec": "hgs", "iterations": 200, "until_best_known": True}


def run(folder, *solvers):
    experiment = Experiment(instances=INSTANCE, solvers=solvers, folder=folder)
    return routelab.run(experiment, folder / "results", Cluster(1))


def test_a_run_ends_at_the_cost_and_is_the_same_up_to_then(tmp_path, monkeypatch):
    results = tmp_path / "results"
    run(tmp_path, STOPPING | {"until_best_known": False})
    sql = "select iteration, cost from traces where iteration > 0 order by cost desc"
    (iteration, cost), (later, lower), *_ = routelab.query(sql, results).fetchall()

    monkeypatch.setattr(contenders, "published_cost", lambda _: cost)
    assert run(tmp_path, STOPPING).computed == 1
    assert run(tmp_path, STOPPING).computed == 0
    monkeypatch.setattr(contenders, "published_cost", lambda _: lower)
    assert run(tmp_path, STOPPING).computed == 1

    sql = "select iterations, cost from runs where budget = '200it or best known' order by 1"
    assert routelab.query(sql, results).fetchall() == [(iteration, cost), (later, lower)]


def test_tables_keep_such_runs_apart_and_carry_their_gap_on(tmp_path):
    limits = {"time_limit": None, "iteration_limit": 100, "budget": "100it or best known"}
    arrived = row("hgs", "p", 1000, trace=[(1, 1000, 5)], **limits) | {"iterations": 5}
    full = row("hgs", "p", 1020, seed=2, trace=[(1, 1020, 5)], **limits)
    store(tmp_path, [arrived, full, row("hgs", "p", 1010, **limits | {"budget": "100it"})])
    effort = routelab.table("effort", tmp_path)
    gaps = {
        line["at"]: line["mean_gap"]
        for line in effort.to_dicts()
        if (line["axis"], line["solver"]) == ("iteration", "hgs @ 100it or best known")
    }
    assert gaps == {10: 1, 30: 1, 100: 1}
    assert any("effort is not equal" in note for note in effort.notes)
    assert "or fewer if it reached the best-known cost" in routelab.describe(tmp_path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"time": 1}, "no time limit"),
        ({"iterations": None}, "takes iterations"),
        ({"spec": "my.py:solve"}, "only our own solvers"),
        ({}, "takes a published instance"),
    ],
)
def test_it_is_refused_where_it_could_mislead(change, cause, tmp_path):
    write(tmp_path / "my.py", f"def solve(instance): return {PAIRS}")
    with pytest.raises(InputError, match=cause):
        run(tmp_path, STOPPING | change)


def test_a_limit_from_the_command_line_replaces_it(tmp_path):
    write(file := tmp_path / "e.toml", 'solvers = [{ spec = "hgs", until_best_known = true }]')
    assert read_experiment(file).solvers[0].until_best_known
    assert not read_experiment(file, time=1).solvers[0].until_best_known


def test_a_published_cost_does_not_hold_under_a_fleet_limit():
    known = catalogue()["x-n101-k25"]
    assert published_cost(known.fingerprint) == known.cost
    assert published_cost(f"{known.fingerprint}-k25") is None
