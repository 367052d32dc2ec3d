"""Holding a process tree to its cores, however many threads it starts. It needs Linux."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice

from routelab.harness.system import procfs
from routelab.harness.system.libc import libc


@contextmanager
def own_cores(count: int) -> Iterator[None]:
    """Pins this process and its descendants, to cores that no other run has if there are any."""
    if sys.platform != "linux":
        yield
        return
    allowed = os.sched_getaffinity(0)
    # The kernel wakes a process on an idle core if it can, so the present one is the best guess.
    present = libc().sched_getcpu()
    candidates = [present, *sorted(allowed - {present})]
    with ExitStack() as claims:
        free = list(islice((core for core in candidates if _claim(core, claims)), count))
        others = [core for core in candidates if core not in free]
        _pin(set((free + others)[:count]))
        claims.callback(_pin, allowed)
        yield


def _claim(core: int, claims: ExitStack) -> bool:
    """An abstract socket name is a lock that all users see, and that ends with its process."""
    claim = socket.socket(socket.AF_UNIX)
    try:
        claim.bind(f"\0routelab-core-{core}")
    except OSError:
        claim.close()
        return False
    claims.enter_context(claim)
    return True


def _pin(cores: set[int]) -> None:
    for thread in procfs.threads(os.getpid()):
        with suppress(OSError):  # it has ended
            os.sched_setaffinity(thread.id, cores)
