import json
import sys

import psutil
import pytest

import routelab
from routelab import InputError
from tests.harness.users import ALONE, PAIRS, PLAIN, run, write
from tests.support import cli, on_the_real_clock, wait_for


def test_every_way_to_fail_is_a_row_and_the_other_runs_go_on(tmp_path):
    write(tmp_path / "my.py", f"""
        import ctypes, os, sys, time
        def hangs(instance): ctypes.PyDLL(None).sleep(1000)
        def segfaults(instance): ctypes.string_at(0)
        def swells(instance):
            hoard = b"x" * 900_000_000
            time.sleep(100)
        def raises(instance): raise KeyError("oops")
        def exits(instance): sys.exit(3)
        def nonsense(instance): return {{"cost": 0}}
        def overloads(instance): return [list(range(1, 8))]
        def cheats(instance):
            instance.demands[:] = 0
            return [list(range(1, 8))]
        def lies(instance, report): report([[1]])
        def late(instance, report, time_limit):
            report({ALONE})
            time.sleep(1.5 * time_limit)
            return [[1, 2], [3, 4], [5, 6], [7]]
        def flaky(instance):
            assert os.path.exists({str(tmp_path / "mended")!r})
            return {ALONE}
        def fine(instance):
            print("hello")
            return {ALONE}
    """)  # fmt: skip
    expected = {
        "hangs": ("timeout", "still running"), "segfaults": ("error", "SIGSEGV"), "swells": ("error", "memory limit"),
        "raises": ("error", "oops"), "exits": ("error", "SystemExit"), "nonsense": ("invalid", "expected lists"),
        "overloads": ("infeasible", "capacity"), "cheats": ("infeasible", "capacity"), "lies": ("error", "not visited"),
        "late": ("timeout", "came after"), "flaky": ("error", "Assertion"), "fine": ("ok", ""),
    }  # fmt: skip
    tally, rows = run(tmp_path, [f"my.py:{name}" for name in expected], memory=0.6, timeout=3)
    assert (tally.total, tally.failed) == (12, 11)
    for name, (status, word) in expected.items():
        assert (name, rows[name]["status"]) == (name, status)
        assert word in (rows[name]["error"] or "")
    assert rows["fine"]["output"] == "hello\n"
    assert rows["late"]["cost"] < rows["late"]["cost_in_time"] == rows["fine"]["cost"]

    (tmp_path / "mended").touch()
    assert run(tmp_path, ["my.py:flaky", "my.py:fine"])[0].computed == 0
    tally, rows = run(tmp_path, ["my.py:flaky", "my.py:fine"], retry_failed=True)
    assert (tally.computed, tally.failed, rows["flaky"]["status"]) == (1, 0, "ok")
    assert routelab.query("select count(*) from runs", tmp_path / "results").fetchall() == [(12,)]


def test_each_file_sees_its_own_neighbours_and_an_edit_reruns_only_it(tmp_path):
    for name, routes in (("a", ALONE), ("b", "[[1, 2], [3, 4], [5, 6], [7]]")):
        (tmp_path / name).mkdir()
        write(tmp_path / name / "utils.py", f"def routes(instance): return {routes}")
        write(tmp_path / name / "solvers.py", """
            def solve(instance, seed, width=1):
                import utils
                assert not hasattr(instance, "name") and width == 2.5
                return utils.routes(instance)
        """)  # fmt: skip
    solvers = ["a/solvers.py:solve:width=2.5", "b/solvers.py:solve:width=2.5", "savings"]
    assert [len(row["routes"]) for row in map(run(tmp_path, solvers)[1].get, solvers[:2])] == [7, 4]
    write(tmp_path / "a/utils.py", f"def routes(instance): return {ALONE}[::-1]")
    assert run(tmp_path, solvers)[0].computed == 1
    assert run(tmp_path, solvers)[1][solvers[0]]["routes"][0] == [7]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("my.py:solv", "did you mean 'solve'"),
        ("my.py", "name the function"),
        ("my.py:solve:widht=2", "did you mean 'width'"),
        ("my.py:needy", "missing a required argument"),
        ("absent.py:solve", "cannot be read"),
        ("broken.py:solve", "line 1"),
        ("importer.py:solve", "no_such_package"),
    ],
)
def test_a_plugin_that_cannot_run_says_so_first(spec, message, tmp_path):
    write(tmp_path / "my.py", "def solve(instance, width=1): ...\ndef needy(instance, budget): ...")
    write(tmp_path / "broken.py", "def solve(:")
    write(tmp_path / "importer.py", "import no_such_package\ndef solve(instance): ...")
    with pytest.raises(InputError, match=message):
        run(tmp_path, spec)


