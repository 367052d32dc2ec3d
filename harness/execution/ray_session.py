"""Starting or joining Ray. A local Ray listens on loopback only, and contacts nothing outside."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from routelab.harness.execution.private_home import private_home
from routelab.harness.execution.ray_internals import agents, loopback_only
from routelab.harness.system.console import say
from routelab.harness.system.processes import killed_with_us
from routelab.solvers.errors import InputError

_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DEFAULT_PYTHON_VERSION_MATCH_LEVEL": "minor",  # or 3.11.2 cannot join 3.11.9
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or each worker builds an environment under `uv run`
    # Without these, tasks on a node whose link is cut are never retried.
    "RAY_grpc_client_keepalive_time_ms": "10000",
    "RAY_grpc_client_keepalive_timeout_ms": "10000",
}
_LOCAL = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only
    "RAY_worker_niceness": "0",  # or any other program starves timed runs
}
_QUIET = {"log_to_driver": False, "logging_level": logging.ERROR}


def ray_is_running() -> bool:
    return "ray" in sys.modules and sys.modules["ray"].is_initialized()


@contextmanager
def ray_session(workers: int, address: str | None, uses_gpus: bool = False) -> Iterator[None]:
    """Uses the caller's Ray if it runs, else joins `address`, else starts one with `workers`."""
    if ray_is_running():
        yield
        return
    with ExitStack() as stack:
        stack.enter_context(_environment(_ALWAYS))
        if address:
            _join(address)
        else:
            _start_local(workers, uses_gpus, stack)
        stack.callback(sys.modules["ray"].shutdown)
        yield


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address=address, **_QUIET)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise InputError(f"cannot join Ray at {address}: {str(error).splitlines()[0]}") from None


def _start_local(workers: int, uses_gpus: bool, stack: ExitStack) -> None:
    say(f"Starting Ray with {workers} workers.")
    os.environ.update(_LOCAL)
    import ray

    stack.enter_context(loopback_only())
    gpus = None if uses_gpus else 0  # with None, Ray counts them
    with private_home():
        ray.init(
            address="local", num_cpus=workers, num_gpus=gpus, include_dashboard=False, **_QUIET
        )
    stack.enter_context(killed_with_us(agents()))


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    """Afterwards all is as before, whatever was set in between, by Ray too."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
