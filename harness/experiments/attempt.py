"""The tasks of an experiment. Workers import this, so it imports nothing that is slow to load."""

import random
import sys
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from routelab.harness.execution.messages import SUPERVISOR
from routelab.harness.execution.tasks import Needs, Outcome, Task, UnfitNodeError
from routelab.harness.experiments.judging import cost_in_time, fair_batch, fair_run, timed_run
from routelab.harness.registry.plugin import Plugin
from routelab.harness.registry.solver import Solver
from routelab.harness.system.machine import WITH_GPU, cpu_model
from routelab.harness.system.workspace import Workspace
from routelab.solvers.errors import InputError
from routelab.solvers.instance import Instance
from routelab.solvers.run import Run

_HUNG_FACTOR = 1.25
_HUNG_SECONDS = 10.0
_LEAST_STRETCH = 1.02
_MOST_STRETCH = 20.0
#: A cost within this share of a goal has reached it, as in the table `optimum`.
_GOAL_TOLERANCE = 1e-6
#: The specs and versions that this process has found to be the driver's.
_CHECKED: set[tuple[str, str]] = set()
_KEPT_LOADED = ExitStack()


def hung_after(time_limit: float | None) -> float | None:
    """The default timeout."""
    return None if time_limit is None else _HUNG_FACTOR * time_limit + _HUNG_SECONDS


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
class _RunToGoal(Run):
    """Tells its solver to stop once that reports a cost as low as the goal."""

    _goal: float = 0.0

    def report(self, cost: float, seconds: float | None = None) -> None:
        super().report(cost, seconds)
        if cost <= self._goal * (1 + _GOAL_TOLERANCE):
            self.stopped = True


@dataclass
class Inspect(Task):
    """Loads a user's code, away from the driver. Returns `about`, or why it cannot be called."""

    solver: Solver

    def workspace(self) -> Workspace | None:
        return self.solver.workspace()

    def prepare(self, shared: None) -> None:
        """The code stays loaded, for the other points of a grid."""
        try:
            _KEPT_LOADED.enter_context(self.solver.loaded())
            self.solver.check_call(Run())
            self._finding: dict[str, Any] | str = self.solver.about()
        except InputError as error:
            self._finding = str(error)

    def perform(self, shared: None) -> dict[str, Any] | str:
        return self._finding


@dataclass
class WarmUp(Task):
    solver: Solver
    #: What `solver.version()` gave in the driver.
    version: str

    def workspace(self) -> Workspace | None:
        return self.solver.workspace()

    def prepare(self, shared: Instance) -> float | None:
        if (self.solver.spec, self.version) not in _CHECKED:
            if self.solver.version() != self.version:
                raise UnfitNodeError(
                    f"its {self.solver.spec} is not the one that the command began with"
                )
            _CHECKED.add((self.solver.spec, self.version))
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
    resources: Needs
    #: For a run that fans out: over how many.
    workers: int | None = None
    #: The cost at which the run ends early.
    goal: float | None = None

    def needs(self) -> Needs:
        return self.resources

    def fans_out(self) -> bool:
        return self.workers is not None

    def prepare(self, shared: Any) -> float | None:
        super().prepare(shared)
        return self._hung_after(instances=1)

    def perform(self, shared: Any) -> list[dict[str, Any]]:
        run = self._begin()
        if self.workers is None:
            result = fair_run(self.solver, shared, run, self.resources.cpus)
        else:
            run.map = SUPERVISOR.map
            run.workers = self.workers
            result = timed_run(self.solver, shared, run)
        return [vars(result) | {"time_limit": run.time_limit, "trace_from": run.trace_from}]

    def again(self, value: list[dict[str, Any]]) -> "RunTask":
        """It expects the core to stay as busy as it was."""
        if self.workspace() is None:
            return self
        row = value[0]
        stretch = min(1 + row["waited_seconds"] / row["seconds"], _MOST_STRETCH)
        if stretch < _LEAST_STRETCH:
            stretch = 1.0
        return replace(self, solver=replace(self.solver, stretch=stretch))

    def salvage(self, outcome: Outcome) -> list[dict[str, Any]] | None:
        if not outcome.trace:
            return None
        time_limit = self.time_limit
        if time_limit and self.passmark:
            time_limit *= (
                self.passmark.reference
                / self.passmark.scores[str(outcome.cpu).partition(WITH_GPU)[0]]
            )
        return [
            {
                "routes": outcome.routes,
                "cost": outcome.trace[-1].cost,
                "cost_in_time": cost_in_time(outcome.trace, time_limit),
                "trace": outcome.trace,
                "iterations": outcome.trace[-1].iteration,
                "time_limit": time_limit,
            }
        ]

    def _hung_after(self, instances: int) -> float | None:
        if self.timeout or not self.time_limit:
            return self.timeout
        longest = instances * self.solver.most_tries() * self.time_limit
        return hung_after(longest * max(self._factor(), 1.0))

    def _begin(self) -> Run:
        if self.workspace():
            _seed_global_generators(self.seed)
        time_limit = self.time_limit and self.time_limit * self._factor()
        kind = Run if self.goal is None else partial(_RunToGoal, _goal=self.goal)
        return kind(self.seed, time_limit, self.iteration_limit, save=SUPERVISOR.save)

    def _factor(self) -> float:
        return self.passmark.factor() if self.passmark else 1.0


class BatchTask(RunTask):
    """The shared value is a list of instances, which a function solves in one call."""

    def prepare(self, shared: Any) -> float | None:
        super().prepare(shared[0])
        return self._hung_after(len(shared))

    def perform(self, shared: list[Instance]) -> list[dict[str, Any]]:
        assert isinstance(self.solver, Plugin)
        run = self._begin()
        results = fair_batch(self.solver, shared, run, self.resources.cpus)
        return [vars(result) | {"time_limit": run.time_limit} for result in results]


def _seed_global_generators(seed: int) -> None:
    """Forks start alike, so code that relies on these would give one answer for every seed."""
    random.seed(seed)
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)
