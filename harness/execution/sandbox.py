"""A worker process under supervision, so that a solver that hangs, crashes or swells costs one row.

Ray's workers import this module with the user's folder first on their path, where a `solvers.py`
may hide our package. So it imports nothing from `solvers` or `learning`, and tasks and their
values pass through it as bytes.
"""

import os
import platform
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

import psutil

from routelab.harness.execution.tasks import Outcome
from routelab.harness.system.machine import ROOT, cpu_model, software
from routelab.harness.system.processes import ProcessTree, describe_exit

#: Ray's own processes run with a private home; this variable holds the user's.
REAL_HOME = "ROUTELAB_REAL_HOME"
_ONE_THREAD = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
_BOOT = (
    "import sys; sys.path.insert(0, sys.argv[1]); import routelab;"
    "del sys.path[0]; from routelab.harness.execution.worker import serve; serve(int(sys.argv[2]))"
)
_PREPARE_SECONDS = 1800.0
_POLL_SECONDS = 0.2
_OUTPUT_BYTES = 256_000


class Request(NamedTuple):
    code_hash: str
    shared_key: str
    task: bytes
    #: Gigabytes; by default 80% of the node's memory.
    memory: float | None


class _StoppedError(Exception):
    """With a status and a message."""


class Sandbox:
    """Keeps one warm process, and replaces it when a task brings it down."""

    def __init__(self) -> None:
        self._tree: ProcessTree | None = None
        self._shared_key: str | None = None
        self._closed = False

    def run(self, request: Request, fetch_shared: Callable[[], bytes]) -> Outcome:
        outcome, killed = self._attempt(request, fetch_shared)
        if killed and not self._closed:  # from outside: that says nothing about the solver
            outcome, _ = self._attempt(request, fetch_shared)
        return outcome

    def close(self) -> None:
        self._closed = True
        if tree := self._tree:
            tree.process.kill()

    def release(self) -> None:
        if self._tree:
            self._tree.kill()
            self._connection.close()
            self._log.close()
            self._tree = None

    def _attempt(self, request: Request, fetch_shared: Callable[[], bytes]) -> tuple[Outcome, bool]:
        tree = self._tree or self._start()
        blob = None if request.shared_key == self._shared_key else fetch_shared()
        memory = (request.memory or 0) * 1e9 or 0.8 * psutil.virtual_memory().total
        try:
            self._connection.send((request.code_hash, blob, request.task))
            outcome = self._receive(tree, _PREPARE_SECONDS, memory)
            self._shared_key = None
            if not isinstance(outcome, Outcome):
                self._shared_key = request.shared_key
                outcome = self._receive(tree, outcome, memory)
            outcome.output = self._take_output()
            return outcome, False
        except _StoppedError as stop:
            (status, error), killed = stop.args, False
        except (EOFError, ConnectionError):
            code = tree.process.wait()
            status, error = "error", f"the process {describe_exit(code)}"
            killed = code == -signal.SIGKILL
        output = self._take_output()
        self.release()
        return Outcome(
            status, None, error, platform.node(), cpu_model(), software(), 0.0, output
        ), killed

    def _start(self) -> ProcessTree:
        environment = {**os.environ, **{f"{name}_NUM_THREADS": "1" for name in _ONE_THREAD}}
        if home := environment.pop(REAL_HOME, None):
            environment["HOME"] = home
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        ours, theirs = socket.socketpair()
        with theirs:
            self._tree = ProcessTree(
                [sys.executable, "-P", "-c", _BOOT, str(ROOT.parent), str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdout=self._log,
                stderr=self._log,
                env=environment,
            )
        self._connection = Connection(ours.detach())
        self._shared_key = None
        return self._tree

    def _receive(self, tree: ProcessTree, seconds: float | None, memory: float) -> Any:
        began = time.monotonic()
        while not self._connection.poll(_POLL_SECONDS):
            if tree.process.poll() is not None:  # a child of its own may hold the connection open
                raise EOFError
            if seconds is not None and time.monotonic() - began > seconds:
                raise _StoppedError("timeout", f"still running after {seconds:.3g} s, and stopped")
            if tree.memory() > memory:
                raise _StoppedError("error", f"passed the memory limit of {memory / 1e9:.3g} GB")
        return self._connection.recv()

    def _take_output(self) -> str | None:
        if not (size := self._log.seek(0, os.SEEK_END)):
            return None
        self._log.seek(max(size - _OUTPUT_BYTES, 0))
        text = self._log.read().decode(errors="replace")
        self._log.truncate(self._log.seek(0))
        return text


_OF_THIS_WORKER = Sandbox()


def ray_task(request: Request, shared: list[Any]) -> Outcome:
    """`shared` holds one object reference, in a list so that it is only fetched when needed."""
    import ray

    try:
        return _OF_THIS_WORKER.run(request, lambda: ray.get(shared[0]))
    except BaseException:  # a cancelled task must not leave its solver running
        _OF_THIS_WORKER.release()
        raise
