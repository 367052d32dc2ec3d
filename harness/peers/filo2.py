"""FILO2, from a program named `filo2` on the path.

It has no time limit: it cools over a number of iterations, and writes nothing before its end. So a
timed run is the first of several tries that happens to take the time; the others are off the clock.
Which try counts depends on its time alone, never on its cost.
"""

import hashlib
import math
import shutil
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from routelab.harness.peers.failure import failure
from routelab.harness.peers.plain_file import diagonal, routes_in, write_plain
from routelab.harness.peers.refusals import require_plain
from routelab.harness.peers.timing import TICK_SECONDS, add_to_trace, true_cost
from routelab.harness.peers.whole_numbers import Amounts, power_of_two, whole_loads
from routelab.harness.system.machine import cpu_seconds
from routelab.harness.system.processes import ProcessTree
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

_DEFAULT_ITERATIONS = 100_000
#: It counts iterations, and rounds every distance, in 32 bits.
_LARGEST = 2**31 - 1
#: Exact distances are scaled to this diagonal, so that its rounding keeps eight digits.
_DIAGONAL = 2**28

#: A try counts if it ends by this share of the limit, and not before the next of `_EARLIEST`.
_LATEST = 1.05
_EARLIEST = (0.95, 0.95, 0.95, 0.9, 0.8, 0.5, 0.0)
#: Three of its set-up, the first at its pace, and those that may count.
MOST_TRIES = 4 + len(_EARLIEST)
#: The first try that searches only measures its pace: so many iterations for each second left.
_PILOT_PACE = 200
#: A try is at most this many times as long as the one that it is estimated from.
_MOST_GROWTH = 20
#: Minimising the number of routes is cut short if it would take more of the time than this.
_ROUTEMIN_SHARE = 0.5


@dataclass(frozen=True)
class Filo2Params:
    """The defaults are its own."""

    #: The nearest customers that it finds and keeps for each, which is most of its set-up.
    neighbours: int = 1500
    #: Iterations of the step that reduces the number of routes before the search.
    routemin: int = 1000

    def __post_init__(self) -> None:
        require(100 <= self.neighbours <= _LARGEST, f"neighbours must be from 100 to {_LARGEST}")
        require(0 <= self.routemin <= _LARGEST, f"routemin must be from 0 to {_LARGEST}")


def missing() -> str | None:
    program = shutil.which("filo2")
    if program is None:
        return "needs a program named filo2 on PATH; see docs/peers.md"
    if _is_debug_build(program):
        return "needs a build with -DCMAKE_BUILD_TYPE=Release; this one is far slower"
    return None


def _is_debug_build(program: str) -> bool:
    return b"DEBUG mode" in Path(program).read_bytes()


def program_version() -> str:
    program = shutil.which("filo2")
    return hashlib.sha256(Path(program).read_bytes()).hexdigest()[:8] if program else "missing"


def check_supported(instance: Instance, run: Run, params: Filo2Params) -> None:
    require_plain(instance, _loads(instance))
    require((run.iteration_limit or 0) <= _LARGEST, f"it takes up to {_LARGEST:,} iterations")
    assert instance.coordinates is not None
    _, copies = np.unique(instance.coordinates @ [1, 1j], return_counts=True)
    require(
        copies.max() <= params.neighbours,  # or it writes outside a list of neighbours
        f"{copies.max():,} nodes share a place, so it needs as many neighbours: "
        f"filo2:neighbours={copies.max()}",
    )


def solve(instance: Instance, run: Run, params: Filo2Params) -> Routes:
    with tempfile.TemporaryDirectory(prefix="routelab-") as scratch:
        program = _Program(Path(scratch), instance, run, params.neighbours)
        if run.time_limit is None:
            seconds = program.try_with(params.routemin, run.iteration_limit or _DEFAULT_ITERATIONS)
        else:
            seconds = _fill_the_time(program, run, run.time_limit, params.routemin)
            if seconds <= _LATEST * run.time_limit:
                seconds = min(seconds, run.time_limit)  # the rest is our misjudging
        routes = program.routes()
    run.trace_from = seconds
    add_to_trace(run, seconds, run.iterations, true_cost(instance, routes))
    return routes


