"""Our sbatch script, as pip installs it, under real Slurm. The tests share one cluster."""

from contextlib import ExitStack

import pytest

import routelab
from tests.cluster.hosts import ADDRESSES
from tests.cluster.slurm import NODES, Slurm
from tests.harness.users import write
from tests.support import INPUTS, wait_for

pytestmark = pytest.mark.cluster

FOLDER = "my study"
INSTANCE = 'it\'s "plain" $HOME.vrp'
SEEDS = 12
#: It leaves a temporary file, and waits in later seeds for as long as the file `hold` exists.
SOLVER = """
    import os, subprocess, tempfile, time
    def solve(instance, seed):
        tempfile.mkstemp()
        job = os.environ["SLURM_JOB_ID"]
        while seed > 4 and not subprocess.call(["sh", "-c", f"echo >> ~/{job}-$(hostname); test -e ~/hold"]):
            time.sleep(0.5)
        time.sleep(0.3)
        return [[c] for c in range(1, instance.customers + 1)]
"""
RUN = f"run --solver code/slow.py:solve --iterations 1 --seeds {SEEDS}".split()
RUN += ["--instances", f"data/{INSTANCE}"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with ExitStack() as stack:
        slurm = Slurm(tmp_path_factory.mktemp("slurm"), stack)
        write(slurm.home / FOLDER / "code/slow.py", SOLVER)
        write(slurm.home / FOLDER / "data" / INSTANCE, (INPUTS / "plain.vrp").read_text())
        slurm.login.run(f"routelab sbatch > '{FOLDER}/routelab.sbatch'")
        yield slurm


@pytest.fixture
def slurm(cluster):
    yield cluster
    assert cluster.traces() == ""
    assert (cluster.home / "usage-reports.log").read_text() == ""


def log(slurm, job):
    return (slurm.home / FOLDER / f"slurm-{job}.out").read_text()


def rows(slurm, sql, results):
    return routelab.query(sql, slurm.home / FOLDER / results).fetchall()


def wait_until_held(slurm, job):
    for node in NODES:
        wait_for((slurm.home / f"{job}-{node}").exists, 240)


def test_two_jobs_share_the_nodes_and_one_is_stopped_by_its_wall_time_and_resumed(slurm):
    (hold := slurm.home / "hold").touch()
    options = "--nodes=2 --mem=3000 --time=10"
    stopped = slurm.submit(FOLDER, options, *RUN, "--results", "first try")
    other = slurm.submit(FOLDER, options, *RUN, "--results", "other")
    wait_until_held(slurm, stopped)
    wait_until_held(slurm, other)
    _check_tokens(slurm)

    # Slurm looks at limits every 30 s. By then this one is near enough for the signal.
    slurm.login.run(f"scontrol update job {stopped} EndTime=now+59")
    assert slurm.finish(stopped) == ["130:0"], log(slurm, stopped)
    assert "the same command does the rest" in log(slurm, stopped)
    assert "DUE TO TIME LIMIT" not in log(slurm, stopped)
    assert rows(slurm, "select count(*), min(status), max(status) from runs", "first try") == [
        (4, "ok", "ok")
    ]

    hold.unlink()
    assert slurm.finish(other) == ["0:0"], log(slurm, other)
    again = slurm.submit(FOLDER, options, *RUN, "--results", "first try")
    assert slurm.finish(again) == ["0:0"], log(slurm, again)
    assert f"{SEEDS} runs in first try: {SEEDS - 4} new, 0 failed" in log(slurm, again)
    sql = "select distinct host, instance, workers, round(memory_limit, 1) from runs order by 1"
    name = INSTANCE.removesuffix(".vrp")
    assert rows(slurm, sql, "other") == [(node, name, 2, 2.5) for node in NODES]


def _check_tokens(slurm):
    """Each job has its own, nobody else can read it, and Ray asks for it."""
    files = "/tmp/routelab-*/ray-home/.ray/auth_token"
    tokens = set()
    for node in NODES:
        host = slurm.hosts[node]
        assert set(host.run(f"stat -c %a /tmp/routelab-* {files}").split()) == {"700", "600"}
        tokens.update(host.run(f"awk 1 {files}").split())
        public = host.run("ps -eww -o args; scontrol show job; scontrol show step")
        assert not any(token in public for token in tokens)
    assert len(tokens) == 2
    port = slurm.hosts["head"].run("ss -Hltnp | awk '/gcs_server/ {print $4; exit}'").split(":")[-1]
    stranger = f"RAY_AUTH_MODE=token RAY_AUTH_TOKEN=wrong ray status --address {ADDRESSES['head']}:{port.strip()}"
    assert "authentication" in slurm.login.run(f"! timeout 60 env {stranger}").lower()


def test_a_cancelled_job_leaves_nothing(slurm):
    (hold := slurm.home / "hold").touch()
    job = slurm.submit(FOLDER, "--nodes=2", *RUN, "--results", "cancelled")
    wait_until_held(slurm, job)
    slurm.login.run(f"scancel {job}")
    slurm.finish(job)
    hold.unlink()
    assert rows(slurm, "select distinct status from runs", "cancelled") == [("ok",)]


def test_an_array_compiles_into_one_cache_and_does_each_run_once(slurm):
    command = [
        "run",
        "--instances",
        "generated:customers=20,count=4",
        "--solver",
        "savings",
        "--seeds",
        "3",
    ]
    # With this much memory each, the tasks need both nodes.
    job = slurm.submit(FOLDER, "--array=1-3 --mem=8000", *command)
    assert slurm.finish(job) == ["0:0"] * 3, log(slurm, f"{job}_1")
    assert "Ray" not in log(slurm, f"{job}_1")
    sql = "select count(*), count(distinct run_id), count(distinct host), max(status) from stored_runs"
    assert rows(slurm, sql, "results/*") == [(12, 12, 2, "ok")]


def test_tune_uses_both_nodes(slurm):
    write(slurm.home / FOLDER / "code/tuned.py", """
        import time
        def solve(instance, size=1):
            time.sleep(1)  # or one node may finish before the other has begun
            customers = list(range(1, instance.customers + 1))
            return [customers[at : at + size] for at in range(0, len(customers), size)]
    """)  # fmt: skip
    write(slurm.home / FOLDER / "code/tune.toml", """
        instances = "uniform:customers=8,capacity=40,count=4"
        test = "uniform:customers=9,capacity=40,count=4"
        iterations = 1
        solvers = [{ spec = "tuned.py:solve", space = { size = [1, 4] } }]
    """)  # fmt: skip
    command = ["tune", "code/tune.toml", "--trials", "4", "--results", "tuned"]
    job = slurm.submit(FOLDER, "--nodes=2", *command)
    assert slurm.finish(job) == ["0:0"], log(slurm, job)
    assert "tuned.py:solve:size=" in log(slurm, job)
    hosts = rows(slurm, "select distinct host from stored_runs order by 1", "tuned")
    assert hosts == [(node,) for node in NODES]


def test_a_job_outlives_a_node_that_goes_down(slurm):
    """It goes last, since the node stays down."""
    (hold := slurm.home / "hold").touch()
    job = slurm.submit(FOLDER, "--nodes=2", *RUN, "--results", "lost")
    wait_until_held(slurm, job)
    slurm.login.run("scontrol update NodeName=worker State=DOWN Reason=test")
    wait_for(lambda: not slurm.hosts["worker"].run("pgrep -x raylet; true"))
    hold.unlink()
    assert slurm.finish(job) == ["0:0"], log(slurm, job)
    assert f"{SEEDS} new, 0 failed" in log(slurm, job)
    assert rows(slurm, "select distinct host from runs where seed > 4", "lost") == [("head",)]
    slurm.hosts["worker"].run("rm -r /tmp/routelab-*")  # there Slurm used SIGKILL
