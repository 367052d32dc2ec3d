"""What a tuning has found, and the test of it on instances that it has not seen."""

import glob
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import tomlkit

from routelab.harness.execution.driver import Tally
from routelab.harness.execution.ledger import now
from routelab.harness.experiments.config import SolverEntry
from routelab.harness.experiments.contenders import Contender
from routelab.harness.instances.loading import Case
from routelab.harness.reporting.prose import counted
from routelab.harness.reporting.verdict import verdicts
from routelab.harness.results.headings import with_words
from routelab.harness.results.scores import Scores
from routelab.harness.results.store import add_missing
from routelab.harness.results.table import Table
from routelab.harness.results.tables import build_table, table_sql
from routelab.harness.system.hashing import digest
from routelab.harness.tuning.search import Search
from routelab.harness.tuning.trial import State, Trial

_COUNTED_STATES = (State.COMPLETE, State.PRUNED, State.FAILED, State.REFUSED)


@dataclass(frozen=True)
class Comparison:
    """Some solvers on the test instances."""

    #: As the table `pairs`.
    pairs: Table
    verdict: str


@dataclass(frozen=True)
class TunedSolver:
    """The outcome for one solver of a tuning."""

    #: What tables call it with its defaults.
    name: str
    #: What they call it with the best values. None if no trial had a run that ended well.
    best: str | None
    #: The best values. It is empty if no trial beat the defaults.
    settings: dict[str, str]
    #: The best as an item of `solvers` in an experiment file; empty for a function of a session.
    toml: str
    trials: int
    runs: int
    #: What those runs took.
    seconds: float
    #: The share of each parameter in the differences between trials, if there were enough.
    importances: dict[str, float]
    #: The best against the defaults, if they differ.
    test: Comparison | None


@dataclass(frozen=True)
class Tuning:
    """What `tune` returns."""

    solvers: list[TunedSolver]
    #: What became of each solver's trials.
    trials: Table
    #: If there are several solvers, the best of each against the others.
    test: Comparison | None
    #: A PNG file. An SVG and a PDF lie beside it.
    plot: Path
    #: Of the runs on the test instances.
    tally: Tally
    #: Trials with a run that did not get its core. The next call goes on with them.
    disturbed: int


def winner(search: Search) -> Trial | None:
    leader = search.leader
    return leader if leader and leader.failed < leader.runs else None


def best_settings(search: Search) -> dict[str, str]:
    best = winner(search)
    return best.settings if best and best.number and best.settings else {}


def as_toml(entry: SolverEntry, spec: str) -> str:
    """Of an entry whose grid has one point, which `spec` spells out."""
    if callable(entry.spec):
        return ""
    keys = entry.model_dump(exclude_defaults=True, exclude={"grid"})
    if entry.name and entry.grid:  # tables add the grid's values to a name
        keys["grid"] = tomlkit.inline_table()
        keys["grid"].update(entry.grid_points()[0])
    elif not entry.name:
        keys["spec"] = spec
    if list(keys) == ["spec"]:
        return tomlkit.string(spec).as_string()
    table = tomlkit.inline_table()
    table.update(keys)
    return table.as_string()


def mark_as_tuned(search: Search, cases: list[Case], results: Path) -> None:
    """From now on, tables treat the winner on these instances like a model trained on them."""
    best = winner(search)
    if best and best.number and best.contender:
        fact = {
            "task_id": digest(search.study, best.number, search.count),
            "finished": now(),
            "solver": best.contender.version.solver,
            "spec": best.contender.solver.spec,
            "space": str(search.subject.space),
            "trials": search.count,
            "runs": search.runs,
            "fingerprints": [case.instance.fingerprint for case in cases],
        }
        add_missing(results, "tunings", [fact])


def trials_table(searches: list[Search]) -> Table:
    columns = ["solver", "trials", *(state.value for state in _COUNTED_STATES), "runs", "seconds"]
    rows = []
    for search in searches:
        states = Counter(trial.state for trial in search.trials)
        counts = [states[state] for state in _COUNTED_STATES]
        seconds = round(seconds_of(search), 1)
        rows.append((search.subject.name, search.count, *counts, search.runs, seconds))
    notes = [note for search in searches for note in _notes(search)]
    return with_words(Table(columns, rows, "Trials", notes))


def seconds_of(search: Search) -> float:
    return sum(trial.seconds for trial in search.trials)


def _notes(search: Search) -> Iterator[str]:
    name = search.subject.name
    for state, words in ((State.REFUSED, "refusal"), (State.FAILED, "failed trial")):
        if first := next((trial for trial in search.trials if trial.state is state), None):
            yield f"The first {words} of {name}: {first.error}"
    if search.is_exhausted:
        yield f"The space of {name} holds no further values that it takes."
    if (leader := search.leader) and leader.failed:
        yield (
            f"Even the best trial of {name} failed in {leader.failed} of "
            f"{counted(leader.runs, 'run')}. The first: {leader.error}"
        )


def compare(
    contenders: list[Contender], cases: list[Case], seeds: list[int], results: Path
) -> Comparison:
    """On exactly these runs, whatever else the folder holds."""
    names = [contender.version.solver for contender in contenders]
    limits = " or ".join(
        f"(solver = {_quoted(each.version.solver)} and budget = {_quoted(each.label)})"
        for each in contenders
    )
    instances = ", ".join(_quoted(case.id) for case in cases)
    where = f"({limits}) and instance_id in ({instances}) and seed in {seeds}"
    scores = Scores(results, solvers=list(map(glob.escape, names)), where=where)
    scores.database.execute("set variable selection = ''")  # no note should spell all that out
    pairs = build_table(scores, table_sql("pairs"))
    return Comparison(replace(pairs, title="On the test instances"), " ".join(verdicts(scores)))


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
