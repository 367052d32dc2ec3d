"""A job's share of one node, which other jobs may be using too, and the Ray that runs on it."""

import json
import os
import select
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from routelab.harness.execution.private_home import private_home
from routelab.harness.execution.ray_internals import end_strays
from routelab.harness.execution.ray_session import environment, node_variables
from routelab.harness.system.machine import cores
from routelab.harness.system.processes import ProcessTree, adopt_orphans, end_descendants

_POLL_SECONDS = 0.5
_LAST_LINES = 10
#: With 0 the system picks a free one. Ray's defaults would clash with another job's.
_PORTS = ("min-worker-port", "max-worker-port", "dashboard-agent-listen-port")


class Invitation(NamedTuple):
    """What a node needs to join. It travels on srun's input, which no other user can read."""

    address: str
    token: str

    def line(self) -> bytes:
        return f"{json.dumps(self)}\n".encode()


@contextmanager
def job_environment() -> Iterator[Path]:
    """Temporary files go into folders that end with the block. Gives the one for Ray."""
    adopt_orphans()
    # Ray keeps sockets there, whose paths must be short, and a cluster's $TMPDIR often is not.
    short = os.environ.get("RAY_TMPDIR", "/tmp")
    with _scratch(None) as for_solvers, _scratch(short) as for_ray:
        variables = {
            "TMPDIR": for_solvers,
            "RAY_TMPDIR": for_ray,
            "RAY_AUTH_MODE": "token",
            # Or Ray would end our tasks when other jobs fill the node's memory.
            "RAY_memory_monitor_refresh_ms": "0",
        }
        with environment(variables):
            for name in ("RAY_ADDRESS", "RAY_AUTH_TOKEN", "RAY_AUTH_TOKEN_PATH"):
                os.environ.pop(name, None)  # they belong to some other cluster
            try:
                yield Path(for_ray)
            finally:
                end_strays(for_ray)


def _scratch(parent: str | None) -> tempfile.TemporaryDirectory[str]:
    """Only its owner can enter it."""
    return tempfile.TemporaryDirectory(prefix="routelab-", dir=parent, ignore_cleanup_errors=True)


def gpus() -> int:
    return int(os.environ.get("SLURM_GPUS_ON_NODE", 0))


def serve(descriptor: int) -> None:
    """What srun starts on a node. It stays in the cluster until its input ends."""
    signal.signal(signal.SIGTERM, _leave)
    with suppress(KeyboardInterrupt), open(descriptor, "rb") as lifeline:
        try:
            if line := lifeline.readline():
                _take_part(Invitation(*json.loads(line)), descriptor)
        except OSError as error:
            sys.exit(f"routelab on {os.environ['SLURMD_NODENAME']}: {error}")


def _leave(*_: object) -> NoReturn:
    """A second signal must not cut the clearing up short."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise KeyboardInterrupt


def _take_part(invitation: Invitation, lifeline: int) -> None:
    with (
        job_environment() as folder,
        environment(node_variables()),
        private_home(folder, invitation.token),
        (folder / "output").open("w+", errors="replace") as output,
    ):
        try:
            ray = ProcessTree(_ray_start(invitation, folder), stdout=output, stderr=output)
            while ray.process.poll() is None:
                if select.select([lifeline], [], [], _POLL_SECONDS)[0]:
                    return
        finally:
            end_descendants()
        output.seek(0)
        raise OSError("".join(["Ray has stopped.\n", *output.readlines()[-_LAST_LINES:]]))


def _ray_start(invitation: Invitation, folder: Path) -> list[str]:
    options = {
        "address": invitation.address,
        "num-cpus": cores(),
        "num-gpus": gpus(),
        "temp-dir": folder / "ray",
        **dict.fromkeys(_PORTS, 0),
    }
    flags = [f"--{name}={value}" for name, value in options.items()]
    return [sys.executable, "-P", "-m", "ray.scripts.scripts", "start", "--block", *flags]
