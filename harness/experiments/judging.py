"""One run: the clock around a solver, and the verdict on what it returns."""

import math
import time
from contextlib import nullcontext
from dataclasses import dataclass, replace

from routelab.harness.instances.verify import verify
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.budget import allowance
from routelab.harness.system.core_clock import CoreClock
from routelab.harness.system.machine import cpu_seconds
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Improvement, Run

#: A run may lose this share of its limit to other programs, and these seconds: one time slice.
_LOST_SHARE, _LOST_SECONDS = 0.05, 0.005
#: A solver that ends before this share of its limit was not stopped by any clock.
_DONE_EARLY = 0.5
#: CPU time is counted in ticks, so one core can seem like a little more.
_MOST_CORES, _TICK_SECONDS = 1.1, 0.05
_COST_NOISE = 1e-9


@dataclass(frozen=True)
class Result:
    """A verified run. `status` is `ok`, `infeasible`, `invalid` or `timeout`.

    In an experiment it can also be `disturbed` or `error`.
    """

    status: str
    feasible: bool
    cost: float | None
    routes: Routes
    distances: str
    seconds: float
    cpu_seconds: float
    iterations: int
    local_searches: int
    #: The cost over time, ending at `cost`.
    trace: list[Improvement]
    #: The best cost that was reached within the time limit.
    cost_in_time: float | None
    error: str | None
    #: For which other programs kept it from a core.
    waited_seconds: float = 0.0


def timed_run(solver: Solver, instance: Instance, run: Run, on_core: bool = False) -> Result:
    """Runs a warm solver, and checks its answer.

    With `on_core`, the run's clock stands still while it waits for a core.
    """
    own_copy = instance.copy()
    clock = CoreClock()
    if on_core:
        run.clock = clock
    cpu_before = cpu_seconds()
    with clock.watched() if on_core and run.time_limit else nullcontext():
        run.restart_clock()
        answer = solver.solve(own_copy, run)
        seconds = run.elapsed()
    clock()
    cpu = cpu_seconds() - cpu_before + run.other_cpu_seconds

    verdict = verify(instance, answer)
    result = Result(
        status=verdict.status,
        feasible=verdict.feasible,
        cost=verdict.cost,
        routes=verdict.routes,
        distances=instance.distances,
        seconds=seconds,
        cpu_seconds=cpu,
        iterations=run.iterations,
        local_searches=run.local_searches,
        trace=[],
        cost_in_time=None,
        error="; ".join(verdict.faults) or None,
        waited_seconds=clock.waited,
    )
    if not verdict.feasible or verdict.cost is None:
        return result
    trace = _credible_trace(run, verdict.cost, seconds)
    excused = 0.0 if on_core else clock.waited
    result = replace(result, trace=trace, cost_in_time=cost_in_time(trace, run.time_limit, excused))
    if result.cost_in_time == verdict.cost:
        return result
    error = f"its solution came after {trace[-1].seconds:.3g} s of {run.time_limit:.3g}"
    return replace(result, status="timeout", error=error)


def one_core_run(solver: Solver, instance: Instance, run: Run) -> Result:
    """A run that only counts if it had one core for its limit, no more and no less."""
    began = time.perf_counter()
    result = timed_run(solver, instance, run, on_core=True)
    wall = time.perf_counter() - began
    if solver.workspace() and result.cpu_seconds > _MOST_CORES * wall + _TICK_SECONDS:
        error = f"it used {result.cpu_seconds / wall:.1f} cores, and was given one"
        return replace(result, status="error", error=error, cost_in_time=None, trace=[])
    if solver.may_watch_the_wall_clock() and _was_cut_short(result, run.time_limit):
        error = (
            f"other programs kept it from its core for {result.waited_seconds:.3g} s "
            f"of its {run.time_limit:.3g}"
        )
        return replace(result, status="disturbed", error=error, cost_in_time=None)
    return result


def cost_in_time(
    trace: list[Improvement], time_limit: float | None, excused: float = 0.0
) -> float | None:
    deadline = (allowance(time_limit) or math.inf) + excused
    return min((point.cost for point in trace if point.seconds <= deadline), default=None)


def _was_cut_short(result: Result, time_limit: float | None) -> bool:
    if time_limit is None or result.status == "invalid":
        return False
    lost = min(result.waited_seconds, time_limit - result.seconds)
    was_done_early = result.seconds + result.waited_seconds < _DONE_EARLY * time_limit
    return lost > _LOST_SHARE * time_limit + _LOST_SECONDS and not was_done_early


def _credible_trace(run: Run, cost: float, seconds: float) -> list[Improvement]:
    """The reported trace, ending at the verified cost. Claims of anything cheaper are dropped."""
    noise = _COST_NOISE * cost
    trace = [point for point in run.trace if point.cost > cost + noise]
    reached = [point for point in run.trace if abs(point.cost - cost) <= noise]
    last = reached[0] if reached else Improvement(seconds, run.iterations, cost, run.local_searches)
    return [*trace, last._replace(cost=cost)]
