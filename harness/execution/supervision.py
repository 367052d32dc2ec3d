"""One worker process, watched so that a solver that hangs or crashes costs only its row."""

import os
import platform
import select
import socket
import tempfile
import time
from collections.abc import Callable
from functools import cache
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import Any, NamedTuple

from routelab.harness.execution import messages
from routelab.harness.execution.copies import Copy
from routelab.harness.execution.inputs import NOT_FOUND, Inputs, Recorder
from routelab.harness.execution.messages import After
from routelab.harness.execution.private_home import users_environment
from routelab.harness.execution.tasks import INCOMPLETE, KILLED, Needs, Outcome
from routelab.harness.system.core_clock import CoreClock
from routelab.harness.system.machine import machine, memory, processors, software
from routelab.harness.system.processes import ProcessTree, describe_exit, serving, was_killed
from routelab.harness.system.seccomp import Access, Listener
from routelab.harness.system.workspace import COPY_ROOT, Workspace

_THREAD_POOLS = ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
_PREPARE_SECONDS = 1800.0
_CHECK_SECONDS = 0.2
_OUTPUT_BYTES = 256_000
_GIGABYTE = 1e9
_DEFAULT_MEMORY_SHARE = 0.8

#: Given a request to fan out, and the function that sends the answer.
Spreader = Callable[[messages.FanOut, Callable[[Any], None]], None]


class Request(NamedTuple):
    code_hash: str
    shared_key: str
    task: bytes
    #: Gigabytes; None for the default.
    memory: float | None = None
    workspace: Workspace | None = None
    needs: Needs = Needs()
    #: Of the user's files, if any node has asked for them.
    snapshot_key: str | None = None


class _StoppedError(Exception):
    """With the outcome to give."""


@cache
def default_memory() -> float:
    """Gigabytes."""
    return _DEFAULT_MEMORY_SHARE * memory() / _GIGABYTE


