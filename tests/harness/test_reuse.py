"""A stored run is reused only if nothing that its solver read has changed."""

import importlib.util
import shutil
import subprocess
import sys

import pytest

import routelab
from routelab import Cluster, InputError
from routelab.harness.execution.tasks import UnfitNodeError
from routelab.harness.registry.resolve import resolve
from tests.harness.users import PLAIN, run, stored, write
from tests.support import needs

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux shows every file")


def routes(count):
    """Source code of a solution with that many routes, 4 to 7."""
    pairs = [[2 * k + 1, 2 * k + 2] for k in range(7 - count)]
    return str(pairs + [[c] for c in range(2 * len(pairs) + 1, 8)])


def sol(count):
    return "".join(
        f"Route #{k}: {' '.join(map(str, r))}\n" for k, r in enumerate(eval(routes(count)), 1)
    )


def check_follows(folder, solver, change):
    """`change(count)` makes the solver's answer one of that many routes."""

    def computed_and_shown():
        tally, _ = run(folder, [solver], time=30)
        (row,) = routelab.table("summary", folder / "results").to_dicts()
        assert (tally.failed, row["runs"]) == (0, 1)
        return tally.computed

    change(7)
    assert computed_and_shown() == 1
    write(folder / "unrelated.py", "x = 1")
    write(folder / "unrelated.txt", "x")
    assert computed_and_shown() == 0
    change(5)
    assert computed_and_shown() == 1
    assert [len(row["routes"]) for row in stored(folder)] == [7, 5]


READERS = {
    "as it loads": "ROUTES = open(HERE + '/best.pt').read()\ndef solve(instance): return eval(ROUTES)",
    "as it runs": "def solve(instance): return eval(open('best.pt').read())",
    "from C": """
        import ctypes
        def solve(instance):
            descriptor = ctypes.CDLL(None).open(b'best.pt', 0)
            return eval(os.read(descriptor, 1000))
    """,
    "in a child": """
        import subprocess
        def solve(instance): return eval(subprocess.check_output(['cat', 'best.pt']))
    """,
}


@linux_only
@pytest.mark.parametrize("how", READERS)
def test_a_checkpoint_that_the_code_opens(how, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "my.py", READERS[how])
    source = (tmp_path / "my.py").read_text()
    write(tmp_path / "my.py", f"import os\nHERE = os.path.dirname(__file__)\n{source}")
    check_follows(tmp_path, "my.py:solve", lambda n: write(tmp_path / "best.pt", routes(n)))


