"""Tuning the solvers of an experiment, and testing the best of each."""

from collections import Counter
from contextlib import ExitStack, closing, nullcontext
from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.driver import Tally, pursue, settled_rows
from routelab.harness.execution.pools import LocalPool, keep_open, open_pool
from routelab.harness.experiments.config import MAX_RUNS, Experiment, SolverEntry, read_experiment
from routelab.harness.experiments.contenders import Contender, contenders_of
from routelab.harness.experiments.jobs import JobMaker
from routelab.harness.experiments.places import store_places
from routelab.harness.experiments.recording import record
from routelab.harness.experiments.running import run
from routelab.harness.experiments.versions import Versions
from routelab.harness.instances.loading import Case
from routelab.harness.registry.solver import announce_compiling
from routelab.harness.results.store import open_writer
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, blame
from routelab.harness.tuning import findings
from routelab.harness.tuning.findings import Comparison, TunedSolver, Tuning
from routelab.harness.tuning.picture import save_plot
from routelab.harness.tuning.sampling import importances, quiet_optuna
from routelab.harness.tuning.schedule import Schedule
from routelab.harness.tuning.search import Search
from routelab.harness.tuning.subject import Subject
from routelab.harness.tuning.trial import State
from routelab.solvers.errors import InputError, require

#: Each proposal reads all earlier trials.
MAX_TRIALS = 10_000


def tune(
    experiment: Experiment | StrPath,
    trials: int,
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    seed: int = 1,
    retry_failed: bool = False,
) -> Tuning:
    """Searches each solver's `space` on the `instances`, and tests the best on those of `test`.

    It goes on from what `results` holds. docs/tuning.md has the method.

    Args:
        trials: the settings to try for each solver, its defaults included. Of several solvers,
            those whose trials were pruned sooner get more, until all have had as many runs.
        seed: of the search. Those of the runs are the experiment's `seeds`.
        retry_failed: also redo the runs that are stored as failures.
    """
    require(1 <= trials <= MAX_TRIALS, f"give from 1 to {MAX_TRIALS:,} trials")
    file = None
    if not isinstance(experiment, Experiment):
        file = Path(experiment)
        experiment = read_experiment(file)
    with quiet_optuna(), ExitStack() as workers:
        with blame(file) if file else nullcontext():
            tuner = _Tuner(experiment, Path(results), cluster or Cluster(), seed)
        tuner.search(trials, retry_failed, workers)
        tally = tuner.test(retry_failed)
        workers.close()
        return tuner.conclude(tally, file.stem if file else "tuning")


