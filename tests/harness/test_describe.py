"""A results folder says how its runs were made."""

import shutil
import sys
from pathlib import Path

import routelab
from tests.harness.users import ALONE, PLAIN, run, stored, write
from tests.support import cli

EXPERIMENT = """
    instances = ["data/*.vrp", "generated:customers=10,count=4[:2]"]
    seeds = [3, 4, 5, 9]
    iterations = 5
    solvers = [
        { spec = "sublists:scorer=random", name = "Ours", grid = { l = [2] } },
        { spec = "my.py:solve:width=3", time = "9n" },
        { name = "it", command = ["sh", "-c", "exit 1", "{instance}", "two\\\\nlines"] },
    ]
"""


def test_the_printed_experiment_runs_again_from_a_folder_that_has_moved(tmp_path):
    write(tmp_path / "a/lab/x.toml", EXPERIMENT)
    write(
        tmp_path / "a/lab/my.py", f"def solve(instance, seed=0, width=1, depth=2.5): return {ALONE}"
    )
    write(tmp_path / "a/lab/data/plain.vrp", Path(PLAIN).read_text())
    for _ in range(2):
        cli("run", "lab/x.toml", "--workers", 1, "--retry-failed", code=1, cwd=tmp_path / "a")
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    assert [file.name for file in (moved / "results/experiments").iterdir()] == ["001.toml"]

    text = cli("describe", "--toml", cwd=moved).stdout
    assert "by: routelab run lab/x.toml --workers 1" in text
    assert "width=3, depth=2.5" in text
    assert str(tmp_path) not in text
    write(moved / "again.toml", text)
    assert "36 runs, 0 still to do" in cli("run", "again.toml", "--dry-run", cwd=moved).stdout
    assert (
        "36 runs, 0 still"
        in cli("run", "results/experiments/001.toml", "--dry-run", cwd=moved).stdout
    )

    paragraph = cli("describe", cwd=moved).stdout
    for words in (
        "3 instances (7 to 10 customers, distances rounded",
        "Ours:l=2 (sublists:l=2,scorer=random; l=2, scorer=random)",
        "my.py:solve:width=3 had 9 s for each customer",
        "Each solver ran with seeds 3 to 5 and 9 on each instance",
        "up to 1 run at a time",
        f"Python {sys.version.split()[0]}",
        "GiB",
    ):
        assert words in paragraph
    assert "Ours" not in cli("describe", "--solver", "my*", cwd=moved).stdout


def test_seeds_are_stated_truly_where_they_differ(tmp_path):
    run(tmp_path, "savings", instances="generated:customers=10,count=3")
    run(tmp_path, "savings", instances="generated:customers=10", seeds=3)
    assert len(stored(tmp_path)) == 5
    paragraph = routelab.describe(tmp_path / "results")
    assert "seed 1 on 2 instances, and seeds 1 to 3 on 1 instance." in paragraph
    assert "count=3" in routelab.experiment_file(tmp_path / "results", 1)
    assert "seeds = [1, 2, 3]" in routelab.experiment_file(tmp_path / "results")
