"""The trials of one solver: opening them, giving out their runs, and closing them."""

import random
from collections import deque
from dataclasses import replace
from functools import partial
from itertools import groupby

from routelab.harness.execution.batch import Job
from routelab.harness.execution.ledger import now
from routelab.harness.execution.tasks import Outcome
from routelab.harness.experiments.contenders import Contender
from routelab.harness.experiments.jobs import JobMaker
from routelab.harness.experiments.shards import batches_of
from routelab.harness.experiments.versions import Version
from routelab.harness.instances.loading import Case
from routelab.harness.results.store import Row
from routelab.harness.system.hashing import digest
from routelab.harness.tuning.racing import fate_of, score_of
from routelab.harness.tuning.sampling import propose
from routelab.harness.tuning.space import Settings
from routelab.harness.tuning.subject import MOST_REFUSALS, Subject
from routelab.harness.tuning.trial import JUDGED, Score, State, Step, Trial
from routelab.solvers.errors import InputError


class Search:
    def __init__(
        self, subject: Subject, cases: list[Case], seeds: list[int], maker: JobMaker, seed: int
    ) -> None:
        self.subject = subject
        self._maker = maker
        self._seed = seed
        defaults = subject.defaults
        cases = sorted(cases, key=lambda case: case.id)
        groups = list(batches_of(cases, defaults.batch or 1))
        self._steps = [Step(group, each) for each in seeds for group in groups]
        #: Trials are only resumed if none of this has changed.
        self.study = digest(
            subject.name,
            defaults.version.code,
            defaults.label,
            str(subject.space),
            [case.id for case in cases],
            seeds,
            seed,
        )[:10]
        self.runs_of_a_trial = len(cases) * len(seeds)
        self.trials: list[Trial] = []
        self.running: list[Trial] = []
        self.leader: Trial | None = None
        #: The trials that were not refused, and the runs that they have begun.
        self.count = 0
        self.runs = 0
        self.is_exhausted = False
        self._stored_runs: dict[str, Row] = {}
        self._unsaved: set[Trial] = set()
        # Each trial has a version of its own. This one notices an edit between two of them.
        self._witness = Version(subject.name, "", defaults.version.workspace, False, is_quiet=True)

    def restore(self, stored_trials: list[Row], stored_runs: dict[str, Row]) -> None:
        """A trial runs on if it was not judged, or if a run that it was judged by is gone."""
        self._stored_runs = stored_runs
        for row in stored_trials:
            trial = self._add(dict(row["parameters"] or ()))
            if trial.state is State.RUNNING and row["state"] in JUDGED:
                self._restore(trial, row)
            if trial.state == row["state"]:
                self._unsaved.discard(trial)

    def open_trial(self) -> None:
        """The defaults come first. Refused values are noted, and do not count."""
        for _ in range(MOST_REFUSALS):
            settings = propose(self.subject.space, self.trials, self._seed) if self.trials else {}
            if settings is None:
                break
            if self._add(settings).state is State.RUNNING:
                return
        self.is_exhausted = True

    def take_step(self, trial: Trial) -> Job | None:
        """The trial's next job. None if its runs were stored already, and have been taken in."""
        contender = _contender(trial)
        step = self._begin(trial)
        missing = []
        for case, row in zip(step.cases, self._stored(trial, step), strict=True):
            if row:
                trial.take_in(row)
            else:
                missing.append(case)
        if not missing:
            self._judge(trial)
            return None
        trial.under_way += 1
        job = self._maker.job(missing, contender, step.seed)
        return replace(job, then=partial(self._finished, trial))

    def committed(self) -> int:
        """The runs that it comes to if no running trial is stopped early."""
        return self.runs + sum(self.runs_of_a_trial - trial.runs for trial in self.running)

    def unsaved_rows(self) -> list[Row]:
        rows = list(map(self._row, self._unsaved))
        self._unsaved.clear()
        return rows

    def _add(self, settings: Settings) -> Trial:
        subject = self.subject
        trial = Trial(len(self.trials), settings or subject.default_settings, None)
        self.trials.append(trial)
        self._unsaved.add(trial)
        try:
            trial.contender = subject.contender(settings)
        except InputError as error:
            trial.state = State.REFUSED
            trial.error = str(error)
            return trial
        trial.to_do = self._order(trial.number)
        self.running.append(trial)
        self.count += 1
        return trial

    def _order(self, number: int) -> deque[Step]:
        """Each trial has its own, so that no few instances decide on all. One seed at a time."""
        generator = random.Random(digest(self._seed, number))
        order: deque[Step] = deque()
        for _, group in groupby(self._steps, key=lambda step: step.seed):
            steps = list(group)
            order += generator.sample(steps, len(steps))
        return order

    def _stored(self, trial: Trial, step: Step) -> list[Row | None]:
        task_id = _contender(trial).task_id
        return [self._stored_runs.get(task_id(case.id, step.seed)) for case in step.cases]

    def _begin(self, trial: Trial) -> Step:
        step = trial.to_do.popleft()
        trial.runs += len(step.cases)
        self.runs += len(step.cases)
        return step

    def _restore(self, trial: Trial, stored: Row) -> None:
        steps = list(trial.to_do)[: stored["steps"]]
        rows = [row for step in steps for row in self._stored(trial, step)]
        if not all(rows):
            return
        for _ in steps:
            self._begin(trial)
        for row in filter(None, rows):
            trial.take_in(row)
        self._close(trial, State(stored["state"]), Score(stored["failures"], stored["log_cost"]))

    def _finished(self, trial: Trial, rows: list[Row], outcome: Outcome) -> None:
        self._witness.take_in(outcome)
        trial.under_way -= 1
        for row in rows:
            trial.take_in(row)
        self._judge(trial)

    def _judge(self, trial: Trial) -> None:
        trial.fate = fate_of(trial, self.leader, self.runs_of_a_trial)
        if trial.is_disturbed():
            self._close(trial, State.DISTURBED, None)
        elif trial.fate and not trial.under_way:
            self._close(trial, trial.fate, score_of(trial, self.leader))
        if trial is self.leader:
            for other in list(self.running):
                if other.state is State.RUNNING:
                    self._judge(other)

    def _close(self, trial: Trial, state: State, score: Score | None) -> None:
        trial.score = score
        trial.state = state
        self.running.remove(trial)
        self._unsaved.add(trial)
        to_beat = self.leader.score if self.leader else None
        if state is State.COMPLETE and score and (to_beat is None or score < to_beat):
            self.leader = trial

    def _row(self, trial: Trial) -> Row:
        identity = digest(self.study, trial.number)
        return {
            "task_id": identity,
            "run_id": identity,
            "status": "ok",
            "finished": now(),
            "study": self.study,
            "base": self.subject.name,
            "budget": self.subject.defaults.label,
            "trial": trial.number,
            "solver": trial.contender and trial.contender.version.solver,
            "parameters": list(trial.settings.items()) if trial.number and trial.settings else None,
            "state": trial.state.value,
            "steps": trial.contender and len(self._steps) - len(trial.to_do),
            "runs": trial.runs,
            "failed": trial.failed,
            "seconds": trial.seconds,
            "error": trial.error,
            **(trial.score._asdict() if trial.score else {}),
        }


def _contender(trial: Trial) -> Contender:
    assert trial.contender, "a refused trial has no runs"
    return trial.contender