class _Tuner:
    """Whatever it can refuse, it refuses when it is made."""

    def __init__(self, experiment: Experiment, results: Path, cluster: Cluster, seed: int) -> None:
        require(
            any(entry.space for entry in experiment.solvers),
            "no solver has a `space` to search, such as space = { removed = [5.0, 25.0] }",
        )
        require(experiment.instances, "there are no `instances` to tune on")
        require(experiment.test, "there are no `test` instances to report on")
        self._experiment = experiment
        self._results = results
        self._cluster = cluster
        self._seeds = list(dict.fromkeys(experiment.seeds))
        self._cases = experiment.cases_of(experiment.instances)
        self._test_cases = experiment.cases_of(experiment.test)
        _require_apart(self._cases, self._test_cases)
        count = len(self._cases) * len(self._seeds)
        require(count <= MAX_RUNS, f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
        self._maker = JobMaker(experiment, self._cases)
        self._versions = Versions(results, cluster)
        self._searches = [
            Search(subject, self._cases, self._seeds, self._maker, seed)
            for subject in self._subjects()
        ]
        self._untuned = [entry for entry in experiment.solvers if not entry.space]
        defaults = [search.subject.entry() for search in self._searches]
        everyone = self._contenders([*defaults, *self._untuned])
        self._needs = {contender.needs for contender in everyone}
        for contender in everyone:
            for case in self._test_cases:
                contender.admit(case)

    def search(self, trials: int, retry_failed: bool, workers: ExitStack) -> None:
        """The workers, if it needs any, are left running for the test."""
        for search in self._searches:
            say(f"Tuning {search.subject.name}: {search.subject.space}.")
        for entry in self._untuned:
            say(f"{entry.title()} has no space, and joins the test untuned.")
        schedule = Schedule(self._searches, trials, self._maker, self._versions, self._results)
        if self._cluster.remote:  # whether a stored trial still holds may be a question for a node
            workers.enter_context(keep_open(self._cluster))
        with open_writer(self._results, schedule.table) as writer:
            schedule.restore(settled_rows(schedule, writer, self._cluster, retry_failed))
            if schedule.has_jobs():
                pool = workers.enter_context(open_pool(self._cluster, self._needs))
                self._begin()
                pursue(schedule, writer, pool)
            schedule.save()
        for search in self._searches:
            findings.mark_as_tuned(search, self._cases, self._results)

    def test(self, retry_failed: bool) -> Tally:
        """An ordinary experiment, of the defaults, the best and the untuned."""
        found = [search for search in self._searches if findings.winner(search)]
        if not found:
            return Tally(total=0, computed=0, failed=0, work=0.0)
        entries = [search.subject.entry() for search in found]
        entries += [_best_entry(search) for search in found if findings.best_settings(search)]
        experiment = self._testing([*entries, *self._untuned])
        return run(experiment, self._results, self._cluster, retry_failed=retry_failed)

    def conclude(self, tally: Tally, name: str) -> Tuning:
        solvers = list(map(self._tuned, self._searches))
        best = [_best_entry(search) for search in self._searches if findings.winner(search)]
        shares = [solver.importances for solver in solvers]
        states = [trial.state for search in self._searches for trial in search.trials]
        return Tuning(
            solvers,
            findings.trials_table(self._searches),
            self._compare([*best, *self._untuned]) if best else None,
            save_plot(self._searches, shares, self._results / "plots" / name),
            tally,
            states.count(State.DISTURBED),
        )

    def _subjects(self) -> list[Subject]:
        experiment = self._experiment
        with closing(LocalPool(Cluster(1))) as pool:
            subjects = [
                Subject(entry, point, experiment, self._cases, self._versions, pool)
                for entry in experiment.solvers
                if entry.space
                for point in entry.grid_points()
            ]
        for name, count in Counter(subject.name for subject in subjects).items():
            require(count == 1, f"{name} is tuned twice; give each its own name")
        return subjects

    def _begin(self) -> None:
        record(self._experiment, self._results, self._cluster)
        store_places(self._cases, self._results)
        solvers = [search.subject.defaults.solver for search in self._searches]
        instances = [case.instance for case in self._cases]
        if not all(solver.is_compiled(instances) for solver in solvers):
            announce_compiling()

    def _testing(self, entries: list[SolverEntry]) -> Experiment:
        keys = {"instances": self._experiment.test, "test": [], "solvers": entries}
        return self._experiment.model_copy(update=keys)

    def _contenders(self, entries: list[SolverEntry]) -> list[Contender]:
        versions = Versions(self._results, self._cluster)
        return contenders_of(self._testing(entries), self._cluster, versions)

    def _compare(self, entries: list[SolverEntry]) -> Comparison | None:
        contenders = self._contenders(entries)
        if len(contenders) < 2:
            return None
        return findings.compare(contenders, self._test_cases, self._seeds, self._results)

    def _tuned(self, search: Search) -> TunedSolver:
        subject = search.subject
        winner = findings.winner(search)
        best = winner and winner.contender
        return TunedSolver(
            name=subject.name,
            best=best.version.solver if best else None,
            settings=findings.best_settings(search),
            toml=findings.as_toml(_best_entry(search), best.solver.spec) if best else "",
            trials=search.count,
            runs=search.runs,
            seconds=findings.seconds_of(search),
            importances=importances(subject.space, search.trials),
            test=self._compare([subject.entry(), _best_entry(search)]),
        )


def _best_entry(search: Search) -> SolverEntry:
    return search.subject.entry(findings.best_settings(search))


def _require_apart(cases: list[Case], test_cases: list[Case]) -> None:
    """By their numbers, so that neither another name nor another fleet limit hides an overlap."""
    tuned_on = {case.instance.fingerprint: case for case in cases}
    shared = [case for case in test_cases if case.instance.fingerprint in tuned_on]
    if shared:
        name = shared[0].name
        twin = tuned_on[shared[0].instance.fingerprint].name
        alias = "" if twin == name else f" (as {twin})"
        more = f", as are {len(shared) - 1:,} more" if len(shared) > 1 else ""
        raise InputError(
            f"{name} of `test` is among the `instances` too{alias}{more}; "
            "a test on instances that were tuned on proves nothing"
        )
