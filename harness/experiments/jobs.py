"""From a contender and its instances to a job for the driver."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from routelab.harness.execution.batch import Job
from routelab.harness.execution.fan_out import PoolMap
from routelab.harness.execution.pools import Pool
from routelab.harness.execution.tasks import Shared
from routelab.harness.experiments.attempt import BatchTask, Inspect, PassMark, RunTask, hung_after
from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.contenders import Contender
from routelab.harness.experiments.places import case_columns
from routelab.harness.experiments.solving import warm_workers
from routelab.harness.instances.loading import Case
from routelab.harness.registry.solver import Solver
from routelab.harness.results.store import Row
from routelab.solvers.errors import require


class JobMaker:
    """For the instances of one experiment."""

    def __init__(self, experiment: Experiment, cases: Iterable[Case]) -> None:
        self._timeout = experiment.timeout
        self._passmark = PassMark(**dict(experiment.passmark)) if experiment.passmark else None
        self._shared = {case.id: Shared(case.instance) for case in cases}

    def timeout(self, row: Row) -> float | None:
        """The seconds after which the task of a stored row would now be stopped by force."""
        batch_limit = row["time_limit"] and row["time_limit"] * (row.get("batch") or 1)
        return self._timeout or hung_after(batch_limit)

    def job(self, cases: list[Case], contender: Contender, seed: int) -> Job:
        """For one instance, or for a batch."""
        solver = contender.solver
        budget = contender.budget
        customers = cases[0].instance.customers
        common = {
            "solver": contender.version.solver,
            "seed": seed,
            "budget": contender.label,
            "time_limit": budget.time_limit(customers),
            "iteration_limit": budget.iterations,
            "batch": contender.batch and len(cases),
        }
        rows = [_instance_columns(case, solver) | common for case in cases]
        kind = BatchTask if contender.batch else RunTask
        task = kind(
            solver,
            contender.code,
            seed,
            budget.time_limit(customers),
            budget.iterations,
            self._timeout,
            self._passmark,
            contender.needs,
            goal=contender.goal(cases[0].id),
        )
        shared = self._shared[cases[0].id]
        if contender.batch:
            shared = Shared([case.instance for case in cases])
        spread = partial(_spread, task, shared) if contender.spreads else None
        work = len(cases) * contender.work(customers)
        return Job(rows, shared, task, work, contender.identify, spread)


def inspect(solver: Solver, pool: Pool) -> dict[str, Any]:
    """Its parameters. A user's code is loaded in the pool for that, and refused if it is unfit."""
    workspace = solver.workspace()
    if not (workspace and workspace.is_python):
        return solver.about()
    outcome = pool.do(Shared(None), Inspect(solver))
    about: Any = outcome.value if outcome.status == "ok" else outcome.error
    require(isinstance(about, dict), f"{solver.spec} cannot run: {about}")
    return about


def _instance_columns(case: Case, solver: Solver) -> Row:
    return case_columns(case) | {
        "route_length": case.instance.route_length,
        "trained_on": case.instance.fingerprint in solver.trained_on(),
    }


def _spread(task: RunTask, shared: Shared, pool_map: PoolMap) -> RunTask:
    warm_workers(task.solver, shared, pool_map)
    return replace(task, workers=pool_map.workers)
