"""Child processes that cannot outlive the process that started them."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil

from routelab.harness.system import procfs
from routelab.harness.system.libc import libc
from routelab.harness.system.machine import ROOT

_OWN_GROUP = 0  # as an argument of `kill`
_SET_CHILD_SUBREAPER = 36
#: What a user, a scheduler or the kernel sends to end a process. A crash is none of these.
_OUTSIDE_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT)
_SHELL_SIGNAL_OFFSET = 128


def serving(module: str, descriptor: int) -> list[str]:
    """The command for a Python that calls `serve(descriptor)` of one of our modules."""
    code = (
        "import sys; sys.path.insert(0, sys.argv[1]); import routelab; del sys.path[0];"
        f"from {module} import serve; serve({descriptor})"
    )
    return [sys.executable, "-P", "-c", code, str(ROOT.parent)]


class KilledError(RuntimeError):
    """A process of the solver was ended from outside, which says nothing about the solver."""


def _guard(targets: Iterable[int]) -> subprocess.Popen[bytes]:
    """A shell, in a new process group, that kills `targets` if its input closes without a line.

    The kernel closes it when this process dies, even of `kill -9`.
    """
    script = "trap '' TERM; read _ || kill -s KILL \"$@\""
    return subprocess.Popen(
        ["/bin/sh", "-c", script, "guard", *map(str, targets)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )


class ProcessTree:
    """A process with all that it starts.

    They form a process group with a guard, so nothing is left behind, and Ctrl-C reaches us alone.
    """

    def __init__(self, command: list[str], **options: Any) -> None:
        self._guard = _guard([_OWN_GROUP])
        options.setdefault("stdin", subprocess.DEVNULL)
        try:
            self.process = subprocess.Popen(command, process_group=self._guard.pid, **options)
        except BaseException:
            self._guard.communicate()
            raise
        self._root = psutil.Process(self.process.pid)
        self._members = {self._root}

    def members(self) -> list[psutil.Process]:
        """The living ones, including any seen before that have since lost their parent."""
        with suppress(psutil.Error):
            self._members.update(self._root.children(recursive=True))
        self._members = {member for member in self._members if member.is_running()}
        return list(self._members)

    def exceeds(self, memory: float) -> bool:
        """Whether they hold more bytes than that. Shared pages, slow to tell, count once."""
        if self._total(lambda member: member.memory_info().rss) <= memory:
            return False
        if sys.platform != "linux":
            return True
        return self._total(lambda member: member.memory_full_info().pss) > memory

    def _total(self, measure: Callable[[psutil.Process], int]) -> int:
        total = 0
        for member in self.members():
            with suppress(psutil.Error):
                total += measure(member)
        return total

    def terminate(self) -> None:
        """Asks them to stop."""
        os.killpg(self._guard.pid, signal.SIGTERM)

    def kill(self) -> float:
        """Ends them all. Returns the CPU seconds of those that no parent lived to collect."""
        uncollected = 0.0
        for member in self.members():
            with suppress(psutil.Error):
                if member != self._root:
                    uncollected += sum(member.cpu_times()[:4])
        for member in sorted(self._members, key=lambda member: member != self._root):
            with suppress(psutil.Error):
                member.kill()
        if self._guard.returncode is None:
            self._guard.communicate()
        self.process.wait()
        return uncollected


@contextmanager
def killed_with_us(pids: Iterable[int]) -> Iterator[None]:
    """If this process dies inside the block, even of `kill -9`, a guard kills those too."""
    guard = _guard(pids)
    try:
        yield
    finally:
        guard.communicate(b"\n")


def adopt_orphans() -> None:
    """Makes descendants that lose their parent children of this process, where Linux allows it."""
    if sys.platform == "linux":
        libc().prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def end_descendants() -> None:
    """Kills and collects all that are left, until there are none."""
    us = os.getpid()
    with suppress(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)  # the quickest way to learn that there are none
        while left := {thread.process for thread in procfs.threads(us)} - {us}:
            for process in left:
                with suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            os.wait()


def was_killed(code: int) -> bool:
    """Whether an exit code, be it a shell's for its child, shows a signal from outside."""
    return -code in _OUTSIDE_SIGNALS or code - _SHELL_SIGNAL_OFFSET in _OUTSIDE_SIGNALS


def describe_exit(code: int) -> str:
    return f"exited with status {code}" if code >= 0 else f"died of {signal.Signals(-code).name}"
