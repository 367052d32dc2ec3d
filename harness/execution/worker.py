"""The process inside a sandbox: it takes tasks from its supervisor and sends back outcomes.

Our own code runs here, one task after another. A user's code is loaded here, and each of its tasks
runs in an untouched fork, so that no cache, thread or child process reaches the next.
"""

import errno
import faulthandler
import gc
import os
import pickle
import platform
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import nullcontext, suppress
from multiprocessing.connection import Connection
from typing import Any, NoReturn

from routelab.harness.execution.forking import ForkCheck
from routelab.harness.execution.messages import SUPERVISOR, After, Assignment, Done, Prepared
from routelab.harness.execution.tasks import KILLED, OUTDATED, UNFIT, Outcome, Task, UnfitNodeError
from routelab.harness.execution.tracing import start_tracing
from routelab.harness.system.libc import libc
from routelab.harness.system.machine import code_hash, cpu_seconds
from routelab.harness.system.pinning import own_cores
from routelab.harness.system.processes import KilledError, adopt_orphans, end_descendants
from routelab.harness.system.workspace import Workspace

_LONGEST_ERROR = 2000
#: The exit status of a fork that has sent its outcome. A solver may exit with 0 itself.
_FORK_IS_DONE = 117
#: After a longer run, the cost of a new fork does not matter.
_TINY_SECONDS = 0.02
_DISK_IS_FULL = (errno.ENOSPC, errno.EDQUOT)


def serve(descriptor: int) -> NoReturn:
    faulthandler.enable()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.set_inheritable(descriptor, False)
    SUPERVISOR.attach(Connection(descriptor))
    worker = _Worker()
    try:
        while True:
            worker.do(SUPERVISOR.connection.recv())
    except BaseException:
        traceback.print_exc()
    os._exit(1)  # without waiting for any thread that a solver has left


class _Worker:
    def __init__(self) -> None:
        self._shared: Any = None
        self._task = Task()
        #: Made when a user's code first comes in.
        self._fork_check: ForkCheck | None = None
        self._is_fork = False

    def do(self, assignment: Assignment) -> None:
        if assignment.code_hash != code_hash():
            cause = (
                f"its routelab code ({code_hash()}) is not the driver's ({assignment.code_hash})"
            )
            _finish(Outcome(OUTDATED, error=_unfit(cause)), After.END)
            return
        prepared = _attempt(lambda: self._prepare(assignment))
        if prepared.status != "ok":
            _finish(prepared, After.END)
            return
        SUPERVISOR.tell(Prepared(hung_after=prepared.value))
        if self._fork_check is None:
            _finish(self._perform(), After.GO_ON)
        elif not self._fork_check.is_safe():
            _finish(self._perform(), After.END)
        elif self._is_fork or self._fork():
            self._perform_as_fork(self._fork_check)

    def _prepare(self, assignment: Assignment) -> float | None:
        if assignment.shared is not None:
            self._shared = pickle.loads(assignment.shared)
        self._task = pickle.loads(assignment.task)
        if assignment.workspace and self._fork_check is None:
            self._fork_check = ForkCheck(assignment.workspace)
            _enter(assignment.workspace)
        return self._task.prepare(self._shared)

    def _perform(self) -> Outcome:
        with nullcontext() if self._task.fans_out() else own_cores(self._task.needs().cpus):
            return _attempt(lambda: pickle.dumps(self._task.perform(self._shared)))

    def _fork(self) -> bool:
        """True in the fork, at once. False in this process, when the fork has ended."""
        _flush()
        gc.freeze()  # or the fork's collector copies every page
        child = os.fork()
        if child == 0:
            self._is_fork = True
            SUPERVISOR.attach(SUPERVISOR.connection)
            adopt_orphans()
            return True
        gc.unfreeze()
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        end_descendants()
        if code != _FORK_IS_DONE:
            _end_likewise(code)
        return False

    def _perform_as_fork(self, fork_check: ForkCheck) -> None:
        outcome = self._perform()
        is_tiny = outcome.status == "ok" and outcome.cpu_seconds < _TINY_SECONDS
        if is_tiny and fork_check.is_untouched():
            _finish(outcome, After.GO_ON)
        else:
            _finish(outcome, After.FORGET)
            os._exit(_FORK_IS_DONE)


def _enter(workspace: Workspace) -> None:
    """Makes this the process that `python` would be in the user's folder, and starts tracing."""
    adopt_orphans()
    if workspace.python_path:
        os.environ["PYTHONPATH"] = os.pathsep.join(workspace.python_path)
    if workspace.is_python:
        os.chdir(workspace.cwd)
        sys.path[:0] = workspace.python_path
        sys.argv = [workspace.origin]
        # Python trusts bytecode if the source has the same size and was saved in the same second.
        sys.dont_write_bytecode = True
    start_tracing(workspace)


def _attempt(work: Callable[[], Any]) -> Outcome:
    """Turns whatever happens in `work` into an outcome."""
    outcome = Outcome("ok")
    began = cpu_seconds()
    try:
        outcome.value = work()
    except BaseException as error:
        outcome.status = _status_of(error)
        outcome.error = f"{type(error).__name__}: {error}"[:_LONGEST_ERROR]
        if outcome.status == UNFIT:
            outcome.error = _unfit(str(error))
        with suppress(OSError):
            traceback.print_exc()
    outcome.cpu_seconds = cpu_seconds() - began
    return outcome


def _status_of(error: BaseException) -> str:
    disk_is_full = isinstance(error, OSError) and error.errno in _DISK_IS_FULL
    if disk_is_full or isinstance(error, UnfitNodeError):
        return UNFIT
    if isinstance(error, KilledError):
        return KILLED
    return "timeout" if isinstance(error, TimeoutError) else "error"


def _unfit(cause: str) -> str:
    return f"{platform.node()} cannot take part: {cause}"


def _finish(outcome: Outcome, after: After) -> None:
    _flush()
    SUPERVISOR.tell(Done(outcome, after))


def _flush() -> None:
    with suppress(OSError, ValueError):
        sys.stdout.flush()
        sys.stderr.flush()
    libc().fflush(None)


def _end_likewise(code: int) -> NoReturn:
    """Ends as the fork did. It may have left half a message, so the connection is of no use."""
    if code < 0:
        faulthandler.disable()
        with suppress(OSError):
            signal.signal(-code, signal.SIG_DFL)
        os.kill(os.getpid(), -code)
    os._exit(code)
