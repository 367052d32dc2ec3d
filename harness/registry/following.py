"""Running a user's program to its limit, and collecting the solutions that it prints or writes.

The program shares its core with this process. So while it runs, we only note what it has put out
by when, and read that once it has ended.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from routelab.harness.instances.sol import parse_route, read_solution
from routelab.harness.registry.reported import BestReported
from routelab.harness.specs.budget import allowance
from routelab.harness.system.hashing import Signature, signature
from routelab.harness.system.processes import KilledError, ProcessTree, describe_exit, was_killed
from routelab.solvers.errors import InputError
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

_SECONDS_TO_EXIT = 1.0  # between SIGTERM and SIGKILL
#: The pause between two looks is this share of the time so far, within these bounds in seconds.
_PAUSE_SHARE = 0.02
_SHORTEST_PAUSE = 0.01
_LONGEST_PAUSE = 0.25


class _Look(NamedTuple):
    seconds: float
    #: Bytes on standard output so far.
    printed: int
    #: The solution file, if it has changed.
    written: bytes | None


def follow(command: list[str], folder: str, solution: Path, instance: Instance, run: Run) -> Any:
    """Returns the program's answer."""
    output = solution.with_name("output.txt")
    collector = _Collector(output, solution, BestReported(instance, run))
    with output.open("wb") as stdout:
        run.restart_clock()  # writing the instance is our work, not the solver's
        tree = ProcessTree(command, cwd=folder, stdout=stdout)
    try:
        was_stopped = _watch(tree, run, collector)
        ended = run.clock()
    finally:
        run.other_cpu_seconds += tree.kill()
    seconds = ended - run.started
    code = 0 if was_stopped else tree.process.returncode
    collector.read(is_whole=not was_stopped and not code)
    if code:
        kind = KilledError if was_killed(code) else RuntimeError
        raise kind(f"the program {describe_exit(code)}")
    answer: Any = collector.best.routes
    if solution.exists() and not was_stopped:
        answer = collector.best.better_of(
            read_solution(solution, instance.customers).routes, seconds
        )
    if was_stopped and not answer:
        raise TimeoutError("the program gave no feasible solution within its limit")
    run.started += run.clock() - ended  # and so is reading its output
    return answer


def _watch(tree: ProcessTree, run: Run, collector: "_Collector") -> bool:
    """Returns once the program has ended. True if it had to be stopped."""
    ending = threading.Thread(target=tree.process.wait, daemon=True)
    ending.start()
    latest = allowance(run.time_limit)
    while ending.is_alive():
        pause = min(max(_PAUSE_SHARE * run.elapsed(), _SHORTEST_PAUSE), _LONGEST_PAUSE)
        if run.time_limit is None or latest is None:
            collector.read()  # there is no clock to spare, and a timeout could end us at any moment
        else:
            # One that has given nothing may be about to end by itself, and gets the allowance.
            left = (run.time_limit if collector.has_solution else latest) - run.elapsed()
            if left <= 0:
                _stop(tree, ending, run, collector, grace=latest - run.time_limit)
                return True
            pause = min(pause, left if run.out_of_time() else run.remaining())
        ending.join(pause)
        collector.look(run.elapsed())
    collector.look(run.elapsed())
    return False


def _stop(
    tree: ProcessTree, ending: threading.Thread, run: Run, collector: "_Collector", grace: float
) -> None:
    """What it hands over promptly counts as found at the limit; what comes later is late."""
    collector.look(run.time_limit or 0.0)
    tree.members()  # so that those who lose their parent now are still known
    tree.terminate()
    asked_at = run.elapsed()  # finding the tree's members is our work, and can outlast the grace
    while ending.is_alive() and (left := asked_at + grace - run.elapsed()) > 0:
        ending.join(left)
    collector.look(run.time_limit or 0.0)
    ending.join(_SECONDS_TO_EXIT)
    collector.look(run.elapsed())


class _Collector:
    def __init__(self, output: Path, solution: Path, best: BestReported) -> None:
        self.best = best
        self._output = output
        self._solution = solution
        self._looks: list[_Look] = []
        self._last_look = _Look(0.0, 0, None)
        self._signature: Signature | None = None
        self.has_solution = False
        self._bytes_read = 0
        #: Those printed since the last `Cost` line.
        self._routes: Routes = []

    def look(self, seconds: float) -> None:
        written = None
        if (current := signature(self._solution)) != self._signature:
            self._signature = current
            with suppress(OSError):
                written = self._solution.read_bytes()
        printed = os.path.getsize(self._output)
        if not written and printed == self._last_look.printed:
            return
        if not self.has_solution:
            self.has_solution = bool(written) or b"route" in self._new_output(printed).lower()
        self._last_look = _Look(seconds, printed, written)
        self._looks.append(self._last_look)

    def read(self, is_whole: bool = False) -> None:
        """Offers the solutions seen so far. If the output `is_whole`, no `Cost` need end it."""
        for look in self._looks:
            for line in self._lines(look.printed):
                self._read_line(line, look.seconds)
            if look.written:
                self._read_file(look.written, look.seconds)
        self._looks.clear()
        if is_whole:
            for line in self._lines(self._last_look.printed, unfinished_too=True):
                self._read_line(line, self._last_look.seconds)
            if self._routes:
                self.best.insist(self._routes, self._last_look.seconds)

    def _new_output(self, end: int) -> bytes:
        with self._output.open("rb") as output:
            output.seek(self._last_look.printed)
            return output.read(end - self._last_look.printed)

    def _lines(self, end: int, unfinished_too: bool = False) -> Iterator[str]:
        with self._output.open("rb") as output:
            output.seek(self._bytes_read)
            while line := output.readline(end - self._bytes_read):
                if not line.endswith(b"\n") and not unfinished_too:
                    return
                self._bytes_read += len(line)
                yield line.decode(errors="replace").rstrip("\n")

    def _read_line(self, line: str, seconds: float) -> None:
        print(line, file=sys.stderr)
        if (route := parse_route(line.strip())) is not None:
            self._routes.append(route)
        elif self._routes and line.lstrip().lower().startswith("cost"):
            self.best.insist(self._routes, seconds)
            self._routes = []

    def _read_file(self, content: bytes, seconds: float) -> None:
        """It may have been caught half written, which is no fault."""
        copy = self._solution.with_name("seen.sol")
        copy.write_bytes(content)
        with suppress(InputError):
            self.best.offer(read_solution(copy, self.best.instance.customers).routes, seconds)