class Supervised:
    def __init__(self, workspace: Workspace | None, copy: Copy | None, needs: Needs) -> None:
        self._needs = needs
        self.copy = copy
        self.is_alive = True
        self._workspace = workspace
        self._root = copy.root if copy else ""
        self._shared_key: str | None = None
        self._listener: Listener | None = None
        self._recorder: Recorder | None = None
        #: What the process read as it loaded, and so each of its tasks depends on.
        self._loaded: Inputs = {}
        self._start()

    def _start(self) -> None:
        environment = users_environment() | {
            f"{name}_NUM_THREADS": str(self._needs.cpus) for name in _THREAD_POOLS
        }
        environment[COPY_ROOT] = self._root
        self._log = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        ours, theirs = socket.socketpair()
        with theirs:
            self._tree = ProcessTree(
                serving("routelab.harness.execution.worker", theirs.fileno()),
                pass_fds=[theirs.fileno()],
                stdout=self._log,
                stderr=self._log,
                env=environment,
            )
        self._connection = Connection(ours.detach())
        self._poll = select.poll()
        self._poll.register(self._connection, select.POLLIN)

    def run(
        self, request: Request, fetch_shared: Callable[[], bytes], spread: Spreader | None
    ) -> Outcome:
        self._saved = Outcome("ok")
        self._loading = self._new_recorder()
        self._watch = _Watch(self._tree, _PREPARE_SECONDS, request.memory)
        try:
            outcome, after = self._follow(request, fetch_shared, spread)
        except _StoppedError as stop:
            outcome, after = stop.args[0], After.END
        except (EOFError, ConnectionError):
            outcome, after = self._death(), After.END
        if after is After.END:
            self._tree.kill()
        self._complete(outcome)
        if after is After.END:
            self.release()
        self._shared_key = request.shared_key if after is After.GO_ON else None
        return outcome

    def interrupt(self) -> None:
        """From any thread."""
        self._tree.process.kill()

    def release(self) -> None:
        if self.is_alive:
            self.is_alive = False
            self._tree.kill()
            self._connection.close()
            self._log.close()
            if self._listener:
                self._listener.close()

    def _follow(
        self, request: Request, fetch_shared: Callable[[], bytes], spread: Spreader | None
    ) -> messages.Done:
        shared = None if request.shared_key == self._shared_key else fetch_shared()
        workspace = self._workspace and self._workspace.under(self._root)
        self._connection.send(
            messages.Assignment(request.code_hash, workspace, shared, request.task)
        )
        while True:
            match message := self._receive():
                case messages.Done():
                    return message
                case messages.Prepared(hung_after):
                    self._watch = _Watch(self._tree, hung_after, request.memory)
                    self._new_recorder()
                case messages.Saved(point, routes):
                    self._saved.trace.append(point)
                    self._saved.routes = routes
                case messages.FanOut() if spread:
                    spread(message, self._connection.send)
                case messages.Listening():
                    self._listener = Listener(recv_handle(self._connection))
                    self._poll.register(self._listener.descriptor, select.POLLIN)
                case messages.Globbed(pattern) if self._recorder:
                    self._recorder.note_pattern(pattern)
                case Access():
                    self._note(message)

    def _receive(self) -> Any:
        """The next message. Meanwhile it lets file accesses through, and enforces the limits."""
        while True:
            events = dict(self._poll.poll(1000 * _CHECK_SECONDS))
            self._watch.check(has_message=self._connection.fileno() in events)
            # Messages first: the worker said that it was prepared before its task opened a file.
            if self._connection.fileno() in events:
                return self._connection.recv()
            if self._listener and events.get(self._listener.descriptor, 0) & select.POLLIN:
                if access := self._listener.receive():
                    self._note(access)
                self._listener.resume()

    def _note(self, access: Access) -> None:
        if self.copy and (wanted := self.copy.lacks(access)):
            raise _StoppedError(Outcome(INCOMPLETE, [wanted]))
        if self._recorder:
            self._recorder.note(access)

    def _new_recorder(self) -> Recorder | None:
        self._recorder = Recorder(self._workspace, self._root) if self._workspace else None
        return self._recorder

    def _death(self) -> Outcome:
        code = self._tree.process.wait()
        status = KILLED if code < 0 and was_killed(code) else "error"
        return Outcome(status, error=f"the process {describe_exit(code)}")

    def _complete(self, outcome: Outcome) -> None:
        """Adds what only the supervisor knows."""
        outcome.host = platform.node()
        outcome.cpu = processors(uses_gpu=self._needs.gpus > 0)
        outcome.software = software()
        outcome.machine = machine()
        outcome.timeout = self._watch.seconds
        outcome.memory_limit = self._watch.memory
        outcome.output = self._take_output()
        if self._loading and self._recorder:
            self._loaded = self._loading.inputs() | self._loaded
            outcome.inputs = self._loaded | self._recorder.inputs()
            outcome.saw_all_inputs = self._listener is not None
        if outcome.status != "ok":
            outcome.trace = self._saved.trace
            outcome.routes = self._saved.routes
            # A failure is redone on request, and not because something else has turned up.
            outcome.inputs = {k: state for k, state in outcome.inputs.items() if state != NOT_FOUND}

    def _take_output(self) -> str | None:
        if not (size := self._log.seek(0, os.SEEK_END)):
            return None
        self._log.seek(max(size - _OUTPUT_BYTES, 0))
        text = self._log.read().decode(errors="replace")
        self._log.truncate(self._log.seek(0))
        return text


class _Watch:
    """The limits of one stage of a task. Time spent waiting for a core does not count."""

    def __init__(self, tree: ProcessTree, seconds: float | None, memory: float | None) -> None:
        self._tree = tree
        self.seconds = seconds
        self.memory = memory or default_memory()
        self._began = self._checked = time.perf_counter()
        #: Made at the first check, which most tasks do not last until.
        self._clock: CoreClock | None = None

    def check(self, has_message: bool) -> None:
        if not has_message and self._tree.process.poll() is not None:
            raise EOFError  # a child of its own may hold the connection open
        if time.perf_counter() - self._checked < _CHECK_SECONDS:
            return
        self._checked = time.perf_counter()
        self._clock = self._clock or CoreClock(self._tree.process.pid)
        if self.seconds is not None and self._clock() - self._began > self.seconds:
            error = f"still running after {self.seconds:.3g} s, and stopped"
            raise _StoppedError(Outcome("timeout", error=error, stopped_by="timeout"))
        if self._tree.exceeds(self.memory * _GIGABYTE):
            error = f"passed the memory limit of {self.memory:.3g} GB"
            raise _StoppedError(Outcome("error", error=error, stopped_by="memory"))