@pytest.mark.parametrize("command", ["solve", "run"])
def test_a_relative_path_loads_as_under_plain_python(command, tmp_path):
    write(tmp_path / "project/lib/h.py", "def parse(text): return eval(text)")  # no __init__.py
    write(tmp_path / "project/solvers/__init__.py", "NAME = 'best.pt'")
    write(tmp_path / "project/best.pt", PAIRS)
    write(tmp_path / "notes.txt", "in the current folder")
    write(tmp_path / "project/s.py", """
        import pickle
        from pathlib import Path
        import routelab, solvers
        class Model: ...
        def solve(instance):
            from lib import h
            assert isinstance(instance, routelab.Instance) and Path("notes.txt").read_text()
            assert type(pickle.loads(pickle.dumps(Model()))) is Model
            return h.parse((Path(__file__).parent / solvers.NAME).read_text())
    """)  # fmt: skip
    flags = ["--solver", "project/s.py:solve", "--iterations", 1]
    if command == "solve":
        routes = json.loads(cli("solve", PLAIN, *flags, "--json", cwd=tmp_path).stdout)["routes"]
    else:
        cli("run", "--instances", PLAIN, *flags, "--workers", 1, cwd=tmp_path)
        ((routes,),) = routelab.query("select routes from runs", tmp_path / "results").fetchall()
    assert str(routes) == PAIRS


def test_solve_leaves_nothing_of_one_plugin_for_the_next(tmp_path):
    search_path = list(sys.path)
    for name, routes, count in (("a", ALONE, 7), ("b", PAIRS, 4)):
        write(tmp_path / name / "lib/helper.py", f"def routes(instance): return {routes}")
        write(tmp_path / name / "s.py", "from lib.helper import routes")
        assert len(routelab.solve(PLAIN, f"{tmp_path}/{name}/s.py:routes").routes) == count
    assert sys.path == search_path
    assert not {"s", "lib", "lib.helper"} & sys.modules.keys()


def test_an_entry_point_is_a_solver(tmp_path, monkeypatch):
    write(tmp_path / "their_package.py", f"def solve(instance): return {ALONE}")
    (info := tmp_path / "theirs-1.2.dist-info").mkdir()
    write(info / "METADATA", "Name: theirs\nVersion: 1.2")
    write(info / "entry_points.txt", "[routelab.solvers]\ntheirs = their_package:solve")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    row = run(tmp_path, "theirs")[1]["theirs"]
    assert (row["status"], row["version"][:4]) == ("ok", "1.2+")
    assert "theirs" in [solver.name for solver in routelab.list_solvers()]


def test_scorers_choosers_and_criteria_plug_in(tmp_path):
    write(tmp_path / "my.py", """
        def score(instance, pairs, seed):
            print("scored")
            return 1 / (1 + instance.distance(*pairs.T))
        def choose(parents):
            print("chosen")
            return parents.features[:, 0]
        def judge(children):
            print("judged")
            return -children.cost
        def short(instance, pairs, seed): return [1]
    """)  # fmt: skip
    words = {
        "sublists:scorer=my.py:score": "scored",
        "hgs-gnn:chooser=my.py:choose": "chosen",
        "hgs-exhaustive:criterion=my.py:judge": "judged",
    }
    _, rows = run(tmp_path, [*words, "sublists:scorer=my.py:short"], time=None, iterations=20)
    assert all(
        rows[spec]["status"] == "ok" and word in rows[spec]["output"]
        for spec, word in words.items()
    )
    assert "the scorer gave shape" in rows["sublists:scorer=my.py:short"]["error"]


@on_the_real_clock
def test_programs_write_or_print_solutions_and_their_whole_tree_is_stopped(tmp_path):
    write(tmp_path / "program.py", """
        import subprocess, sys, time
        mode, instance, solution, text = sys.argv[1:]
        alone = "".join(f"Route #{c}: {c}\\n" for c in range(1, 8))
        assert "tiny" not in open(instance).read()
        if mode == "file":
            open(solution, "w").write(alone)
            print(text)
        elif mode == "stream":
            child = subprocess.Popen([sys.executable, "-c", "while True: pass"], start_new_session=True)
            print(child.pid, alone + "Cost 1", sep="\\n", flush=True)
            time.sleep(0.2)
            print("Route #1: 1 2\\nRoute #2: 3 4\\nRoute #3: 5 6\\nRoute #4: 7\\nCost 1", flush=True)
        if mode in ("stream", "silent"):
            time.sleep(100)
        sys.exit(mode == "crash")
    """)  # fmt: skip
    command = [
        sys.executable,
        "program.py",
        "{mode}",
        "{instance}",
        "{solution}",
        "$(touch x); {seed} {time}",
    ]
    entry = {
        "name": "it",
        "command": command,
        "grid": {"mode": ["file", "stream", "silent", "crash"]},
    }
    rows = {
        spec.removeprefix("it:mode="): row
        for spec, row in run(tmp_path, [entry], time=1.5)[1].items()
    }
    assert {mode: row["status"] for mode, row in rows.items()} == {
        "file": "ok",
        "stream": "ok",
        "silent": "timeout",
        "crash": "error",
    }
    text, seconds = rows["file"]["output"].rsplit(maxsplit=1)
    assert text == "$(touch x); 1"
    assert float(seconds) >= 1.5  # an attempt after a disturbed one is told a longer time
    assert len(rows["stream"]["routes"]) == 4
    assert rows["stream"]["cpu_seconds"] > 0.2
    child = int(rows["stream"]["output"].split()[0])
    wait_for(lambda: not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie", 10)
