"""Real processes, really killed. Each test marks its processes, and touches no others."""

import json
import os
import random
import re
import resource
import signal
import subprocess
import time
from contextlib import suppress

import psutil
import pytest

import routelab
from routelab.harness.cli import main as cli_main
from tests.support import INPUTS, ROUTELAB, cli, wait_for

pytestmark = pytest.mark.slow

SOLVER = """
import os, time
def solve(instance, seed, pause=0.02):
    open(os.environ["ROUTELAB_TEST_MARK"] + "/began", "a").write(f"{os.getpid()}\\n")
    time.sleep(pause)
    return [[c] for c in range(1, instance.customers + 1)]
"""


class Lab:
    def __init__(self, folder):
        self.folder, self.environment = folder, os.environ | {"ROUTELAB_TEST_MARK": str(folder)}
        (folder / "my.py").write_text(SOLVER)

    def command(self, runs, workers, pause=0.02):
        solver = f"my.py:solve:pause={pause}"
        return [
            "run",
            "--instances",
            INPUTS / "plain.vrp",
            "--solver",
            solver,
            "--seeds",
            runs,
            "--time",
            30,
            "--workers",
            workers,
        ]

    def start(self, arguments, **options):
        # A shell starts background jobs with SIGINT ignored, and children inherit that.
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        return subprocess.Popen(
            [ROUTELAB, *map(str, arguments)], cwd=self.folder, env=self.environment, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True, **options,
        )  # fmt: skip

    def finish(self, arguments):
        return cli(*arguments, cwd=self.folder, env=self.environment)

    def began(self):
        return (
            list(map(int, (self.folder / "began").read_text().split()))
            if (self.folder / "began").exists()
            else []
        )

    def stored(self):
        if not any(self.folder.glob("results/runs/*.parquet")):
            return 0
        sql = "select count(*), count(distinct seed), count(*) filter (status = 'ok') from runs"
        ((total, distinct, ok),) = routelab.query(sql, self.folder / "results").fetchall()
        assert total == distinct == ok
        return total

    def stored_raw(self):
        return routelab.query(
            "select count(*) from stored_runs", self.folder / "results"
        ).fetchall()[0][0]

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.cwd() == str(self.folder) or process.environ().get(
                    "ROUTELAB_TEST_MARK"
                ) == str(self.folder):
                    found.append(process)
        return found


@pytest.fixture
def lab(tmp_path):
    yield (made := Lab(tmp_path))
    wait_for(lambda: not made.processes(), 45)


def test_killed_workers_lose_nothing(lab):
    driver = lab.start(lab.command(16, 2, pause=0.4))
    fork = psutil.Process(wait_for(lab.began)[0])
    next(parent for parent in fork.parents() if parent.cmdline()[0].startswith("ray::")).kill()
    wait_for(lambda: len(lab.began()) > 6)
    os.kill(lab.began()[-1], signal.SIGKILL)  # the solver's process
    assert driver.wait(120) == 0, driver.stderr.read()
    assert lab.stored() == lab.stored_raw() == 16 < len(lab.began())


def test_a_driver_killed_at_random_moments_loses_no_reported_run(lab):
    draw, command, before = random.Random(1), lab.command(900, 1), 0
    for pause in [*(draw.uniform(0.2, 1.8) for _ in range(5)), 8.0]:
        driver = lab.start(command)
        time.sleep(pause)
        driver.kill()
        reported = max(
            map(int, re.findall(r"(\d+)/\d+ runs stored", driver.communicate()[1])), default=0
        )
        assert lab.stored() >= before + reported
        before = lab.stored()
    assert f"{900 - before} new" in lab.finish(command).stderr
    assert lab.stored() == lab.stored_raw() == 900


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_stopping_a_driver_of_ray_leaves_no_process_and_the_rest_can_run(lab, how):
    driver = lab.start(lab.command(40, 2, pause=0.2))
    wait_for(lab.stored)
    os.killpg(driver.pid, how) if how == signal.SIGINT else driver.kill()
    assert driver.wait(60) == {signal.SIGKILL: -9, signal.SIGINT: 130}[how]
    wait_for(lambda: not lab.processes(), 20)
    assert 0 < lab.stored() < 40
    lab.finish(lab.command(40, 1, pause=0.2))
    assert lab.stored_raw() == 40


def test_two_drivers_and_a_reader_share_a_folder(lab):
    drivers, counts = [lab.start(lab.command(runs, 1)) for runs in (200, 260)], [0]
    while any(driver.poll() is None for driver in drivers):
        counts.append(lab.stored())
    assert [driver.returncode for driver in drivers] == [0, 0]
    assert counts == sorted(counts)
    assert lab.stored() == lab.stored_raw() == len(lab.began()) == 260


def test_a_file_that_cannot_be_written_whole_harms_nothing(lab):
    lab.finish(lab.command(3, 1))
    driver = lab.start(
        lab.command(30, 1),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert re.fullmatch(r"routelab: \S+parquet: File too large\n", driver.communicate()[1])
    assert (driver.returncode, lab.stored()) == (1, 3)
    assert not list(lab.folder.rglob("*.tmp"))


def test_the_loop_of_a_run_that_fans_out_is_under_the_limits(lab):
    command = ["run", "--instances", "generated:customers=60", "--solver", "hgs-exhaustive"]
    command += ["--iterations", 10**6, "--workers", 2]
    for limit, words in (("--timeout", "still running"), ("--memory", "memory limit")):
        done = cli(
            *command,
            limit,
            {"--timeout": 1, "--memory": 0.01}[limit],
            "--results",
            limit[2:],
            code=1,
            cwd=lab.folder,
        )
        assert words in done.stderr


@pytest.mark.parametrize("command", ["solve", "run"])
def test_only_a_command_that_resumes_says_so_when_it_is_interrupted(command, monkeypatch, capsys):
    def interrupt(**_):
        raise KeyboardInterrupt

    monkeypatch.setattr(cli_main.commands.commands[command], "callback", interrupt)
    monkeypatch.setattr("sys.argv", ["routelab", command, "any"])
    monkeypatch.setattr("signal.signal", lambda *_: None)
    with pytest.raises(SystemExit, match="130"):
        cli_main.main()
    assert ("the same command does the rest" in capsys.readouterr().err) == (command == "run")


def test_ctrl_c_in_solve_prints_and_writes_the_best_so_far(lab):
    (path,) = routelab.generate(lab.folder, 200)
    routelab.solve(path, iterations=1)  # compiles
    driver = lab.start(["solve", path, "--time", 600, "--out", "x.sol", "--json"])
    wait_for(lambda: psutil.Process(driver.pid).cpu_times().user > 5)
    driver.send_signal(signal.SIGINT)
    found = json.loads(driver.communicate(timeout=30)[0])
    assert (driver.returncode, found["feasible"]) == (0, True)
    assert routelab.check(path, lab.folder / "x.sol").cost == found["cost"]
