"""A local run, in namespaces of its own."""

import re
import shlex
import subprocess

import pytest

from tests.support import INPUTS, ROUTELAB

pytestmark = pytest.mark.cluster

RUN = [ROUTELAB, "run", "--instances", str(INPUTS / "plain.vrp"), "--solver", "learned-savings"]


def isolated(script, folder):
    command = [
        "unshare",
        "--net",
        "--pid",
        "--mount",
        "--fork",
        "--kill-child",
        "--mount-proc",
        "sh",
        "-c",
        f"ip link set lo up && {script}",
    ]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=400)


def test_it_listens_on_loopback_only_and_tries_no_other_address(tmp_path):
    trace = "strace -f --seccomp-bpf -qq -s 0 -o calls -e trace=bind,listen,connect,sendto,sendmsg,sendmmsg"
    done = isolated(f"{trace} {shlex.join(RUN)} --seeds 20 --workers 2", tmp_path)
    assert done.returncode == 0, done.stderr
    calls = (tmp_path / "calls").read_text()
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', calls))
    assert "listen(" in calls
    assert {address.removeprefix("::ffff:") for address in addresses} - {"::1"} == {"127.0.0.1"}


def test_a_full_disk_is_a_clear_error_and_what_was_stored_stays_whole(tmp_path):
    run = f"{shlex.join(RUN)} --workers 1"
    script = f"""
        mkdir results && mount -t tmpfs -o size=1m none results && {run} --seeds 2
        cat /dev/zero > results/ballast; {run} --seeds 9; echo "exit $?"
        {ROUTELAB} query 'select count(*) from runs' --format csv
        rm results/ballast; {run} --seeds 9
    """
    done = isolated(script.strip(), tmp_path)
    assert re.search(r"^routelab: \S+: No space left on device$", done.stderr, re.MULTILINE)
    assert (done.stdout.split()[:2], done.stdout.split()[-1]) == (["exit", "1"], "2")
    assert "7 new" in done.stderr
