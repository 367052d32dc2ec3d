"""Starting or joining Ray. A local Ray listens on loopback only, and contacts nothing outside."""

import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import psutil

from routelab.harness.execution.sandbox import REAL_HOME
from routelab.harness.system.console import say
from routelab.harness.system.processes import killed_with_us
from routelab.solvers.errors import InputError
from routelab.solvers.sources import cache_folder

_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or each worker builds an environment under `uv run`
    # Without these, tasks on a node whose link is cut are never retried.
    "RAY_grpc_client_keepalive_time_ms": "10000",
    "RAY_grpc_client_keepalive_timeout_ms": "10000",
}
_LOCAL = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only
    "RAY_worker_niceness": "0",  # or any other program starves timed runs
}
_AGENT = re.compile(r"ray::\w+Agent|ray/dashboard/agent.py|ray/_private/runtime_env/agent/")
_QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}


def ray_is_running() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def ray_session(workers: int, address: str | None) -> Iterator[None]:
    """Uses the caller's Ray if it runs, else joins `address`, else starts one with `workers`."""
    if ray_is_running():
        yield
        return
    with ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, _ALWAYS))
        if address:
            _join(address)
        else:
            _start_local(workers, stack)
        stack.callback(sys.modules["ray"].shutdown)
        yield


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address=address, **_QUIET)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise InputError(f"cannot join Ray at {address}: {str(error).splitlines()[0]}") from None


def _start_local(workers: int, stack: ExitStack) -> None:
    say(f"Starting Ray with {workers} workers.")
    os.environ.update(_LOCAL)
    import ray

    # The loopback variable is read on import, which the caller may have done already.
    stack.enter_context(patch.object(ray._private.ray_constants, "ENABLE_RAY_CLUSTER", False))
    # Ray asks cloud metadata addresses where it runs, unless its home holds this file.
    home = cache_folder() / "ray-home"
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (bootstrap := home / "ray_bootstrap_config.yaml").exists():
        bootstrap.write_text("{}\n")
    os.environ[REAL_HOME], os.environ["HOME"] = str(Path.home()), str(home)
    try:
        ray.init(address="local", num_cpus=workers, num_gpus=0, include_dashboard=False, **_QUIET)
    finally:
        os.environ["HOME"] = os.environ.pop(REAL_HOME)
    stack.enter_context(killed_with_us(_agents()))


def _agents() -> Iterator[int]:
    """Those of our Ray. Left alone, they spend a minute trying to report a killed driver."""
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if process.ppid() != os.getpid() and _AGENT.search(" ".join(process.cmdline())):
                yield process.pid