def _loads(instance: Instance) -> Amounts:
    """It takes a route without load for an empty one, and crashes.

    So each zero becomes one unit, of a kind so small that all of them together displace no demand.
    """
    loads = whole_loads(instance)
    zeros = np.count_nonzero(loads.each[1:] == 0)
    each = np.maximum(loads.each * (zeros + 1), 1)
    each[0] = 0
    return Amounts(each, int(loads.limit * (zeros + 1) + zeros), loads.exact)


class _Program:
    """FILO2 on one instance with one seed. Each try starts the run afresh."""

    def __init__(self, folder: Path, instance: Instance, run: Run, neighbours: int) -> None:
        self._folder = folder
        self._run = run
        self._neighbours = neighbours
        self._cpu_at_start = cpu_seconds()
        as_it_is = instance.distances == "round" and diagonal(instance) < _LARGEST
        scale = 1.0 if as_it_is else power_of_two(diagonal(instance), _DIAGONAL)
        write_plain(folder / "instance.vrp", instance, _loads(instance), scale)

    def try_with(self, routemin: int, iterations: int) -> float:
        """Returns the seconds that it took."""
        run = self._run
        options = {
            "--outpath": self._folder,
            "--seed": run.seed,
            "--neighbors-num": self._neighbours,
            "--routemin-iterations": routemin,
            "--coreopt-iterations": iterations,
        }
        command = ["filo2", str(self._folder / "instance.vrp")]
        command += [str(word) for option in options.items() for word in option]
        run.iterations = iterations
        run.other_cpu_seconds = self._cpu_at_start - cpu_seconds()
        run.restart_clock()
        tree = ProcessTree(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        try:
            printed = None
            while printed is None:
                with suppress(subprocess.TimeoutExpired):
                    printed, _ = tree.process.communicate(timeout=TICK_SECONDS)
                seconds = run.elapsed()
        finally:
            tree.kill()
        if code := tree.process.returncode:
            raise failure("FILO2", code, printed.decode(errors="replace"))
        return seconds

    def routes(self) -> Routes:
        """Of the last try."""
        file = self._folder / f"instance.vrp_seed-{self._run.seed}.vrp.sol"
        return routes_in(file.read_text(encoding="ascii"))


def _fill_the_time(program: _Program, run: Run, limit: float, routemin: int) -> float:
    """Tries until one fits the limit, and returns its seconds."""
    routemin, set_up = _fit_set_up(program, limit, routemin)
    if set_up >= _EARLIEST[0] * limit or run.stopped:
        return set_up
    most = run.iteration_limit or _LARGEST
    iterations = min(math.ceil(_PILOT_PACE * (limit - set_up)), most)
    seconds = program.try_with(routemin, iterations)
    for earliest in _EARLIEST:
        long_enough = seconds >= earliest * limit or iterations == most
        if (long_enough and seconds <= _LATEST * limit) or run.stopped:
            break
        wanted = max((earliest + _LATEST) / 2 * limit - set_up, 0.0)
        searched = max(seconds - set_up, (limit - set_up) / _MOST_GROWTH)
        iterations = min(math.ceil(iterations * wanted / searched), most)
        seconds = program.try_with(routemin, iterations)
    return seconds


def _fit_set_up(program: _Program, limit: float, routemin: int) -> tuple[int, float]:
    """The iterations of route minimisation that leave time to search, and the set-up's time."""
    in_full = program.try_with(routemin, 0)
    if in_full <= _ROUTEMIN_SHARE * limit:
        return routemin, in_full
    without = program.try_with(0, 0)
    affordable = _ROUTEMIN_SHARE * (limit - without)
    if affordable <= 0:
        return 0, without
    if in_full - without > affordable:
        routemin = int(routemin * affordable / (in_full - without))
    return routemin, program.try_with(routemin, 0)
