"""The real `ray up` and `ray submit` with our cluster.yaml. The tests share one cluster, in order."""

import shlex
from contextlib import ExitStack

import pytest

import routelab
from tests.cluster.hosts import ADDRESSES, finish, start_hosts
from tests.harness.users import write
from tests.support import cli, wait_for

pytestmark = pytest.mark.cluster

INSTANCES = "--instances generated:customers=60,count=24"
JOBS = {
    "runs": f"run {INSTANCES} --solver hgs --seeds 2 --iterations 1000",
    "edge_labels": f"label edges {INSTANCES} --p 0.05 --teacher-iterations 1000",
    "sublists": "sweep --instances generated:customers=500,count=24 --scorer mlp --scorer random",
    "exhaustive": "run --instances generated:customers=50 --solver hgs-exhaustive --iterations 40",
}
SLOW_SOLVER = """
import os, time
def solve(instance, seed):
    open(os.path.expanduser("~/began"), "a").write("x")
    time.sleep(1.5)
    return [[c] for c in range(1, instance.customers + 1)]
"""


@pytest.fixture(scope="module")
def hosts(tmp_path_factory):
    with ExitStack() as stack:
        made = start_hosts(tmp_path_factory.mktemp("hosts"), stack)
        (made["laptop"].home / "project/experiments/slow.py").write_text(SLOW_SOLVER)
        made["laptop"].run("cd project && ray up -y cluster.yaml")
        yield made


def submit(hosts, command):
    return hosts["laptop"].start(f"cd project && ray submit cluster.yaml submit.py -- {command}")


def fetched(hosts, name):
    hosts["laptop"].run(f"cd project && ray rsync-down cluster.yaml routelab/{name}/ {name}/")
    return hosts["laptop"].home / "project" / name


@pytest.mark.parametrize("job", JOBS)
def test_each_kind_of_work_runs_on_both_nodes_and_equals_one_process(hosts, job, tmp_path):
    remote = submit(hosts, f"{JOBS[job]} --nodes 2 --results {job}")
    cli(*shlex.split(JOBS[job]), "--workers", 1, "--results", tmp_path)
    finish(remote)
    table = "runs" if job == "exhaustive" else job
    varying = "host, machine, workers, memory_limit, finished, cpu_seconds, output" + {
        "runs": ", seconds, waited_seconds, trace",
        "sublists": ", seconds",
    }.get(table, "")
    sql, folder = (
        f"select * exclude ({varying}) from all_{table} order by run_id",
        fetched(hosts, job),
    )
    assert routelab.query(sql, folder).fetchall() == routelab.query(sql, tmp_path).fetchall() != []
    used = routelab.query(
        f"select distinct unnest(string_split(host, ',')) from all_{table} order by 1", folder
    )
    assert used.fetchall() == [("head",), ("worker",)]


def test_joining_needs_the_token(hosts):
    stranger = (
        f"RAY_AUTH_MODE=token RAY_AUTH_TOKEN=wrong ray status --address {ADDRESSES['head']}:6379"
    )
    assert "authentication" in hosts["laptop"].run(f"! timeout 60 env {stranger}").lower()


def test_address_and_ray_job_submit_join_the_cluster(hosts):
    command = f"routelab run {INSTANCES} --solver savings --results $HOME/routelab/joined"
    assert "24 new" in hosts["head"].run(f"{command} --address {ADDRESSES['head']}:6379")
    assert "24 new" in hosts["head"].run(
        f"ray job submit --address http://127.0.0.1:8265 -- {command} --seeds 2"
    )


def test_a_plugin_finds_its_files_on_a_node_that_lacks_them(hosts):
    head = hosts["head"]
    write(head.home / "mine/lib/h.py", "def parse(text): return eval(text)")
    write(head.home / "data/weights.txt", "instance.customers")
    write(head.home / "mine/private.txt", "not for the nodes")
    write(head.home / "mine/s.py", """
        import platform, time
        from pathlib import Path
        def solve(instance):
            from lib import h
            time.sleep(2 if platform.node() == "head" else 0.1)
            count = eval(open("../data/weights.txt").read())
            return h.parse((Path(__file__).parent / "best.pt").read_text())(count)
    """)  # fmt: skip
    command = f"cd mine && routelab run {INSTANCES} --solver s.py:solve --iterations 1 --address auto --nodes 2"
    for order, new in (("1", 24), ("1", 0), ("-1", 24)):
        write(head.home / "mine/best.pt", f"lambda n: [[c] for c in range(1, n + 1)][::{order}]")
        assert f"{new} new, 0 failed" in head.run(command)
    sql = "select distinct host, routes[1][1] from runs order by all"
    found = routelab.query(sql, head.home / "mine/results").fetchall()
    assert {("worker", 1), ("worker", 60)} <= set(found)
    assert {
        path.read_text()
        for path in hosts["worker"].home.glob(".cache/routelab/copies/**/private.txt")
    } == {""}


def test_ray_up_without_a_restart_brings_edited_code_to_the_workers(hosts):
    edited = hosts["laptop"].home / "project/harness/cli/main.py"
    edited.write_text(edited.read_text() + "# edited\n")
    hosts["laptop"].run("cd project && ray up -y --no-restart cluster.yaml")
    finish(submit(hosts, "run experiments/example.toml --nodes 2 --results edited"))
    assert (hosts["worker"].home / "routelab/harness/cli/main.py").read_text() == edited.read_text()
    used = routelab.query("select distinct host from runs order by 1", fetched(hosts, "edited"))
    assert used.fetchall() == [("head",), ("worker",)]


def test_a_worker_restarts_with_the_head_and_not_for_a_new_file(hosts):
    def raylet():
        return hosts["worker"].run("pgrep -x raylet")

    wait_for((hosts["worker"].home / "routelab/head-joined").exists)
    before = raylet()
    for name in ("first.log", "second.log"):  # once the second is there, the first sync has ended
        (hosts["head"].home / "routelab/experiments" / name).touch()
        wait_for((hosts["worker"].home / "routelab/experiments" / name).exists)
    assert raylet() == before
    hosts["laptop"].run("cd project && ray up -y cluster.yaml")
    finish(submit(hosts, f"run {INSTANCES} --solver savings --nodes 2 --results restarted"))
    assert raylet() != before


def test_a_node_with_other_code_stops_the_run(hosts):
    edited = hosts["worker"].home / "routelab/solvers/rng.py"
    original = edited.read_text()
    edited.write_text(original + "# edited\n")
    try:
        command = f"routelab run {INSTANCES} --solver experiments/slow.py:solve --time 9 --address auto --results stale"
        assert "worker cannot take part" in hosts["head"].run(f"cd routelab && {command}", code=1)
    finally:
        edited.write_text(original)


def test_a_killed_node_a_late_node_and_a_cut_link_lose_no_run(hosts):
    worker, began = hosts["worker"], hosts["worker"].home / "began"

    def at_work():
        began.unlink(missing_ok=True)
        wait_for(began.exists)

    driver = submit(
        hosts,
        f"run {INSTANCES} --solver experiments/slow.py:solve --seeds 3 --time 9 --results faults",
    )
    at_work()
    worker.run("kill -9 $(pgrep -x raylet)")
    worker.run(f"ray stop --force; ray start --address={ADDRESSES['head']}:6379 > /dev/null 2>&1")
    at_work()
    hosts["switch"].run("ip link set worker down")
    finish(driver)
    sql = (
        "select count(*), count(distinct run_id), count(*) filter (status = 'ok') from stored_runs"
    )
    assert routelab.query(sql, fetched(hosts, "faults")).fetchall() == [(72, 72, 72)]
