"""A clock that stands still while a process tree waits for a core."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from routelab.harness.system import procfs

#: Seconds off the core after which the kernel is asked why.
_WORTH_A_READING = 2e-4
#: The kernel books a wait when it ends, so waits and idle time are compared over this many seconds.
_WINDOW = 0.25
_WATCH_SECONDS = 0.03
_NEW_THREAD = procfs.Times(0.0, 0.0)


class CoreClock:
    """Wall time, less the time that other programs kept a process tree from running.

    Threads of one tree also wait for each other, which is the tree's own doing. So waiting counts
    only as far as the tree left its cores unused.
    """

    def __init__(self, root: int | None = None, cores: int = 1) -> None:
        """`root` is the top of the tree; by default this process."""
        self._root = root or os.getpid()
        self._cores = cores
        self._lock = threading.RLock()
        self._watcher: int | None = None
        self._known: dict[procfs.Thread, procfs.Times] = {}
        self._own_cpu = 0.0
        self._read_threads()
        self._window_began = self._latest = time.perf_counter()
        self._off_core = self._window_began - time.process_time() / cores
        self._window = _NEW_THREAD
        self._waited_before_window = 0.0
        #: Seconds since the clock was made.
        self.waited = 0.0

    def __call__(self) -> float:
        with self._lock:
            wall = time.perf_counter()
            off_core = wall - time.process_time() / self._cores
            if off_core - self._off_core > _WORTH_A_READING:
                self._off_core = off_core
                self._update(wall)
            self._latest = max(self._latest, wall - self.waited)
            return self._latest

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Reads the clock in the background, since a thread takes its times with it as it ends."""
        done = threading.Event()

        def watch() -> None:
            self._watcher = threading.get_native_id()
            while not done.wait(_WATCH_SECONDS):
                self()

        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def _update(self, wall: float) -> None:
        new = self._read_threads()
        self._window = procfs.Times(
            self._window.on_core + new.on_core, self._window.waiting + new.waiting
        )
        length = wall - self._window_began
        idle = max(self._cores * length - self._window.on_core, 0.0)
        self.waited = self._waited_before_window + min(self._window.waiting, idle) / self._cores
        if length > _WINDOW:
            self._waited_before_window = self.waited
            self._window_began = wall
            self._window = _NEW_THREAD

    def _read_threads(self) -> procfs.Times:
        """The sum of what the threads have added since the last reading."""
        on_core = waiting = 0.0
        us = os.getpid()
        if self._root == us:  # this figure also covers threads that ended unseen
            on_core = time.process_time() - self._own_cpu
            self._own_cpu += on_core
        for thread in procfs.threads(self._root):
            if thread.id != self._watcher and (now := procfs.times(thread)):
                before = self._known.get(thread, _NEW_THREAD)
                if thread.process != us:
                    on_core += now.on_core - before.on_core
                waiting += now.waiting - before.waiting
                self._known[thread] = now
        return procfs.Times(on_core, waiting)
