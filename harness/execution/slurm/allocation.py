"""The nodes that Slurm has given to this job."""

import os
import re
import socket
import subprocess
from typing import NamedTuple

from routelab.solvers.errors import require

_ANY_PORT = 9


class Node(NamedTuple):
    name: str
    cpus: int


def other_nodes() -> list[Node]:
    """All but the one that we run on."""
    require(
        "SLURMD_NODENAME" in os.environ and "SLURM_JOB_NODELIST" in os.environ,
        "this is not a node of a Slurm job; `routelab sbatch` prints a script to submit",
    )
    # Each task would start a cluster of its own, and all would write to one results folder.
    require(
        int(os.environ.get("SLURM_STEP_NUM_TASKS", 1)) == 1,
        "srun has started this several times; leave srun out, as routelab calls it for you",
    )
    names = _show("hostnames", os.environ["SLURM_JOB_NODELIST"]).split()
    nodes = map(Node, names, cpu_counts(os.environ["SLURM_JOB_CPUS_PER_NODE"]))
    return [node for node in nodes if node.name != os.environ["SLURMD_NODENAME"]]


def cpu_counts(text: str) -> list[int]:
    """Slurm writes 8, 8, 4 as `8(x2),4`."""
    groups = re.findall(r"(\d+)(?:\(x(\d+)\))?", text)
    return [int(cpus) for cpus, nodes in groups for _ in range(int(nodes or 1))]


def own_address(towards: Node) -> str:
    """On the network that leads to that node. Our host name may only resolve to loopback."""
    listed = re.search(r"\bNodeAddr=(\S+)", _show("node", towards.name))
    host = listed[1] if listed else towards.name
    family, kind, _, _, address = socket.getaddrinfo(host, _ANY_PORT, type=socket.SOCK_DGRAM)[0]
    with socket.socket(family, kind) as probe:
        probe.connect(address)  # picks a route, and sends nothing
        return probe.getsockname()[0]


def _show(*what: str) -> str:
    done = subprocess.run(["scontrol", "show", *what], capture_output=True, text=True, check=False)
    if done.returncode:
        raise OSError(f"scontrol show {' '.join(what)}: {done.stderr or done.stdout}")
    return done.stdout
