"""Expanding an experiment into its runs."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from routelab.harness.execution.batch import Batch, Job
from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.fan_out import PoolMap
from routelab.harness.execution.pools import LocalPool
from routelab.harness.execution.tasks import Outcome, Shared
from routelab.harness.experiments.attempt import Inspect, PassMark, RunTask, hung_after
from routelab.harness.experiments.config import MAX_RUNS, Experiment, SolverEntry
from routelab.harness.experiments.places import case_columns, store_places
from routelab.harness.experiments.solving import warm_workers
from routelab.harness.experiments.versions import Version, Versions
from routelab.harness.instances.loading import Case
from routelab.harness.instances.sources import load_cases
from routelab.harness.registry.executable import executable
from routelab.harness.registry.resolve import resolve
from routelab.harness.registry.solver import COMPILING, Solver
from routelab.harness.results.store import Row
from routelab.harness.specs.budget import Budget
from routelab.harness.specs.settings import format_spec, parse_spec
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.harness.system.hashing import digest
from routelab.solvers.errors import require, unknown
from routelab.solvers.run import Run

#: For estimates: what the harness spends on a run, and the iterations of one that has no limit.
_OVERHEAD_SECONDS = 0.002
_TYPICAL_ITERATIONS = 100


@dataclass(frozen=True)
class _Contender:
    solver: Solver
    version: Version
    budget: Budget
    #: The budget as tables show it.
    label: str

    def task_id(self, case: Case, seed: int, version: str | None = None) -> str:
        name = version or self.version.planned_name
        return digest(case.id, self.solver.spec, name, self.label, seed)

    def identify(self, case: Case, row: Row, outcome: Outcome) -> Row:
        version = self.version.take_in(outcome)
        task_id = self.task_id(case, row["seed"], version)
        # What a time limit yields depends on the CPU, so that is part of such a run's identity.
        run_id = digest(task_id, row["cpu"]) if self.budget.seconds else task_id
        return {"version": version, "task_id": task_id, "run_id": run_id}


class Plan(Batch):
    table = "runs"
    noun = "runs"

    def __init__(
        self, experiment: Experiment, cluster: Cluster, results: Path, redo: Iterable[str] = ()
    ) -> None:
        require(
            experiment.instances, "there are no instances; give --instances or an experiment file"
        )
        require(experiment.solvers, "there are no solvers; give --solver or an experiment file")
        self._experiment = experiment
        self._cluster = cluster
        self._results = results
        self._seeds = list(dict.fromkeys(experiment.seeds))
        self._passmark = PassMark(**dict(experiment.passmark)) if experiment.passmark else None
        self._solvers = [
            (solver, entry) for entry in experiment.solvers for solver in self._solvers_of(entry)
        ]
        self._redone = _named_by(redo, [solver.spec for solver, _ in self._solvers])
        self.cases = load_cases(experiment.instances, experiment.distances, experiment.vehicles)
        self._shared = {case.id: Shared(case.instance) for case in self.cases}
        self._versions = Versions(results, cluster)
        contenders = {
            (contender.solver.spec, contender.version.code, contender.label): contender
            for solver, entry in self._solvers
            for contender in self._contenders(solver, entry)
        }
        count = len(self.cases) * len(contenders) * len(self._seeds)
        require(count <= MAX_RUNS, f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
        self._rounds = _rounds(self.cases, list(contenders.values()))

    def load(self) -> None:
        self._versions.load()

    def ids(self) -> Iterator[str]:
        return (contender.task_id(case, seed) for case, contender, seed in self._runs())

    def timeout(self, row: Row) -> float | None:
        return self._experiment.timeout or hung_after(row["time_limit"])

    def check(self, missing: set[str]) -> None:
        self._is_compiled = True
        users_solvers = {}
        for case, contenders in self._rounds if missing else ():
            for contender in contenders:
                if missing.isdisjoint(contender.task_id(case, seed) for seed in self._seeds):
                    continue
                solver, budget = contender.solver, contender.budget
                run = Run(1, budget.time_limit(case.instance.customers), budget.iterations)
                with blame(f"{solver.spec} cannot run {case.name}"):
                    solver.admit(case.instance, run)
                self._is_compiled = self._is_compiled and solver.is_compiled(case.instance)
                if (workspace := solver.workspace()) and workspace.is_python:
                    users_solvers[solver.spec] = solver
        _inspect(users_solvers.values())

    def begin(self) -> None:
        store_places(self.cases, self._results)
        if not self._is_compiled:
            say(COMPILING)

    def save(self) -> None:
        self._versions.save()

    def jobs(self, missing: set[str]) -> Iterator[Job]:
        for case, contender, seed in self._runs() if missing else ():
            if contender.task_id(case, seed) in missing:
                yield self._job(case, contender, seed)

    def _runs(self) -> Iterator[tuple[Case, _Contender, int]]:
        """Solvers take turns, so that a slow spell of the machine falls on all of them."""
        for case, contenders in self._rounds:
            for seed, contender in itertools.product(self._seeds, contenders):
                yield case, contender, seed

    def _job(self, case: Case, contender: _Contender, seed: int) -> Job:
        solver, budget = contender.solver, contender.budget
        time_limit = budget.time_limit(case.instance.customers)
        row = case_columns(case) | {
            "solver": solver.spec,
            "seed": seed,
            "budget": contender.label,
            "time_limit": time_limit,
            "iteration_limit": budget.iterations,
            "route_length": case.instance.route_length,
            "trained_on": case.instance.fingerprint in solver.trained_on(),
        }
        task = RunTask(
            solver,
            contender.version.code,
            seed,
            time_limit,
            budget.iterations,
            self._experiment.timeout,
            self._passmark,
        )
        shared = self._shared[case.id]
        spread = partial(_spread, task, shared) if self._spreads(solver) else None
        identify = partial(contender.identify, case)
        return Job([row], shared, task, _work(case, contender), identify, spread)

    def _solvers_of(self, entry: SolverEntry) -> Iterator[Solver]:
        folder = self._experiment.folder
        for values in itertools.product(*entry.grid.values()):
            settings = dict(zip(entry.grid, map(_setting, values), strict=True))
            if entry.spec:
                yield resolve(entry.spec, folder, settings)
            else:
                with blame(f"solver {entry.name}"):
                    yield executable(str(entry.name), entry.command or [], settings, folder)

    def _contenders(self, solver: Solver, entry: SolverEntry) -> Iterator[_Contender]:
        redo = solver.spec in self._redone
        version = self._versions.of(solver.spec, solver.version(), solver.workspace(), redo)
        limits = entry if entry.time or entry.iterations else self._experiment
        times: list[Any] = limits.time or [None]
        counts: list[Any] = limits.iterations or [None]
        for time, count in itertools.product(times, counts):
            budget = Budget.parse(time, count).or_default(solver.stops_by_itself())
            label = str(budget)
            if budget.seconds and self._passmark:
                label += f"@{self._passmark.reference:g}"
            if budget.seconds and self._spreads(solver):
                label += f" on {self._cluster.workers or 'all'} workers"
            yield _Contender(solver, version, budget, label)

    def _spreads(self, solver: Solver) -> bool:
        return solver.fans_out() and not self._cluster.is_serial


def _named_by(words: Iterable[str], specs: list[str]) -> set[str]:
    """A word is a whole spec, or a name, which stands for it under any parameters."""
    chosen = set()
    for word in words:
        written = format_spec(*parse_spec(word))
        named = [spec for spec in specs if written in (spec, parse_spec(spec)[0])]
        if not named:
            raise unknown("solver to redo", word, dict.fromkeys(specs))
        chosen.update(named)
    return chosen


def _rounds(cases: list[Case], contenders: list[_Contender]) -> list[tuple[Case, list[_Contender]]]:
    """Each instance with the contenders whose runs on it take equally long; the longest first."""
    by_work: dict[tuple[float, int], list[_Contender]] = {}
    for (index, case), contender in itertools.product(enumerate(cases), contenders):
        by_work.setdefault((-_work(case, contender), index), []).append(contender)
    return [(cases[index], by_work[work, index]) for work, index in sorted(by_work)]


def _inspect(solvers: Iterable[Solver]) -> None:
    with closing(LocalPool(Cluster(1))) as pool:
        for solver in solvers:
            outcome = pool.do(Shared(None), Inspect(solver))
            cause = outcome.value or outcome.error
            require(cause is None, f"{solver.spec} cannot run: {cause}")


def _spread(task: RunTask, shared: Shared, pool_map: PoolMap) -> RunTask:
    warm_workers(task.solver, shared, pool_map)
    return replace(task, workers=pool_map.workers)


def _work(case: Case, contender: _Contender) -> float:
    """Estimated core-seconds of one run."""
    solver, budget = contender.solver, contender.budget
    customers = case.instance.customers
    iterations = budget.iterations or (_TYPICAL_ITERATIONS if solver.stops_by_itself() else None)
    by_count = iterations and iterations * solver.seconds_per_iteration(customers)
    return min(filter(None, [budget.time_limit(customers), by_count])) + _OVERHEAD_SECONDS


def _setting(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(_setting, value))
    return str(value).lower() if isinstance(value, bool) else str(value)
