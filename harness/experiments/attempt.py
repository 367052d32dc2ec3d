"""One run: the clock around a solver, and the verdict on what it returns."""

from dataclasses import dataclass

from routelab.harness.execution.pools import PoolMap
from routelab.harness.execution.tasks import Shared, Task, UnfitNodeError
from routelab.harness.instances.verify import verify
from routelab.harness.registry.solver import Solver
from routelab.harness.results.store import Row
from routelab.harness.specs.budget import allowance
from routelab.harness.system.core_clock import CoreClock
from routelab.harness.system.machine import cpu_model, cpu_seconds
from routelab.harness.system.pinning import one_core
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Improvement, Run

_HUNG_FACTOR, _HUNG_SECONDS = 1.25, 10.0


@dataclass(frozen=True)
class Result:
    """A verified run. `status` is `ok`, `infeasible`, `invalid` or `timeout`."""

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


def timed_run(solver: Solver, instance: Instance, run: Run) -> Result:
    """Runs a warm solver, and checks its answer."""
    own_copy, cpu_before = instance.copy(), cpu_seconds()
    run.restart_clock()
    answer = solver.solve(own_copy, run)
    seconds, cpu = run.elapsed(), cpu_seconds() - cpu_before + run.other_cpu_seconds
    verdict = verify(instance, answer)
    status, error, trace, in_time = verdict.status, "; ".join(verdict.faults) or None, [], None
    if verdict.feasible and verdict.cost is not None:
        trace = _credible_trace(run, verdict.cost, seconds)
        deadline = allowance(run.time_limit)
        in_time = min(
            (p.cost for p in trace if deadline is None or p.seconds <= deadline), default=None
        )
        if in_time != verdict.cost:
            status, error = (
                "timeout",
                f"its solution came after {trace[-1].seconds:.3g} s of {run.time_limit:.3g}",
            )
    return Result(
        status, verdict.feasible, verdict.cost, verdict.routes, instance.distances, seconds, cpu,
        run.iterations, run.local_searches, trace, in_time, error,
    )  # fmt: skip


def _credible_trace(run: Run, cost: float, seconds: float) -> list[Improvement]:
    """The reported trace, ending at the verified cost. Claims of anything cheaper are dropped."""
    noise = 1e-9 * cost
    trace = [point for point in run.trace if point.cost > cost + noise]
    reached = [point for point in run.trace if abs(point.cost - cost) <= noise]
    last = reached[0] if reached else Improvement(seconds, run.iterations, cost, run.local_searches)
    return [*trace, last._replace(cost=cost)]


@dataclass(frozen=True)
class PassMark:
    """Limits are meant for a CPU of score `reference`; each node scales them by its own score."""

    reference: float
    scores: dict[str, float]

    def factor(self) -> float:
        if cpu_model() not in self.scores:
            raise UnfitNodeError(
                f"the experiment has no PassMark score for its CPU, {cpu_model()!r}"
            )
        return self.reference / self.scores[cpu_model()]


@dataclass
class WarmUp(Task):
    solver: Solver
    version: str

    def prepare(self, shared: Instance) -> float | None:
        if (version := self.solver.version()) != self.version:
            raise UnfitNodeError(
                f"its {self.solver.spec} is {version}, and the driver's is {self.version}"
            )
        self.solver.warm_up(shared)
        return None


@dataclass
class RunTask(WarmUp):
    seed: int
    time_limit: float | None
    iteration_limit: int | None
    #: Seconds after which the run is stopped by force, if not derived from its time limit.
    timeout: float | None
    passmark: PassMark | None

    def _run(self) -> Run:
        factor = self.passmark.factor() if self.passmark else 1.0
        return Run(self.seed, self.time_limit and self.time_limit * factor, self.iteration_limit)

    def prepare(self, shared: Instance) -> float | None:
        super().prepare(shared)
        limit = self._run().time_limit
        return self.timeout or (limit and _HUNG_FACTOR * limit + _HUNG_SECONDS)

    def perform(self, shared: Instance) -> list[Row]:
        run = self._run()
        with one_core():
            run.clock = CoreClock()
            with run.clock.watched():
                return self._rows(shared, run)

    def across(self, shared: Shared, pool_map: PoolMap) -> list[Row]:
        """Runs here, with the pool for the work that fans out."""
        self.prepare(shared.value)
        run = self._run()
        spread(run, self, shared, pool_map)
        rows = self._rows(shared.value, run)
        rows[0]["cpu_seconds"] += pool_map.cpu_seconds
        return rows

    def _rows(self, instance: Instance, run: Run) -> list[Row]:
        result = timed_run(self.solver, instance, run)
        return [vars(result) | {"time_limit": run.time_limit, "trace_from": run.trace_from}]


def spread(run: Run, warm_up: WarmUp, shared: Shared, pool_map: PoolMap) -> None:
    """Gives a run the pool, with every worker warm."""
    pool_map.on_every_worker(shared, WarmUp(warm_up.solver, warm_up.version))
    run.map, run.workers = pool_map, pool_map.workers
