"""Starting or joining Ray. A local Ray listens on loopback only, and contacts nothing outside."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from routelab.harness.execution.private_home import private_home
from routelab.harness.execution.ray_internals import (
    agents,
    forget_token,
    free_agent_port,
    loopback_only,
)
from routelab.harness.system.console import say
from routelab.harness.system.machine import cores, memory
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
_LOOPBACK_ONLY = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
#: Ray's own share and least size for its object store. It would take the share of the whole node.
_STORE_SHARE = 0.3
_LEAST_STORE_BYTES = 80 * 2**20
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
        stack.enter_context(environment(_ALWAYS))
        if address:
            _join(address)
        else:
            _start_local(workers, uses_gpus, stack)
        stack.callback(sys.modules["ray"].shutdown)
        yield


@contextmanager
def head_of_a_cluster(ip: str, gpus: int, home: AbstractContextManager[None]) -> Iterator[str]:
    """Starts a Ray that other nodes can join, on free ports, and gives its address.

    `ray start --head` would do too, but it posts a usage report even when told not to.
    """
    with ExitStack() as stack:
        stack.enter_context(environment(node_variables()))
        context = _start(home, stack, num_cpus=cores(), num_gpus=gpus, _node_ip_address=ip)
        stack.callback(sys.modules["ray"].shutdown)
        yield context.address_info["gcs_address"]


def node_variables() -> dict[str, str]:
    """For every node that we start Ray on."""
    store = max(int(_STORE_SHARE * memory()), _LEAST_STORE_BYTES)
    return _ALWAYS | {
        "RAY_worker_niceness": "0",  # or any other program starves timed runs
        "RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES": str(store),
        # Only a dashboard reads these, and sending the last ones to a dead head takes 5 s or more.
        "RAY_task_events_report_interval_ms": "0",
        # Nothing reads the metrics. The two servers that stay get free ports, not fixed ones.
        "RAY_enable_metrics_collection": "0",
        "AUTOSCALER_METRIC_PORT": "0",
        "DASHBOARD_METRIC_PORT": "0",
    }


def _join(address: str) -> None:
    import ray

    try:
        _init(address=address)
    except (ConnectionError, ValueError, ray.exceptions.AuthenticationError) as error:
        raise InputError(f"cannot join Ray at {address}: {str(error).splitlines()[0]}") from None


def _start_local(workers: int, uses_gpus: bool, stack: ExitStack) -> None:
    say(f"Starting Ray with {workers} workers.")
    os.environ.update(node_variables() | _LOOPBACK_ONLY)
    stack.enter_context(loopback_only())
    gpus = None if uses_gpus else 0  # with None, Ray counts them
    _start(private_home(), stack, num_cpus=workers, num_gpus=gpus)


def _start(home: AbstractContextManager[None], stack: ExitStack, **options: Any) -> Any:
    forget_token()
    stack.callback(forget_token)
    with home, free_agent_port():
        context = _init(address="local", include_dashboard=False, **options)
    stack.enter_context(killed_with_us(agents()))
    return context


def _init(**options: Any) -> Any:
    """Ray would replace our handling of SIGTERM, which is how a scheduler asks us to stop."""
    import ray

    handler = signal.getsignal(signal.SIGTERM)
    context = ray.init(**options, **_QUIET)
    if callable(handler) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, handler)
    return context


@contextmanager
def environment(variables: dict[str, str]) -> Iterator[None]:
    """Afterwards all is as before, whatever was set in between, by Ray too."""
    before = dict(os.environ)
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in os.environ.keys() - before.keys():
            del os.environ[name]
        os.environ.update(before)
