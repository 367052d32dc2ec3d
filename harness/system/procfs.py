"""What Linux says about the threads of a process tree. Elsewhere, a tree has no threads.

psutil does not give waiting times, and reads all processes of the machine to find the children of
one. These readings are cheap enough to take while a run's clock is going.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

#: A flag that `open` ignores. With it, a file is not recorded as an input of the solver.
UNTRACED = os.O_ASYNC
_NANOSECOND = 1e-9
_MOST_BYTES = 1 << 16


class Thread(NamedTuple):
    process: int
    id: int


class Times(NamedTuple):
    """Seconds since a thread began."""

    on_core: float
    #: Ready to run, with no core free. Waiting for a disk, a GPU or a lock is not in here.
    waiting: float


def threads(root: int) -> Iterator[Thread]:
    """Those of a process and of its descendants."""
    pending = [root]
    while pending:
        process = pending.pop()
        for entry in _entries(f"/proc/{process}/task"):
            pending += map(int, _words(f"/proc/{process}/task/{entry}/children"))
            yield Thread(process, int(entry))


def times(thread: Thread) -> Times | None:
    """None once the thread has ended."""
    words = _words(f"/proc/{thread.process}/task/{thread.id}/schedstat")
    if not words:
        return None
    return Times(int(words[0]) * _NANOSECOND, int(words[1]) * _NANOSECOND)


def name(thread: Thread) -> str:
    return b" ".join(_words(f"/proc/{thread.process}/task/{thread.id}/comm")).decode("latin-1")


def _entries(folder: str) -> list[str]:
    try:
        descriptor = os.open(folder, os.O_RDONLY | UNTRACED)
        try:
            return os.listdir(descriptor)
        finally:
            os.close(descriptor)
    except OSError:
        return []


def _words(file: str) -> list[bytes]:
    try:
        descriptor = os.open(file, os.O_RDONLY | UNTRACED)
        try:
            return os.read(descriptor, _MOST_BYTES).split()
        finally:
            os.close(descriptor)
    except OSError:
        return []
