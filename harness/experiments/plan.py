"""Expanding an experiment into its runs."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from routelab.harness.execution.driver import Batch, Job
from routelab.harness.execution.pools import Cluster
from routelab.harness.execution.tasks import Shared
from routelab.harness.experiments.attempt import PassMark, RunTask
from routelab.harness.experiments.config import MAX_RUNS, Experiment, SolverEntry
from routelab.harness.instances.loading import Case
from routelab.harness.instances.sources import load_cases
from routelab.harness.registry.executable import executable
from routelab.harness.registry.resolve import resolve
from routelab.harness.registry.solver import COMPILING, Solver
from routelab.harness.results.store import Row, open_writer
from routelab.harness.specs.budget import Budget
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.harness.system.hashing import digest
from routelab.solvers.errors import require
from routelab.solvers.run import Run


@dataclass(frozen=True)
class _Contender:
    solver: Solver
    version: str
    budget: Budget
    #: The budget as tables show it.
    label: str


class Plan(Batch):
    table, noun = "runs", "runs"

    def __init__(self, experiment: Experiment, cluster: Cluster, results: Path) -> None:
        require(
            experiment.instances, "there are no instances; give --instances or an experiment file"
        )
        require(experiment.solvers, "there are no solvers; give --solver or an experiment file")
        self._experiment, self._cluster, self._results = experiment, cluster, results
        self._seeds = list(dict.fromkeys(experiment.seeds))
        self._passmark = PassMark(**dict(experiment.passmark)) if experiment.passmark else None
        contenders = {
            (contender.solver.spec, contender.version, contender.label): contender
            for entry in experiment.solvers
            for contender in self._contenders(entry)
        }
        self.cases = load_cases(experiment.instances, experiment.distances, experiment.vehicles)
        count = len(self.cases) * len(contenders) * len(self._seeds)
        require(count <= MAX_RUNS, f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
        self._shared = {case.id: Shared(case.instance) for case in self.cases}
        self._cells = sorted(
            itertools.product(self.cases, contenders.values()), key=lambda cell: -_work(*cell)
        )

    def _contenders(self, entry: SolverEntry) -> Iterator[_Contender]:
        experiment = self._experiment
        limits = entry if entry.time or entry.iterations else experiment
        times: list[Any] = limits.time or [None]
        counts: list[Any] = limits.iterations or [None]
        budgets = [Budget.parse(time, count) for time in times for count in counts]
        for values in itertools.product(*entry.grid.values()):
            settings = dict(zip(entry.grid, map(_setting, values), strict=True))
            if entry.spec:
                solver = resolve(entry.spec, experiment.folder, settings)
            else:
                with blame(f"solver {entry.name}"):
                    solver = executable(
                        str(entry.name), entry.command or [], settings, experiment.folder
                    )
            for asked in budgets:
                budget = asked.or_default(solver.stops_by_itself())
                label = str(budget)
                if budget.seconds and self._passmark:
                    label += f"@{self._passmark.reference:g}"
                if budget.seconds and self._spreads(solver):
                    label += f" on {self._cluster.workers or 'all'} workers"
                yield _Contender(solver, solver.version(), budget, label)

    def _spreads(self, solver: Solver) -> bool:
        return solver.fans_out() and not self._cluster.is_serial

    def _task_ids(self, case: Case, contender: _Contender) -> Iterator[tuple[int, str]]:
        cell = case.id, contender.solver.spec, contender.version, contender.label
        return ((seed, digest(*cell, seed)) for seed in self._seeds)

    def ids(self) -> Iterator[str]:
        return (task_id for cell in self._cells for _, task_id in self._task_ids(*cell))

    def check(self, missing: set[str]) -> None:
        compiled = True
        for case, contender in self._cells if missing else ():
            if any(task_id in missing for _, task_id in self._task_ids(case, contender)):
                budget, solver = contender.budget, contender.solver
                with blame(f"{solver.spec} cannot run {case.name}"):
                    solver.admit(
                        case.instance,
                        Run(1, budget.time_limit(case.instance.customers), budget.iterations),
                    )
                compiled = compiled and solver.is_compiled(case.instance)
        self._compiled = compiled

    def begin(self) -> None:
        _store_places(self.cases, self._results)
        if not self._compiled:
            say(COMPILING)

    def jobs(self, missing: set[str]) -> Iterator[Job]:
        for case, contender in self._cells if missing else ():
            solver, budget, shared = contender.solver, contender.budget, self._shared[case.id]
            limit, work = budget.time_limit(case.instance.customers), _work(case, contender)
            known = case_columns(case) | {
                "solver": solver.spec,
                "version": contender.version,
                "budget": contender.label,
                "time_limit": limit,
                "iteration_limit": budget.iterations,
                "route_length": case.instance.route_length,
                "trained_on": case.instance.fingerprint in solver.trained_on(),
            }
            spreads = self._spreads(solver)
            for seed, task_id in self._task_ids(case, contender):
                if task_id in missing:
                    task = RunTask(
                        solver,
                        contender.version,
                        seed,
                        limit,
                        budget.iterations,
                        self._experiment.timeout,
                        self._passmark,
                    )
                    fan_out = partial(task.across, shared) if spreads else None
                    yield Job(
                        [known | {"task_id": task_id, "seed": seed}], shared, task, work, fan_out
                    )


def case_columns(case: Case) -> Row:
    return {
        "instance": case.name,
        "instance_id": case.id,
        "customers": case.instance.customers,
        "distances": case.instance.distances,
        "reference_cost": case.reference and case.reference.cost,
    }


def _store_places(cases: list[Case], folder: Path) -> None:
    """Coordinates and reference routes, so that a report can draw maps from the folder alone."""
    with open_writer(folder, "places") as writer:
        stored, rows = writer.statuses(), []
        for case in cases:
            task_id = digest(case.id, case.reference and case.reference.cost)
            if task_id not in stored:
                row = case_columns(case) | {"task_id": task_id, "run_id": task_id, "status": "ok"}
                if case.instance.coordinates is not None:
                    row["x"], row["y"] = case.instance.coordinates.T.astype("f4")
                rows.append(row | {"reference_routes": case.reference and case.reference.routes})
        if rows:
            writer.append(rows)
            writer.compact()


def _work(case: Case, contender: _Contender) -> float:
    """Estimated core-seconds of one run."""
    n, solver, budget = case.instance.customers, contender.solver, contender.budget
    iterations = budget.iterations or (100 if solver.stops_by_itself() else None)
    by_count = iterations and iterations * solver.seconds_per_iteration(n)
    return min(filter(None, [budget.time_limit(n), by_count])) + 0.002


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_setting, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
