"""One run: the clock around a solver, and the verdict on what it returns."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

from routelab.harness.instances.verify import verify
from routelab.harness.registry.plugin import Plugin
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.budget import allowance, grace
from routelab.harness.system.core_clock import CoreClock
from routelab.harness.system.machine import cpu_seconds
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Improvement, Run

#: A run may lose this share of its limit to other programs, and these seconds: one time slice.
_LOST_SHARE = 0.05
_LOST_SECONDS = 0.005
#: A solver that ends before this share of its limit was not stopped by any clock.
_DONE_EARLY = 0.5
#: CPU time is counted in ticks, so one core can seem like a little more.
_MOST_CORES = 1.1
_TICK_SECONDS = 0.05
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


class _Effort(NamedTuple):
    seconds: float
    cpu_seconds: float
    waited_seconds: float
    wall_seconds: float


def timed_run(solver: Solver, instance: Instance, run: Run) -> Result:
    """Runs a warm solver by the wall clock, and checks its answer."""
    answer, effort = _measure(partial(solver.solve, instance.copy(), run), run, cores=None)
    return _judge(instance, answer, run, effort, excused=effort.waited_seconds)


def fair_run(solver: Solver, instance: Instance, run: Run, cores: int) -> Result:
    """A run that only counts if it had its cores for its limit, no more and no less."""
    answer, effort = _measure(partial(solver.solve, instance.copy(), run), run, cores)
    result = _judge(instance, answer, run, effort)
    return _unless_unfair(result, solver, effort, run.time_limit, cores)


def fair_batch(solver: Plugin, instances: list[Instance], run: Run, cores: int) -> list[Result]:
    """The run's limit is for each instance. They are charged equal shares of the time."""
    whole = replace(run, time_limit=run.time_limit and run.time_limit * len(instances))
    answers, effort = _measure(partial(solver.solve_batch, instances, whole), whole, cores)
    share = _Effort(*(part / len(instances) for part in effort))
    # The moment to hand over is granted once, not for each instance.
    excused = 0.0
    if run.time_limit and whole.time_limit:
        excused = grace(whole.time_limit) / len(instances) - grace(run.time_limit)
    results = [
        _judge(instance, answer, run, share, excused)
        for instance, answer in zip(instances, answers, strict=True)
    ]
    return [_unless_unfair(result, solver, effort, whole.time_limit, cores) for result in results]


def _measure(solve: Callable[[], Any], run: Run, cores: int | None) -> tuple[Any, _Effort]:
    """If it is given `cores`, the run's clock stands still while it waits for them."""
    clock = CoreClock(cores=cores or 1)
    if cores:
        run.clock = clock
    began = time.perf_counter()
    cpu_before = cpu_seconds()
    with clock.watched() if cores and run.time_limit else nullcontext():
        run.restart_clock()
        answer = solve()
        seconds = run.elapsed()
    clock()
    cpu = cpu_seconds() - cpu_before + run.other_cpu_seconds
    return answer, _Effort(seconds, cpu, clock.waited, time.perf_counter() - began)


def _judge(
    instance: Instance, answer: Any, run: Run, effort: _Effort, excused: float = 0.0
) -> Result:
    verdict = verify(instance, answer)
    result = Result(
        status=verdict.status,
        feasible=verdict.feasible,
        cost=verdict.cost,
        routes=verdict.routes,
        distances=instance.distances,
        seconds=effort.seconds,
        cpu_seconds=effort.cpu_seconds,
        iterations=run.iterations,
        local_searches=run.local_searches,
        trace=[],
        cost_in_time=None,
        error="; ".join(verdict.faults) or None,
        waited_seconds=effort.waited_seconds,
    )
    if not verdict.feasible or verdict.cost is None:
        return result
    trace = _credible_trace(run, verdict.cost, effort.seconds)
    result = replace(result, trace=trace, cost_in_time=cost_in_time(trace, run.time_limit, excused))
    if result.cost_in_time == verdict.cost:
        return result
    error = f"its solution came after {trace[-1].seconds:.3g} s of {run.time_limit:.3g}"
    return replace(result, status="timeout", error=error)


def _unless_unfair(
    result: Result, solver: Solver, effort: _Effort, time_limit: float | None, cores: int
) -> Result:
    most_cpu_seconds = _MOST_CORES * cores * effort.wall_seconds + _TICK_SECONDS
    if solver.workspace() and effort.cpu_seconds > most_cpu_seconds:
        error = f"it used {effort.cpu_seconds / effort.wall_seconds:.1f} cores of the {cores} given"
        return replace(result, status="error", error=error, cost_in_time=None, trace=[])
    may_be_harmed = solver.may_watch_the_wall_clock() and result.status != "invalid"
    if may_be_harmed and time_limit and _missed_its_limit(effort, time_limit, solver.stretch):
        error = (
            f"other programs kept it from its core for {effort.waited_seconds:.3g} s, "
            f"and it had {effort.seconds:.3g} s of its {time_limit:.3g}"
        )
        return replace(result, status="disturbed", error=error, cost_in_time=None)
    return result


def cost_in_time(
    trace: list[Improvement], time_limit: float | None, excused: float = 0.0
) -> float | None:
    deadline = (allowance(time_limit) or math.inf) + excused
    return min((point.cost for point in trace if point.seconds <= deadline), default=None)


def _missed_its_limit(effort: _Effort, time_limit: float, stretch: float) -> bool:
    """Whether stopping by the wall clock would have given it the wrong time on its core."""
    wall = effort.seconds + effort.waited_seconds
    tolerance = _LOST_SHARE * time_limit + _LOST_SECONDS
    if wall < _DONE_EARLY * time_limit:
        return False
    on_core = stretch * time_limit * effort.seconds / wall
    if stretch > 1:  # lateness may then be our doing
        return abs(on_core - time_limit) > tolerance or effort.seconds > time_limit + grace(
            time_limit
        )
    return max(on_core, effort.seconds) < time_limit - tolerance


def _credible_trace(run: Run, cost: float, seconds: float) -> list[Improvement]:
    """The reported trace, ending at the verified cost. Claims of anything cheaper are dropped."""
    noise = _COST_NOISE * cost
    trace = [point for point in run.trace if point.cost > cost + noise]
    reached = [point for point in run.trace if abs(point.cost - cost) <= noise]
    last = reached[0] if reached else Improvement(seconds, run.iterations, cost, run.local_searches)
    return [*trace, last._replace(cost=cost)]
