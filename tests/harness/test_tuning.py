"""`tune` from end to end, on functions and programs whose best values are known."""

import os
import signal
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

import routelab
from routelab import Cluster, Experiment, InputError
from routelab.harness.execution.tasks import UnfitNodeError
from routelab.harness.tuning import tuning as tuning_module
from tests.harness import users
from tests.support import cli

ONE = Cluster(1)
TRAIN = "generated:customers=12,count=6"
TEST = "generated:customers=13,count=6"
#: One long route is far better than one for each customer. `alone` says how many get their own.
SOLVER = """
import time

def solve(instance, alone=8, mode="sound", pause=0):
    time.sleep(pause)
    if mode == "crash":
        raise ValueError("no good")
    if mode == "cheat":
        return [list(range(1, instance.customers))]
    routes, load = [[c] for c in range(1, alone + 1)] + [[]], 0
    for c in range(alone + 1, instance.customers + 1):
        if load + instance.demands[c] > instance.capacity:
            routes, load = [*routes, []], 0
        routes[-1].append(c)
        load += instance.demands[c]
    return routes

def many(batch, alone):
    return [solve(instance, alone) for instance in batch]
"""
SPACE = {"alone": {"choices": [1, 6]}, "mode": ["sound", "crash", "cheat"]}
FILE = f"""
instances = "{TRAIN}"
test = "{TEST}"
iterations = 1
solvers = [{{ spec = "my.py:solve:pause=0.02", space = {{ alone = [0, 11], pause = [0.01, 0.03] }} }}]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    users.write(tmp_path / "my.py", SOLVER)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(tuning_module, "save_plot", lambda *_: None)  # it takes a second


def tune(solvers, trials=20, **settings):
    settings = {"instances": TRAIN, "test": TEST, "iterations": 1} | settings
    return routelab.tune(Experiment(solvers=solvers, **settings), trials, cluster=ONE)


def rows(sql):
    return routelab.query(sql).fetchall()


def test_the_best_is_found_tested_and_marked():
    entry = {"spec": "my.py:solve", "space": SPACE}
    tuning = tune([entry])
    (solver,) = tuning.solvers
    assert solver.best == "my.py:solve:alone=1,mode=sound"
    assert solver.toml == f'"{solver.best}"'
    assert f"{solver.best} is significantly ahead of my.py:solve (" in solver.test.verdict
    assert [row["p"] for row in solver.test.pairs.to_dicts()] == [0.0312]
    (counts,) = tuning.trials.to_dicts()
    assert (counts["trials"], counts["failed"]) == (7, 4)
    assert any("no further values" in note for note in tuning.trials.notes)
    assert rows("select distinct runs from trials where state = 'failed'") == [(1,)]
    assert rows("select count(*) from trial_runs") == [(solver.runs,)]

    # Trials are in no table. The winner is marked where it was tuned, under any name.
    assert rows("select count(distinct solver), count(*), max(trained_on) from runs") == [
        (2, 12, False)
    ]
    assert "was the best of 7 trials" in routelab.describe()
    assert "crash" not in routelab.experiment_file()
    later = ["my.py:solve", solver.best, {"spec": solver.best, "name": "Ours"}]
    routelab.run(Experiment(instances=TRAIN, solvers=later, iterations=1), cluster=ONE)
    marked = "select solver, count(*) from runs where trained_on group by 1 order by 1"
    assert rows(marked) == [("Ours", 6), (solver.best, 6)]
    assert any("was trained on 6 instances" in note for note in routelab.table("summary").notes)

    stored = rows("select count(*) from stored_trial_runs")
    again = tune([entry])
    assert again.solvers == tuning.solvers
    assert again.tally.computed == 0
    assert rows("select count(*) from stored_trial_runs") == stored


@pytest.mark.slow
def test_a_program_and_a_batch_have_no_defaults(tmp_path):
    source = """
    #!/bin/sh
    { [ "$3" = paired ] && echo "Route #1: 1 2" || printf 'Route #1: 1\\nRoute #2: 2\\n'
      for c in $(seq 3 $(($(awk '/DIMENSION/ {print $NF}' "$1") - 1))); do echo "Route #$c: $c"; done
    } > "$2"
    """
    users.write(tmp_path / "prog.sh", source, executable=True)
    command = ["./prog.sh", "{instance}", "{solution}", "{how}"]
    program = {"name": "prog", "command": command, "space": {"how": ["single", "paired"]}}
    batch = {"spec": "my.py:many", "batch": 4, "space": {"alone": [1, 9]}}
    tuning = tune([program, batch, "my.py:solve"], trials=2)
    assert [solver.name for solver in tuning.solvers] == ["prog:how=single", "my.py:many:alone=5"]
    assert tuning.solvers[0].best == "prog:how=paired"
    pasted = tomllib.loads(f"solver = {tuning.solvers[0].toml}")["solver"]
    assert pasted == {"name": "prog", "command": command, "grid": {"how": "paired"}}
    assert len(tuning.test.pairs.rows) == 3
    assert rows("select distinct batch from trial_runs order by 1") == [(2,), (4,), (None,)]


def test_the_winner_is_marked_however_its_numbers_are_written():
    users.write(Path("my.py"), SOLVER + "def whole(instance, k=8): return solve(instance, int(k))")
    tuning = tune([{"spec": "my.py:whole", "space": {"k": {"choices": [1.0, 6.0]}}}])
    assert tuning.solvers[0].best == "my.py:whole:k=1.0"
    later = ["my.py:whole:k=1", "my.py:whole:k=10"]
    routelab.run(Experiment(instances=TRAIN, solvers=later, iterations=1), cluster=ONE)
    assert rows("select distinct solver from runs where trained_on") == [("my.py:whole:k=1",)]


def test_a_solver_that_always_fails_has_no_best():
    tuning = tune([{"spec": "my.py:solve:mode=crash", "space": {"alone": [0, 5]}}], trials=2)
    assert tuning.solvers[0].best is None
    assert tuning.tally.total == 0
    assert "ValueError: no good" in tuning.trials.notes[-1]


@pytest.mark.slow
def test_a_changed_file_makes_the_trials_run_again(tmp_path):
    def solve(instance, worse=False):
        paired = (tmp_path / "best.txt").read_text() == str(worse)
        customers = range(3, instance.customers + 1)
        return ([[1, 2]] if paired else [[1], [2]]) + [[c] for c in customers]

    entry = {"spec": solve, "space": {"worse": [True, False]}}
    (tmp_path / "best.txt").write_text("True")
    assert tune([entry]).solvers[0].settings == {"worse": "true"}
    (tmp_path / "best.txt").write_text("False")
    assert tune([entry]).solvers[0].settings == {}


def test_an_edit_between_two_trials_stops_the_tuning(tmp_path, monkeypatch):
    open_trial = tuning_module.Search.open_trial

    def edit_and_open(search):
        if search.trials:
            users.write(tmp_path / "my.py", SOLVER + "# edited")
        open_trial(search)

    monkeypatch.setattr(tuning_module.Search, "open_trial", edit_and_open)
    with pytest.raises(UnfitNodeError, match="changed"):
        tune([{"spec": "my.py:solve", "space": {"alone": [0, 5]}}])


@pytest.mark.parametrize(
    ("entry", "settings", "message"),
    [
        ({"space": {"remved": [1.0, 5.0]}}, {}, "did you mean 'removed'"),
        ({"space": {"removed": [200, 300]}}, {}, "removed must be from 1 to 100"),
        ({"space": {"removed": [9, 3]}}, {}, "sisr: space.removed: .* 9 is not below 3"),
        ({"spec": "my.py:solve", "space": {"alon": [1, 3]}}, {}, "did you mean 'alone'"),
        ({"space": {}}, {}, "no solver has a `space`"),
        ({}, {"test": []}, "no `test` instances"),
        ({}, {"iterations": [1, 2]}, "several limits"),
        ({}, {"instances": users.PLAIN, "test": "copy.vrp"}, r"copy of `test` .* \(as plain\)"),
    ],
)
def test_what_cannot_be_tuned_is_refused_before_any_run(tmp_path, entry, settings, message):
    routelab.write_instance("copy.vrp", routelab.read_instance(users.PLAIN))
    with pytest.raises(InputError, match=message):
        tune([{"spec": "sisr", "space": {"removed": [2, 9]}} | entry], **settings)
    assert not (tmp_path / "results").exists()


def test_run_points_to_tune(tmp_path):
    users.write(tmp_path / "t.toml", FILE)
    with pytest.raises(InputError, match="`space`, which is for `routelab tune`"):
        routelab.run("t.toml")


@pytest.mark.slow
def test_a_killed_tuning_goes_on_through_one_start_of_ray(tmp_path):
    users.write(tmp_path / "t.toml", FILE)
    command = [sys.executable, "-m", "routelab", "tune", "t.toml", "--trials", "16"]
    with subprocess.Popen([*command, "--workers", "1"], start_new_session=True) as process:
        while len(list(tmp_path.glob("results/trial_runs/*.parquet"))) < 3:
            assert process.poll() is None
            time.sleep(0.05)
        os.killpg(process.pid, signal.SIGKILL)
    before = set(rows("select run_id, finished from trial_runs"))

    ended = cli(*command[3:], "--workers", 2, cwd=tmp_path)
    assert ended.stderr.count("Starting Ray") == 1
    assert "optuna" not in ended.stderr.lower()
    assert "is significantly ahead of my.py:solve:pause=0.02 (" in ended.stdout
    assert before < set(rows("select run_id, finished from trial_runs"))
    assert rows("select count(*), count(*) filter (state = 'running') from trials") == [(16, 0)]
    assert (tmp_path / "results/plots/t.png").read_bytes().startswith(b"\x89PNG")
