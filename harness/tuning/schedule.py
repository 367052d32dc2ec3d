"""Which run a free worker gets, so that all solvers have the same budget and no worker waits."""

from collections.abc import Iterator
from enum import IntEnum
from itertools import count, takewhile
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from routelab.harness.execution.batch import Job
from routelab.harness.execution.campaign import Campaign
from routelab.harness.experiments.jobs import JobMaker
from routelab.harness.experiments.versions import Versions
from routelab.harness.results.store import Row, Writer, open_writer
from routelab.harness.tuning.racing import FEWEST_RUNS
from routelab.harness.tuning.search import Search
from routelab.harness.tuning.trial import Trial

#: Trials that run at once cannot learn from each other. So the budget is spent in at least this
#: many waves, unless workers would be idle.
_WAVES = 4


class _Need(IntEnum):
    """Why to give out a job, the best reason first."""

    #: A trial cannot be judged without it.
    RUN = 0
    NEW_TRIAL = 1
    #: It is wasted if the trial's runs under way get it pruned.
    RUN_AHEAD = 2
    EARLY_TRIAL = 3


class _Move(NamedTuple):
    #: The lowest is made.
    urgency: tuple[int, ...]
    search: Search
    #: None to open one.
    trial: Trial | None


class Schedule(Campaign):
    """Each solver gets `trials` trials. One whose trials were pruned sooner gets further ones,
    until it has had as many runs as the solver with the most, to within one trial."""

    table = "trial_runs"
    noun = "trials"

    def __init__(
        self,
        searches: list[Search],
        trials: int,
        maker: JobMaker,
        versions: Versions,
        results: Path,
    ) -> None:
        self._searches = searches
        self._trials = trials
        self._maker = maker
        self._versions = versions
        self._results = results
        self._ready: Job | None = None

    def restore(self, stored_runs: dict[str, Row]) -> None:
        self._versions.load()
        for search in self._searches:
            rows = Writer(self._results, "trials").rows(study=search.study)
            latest = {row["trial"]: row for row in sorted(rows, key=itemgetter("finished"))}
            unbroken = takewhile(latest.__contains__, count())  # `repair` can leave a gap
            search.restore([latest[number] for number in unbroken], stored_runs)

    def has_jobs(self) -> bool:
        self._ready = self._ready or self._find_job()
        return self._ready is not None

    def next_job(self) -> Job | None:
        job = self._ready or self._find_job()
        self._ready = None
        return job

    def progress(self) -> tuple[int, int]:
        closed = [search.count - len(search.running) for search in self._searches]
        return sum(min(each, self._trials) for each in closed), self._trials * len(closed)

    def timeout(self, row: Row) -> float | None:
        return self._maker.timeout(row)

    def save(self) -> None:
        self._versions.save()
        if rows := [row for search in self._searches for row in search.unsaved_rows()]:
            with open_writer(self._results, "trials") as writer:
                writer.append(rows)
                writer.compact()

    def _find_job(self) -> Job | None:
        while move := min(self._moves(), key=lambda move: move.urgency, default=None):
            if move.trial is None:
                move.search.open_trial()
            elif job := move.search.take_step(move.trial):
                return job
        return None

    def _moves(self) -> Iterator[_Move]:
        """Among equal needs, the solver that has had the fewest runs goes first."""
        most_runs = max(search.runs for search in self._searches)
        for search in self._searches:
            for trial in search.running:
                if not trial.to_do or trial.fate:
                    continue
                if _cannot_do_without(trial, search):
                    yield _Move((_Need.RUN, search.runs), search, trial)
                else:
                    yield _Move((_Need.RUN_AHEAD, trial.under_way, search.runs), search, trial)
            is_behind = search.committed() + search.runs_of_a_trial <= most_runs
            if (search.count < self._trials or is_behind) and not search.is_exhausted:
                is_early = len(search.running) >= max(self._trials // _WAVES, 1)
                need = _Need.EARLY_TRIAL if is_early else _Need.NEW_TRIAL
                yield _Move((need, search.runs), search, None)


def _cannot_do_without(trial: Trial, search: Search) -> bool:
    is_to_lead = search.leader is None and trial is search.running[0]
    return is_to_lead or not trial.under_way or trial.runs < FEWEST_RUNS
