"""`vary`, and picking a solver that an experiment file declares."""

import pytest

import routelab
from routelab import Cluster, Experiment, InputError
from routelab.harness.results.store import add_missing
from tests.harness import made_up, users

ONE = Cluster(1)
SOLVER = f"""
def solve(instance, paired=True, unused=1):
    return {users.PAIRS} if paired else {users.ALONE}
"""
PROGRAM = """
#!/bin/sh
printf 'Route #1: 1 2\\nRoute #2: 3 4\\nRoute #3: 5 6\\nRoute #4: 7\\n' > "$2"
"""
FILE = f"""
instances = "{users.PLAIN}"
iterations = 1
solvers = [
    "savings",
    {{ spec = "my.py:solve", grid = {{ unused = [1, 2] }} }},
    {{ name = "prog", command = ["./prog.sh", "{{instance}}", "{{solution}}", "{{x}}"], grid = {{ x = [1, 2] }} }},
]
"""


def test_vary_changes_one_parameter_at_a_time(tmp_path):
    users.write(tmp_path / "my.py", SOLVER)
    entry = {"spec": "my.py:solve:unused=2", "vary": {"paired": False, "unused": [1, 2, 3]}}
    # One of them is stored already, and is still known as a change.
    users.run(tmp_path, ["my.py:solve:unused=3"])
    tally, rows = users.run(tmp_path, [entry])
    assert tally.computed == 3
    assert set(rows) == {"solve:paired=false,unused=2", *(f"solve:unused={k}" for k in (1, 2, 3))}
    table = made_up.table("ablation", tmp_path / "results", "change")
    assert list(table) == ["none", "paired=false", "unused=1", "unused=3"]
    assert {row["solver"] for row in table.values()} == {"my.py:solve:unused=2"}
    assert [row["worse"] for row in table.values()] == [None, 1, 0, 0]


def test_the_ablation_is_paired_and_corrected(tmp_path):
    changes = {"s": 0, "s:a=1": 10, "s:b=1": -1, "other": 50}
    rows = [
        made_up.row(solver, f"i{k}", 1100 + 100 * k + change * (k + 1))
        for solver, change in changes.items()
        for k in range(7)
    ]
    made_up.store(tmp_path, rows)
    facts = [
        {"task_id": key, "solver": f"s:{key}=1", "base": "s", "parameter": key, "value": "1"}
        for key in "ab"
    ]
    add_missing(tmp_path, "variations", facts)
    table = made_up.table("ablation", tmp_path, "change")
    assert [row["mean_gap"] for row in table.values()] == [40, 44, 39.6]
    assert [row["difference"] for row in table.values()] == [None, 4, -0.4]
    assert table["a=1"]["ci95"] == pytest.approx(1.998, abs=0.001)
    assert table["b=1"]["better"] == 7
    assert table["a=1"]["p_holm"] == pytest.approx(2 * 2 / 2**7, abs=1e-4)


def test_a_parameter_is_varied_or_in_a_grid():
    with pytest.raises(InputError, match="a is in vary, so its grid can hold only one value"):
        Experiment(solvers=[{"spec": "s", "grid": {"a": [1, 2]}, "vary": {"a": 3}}])


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        (["prog"], ["prog:x=1", "prog:x=2"]),
        (["prog:x=7", "here.py:solve"], ["here.py:solve", "prog:x=7"]),
        (["my.py:solve"], ["my.py:solve:unused=1", "my.py:solve:unused=2"]),
    ],
)
def test_solver_picks_what_the_file_declares(tmp_path, monkeypatch, asked, expected):
    monkeypatch.chdir(tmp_path)
    users.write(tmp_path / "here.py", SOLVER)
    users.write(tmp_path / "sub/my.py", SOLVER)
    users.write(tmp_path / "sub/prog.sh", PROGRAM, executable=True)
    users.write(tmp_path / "sub/e.toml", FILE)
    tally = routelab.run(routelab.read_experiment("sub/e.toml", solvers=asked), "results", ONE)
    assert tally.failed == 0
    assert sorted(row["solver"] for row in users.stored(tmp_path)) == expected
    (tmp_path / "again.toml").write_text(routelab.experiment_file())
    assert routelab.run("again.toml", "results", ONE).computed == 0
