"""`run --shard K/N`."""

import contextlib
import errno
import fcntl
import random
from collections import Counter

import pytest

import routelab
from routelab import Cluster, Experiment, InputError
from routelab.harness.experiments.plan import Plan
from routelab.harness.experiments.shards import Shard
from tests.harness.users import ALONE, write


def jobs_of(experiment, folder, shard=None, workers=1):
    plan = Plan(experiment, Cluster(workers), folder, shard=shard)
    return list(plan.jobs(set(plan.ids())))


def shards_of(experiment, folder, count):
    return [jobs_of(experiment, folder, Shard(k, count)) for k in range(1, count + 1)]


def calls(jobs):
    """Each call of a solver, with the runs in it."""
    return Counter(
        tuple((row["instance"], row["solver"], row["budget"], row["seed"]) for row in job.rows)
        for job in jobs
    )


def uniform(*sizes, count):
    return [f"uniform:customers={size},capacity=30,count={count}" for size in sizes]


@pytest.mark.parametrize("seed", range(8))
def test_shards_make_exactly_the_calls_of_the_whole_experiment(tmp_path, seed):
    draw = random.Random(seed)
    write(tmp_path / "my.py", "def solve(batch): ...")
    experiment = Experiment(
        instances=uniform(*draw.sample(range(5, 60), 3), count=draw.randint(1, 9)),
        solvers=["savings", "hgs", {"spec": "my.py:solve", "batch": draw.randint(1, 4)}],
        time=["0.1n", 2][: draw.randint(1, 2)],
        seeds=draw.randint(1, 3),
        folder=tmp_path,
    )
    shards = shards_of(experiment, tmp_path, draw.randint(1, 9))
    assert sum(map(calls, shards), Counter()) == calls(jobs_of(experiment, tmp_path))


def test_compared_runs_share_a_shard_and_shards_cost_the_same(tmp_path):
    instances = uniform(10, 30, 100, 400, count=3)
    experiment = Experiment(instances=instances, solvers=["hgs", "sisr"], time="0.1n", seeds=3)
    shards = shards_of(experiment, tmp_path, 7)
    pairs = [{(job.rows[0]["instance"], job.rows[0]["seed"]) for job in jobs} for jobs in shards]
    assert sum(map(len, pairs)) == 12 * 3
    works = [sum(job.work for job in jobs) for jobs in shards]
    assert max(works) < 1.25 * sum(works) / 7


def test_a_grid_on_one_instance_is_spread_too(tmp_path):
    grid = {"spec": "hgs", "grid": {"population": list(range(10, 22))}}
    experiment = Experiment(instances=uniform(20, count=1), solvers=[grid], time=5)
    assert [len(jobs) for jobs in shards_of(experiment, tmp_path, 4)] == [3, 3, 3, 3]


def test_the_split_does_not_depend_on_the_cores_of_the_node(tmp_path):
    experiment = Experiment(instances=uniform(20, 50, count=3), solvers=["best-sublists", "hgs"])
    small, large = (jobs_of(experiment, tmp_path, Shard(2, 3), workers) for workers in (1, 64))
    assert [job.rows[0]["instance"] for job in small]
    assert sorted((job.rows[0]["instance"], job.rows[0]["solver"]) for job in small) == sorted(
        (job.rows[0]["instance"], job.rows[0]["solver"]) for job in large
    )


def test_shards_that_are_given_one_folder_are_read_together_and_resume(tmp_path):
    write(tmp_path / "my.py", f"def solve(instance): return {ALONE}")
    experiment = Experiment(
        instances=uniform(5, count=3), solvers="my.py:solve", time=1, folder=tmp_path
    )
    results = tmp_path / "results"
    first = routelab.run(experiment, results, Cluster(1), shard="1/2")
    second = routelab.run(experiment, results, Cluster(1), shard=(2, 2))
    again = routelab.run(experiment, results, Cluster(1), shard="1/2")
    assert [(each.total, each.computed) for each in (first, second, again)] == [
        (2, 2),
        (1, 1),
        (2, 0),
    ]
    assert sorted(each.name for each in results.iterdir()) == ["shard-1-of-2", "shard-2-of-2"]
    counts = "select count(distinct instance), count(*), count(distinct version) from runs"
    assert routelab.query(counts, results / "*").fetchall() == [(3, 3, 1)]
    assert routelab.query(counts, results).fetchall() == [(3, 3, 1)]
    assert routelab.query(counts, tmp_path / "res*").fetchall() == [(3, 3, 1)]
    assert routelab.run(experiment, results, Cluster(1), shard="9/9").total == 0


@pytest.mark.parametrize(
    ("shard", "cause"),
    [
        ("0/4", "from 1 to 4"),
        ("5/4", "from 1 to 4"),
        ("/4", "write K/N"),
        ("", "write K/N"),
        (3, "write K/N"),
        ((1.5, 2), "write K/N"),
        ("1/0", "N must be"),
        ("1/999999999", "N must be"),
    ],
)
def test_a_bad_shard_is_refused(tmp_path, shard, cause):
    experiment = Experiment(instances=uniform(5, count=1), solvers="savings")
    with pytest.raises(InputError, match=cause):
        routelab.run(experiment, tmp_path / "results", shard=shard)
    assert not (tmp_path / "results").exists()


def test_a_run_without_shards_says_that_it_does_not_reuse_them(tmp_path, capsys):
    experiment = Experiment(instances="generated:customers=5", solvers="savings")
    Shard(1, 2).folder(tmp_path).mkdir()
    routelab.run(experiment, tmp_path, dry_run=True, shard="1/2")
    assert "holds shards" not in capsys.readouterr().err
    routelab.run(experiment, tmp_path, dry_run=True)
    assert "holds shards" in capsys.readouterr().err


def test_shards_do_not_redo(tmp_path):
    experiment = Experiment(instances=uniform(5, count=1), solvers="savings")
    with pytest.raises(InputError, match="new results folder"):
        routelab.run(experiment, tmp_path, shard="1/2", redo="savings")


def test_shards_that_read_different_files_are_one_version_until_they_disagree(tmp_path):
    reads = "[open(name).read() for name in ('all.txt', f'{instance.customers}.txt')]"
    write(tmp_path / "my.py", f"def solve(instance):\n    {reads}\n    return {ALONE}")
    for name in ("all", "5", "6"):
        write(tmp_path / f"{name}.txt", name)
    settings = {"instances": uniform(5, 6, count=1), "solvers": "my.py:solve", "time": 1}

    def shown_after(*shards):
        with contextlib.chdir(tmp_path):
            for shard in shards:
                routelab.run(Experiment(**settings), "results", Cluster(1), shard=shard)
        return [row["runs"] for row in routelab.table("summary", tmp_path / "results").to_dicts()]

    assert shown_after("1/2", "2/2") == [2]
    write(tmp_path / "all.txt", "changed")
    assert shown_after("1/2") == [1]
    assert shown_after("2/2") == [2]


def test_a_file_system_without_locks_will_do(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)
    write(tmp_path / "my.py", f"def solve(instance): return {ALONE}")
    experiment = Experiment(
        instances=uniform(5, count=1), solvers="my.py:solve", time=1, folder=tmp_path
    )
    routelab.run(experiment, tmp_path / "results", Cluster(1), shard="1/1")
    assert routelab.query("select status from runs", tmp_path / "results").fetchall() == [("ok",)]
