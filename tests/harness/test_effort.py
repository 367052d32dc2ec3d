"""Each run gets one core for its limit, is on its own, and is blamed for its own faults alone."""

import os
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

import routelab
from routelab.harness.execution.pools import Pool
from routelab.harness.execution.tasks import UnfitNodeError
from routelab.harness.registry import following
from routelab.harness.specs.budget import allowance
from routelab.solvers import Run
from tests.harness.users import ALONE, PAIRS, PLAIN, run, stored, write
from tests.support import cli, on_the_real_clock

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells waiting times")
ALONE_SOL = "".join(f"Route #{c}: {c}\n" for c in range(1, 8))
PAIRS_SOL = "Route #1: 1 2\nRoute #2: 3 4\nRoute #3: 5 6\nRoute #4: 7\n"


@contextmanager
def busy_core():
    """This process and all that it starts share one core with a program that never rests."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    rival = subprocess.Popen(["sh", "-c", "while :; do :; done"])
    try:
        yield
    finally:
        rival.kill()
        rival.wait()
        os.sched_setaffinity(0, allowed)


@linux_only
@on_the_real_clock
def test_on_a_busy_core_a_run_gets_its_limit_or_does_not_count(tmp_path):
    write(tmp_path / "my.py", f"""
        import time
        def by_the_wall(instance, time_limit, clock=time.perf_counter):
            deadline = clock() + 0.97 * time_limit
            while clock() < deadline: pass
            return {ALONE}
        def by_cpu(instance, time_limit): return by_the_wall(instance, time_limit, time.thread_time)
        def on_a_gpu(instance, time_limit):
            time.sleep(0.9 * time_limit)
            return {ALONE}
    """)  # fmt: skip
    solvers = ["sisr", "my.py:by_the_wall", "my.py:by_cpu", "my.py:on_a_gpu"]
    run(tmp_path, "sisr", time=0.01)  # compiles
    with busy_core():
        tally, rows = run(tmp_path, solvers, time=0.4)
    assert tally.failed == 0
    assert [rows[name]["status"] for name in ("sisr", "by_cpu", "on_a_gpu")] == ["ok"] * 3
    for row in (rows[name] for name in ("sisr", "by_cpu", "by_the_wall")):
        assert row["waited_seconds"] > 0.15
        assert row["status"] == "disturbed" or 0.33 < row["cpu_seconds"] < 0.47


def test_a_run_that_never_gets_its_core_is_left_out_and_redone(tmp_path, monkeypatch):
    """Here every attempt seems to have waited, whatever the machine does."""
    seen = []

    def outcomes(pool, pending, real=Pool.outcomes):
        found = real(pool, pending)
        for row in found[0].value if isinstance(found[0].value, list) else []:
            seen.append(float(found[0].output))
            row |= {"status": "disturbed", "cost_in_time": None, "waited_seconds": row["seconds"]}
        return found

    write(
        tmp_path / "my.py",
        f"def solve(instance, time_limit):\n    print(time_limit)\n    return {ALONE}",
    )
    with monkeypatch.context() as patch:
        patch.setattr(Pool, "outcomes", outcomes)
        tally, _ = run(tmp_path, "my.py:solve", time=10)
    assert (tally.failed, tally.disturbed, seen) == (0, 1, [10, 20, 20, 20])
    assert not routelab.table("summary", tmp_path / "results").rows
    assert run(tmp_path, "my.py:solve", time=10)[0].computed == 1
    assert [
        row["failed"] for row in routelab.table("summary", tmp_path / "results").to_dicts()
    ] == [0]


@linux_only
def test_a_run_cannot_have_a_second_core(tmp_path):
    write(tmp_path / "my.py", f"""
        import os, subprocess, sys
        def solve(instance):
            code = "import os; print(len(os.sched_getaffinity(0)))"
            print(len(os.sched_getaffinity(0)), int(subprocess.check_output([sys.executable, "-c", code])))
            return {ALONE}
    """)  # fmt: skip
    assert run(tmp_path, "my.py:solve", time=30)[1]["solve"]["output"] == "1 1\n"


@pytest.mark.parametrize(
    "at_import", ["", "threading.Thread(target=time.sleep, args=[99]).start()"]
)
def test_no_run_leaves_anything_for_the_next(at_import, tmp_path):
    write(tmp_path / "my.py", f"""
        import subprocess, threading, time
        CALLS = []
        {at_import}
        def solve(instance, seed):
            CALLS.append(seed)
            child = subprocess.run("sleep 99 > /dev/null 2>&1 & echo $!", shell=True, stdout=subprocess.PIPE)
            print(len(CALLS), threading.active_count(), int(child.stdout))
            threading.Thread(target=time.sleep, args=[99]).start()
            return {ALONE}
    """)  # fmt: skip
    run(tmp_path, "my.py:solve", seeds=3, time=30)
    calls, threads, children = zip(
        *(row["output"].split() for row in stored(tmp_path)), strict=True
    )
    assert calls == ("1", "1", "1")
    assert len(set(threads)) == 1
    alive = [psutil.Process(int(child)) for child in children if psutil.pid_exists(int(child))]
    assert {process.status() for process in alive} <= {"zombie"}


@pytest.mark.parametrize(
    ("definition", "count"),
    [
        ("", "1"),
        ("N = 0", "(globals().update(N=N + 1), N)[1]"),
        ("class Memo: calls = []", "Memo.calls.append(0) or len(Memo.calls)"),
        ("def f(seen=[]): seen.append(0); return len(seen)", "f()"),
        ("import functools; f = functools.cache(lambda x: x)", "f(seed) and f.cache_info().misses"),
        ("import numpy; A = numpy.zeros(1, int)", "A.__iadd__(1)[0]"),
        ("import itertools; C = itertools.count(1)", "next(C)"),
        ("import sys", "vars(sys).setdefault('kept', []).append(0) or len(sys.kept)"),
    ],
)
def test_tiny_runs_share_a_process_only_if_they_keep_nothing(definition, count, tmp_path):
    write(tmp_path / "my.py", f"""
        import os
        {definition}
        def solve(instance, seed):
            print({count}, os.getpid())
            return {ALONE}
    """)  # fmt: skip
    run(tmp_path, "my.py:solve", seeds=6, time=30)
    counts, processes = zip(*(row["output"].split() for row in stored(tmp_path)), strict=True)
    assert set(counts) == {"1"}
    assert (len(set(processes)) == 6) == (definition != "" or sys.platform != "linux")


@pytest.mark.parametrize("generator", ["np.random", "np.random.default_rng()", "random.Random()"])
def test_seeds_differ_even_if_the_code_ignores_them(generator, tmp_path):
    write(tmp_path / "my.py", f"""
        import random
        import numpy as np
        RNG = {generator}
        def solve(instance):
            print(RNG.random())
            return {ALONE}
    """)  # fmt: skip
    run(tmp_path, "my.py:solve", seeds=2, time=30)
    assert len({row["output"] for row in stored(tmp_path)}) == 2


@on_the_real_clock
def test_late_work_does_not_count_at_any_scale(tmp_path):
    assert all(limit < allowance(limit) <= 1.05 * limit for limit in (0.03, 1, 10, 2400))
    write(tmp_path / "my.py", f"""
        import time
        def returns(instance, time_limit):
            time.sleep(3.7 * time_limit)
            return {PAIRS}
        def reports(instance, time_limit, report):
            report({ALONE})
            report(returns(instance, time_limit))
    """)  # fmt: skip
    _, rows = run(tmp_path, ["my.py:returns", "my.py:reports"], time=0.03)
    assert (rows["returns"]["status"], rows["returns"]["cost_in_time"]) == ("timeout", None)
    assert len(rows["reports"]["routes"]) == 7


@on_the_real_clock
def test_what_was_reported_outlives_a_hang_or_a_crash(tmp_path):
    write(tmp_path / "my.py", f"""
        import ctypes, time
        def hangs(instance, report):
            report({ALONE})
            report({PAIRS})
            time.sleep(99)
        def segfaults(instance, report):
            report({PAIRS})
            ctypes.string_at(0)
    """)  # fmt: skip
    _, rows = run(tmp_path, ["my.py:hangs", "my.py:segfaults"], time=0.3, timeout=0.5)
    assert [rows[name]["status"] for name in ("hangs", "segfaults")] == ["timeout", "error"]
    for row in rows.values():
        assert str(row["routes"]) == PAIRS
        assert row["cost_in_time"] == row["cost"] > 0


@on_the_real_clock
def test_a_programs_file_counts_as_it_stood_at_the_limit(tmp_path):
    write(tmp_path / "run.sh", f"""
        #!/bin/sh
        better() {{ printf {PAIRS_SOL!r} > "$1"; }}
        case $1 in
            at-once) printf {ALONE_SOL!r} > "$2" ;;
            late) printf {ALONE_SOL!r} > "$2"; trap 'sleep 0.5; better "$2"; exit' TERM ;;
        esac
        sleep 99 & wait
    """, executable=True)  # fmt: skip
    modes = {"at-once": 7, "late": 7}
    command = ["./run.sh", "{mode}", "{solution}", "{instance}"]
    _, rows = run(tmp_path, [{"name": "it", "command": command, "grid": {"mode": list(modes)}}])
    for mode, count in modes.items():
        row = rows[f"it:mode={mode}"]
        assert (mode, row["status"], len(row["routes"])) == (mode, "ok", count)


def test_what_a_program_hands_over_when_asked_counts_as_found_at_the_limit(tmp_path, monkeypatch):
    """The grace is made long, since a busy machine can use up a real one."""
    monkeypatch.setattr(following, "allowance", lambda limit: limit + 2)
    solution = tmp_path / "x.sol"
    write(tmp_path / "run.sh", f"""
        #!/bin/sh
        hand_over() {{ printf {PAIRS_SOL!r} > x.sol; exit; }}
        trap hand_over TERM
        sleep 99 & wait
    """, executable=True)  # fmt: skip
    (instance,) = routelab.read_instances(PLAIN)
    limited = Run(1, 0.1)
    routes = following.follow(["./run.sh"], str(tmp_path), solution, instance, limited)
    assert str(routes) == PAIRS
    assert [point.seconds for point in limited.trace] == [0.1]


def test_a_signal_from_outside_or_a_full_disk_is_not_the_solvers_fault(tmp_path):
    write(tmp_path / "my.py", f"""
        import os, signal
        def once(instance):
            if not os.path.exists({str(tmp_path / "sent")!r}):
                open({str(tmp_path / "sent")!r}, "w").close()
                os.kill(os.getpid(), signal.SIGTERM)
            return {ALONE}
        def always(instance): os.kill(os.getpid(), signal.SIGTERM)
        def full(instance): raise OSError(28, "No space left on device")
    """)  # fmt: skip
    _, rows = run(tmp_path, ["my.py:once", "my.py:always"])
    assert rows["once"]["status"] == "ok"
    assert rows["always"]["error"] == "the process died of SIGTERM, in each of 3 attempts"
    with pytest.raises(UnfitNodeError, match="No space left"):
        run(tmp_path, "my.py:full")
    assert len(stored(tmp_path)) == 2


def test_a_raised_timeout_reruns_and_a_stored_failure_is_explained(tmp_path):
    write(
        tmp_path / "my.py",
        f"import time\ndef solve(instance):\n    time.sleep(0.8)\n    return {ALONE}",
    )
    command = [
        "run",
        "--instances",
        PLAIN,
        "--solver",
        "my.py:solve",
        "--iterations",
        1,
        "--workers",
        1,
    ]
    cli(*command, "--timeout", 0.1, code=1, cwd=tmp_path)
    again = cli(*command, "--timeout", 0.1, code=1, cwd=tmp_path).stderr
    for words in ("0 new, 1 failed", "still running after 0.1 s", "--retry-failed"):
        assert words in again
    assert "1 new, 0 failed" in cli(*command, "--timeout", 30, cwd=tmp_path).stderr
