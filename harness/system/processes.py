"""Child processes that cannot outlive the process that started them."""

import os
import signal
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil


class ProcessTree:
    """A process with all that it starts.

    They form a process group, with a guard in it that waits on a pipe from us and then kills the
    group. So even `kill -9` of this process leaves nothing behind, and Ctrl-C reaches us alone.
    """

    def __init__(self, command: list[str], **options: Any) -> None:
        self._guard = subprocess.Popen(
            ["/bin/sh", "-c", "trap '' TERM; read _; kill -s KILL 0"],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        try:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, process_group=self._guard.pid, **options
            )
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

    def memory(self) -> int:
        """Resident bytes."""
        total = 0
        for member in self.members():
            with suppress(psutil.Error):
                total += member.memory_info().rss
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
    guard = subprocess.Popen(
        ["/bin/sh", "-c", 'read _ || kill -s KILL "$@"', "guard", *map(str, pids)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        process_group=0,
    )
    try:
        yield
    finally:
        guard.communicate(b"\n")


def describe_exit(code: int) -> str:
    return f"exited with status {code}" if code >= 0 else f"died of {signal.Signals(-code).name}"
