"""Solving one instance."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.fan_out import PoolMap
from routelab.harness.execution.pools import open_pool
from routelab.harness.execution.tasks import Shared
from routelab.harness.experiments.attempt import WarmUp
from routelab.harness.experiments.declared import declared_solver
from routelab.harness.experiments.judging import Result, timed_run
from routelab.harness.instances.checking import check
from routelab.harness.instances.single import Problem, as_stops
from routelab.harness.instances.stops import Stops
from routelab.harness.registry.callables import in_session, name_of
from routelab.harness.registry.executable import Executable
from routelab.harness.registry.listing import DEFAULT_SOLVER
from routelab.harness.registry.plugin import Plugin
from routelab.harness.registry.resolve import resolve
from routelab.harness.registry.solver import Solver, announce_compiling
from routelab.harness.specs.budget import MAX_SEED, Budget
from routelab.harness.specs.settings import parse_spec
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, blame
from routelab.solvers.errors import require
from routelab.solvers.instance import Routes
from routelab.solvers.run import Run

#: After Ctrl-C a search may settle for this share of its time so far, up to so many seconds.
_WIND_UP_SHARE = 0.2
_LONGEST_WIND_UP = 2.0


def solve(
    instance: Problem,
    solver: str | Callable[..., Any] = DEFAULT_SOLVER,
    *,
    time: str | float | None = None,
    iterations: int | None = None,
    seed: int = 1,
    workers: int = 1,
    initial: Routes | StrPath | None = None,
) -> Result:
    """Solves an instance, stops, a file or a published instance, and verifies the answer.

    Ctrl-C ends the search early, with the best solution so far.

    Args:
        solver: a spec such as `hgs:population=12` or `my_solver.py:solve`, a function, or
            `experiment.toml:NAME` for a program or another solver that the file declares.
        time: seconds, or seconds per customer as in `"0.024n"`, which is the default for a solver
            that does not stop by itself and has no iteration limit.
        workers: cores for this one run, with a solver that can use several. More than 1 starts Ray.
        initial: routes, or a .sol, .csv or .geojson file, to start from.

    >>> from routelab import Instance
    >>> square = Instance([0, 1, 1, 1], 3, coordinates=[[0, 0], [0, 5], [5, 5], [5, 0]])
    >>> solve(square, "savings").cost
    20.0
    """
    stops = as_stops(instance)
    problem = stops.instance
    chosen = _solver_of(solver)
    cluster = Cluster(workers)
    require(0 <= seed <= MAX_SEED, f"the seed must be from 0 to {MAX_SEED}")
    budget = Budget.parse(time, iterations).or_default(chosen.stops_by_itself())
    run = Run(seed, budget.time_limit(problem.customers), budget.iterations)
    if initial is not None:
        run.initial = _checked_start(stops, initial)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))
        with blame(f"{chosen.spec} cannot run this"):
            chosen.admit(problem, run)
            stack.enter_context(chosen.loaded())
            chosen.check_call(run)
        if not chosen.is_compiled([problem]):
            announce_compiling()
        chosen.warm_up(problem)
        pool_map = None
        if workers > 1 and chosen.uses_workers():
            pool_map = PoolMap(stack.enter_context(open_pool(cluster)))
            warm_workers(chosen, Shared(problem), pool_map)
            run.map, run.workers = pool_map, pool_map.workers
        elif workers > 1:
            say(f"{chosen.spec} uses one core; `auto` can use more.")
        if isinstance(chosen, Executable):
            stack.enter_context(_as_its_failure(chosen))
        stack.enter_context(threadpool_limits(1))
        stack.enter_context(_stop_on_interrupt(run))
        result = timed_run(chosen, problem, run)
    result = replace(result, error=result.error and stops.with_ids(result.error))
    if pool_map is None:
        return result
    return replace(result, cpu_seconds=result.cpu_seconds + pool_map.cpu_seconds)


def _solver_of(solver: str | Callable[..., Any]) -> Solver:
    if callable(solver):
        return Plugin(name_of(solver), in_session(solver), {})
    return declared_solver(solver) or resolve(solver)


def warm_workers(solver: Solver, instance: Shared, pool_map: PoolMap) -> None:
    """For a run that fans out. Only our own code runs on the workers, never a user's part."""
    plain = resolve(parse_spec(solver.spec)[0])
    pool_map.on_every_worker(instance, WarmUp(plain, plain.version()))


def _checked_start(stops: Stops, initial: Routes | StrPath) -> Routes:
    verdict = check(stops, initial)
    with blame(initial if isinstance(initial, str) else "the initial solution"):
        require(verdict.routes and verdict.status != "invalid", "; ".join(verdict.faults))
    return verdict.routes


@contextmanager
def _as_its_failure(program: Executable) -> Iterator[None]:
    """Our traceback says nothing about a program that crashed, or that gave nonsense."""
    try:
        yield
    except (RuntimeError, TimeoutError, ValueError) as error:
        raise ChildProcessError(f"{program.spec} failed: {error}") from error


@contextmanager
def _stop_on_interrupt(run: Run) -> Iterator[None]:
    """The first Ctrl-C asks the solver to return; the second interrupts it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        run.stopped = True
        run.wind_up = min(
            _WIND_UP_SHARE * run.elapsed(), _LONGEST_WIND_UP, max(run.remaining(), 0.0)
        )
        signal.signal(signal.SIGINT, signal.default_int_handler)

    before = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
