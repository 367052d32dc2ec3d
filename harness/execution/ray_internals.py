"""What a Ray that we start needs of Ray's private parts.

pyproject.toml bounds Ray's version for their sake, and a test fails when they change.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

import psutil

_AGENT = re.compile(r"ray::\w+Agent|ray/dashboard/agent.py|ray/_private/runtime_env/agent/")
#: Once they run, Ray's Python processes replace their command line by a title.
_TITLE = "ray::"
_SECONDS_TO_DIE = 3


@contextmanager
def loopback_only() -> Iterator[None]:
    """Ray reads the variable for this as it is imported, which the caller may have done already."""
    from ray._private import ray_constants

    before = ray_constants.ENABLE_RAY_CLUSTER
    ray_constants.ENABLE_RAY_CLUSTER = False
    try:
        yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = before


@contextmanager
def free_agent_port() -> Iterator[None]:
    """`ray.init` has no option for it, and would take the port that others' Rays expect."""
    from ray._private import parameter

    before = parameter.RayParams
    parameter.RayParams = partial(before, dashboard_agent_listen_port=0)
    try:
        yield
    finally:
        parameter.RayParams = before


def forget_token() -> None:
    """Ray reads its token once in a process, and the next cluster may have another."""
    from ray._raylet import AuthenticationTokenLoader

    AuthenticationTokenLoader.instance().reset_cache()


def agents() -> Iterator[int]:
    """Those of our Ray. Left alone, they spend a minute trying to report a killed driver."""
    for process, command in _descendants():
        with suppress(psutil.Error):
            if process.ppid() != os.getpid() and _AGENT.search(command):
                yield process.pid


def end_strays(folder: str) -> None:
    """Kills the descendants that are left of the Ray with that temporary folder.

    A worker that was starting just as its Ray ended would wait for it, and make the folder again.
    """
    strays = [
        process
        for process, command in _descendants()
        if folder in command or command.startswith(_TITLE)
    ]
    for process in strays:
        with suppress(psutil.Error):
            process.kill()
    psutil.wait_procs(strays, timeout=_SECONDS_TO_DIE)


def _descendants() -> Iterator[tuple[psutil.Process, str]]:
    """With their command lines."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            yield process, " ".join(process.cmdline())
