"""A Ray cluster for the length of a command: this process is its head, and srun adds the rest."""

import os
import secrets
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.private_home import private_home
from routelab.harness.execution.ray_session import head_of_a_cluster, ray_is_running
from routelab.harness.execution.slurm.allocation import Node, other_nodes, own_address
from routelab.harness.execution.slurm.node import Invitation, gpus, job_environment, serve
from routelab.harness.system.console import say
from routelab.harness.system.processes import describe_exit, serving
from routelab.solvers.errors import require

#: Python may take minutes to start when many nodes read it from one file server.
_JOIN_SECONDS = 300
_POLL_SECONDS = 0.2
_LEAVE_SECONDS = 15
_STANDARD_INPUT = 0

Step = subprocess.Popen[bytes]


def sbatch_script() -> str:
    """The text of a script for `sbatch` that runs any routelab command in its allocation."""
    return Path(__file__).with_name("routelab.sbatch").read_text()


@contextmanager
def slurm_cluster() -> Iterator[Cluster]:
    """Within a Slurm job, gives a `Cluster` of all its nodes and cores, and removes it afterwards.

    Inside the block it is also the default of every function that takes a `Cluster`.
    """
    others = other_nodes()
    require(not ray_is_running(), "Ray is running already; call ray.shutdown() first")
    as_submitted = dict(os.environ)
    with job_environment() as folder, ExitStack() as stack:
        if others:
            token = secrets.token_hex()
            home = private_home(folder, token)
            address = stack.enter_context(head_of_a_cluster(own_address(others[0]), gpus(), home))
            steps = stack.enter_context(_steps(others, Invitation(address, token), as_submitted))
            _wait_for_nodes(1 + len(others), steps)
            os.environ["RAY_ADDRESS"] = address
        yield Cluster()


@contextmanager
def _steps(
    nodes: list[Node], invitation: Invitation, variables: dict[str, str]
) -> Iterator[list[Step]]:
    """One for each size of node, since srun gives all its tasks equally many cores."""
    by_cpus = defaultdict(list)
    for node in nodes:
        by_cpus[node.cpus].append(node.name)
    with ExitStack() as stack:
        yield [
            stack.enter_context(_step(_srun(names, cpus), invitation, variables))
            for cpus, names in by_cpus.items()
        ]


def _srun(names: list[str], cpus: int) -> list[str]:
    return [
        "srun",
        f"--nodelist={','.join(names)}",
        f"--nodes={len(names)}",
        f"--ntasks={len(names)}",
        "--ntasks-per-node=1",
        f"--cpus-per-task={cpus}",
        "--overlap",
        "--export=ALL",
        "--input=all",
        "--mpi=none",
        # The loss of one node must not end the others.
        "--no-kill",
        "--kill-on-bad-exit=0",
        "--wait=0",
        *serving(serve.__module__, _STANDARD_INPUT),
    ]


@contextmanager
def _step(command: list[str], invitation: Invitation, variables: dict[str, str]) -> Iterator[Step]:
    """Its nodes leave when its input closes, which it also does if this process is killed."""
    step = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, env=variables, process_group=0
    )
    try:
        assert step.stdin
        with suppress(BrokenPipeError):  # srun has failed, and said why
            os.write(step.stdin.fileno(), invitation.line())
        yield step
    finally:
        try:
            step.communicate(timeout=_LEAVE_SECONDS)
        except subprocess.TimeoutExpired:
            step.terminate()
            step.wait()


def _wait_for_nodes(count: int, steps: list[Step]) -> None:
    ray = sys.modules["ray"]
    deadline = time.monotonic() + _JOIN_SECONDS
    while (joined := sum(node["Alive"] for node in ray.nodes())) < count:
        for step in steps:
            if (code := step.poll()) is not None:
                raise OSError(f"Ray did not start on all nodes: srun {describe_exit(code)}")
        if time.monotonic() > deadline:
            say(f"Going on without {count - joined} nodes. They are used if they still join.")
            break
        time.sleep(_POLL_SECONDS)
    cores = sum(node["Resources"].get("CPU", 0) for node in ray.nodes() if node["Alive"])
    say(f"Ray runs on {joined} nodes with {cores:.0f} cores.")
