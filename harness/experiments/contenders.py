"""The solvers of an experiment: one contender for each point of a grid under each limit."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.tasks import Needs, Outcome
from routelab.harness.experiments.config import Experiment, SolverEntry
from routelab.harness.experiments.versions import Version, Versions
from routelab.harness.instances.catalogue import published_cost
from routelab.harness.instances.loading import Case
from routelab.harness.registry.builtin import Builtin
from routelab.harness.registry.callables import name_of, pickled
from routelab.harness.registry.executable import executable
from routelab.harness.registry.plugin import Plugin
from routelab.harness.registry.resolve import resolve
from routelab.harness.registry.solver import Solver
from routelab.harness.results.store import Row
from routelab.harness.specs.budget import Budget
from routelab.harness.specs.settings import format_spec, parse_spec
from routelab.harness.system.files import blame
from routelab.harness.system.hashing import digest
from routelab.solvers.errors import require, unknown
from routelab.solvers.run import Run

#: For estimates: what the harness spends on a run, and the iterations of one that has no limit.
_OVERHEAD_SECONDS = 0.002
_TYPICAL_ITERATIONS = 100


@dataclass(frozen=True)
class Contender:
    solver: Solver
    #: What `solver.version()` gives.
    code: str
    #: Its `solver` is the name in tables.
    version: Version
    budget: Budget
    #: The budget and the hardware, as tables show them.
    label: str
    needs: Needs
    #: Instances in one call; None for a solver that takes one.
    batch: int | None
    #: Whether one run takes all the workers.
    spreads: bool

    def task_id(self, instance_id: str, seed: int, version: str | None = None) -> str:
        version = version or self.version.planned_name
        task_id = digest(instance_id, self.version.solver, version, self.label, seed)
        goal = self.goal(instance_id)
        return task_id if goal is None else digest(task_id, goal)

    def goal(self, instance_id: str) -> float | None:
        """The cost at which the harness ends a run."""
        return published_cost(instance_id) if self.budget.until_best_known else None

    def identify(self, row: Row, outcome: Outcome) -> Row:
        version = self.version.take_in(outcome)
        task_id = self.task_id(row["instance_id"], row["seed"], version)
        # What a time limit yields depends on the CPU, so that is part of such a run's identity.
        run_id = digest(task_id, row["cpu"]) if self.budget.seconds else task_id
        return {"version": version, "task_id": task_id, "run_id": run_id}

    def with_solver(self, name: str, solver: Solver, versions: Versions) -> "Contender":
        """Another solver under the same limits."""
        code = solver.version()
        version = _version(name, solver, code, versions, redo=False)
        return replace(self, solver=solver, code=code, version=version)

    def admit(self, case: Case) -> None:
        """Raises an input error if the solver cannot run this instance under these limits."""
        run = Run(1, self.budget.time_limit(case.instance.customers), self.budget.iterations)
        with blame(f"{self.solver.spec} cannot run {case.name}"):
            self.solver.admit(case.instance, run)
            require(
                self.goal(case.id) or not self.budget.until_best_known,
                "until_best_known takes a published instance, with its own distances and fleet",
            )

    def work(self, customers: int) -> float:
        """Estimated core-seconds of one run."""
        limit = self.budget.time_limit(customers)
        searches_to_its_limit = limit is not None and not self.solver.constructs()
        typical = None if searches_to_its_limit else _TYPICAL_ITERATIONS
        iterations = self.budget.iterations or typical
        by_count = iterations and iterations * self.solver.seconds_per_iteration(customers)
        return min(filter(None, [limit, by_count])) + _OVERHEAD_SECONDS


class Family:
    """The solver of one entry, under any parameters."""

    def __init__(self, entry: SolverEntry, experiment: Experiment) -> None:
        self._entry = entry
        self._folder = experiment.folder / entry.folder
        if callable(entry.spec):
            with blame(f"solver {entry.title()}"):
                self._function = pickled(entry.spec)

    def member(self, settings: dict[str, str]) -> tuple[str, Solver]:
        """Its name in tables, and the solver."""
        entry = self._entry
        solver = self._solver(settings)
        with blame(f"solver {solver.spec}"):
            is_function = isinstance(solver, Plugin)
            require(is_function or not entry.batch, "only a Python function takes a batch")
            takes_cores = is_function or entry.command
            require(takes_cores or entry.cpus == 1, "only your own function or program takes cpus")
        return format_spec(entry.name, settings) if entry.name else solver.spec, solver

    def _solver(self, settings: dict[str, str]) -> Solver:
        entry = self._entry
        if callable(entry.spec):
            return Plugin(format_spec(name_of(entry.spec), settings), self._function, settings)
        if isinstance(entry.spec, str):
            return resolve(entry.spec, self._folder, settings)
        with blame(f"solver {entry.name}"):
            return executable(str(entry.name), entry.command or [], settings, self._folder)


def contenders_of(
    experiment: Experiment,
    cluster: Cluster,
    versions: Versions,
    redo: Iterable[str] = (),
    may_spread: bool = True,
) -> list[Contender]:
    """One that is listed twice counts once."""
    named = [
        (name, solver, entry)
        for entry in experiment.solvers
        for name, solver in _named_solvers(entry, experiment)
    ]
    redone = _chosen_by(redo, [name for name, _, _ in named])
    identities: dict[str, str] = {}
    found: dict[tuple[str, str], Contender] = {}
    for name, solver, entry in named:
        code = solver.version()
        version = _version(name, solver, code, versions, name in redone)
        is_unique = identities.setdefault(name, version.code) == version.code
        require(is_unique, f"two different solvers are called {name}; give each its own name")
        spreads = may_spread and solver.fans_out() and not cluster.is_serial
        needs = Needs(entry.cpus, entry.gpus)
        for budget in _budgets(entry, experiment, solver):
            label = str(budget)
            if budget.seconds and experiment.passmark:
                label += f"@{experiment.passmark.reference:g}"
            if budget.seconds and spreads:
                label += f" on {cluster.workers or 'all'} workers"
            if entry.batch:
                label += f" in batches of {entry.batch}"
            if needs != Needs():
                label += f" on {needs}"
            contender = Contender(solver, code, version, budget, label, needs, entry.batch, spreads)
            found.setdefault((name, label), contender)
    return list(found.values())


def _named_solvers(entry: SolverEntry, experiment: Experiment) -> Iterator[tuple[str, Solver]]:
    family = Family(entry, experiment)
    for point in entry.grid_points():
        yield family.member(point)
        for key, value in entry.changes():
            yield family.member(point | {key: value})


def _version(name: str, solver: Solver, code: str, versions: Versions, redo: bool) -> Version:
    # A name hides the spec, so the version has to cover it.
    identity = code if name == solver.spec else digest(code, solver.spec)[:10]
    return versions.of(name, identity, solver.workspace(), redo)


def _budgets(entry: SolverEntry, experiment: Experiment, solver: Solver) -> Iterator[Budget]:
    limits = entry if entry.time or entry.iterations else experiment
    times: list[Any] = limits.time or [None]
    counts: list[Any] = limits.iterations or [None]
    for time, count in itertools.product(times, counts):
        budget = Budget.parse(time, count).or_default(solver.stops_by_itself())
        if entry.until_best_known:
            with blame(f"solver {entry.title()}"):
                # A user's code could read the cost off its run.
                require(isinstance(solver, Builtin), "only our own solvers take until_best_known")
                # Runs that stop early must not pass for runs that had their time.
                require(count and not time, "until_best_known takes iterations, and no time limit")
        yield replace(budget, until_best_known=entry.until_best_known)


def _chosen_by(words: Iterable[str], names: list[str]) -> set[str]:
    """A word is a whole name, or its beginning, which stands for it under any parameters."""
    chosen = set()
    for word in words:
        written = format_spec(*parse_spec(word))
        matching = [name for name in names if written in (name, parse_spec(name)[0])]
        if not matching:
            raise unknown("solver to redo", word, dict.fromkeys(names))
        chosen.update(matching)
    return chosen
