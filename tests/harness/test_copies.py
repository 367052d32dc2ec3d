"""A plug-in on a node that lacks its files. tests/cluster has the same on real hosts."""

import pickle
from dataclasses import replace

import pytest

import routelab
from routelab.harness.execution.copies import Snapshot
from routelab.harness.execution.inputs import ABSENT, NOT_FOUND, current_state
from routelab.harness.execution.sandbox import Sandbox
from routelab.harness.execution.supervision import Request
from routelab.harness.execution.tasks import INCOMPLETE, Needs, Shared
from routelab.harness.experiments.attempt import RunTask
from routelab.harness.registry.resolve import resolve
from routelab.harness.system.machine import code_hash
from tests.harness.users import PAIRS, PLAIN, write


@pytest.mark.parametrize("seccomp", ["1", "0"])
def test_a_node_gets_the_files_that_a_run_asks_for_and_no_others(seccomp, tmp_path, monkeypatch):
    write(tmp_path / "project/lib/h.py", "def parse(text): return eval(text)")
    write(tmp_path / "project/private.txt", "not for the nodes")
    write(tmp_path / "project/name.txt", "best.pt")
    write(tmp_path / "data/best.pt", PAIRS)
    write(tmp_path / "project/s.py", """
        import tempfile
        from pathlib import Path
        def solve(instance):
            from lib import h
            print(__file__)
            with tempfile.TemporaryDirectory(dir=".") as scratch:
                Path(scratch, "log").write_text("x")
            name = (Path(__file__).parent / "name.txt").read_text()
            return h.parse(open(f"../data/{name}").read())
    """)  # fmt: skip
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("ROUTELAB_CACHE", str(tmp_path / "node"))
    monkeypatch.setenv("ROUTELAB_SECCOMP", seccomp)
    solver = resolve("s.py:solve")
    task = RunTask(solver, solver.version(), 1, None, 1, None, None, Needs())
    far_away = replace(solver.workspace(), host="the driver", origin_signature=None)
    instance = Shared(routelab.read_instance(PLAIN))
    request = Request(code_hash(), instance.key, pickle.dumps(task), workspace=far_away)
    blobs, snapshot, sandbox = {instance.key: instance.blob}, Snapshot(), Sandbox()
    try:
        while (outcome := sandbox.run([request], blobs.get)[0]).status == INCOMPLETE:
            assert sum(map(snapshot.add, outcome.value))
            sent = Shared(snapshot)
            blobs[sent.key] = sent.blob
            request = request._replace(snapshot_key=sent.key)
    finally:
        sandbox.release()
    assert outcome.status == "ok", outcome.output
    assert str(pickle.loads(outcome.value)[0]["routes"]) == PAIRS
    assert outcome.output.startswith(str(tmp_path / "node/copies"))
    assert {name.rpartition("/")[2] for name in snapshot.files} == {
        "s.py",
        "h.py",
        "name.txt",
        "best.pt",
    }
    read = {
        name: state for name, state in outcome.inputs.items() if state not in (ABSENT, NOT_FOUND)
    }
    assert read.keys() >= {
        "home:s.py",
        "home:lib/h.py",
        "home:name.txt",
        f"/:{tmp_path}/data/best.pt",
    }
    assert all(current_state(name, far_away) == state for name, state in read.items())