@pytest.mark.parametrize("seccomp", ["1", "0"])
def test_a_helper_on_the_python_path_and_a_checkpoint_in_a_grid(seccomp, tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTELAB_SECCOMP", seccomp)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "elsewhere"))
    write(tmp_path / "a/my.py", "import far\ndef solve(instance): return far.ROUTES")
    check_follows(
        tmp_path / "a",
        "my.py:solve",
        lambda n: write(tmp_path / "elsewhere/far.py", f"ROUTES = {routes(n)}"),
    )
    write(tmp_path / "b/my.py", "def solve(instance, model): return eval(open(model).read())")
    entry = {"spec": "my.py:solve", "grid": {"model": [str(tmp_path / "m.pt")]}}
    check_follows(tmp_path / "b", entry, lambda n: write(tmp_path / "m.pt", routes(n)))


def test_an_edited_package(tmp_path):
    package = tmp_path / "env/lib/site-packages/theirs"
    write(package / "__init__.py", "from theirs.core import ROUTES")
    write(tmp_path / "my.py", f"""
        import sys
        sys.path.append({str(package.parent)!r})
        import theirs
        def solve(instance): return theirs.ROUTES
    """)  # fmt: skip
    check_follows(
        tmp_path, "my.py:solve", lambda n: write(package / "core.py", f"ROUTES = {routes(n)}")
    )


@linux_only
def test_a_checkpoint_that_turns_up(tmp_path):
    write(tmp_path / "my.py", f"""
        from pathlib import Path
        HERE = Path(__file__).parent
        def newest(instance): return eval(max(HERE.glob("*.pt")).read_text())
        def optional(instance):
            best = HERE / "best" / "model.pt"
            return eval(best.read_text()) if best.exists() else {routes(7)}
    """)  # fmt: skip
    shutil.copytree(tmp_path, other := tmp_path / "other")
    check_follows(
        tmp_path, "my.py:newest", lambda n: write(tmp_path / f"epoch-{9 - n}.pt", routes(n))
    )
    check_follows(
        other, "my.py:optional", lambda n: n < 7 and write(other / "best/model.pt", routes(n))
    )


@linux_only
def test_what_a_program_runs_and_reads(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    write(tmp_path / "a/run.sh", '#!/bin/sh\nexec ./build/solver "$1"', executable=True)
    check_follows(
        tmp_path / "a",
        {"name": "it", "command": ["./run.sh", "{instance}"]},
        lambda n: write(
            tmp_path / "a/build/solver", f"#!/bin/sh\necho '{sol(n)}'", executable=True
        ),
    )
    write(tmp_path / "b/prog.py", "import helper\nprint(helper.TEXT)")
    check_follows(
        tmp_path / "b",
        {"name": "it", "command": [sys.executable, "prog.py", "{instance}"]},
        lambda n: write(tmp_path / "b/helper.py", f"TEXT = {sol(n)!r}"),
    )


@pytest.mark.parametrize("seccomp", ["1", "0"])
def test_a_file_in_a_programs_option(seccomp, tmp_path, monkeypatch):
    monkeypatch.setenv("ROUTELAB_SECCOMP", seccomp)
    command = ["sh", "-c", 'cat "${0#--config=}"', "--config={name}.cfg", "{instance}"]
    entry = {"name": "it", "command": command, "grid": {"name": ["k"]}}
    check_follows(tmp_path, entry, lambda n: write(tmp_path / "k.cfg", sol(n)))


def test_a_solvers_own_output_and_a_move_of_the_project_change_nothing(tmp_path):
    write(tmp_path / "a/my.py", f"""
        import os, tempfile
        from pathlib import Path
        HERE = Path(__file__).parent
        def solve(instance):
            count = HERE / "count"
            count.write_text(str(int(count.read_text()) + 1 if count.exists() else 1))
            (HERE / "logs").mkdir(exist_ok=True)
            (HERE / "logs" / str(len(os.listdir(HERE / "logs")))).write_text("began")
            with tempfile.NamedTemporaryFile() as scratch:
                open(scratch.name).read()
            with tempfile.TemporaryDirectory() as scratch:
                os.path.exists(scratch + "/absent")
            return {routes(7)}
    """)  # fmt: skip
    assert run(tmp_path / "a", "my.py:solve", seeds=3)[0].computed == 3
    assert (tmp_path / "a/count").read_text() == "3"
    ((names,),) = routelab.query(
        "select list(distinct input.name) from all_versions, unnest(inputs) t(input) where input.state not in ('absent', 'not found') or input.name like '/:%/tmp%'",
        tmp_path / "a/results",
    ).fetchall()
    assert names == ["home:my.py"]
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    assert run(tmp_path / "b", "my.py:solve", seeds=4)[0].computed == 1


def test_runs_that_read_different_files_are_one_version_until_any_changes(tmp_path):
    write(
        tmp_path / "my.py",
        "def solve(instance, seed): return eval(open(f'{__file__}.{seed}').read())",
    )
    for seed in (1, 2):
        write(tmp_path / f"my.py.{seed}", routes(7))
    run(tmp_path, "my.py:solve", seeds=2)
    write(tmp_path / "my.py.2", routes(5))
    assert run(tmp_path, "my.py:solve", seeds=2)[0].computed == 2
    first, second, third, fourth = (row["version"] for row in stored(tmp_path))
    assert first == second != third == fourth

    write(tmp_path / "my.py.2", routes(7))
    assert run(tmp_path, "my.py:solve", seeds=2)[0].computed == 0
    (row,) = routelab.table("instances", tmp_path / "results").to_dicts()
    assert row["my.py:solve_mean"] == stored(tmp_path)[0]["cost"]


def test_a_checkpoint_that_changes_midway_stops_the_experiment(tmp_path):
    write(tmp_path / "best.pt", routes(7))
    write(tmp_path / "my.py", f"""
        import os
        def solve(instance, seed):
            if seed == 2:  # a flag that the tracing lets pass, to stand for a training job
                descriptor = os.open({str(tmp_path / "best.pt")!r}, os.O_WRONLY | os.O_ASYNC)
                os.write(descriptor, b{routes(5).ljust(50)!r})
            return eval(open({str(tmp_path / "best.pt")!r}).read())
    """)  # fmt: skip
    with pytest.raises(UnfitNodeError, match=r"best\.pt.*changed during the experiment"):
        run(tmp_path, "my.py:solve", seeds=3)
    assert [row["seed"] for row in stored(tmp_path)] == [1]


def test_an_edited_peer_is_another_version(tmp_path, monkeypatch):
    needs("pyvrp")
    before = resolve("pyvrp").version()
    shutil.copytree(
        importlib.util.find_spec("pyvrp").submodule_search_locations[0], tmp_path / "pyvrp"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    code = (
        "from routelab.harness.registry.resolve import resolve; print(resolve('pyvrp').version())"
    )
    copied = subprocess.check_output([sys.executable, "-c", code], text=True)
    with (tmp_path / "pyvrp/solve.py").open("a") as file:
        file.write("# edited\n")
    assert subprocess.check_output([sys.executable, "-c", code], text=True) != copied
    assert copied.partition("+")[0] == before.partition("+")[0]


def test_redo_makes_a_new_version_which_later_commands_keep(tmp_path):
    solvers = ["savings", "sublists:l=3,scorer=random"]
    run(tmp_path, solvers)
    assert run(tmp_path, solvers, redo="sublists")[0].computed == 1
    assert run(tmp_path, solvers)[0].computed == 0
    assert run(tmp_path, solvers, redo=["sublists:scorer=random,l=3", "savings"])[0].computed == 2
    assert len({row["version"] for row in stored(tmp_path)}) == 5
    assert [row["runs"] for row in routelab.table("summary", tmp_path / "results").to_dicts()] == [
        1,
        1,
    ]
    with pytest.raises(InputError, match="did you mean 'savings'"):
        run(tmp_path, solvers, redo="saving")


def test_a_sweep_follows_the_helper_of_its_scorer(tmp_path):
    write(tmp_path / "my.py", "from helper import score")

    def computed(power):
        write(
            tmp_path / "helper.py",
            f"def score(instance, pairs, seed): return 1 / pairs[:, 0] ** {power}",
        )
        return routelab.sweep_sublists(
            PLAIN,
            tmp_path / "results",
            Cluster(1),
            scorers=["my.py:score"],
            lengths=[2],
            folder=tmp_path,
        ).computed

    assert [computed(1), computed(1), computed(2)] == [2, 0, 2]
