"""Holding a process tree to one core, however many threads it starts. It needs Linux."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from routelab.harness.system import procfs
from routelab.harness.system.libc import libc


@contextmanager
def one_core() -> Iterator[None]:
    """Pins this process and its descendants, to a core that no other run has if there is one."""
    if sys.platform != "linux":
        yield
        return
    allowed = os.sched_getaffinity(0)
    with socket.socket(socket.AF_UNIX) as claim:
        _pin({_claim_core(claim, allowed)})
        try:
            yield
        finally:
            _pin(allowed)


def _claim_core(claim: socket.socket, allowed: set[int]) -> int:
    """An abstract socket name is a lock that all users see, and that ends with its process."""
    # The kernel wakes a process on an idle core if it can, so the present one is the best guess.
    present = libc().sched_getcpu()
    for core in [present, *sorted(allowed - {present})]:
        with suppress(OSError):
            claim.bind(f"\0routelab-core-{core}")
            return core
    return present


def _pin(cores: set[int]) -> None:
    for thread in procfs.threads(os.getpid()):
        with suppress(OSError):  # it has ended
            os.sched_setaffinity(thread.id, cores)
