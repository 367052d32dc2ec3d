"""What a solver is given besides the instance: a seed, its limits and a place to report."""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from routelab.solvers.instance import Routes

#: The signature of the built-in `map`, for one iterable.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]

#: A long search improves millions of times. Past this many points, a trace keeps one for each
#: growth of the time by this factor.
_DENSE_POINTS = 500
_SPARSE_GROWTH = 1.002


class Improvement(NamedTuple):
    seconds: float
    iteration: int
    cost: float
    local_searches: int


@dataclass
class Run:
    """One attempt at one instance. Its clock starts when it is made."""

    seed: int = 1
    time_limit: float | None = None
    iteration_limit: int | None = None
    #: Routes to start from. They visit every customer once, and may break the limits.
    initial: Routes | None = None
    #: For work that fans out: `map`, or a parallel one that runs on `workers` cores.
    map: Map = map
    workers: int = 1
    #: Seconds from any origin. In an experiment it stands still while the run waits for a core.
    clock: Callable[[], float] = time.perf_counter
    #: Given each improvement whose routes are reported, so that they can outlive a crash.
    save: Callable[[Improvement, Routes], None] | None = None

    #: The solver counts these two itself.
    iterations: int = 0
    local_searches: int = 0
    trace: list[Improvement] = field(default_factory=list)
    #: For a solver that cannot tell what it had before this many seconds.
    trace_from: float = 0.0
    #: Spent by processes that the solver started and did not wait for.
    other_cpu_seconds: float = 0.0
    stopped: bool = False
    #: Seconds that a stopped search may still take, to settle where it stands.
    wind_up: float = 0.0
    started: float = field(init=False)

    def __post_init__(self) -> None:
        self.restart_clock()

    def restart_clock(self) -> None:
        self.started = self.clock()

    def elapsed(self) -> float:
        return self.clock() - self.started

    def remaining(self) -> float:
        """Seconds left; infinite without a time limit."""
        return self.seconds_until(1.0)

    def seconds_until(self, share: float) -> float:
        """Until that share of the time limit is over."""
        return share * (self.time_limit or math.inf) - self.elapsed()

    def out_of_time(self) -> bool:
        return self.stopped or self.remaining() <= 0

    def seconds_to_settle(self) -> float:
        """0 until the run is stopped."""
        return self.wind_up if self.stopped else 0.0

    def progress(self) -> float:
        """The share of the nearer limit that is used up; 1 once the user has asked to stop."""
        by_time = self.elapsed() / self.time_limit if self.time_limit else 0.0
        by_count = self.iterations / self.iteration_limit if self.iteration_limit else 0.0
        is_over = self.stopped or self.iteration_limit == 0
        return max(by_time, by_count, 1.0 if is_over else 0.0)

    def finished(self) -> bool:
        return self.progress() >= 1

    def report(self, cost: float, seconds: float | None = None) -> None:
        """Notes the cost of a feasible solution, found now or at `seconds`, if it is the best."""
        if self.trace and cost >= self.trace[-1].cost:
            return
        if seconds is None:
            seconds = self.elapsed()
        if len(self.trace) > _DENSE_POINTS and seconds < _SPARSE_GROWTH * self.trace[-2].seconds:
            self.trace.pop()
        self.trace.append(Improvement(seconds, self.iterations, float(cost), self.local_searches))
