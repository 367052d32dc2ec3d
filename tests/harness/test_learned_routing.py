"""Functions and instances from a Python session, batches, and reserved hardware."""

import os
import subprocess
import sys

import numpy as np
import pytest

import routelab
from routelab import Cluster, Experiment, InputError
from tests.harness.users import ALONE, PLAIN, run, stored, write
from tests.support import cli, cost, random_instance

SIZES = ["uniform:customers=20[:5]", "uniform:customers=50[:2]"]


def test_solve_takes_a_function():
    def pairs(instance, seed):
        return [1, 2, 0, 3, 4, 0, 5, 6, 0, seed]

    assert routelab.solve(PLAIN, solver=pairs, seed=7).routes == [[1, 2], [3, 4], [5, 6], [7]]


def test_a_closure_runs_on_instance_objects_and_reruns_when_its_variables_change(tmp_path):
    instances = [random_instance(0, 5), random_instance(0, 6)]
    weights, calls = np.array([1]), []

    def policy(instance):
        calls.append(0)
        print(len(calls))
        return [[c] for c in range(1, instance.customers + 1)][:: weights[0]]

    assert run(tmp_path, policy, instances=instances, time=30)[0].computed == 2
    assert run(tmp_path, policy, instances=instances, time=30)[0].computed == 0
    weights[0] = -1
    assert run(tmp_path, policy, instances=instances, time=30)[0].computed == 2
    found = {
        (row["solver"], row["instance"], row["routes"][0][0], row["output"])
        for row in stored(tmp_path)
    }
    assert found == {
        ("policy", f"instance/0000{k}", first, "1\n")
        for k, first in ((0, 1), (1, 1), (0, 5), (1, 6))
    }


def test_a_script_that_defines_its_solver_resumes_in_a_new_session(tmp_path):
    write(tmp_path / "script.py", f"""
        import routelab
        class Policy:
            def __call__(self, instance):
                return {ALONE} if "a" in {{"a", "b", "c"}} else None
        experiment = routelab.Experiment(instances={PLAIN!r}, solvers=[Policy()], iterations=1)
        print(routelab.run(experiment, cluster=routelab.Cluster(1)))
    """)  # fmt: skip
    for computed in (1, 0):
        printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
        assert f"computed={computed}, failed=0" in printed


def test_any_solver_takes_a_name_whose_version_follows_the_spec(tmp_path):
    def named(length):
        return {"spec": f"sublists:scorer=random,l={length}", "name": "Ours"}

    assert list(run(tmp_path, named(2))[1]) == ["Ours"]
    assert [run(tmp_path, named(length))[0].computed for length in (2, 3)] == [0, 1]
    with pytest.raises(InputError, match="two different solvers are called Ours"):
        run(tmp_path, [named(2), named(3)])


def test_a_batch_holds_one_size_and_each_instance_is_judged_alone(tmp_path):
    write(tmp_path / "my.py", """
        import numpy as np
        def warm_up(checkpoint):
            global LOADED
            LOADED = checkpoint
        def solve(batch, time_limit, checkpoint, unused=0):
            count, n = len(batch), batch.customers
            assert LOADED == checkpoint and time_limit == 30 * count
            assert batch.coordinates.shape == (count, n + 1, 2) and batch.capacity.shape == (count,)
            assert (batch.demands[-1] == batch[-1].demands).all()
            assert count != 1, "a crash"
            tours = np.zeros((count, 2 * n), int)
            tours[:, ::2] = np.arange(1, n + 1)
            tours[0, 0] = 1 if n == 20 else 2
            return tours
    """)  # fmt: skip
    entry = {"spec": "my.py:solve:unused=1", "batch": 2, "grid": {"checkpoint": ["a", "b"]}}
    tally, _ = run(tmp_path, entry, instances=SIZES, time=30)
    assert (tally.total, tally.failed) == (14, 4)
    rows = sorted(
        (row for row in stored(tmp_path) if "=b" in row["solver"]), key=lambda row: row["instance"]
    )
    assert [row["status"] for row in rows] == ["ok"] * 4 + ["error", "invalid", "ok"]
    assert [row["batch"] for row in rows] == [2, 2, 2, 2, 1, 2, 2]
    assert rows[0]["seconds"] == rows[1]["seconds"]
    assert rows[1]["cost"] == pytest.approx(
        cost(routelab.read_instances(SIZES[0])[1], rows[1]["routes"])
    )
    assert {row["limit"] for row in routelab.table("summary", tmp_path / "results").to_dicts()} == {
        "30s in batches of 2"
    }


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"spec": "savings", "batch": 2}, "only a Python function"),
        ({"spec": "savings", "cpus": 2}, "only your own"),
        ({"spec": "savings", "gpus": 1.5}, "whole number"),
        ({"spec": lambda instance: None, "cpus": 2}, "asks for 2 cores, and no node has that"),
    ],
)
def test_what_cannot_be_given_is_refused(entry, message, tmp_path):
    with pytest.raises(InputError, match=message):
        run(tmp_path, entry)
    assert not list(tmp_path.rglob("*.parquet"))


@pytest.mark.slow
def test_ray_reserves_gpus_and_cores(tmp_path):
    write(tmp_path / "my.py", f"""
        import os, time
        def solve(instance):
            began = time.time()
            time.sleep(0.4)
            gpus = os.environ.get("CUDA_VISIBLE_DEVICES") or "none"
            print(began, time.time(), gpus, len(os.sched_getaffinity(0)))
            return {ALONE}
    """)  # fmt: skip
    cores = min(len(os.sched_getaffinity(0)), 2)
    environment = os.environ | {"RAY_OVERRIDE_RESOURCES": '{"GPU": 1}'}

    def run_with(*needs, code=0):
        entries = ", ".join(f'{{spec = "my.py:solve", {each}}}' for each in needs)
        write(
            tmp_path / "x.toml",
            f"instances = {PLAIN!r}\nseeds = 3\niterations = 1\nsolvers = [{entries}]",
        )
        return cli("run", "x.toml", "--workers", 2, code=code, cwd=tmp_path, env=environment)

    run_with("gpus = 1", "cpus = 2")
    rows = stored(tmp_path)
    seen = {(row["budget"], *row["output"].split()[2:]) for row in rows}
    assert seen == {("1it on 1 GPU and 1 core", "0", "1"), ("1it on 2 cores", "none", str(cores))}
    moments = [float(t) for span in sorted(row["output"].split()[:2] for row in rows) for t in span]
    assert moments == sorted(moments)  # no two ran at once
    assert "no node has that" in run_with("gpus = 2", code=2).stderr


def test_solve_many_returns_arrays_in_the_order_given():
    rng = np.random.default_rng(0)
    depot, locs, demand = rng.random((4, 2)), rng.random((4, 9, 2)), rng.integers(1, 10, (4, 9))
    depot[3], locs[3], demand[3] = depot[0], locs[0], demand[0]
    costs, tours = routelab.solve_many(depot, locs, demand, 20, "savings", cluster=Cluster(1))
    for k in range(4):
        instance = routelab.Instance([0, *demand[k]], 20, coordinates=[depot[k], *locs[k]])
        verdict = routelab.check(instance, tours[k])
        assert (verdict.feasible, verdict.cost) == (True, costs[k])
        assert costs[k] == routelab.solve(instance, "savings").cost
    with pytest.raises(InputError, match="demand must have shape"):
        routelab.solve_many(depot, locs, demand[:, 1:], 20)
    with pytest.raises(InputError, match="an Instance"):
        Experiment(instances=[depot])
