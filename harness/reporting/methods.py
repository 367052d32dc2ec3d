"""The set-up of the stored runs, as a paragraph for a paper."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import Unpack

from routelab.harness.reporting.prose import counted, joined
from routelab.harness.results.database import Results
from routelab.harness.results.scores import Scores
from routelab.harness.results.selection import Selection
from routelab.harness.results.solver_notes import solver_notes
from routelab.harness.system.console import printable

_MADE_HERE = "create or replace temp view made_here as from counted_runs where origin is null"
_DISTANCES = {
    "round": "rounded to the nearest integer",
    "exact": "not rounded",
    "ceil": "rounded up",
    "great-circle": "in metres along great circles",
    "matrix": "given by a matrix",
}
#: From a limit's label to words.
_LIMITS = (
    (r"^none\b", "no limit"),
    (r"^([\d.e+-]+)n", r"\1 s for each customer"),
    (r"^([\d.e+-]+)s", r"\1 s"),
    (r"\+(?=\d+it)", " or, if sooner, "),
    (r"(\d+)it", r"\1 iterations"),
    (r" or best known", ", or fewer if it reached the best-known cost"),
    (r"@([\d.e+]+)", r", scaled to a PassMark score of \1"),
)


def describe(results: Results = "results", **selection: Unpack[Selection]) -> str:
    """Which solvers ran on what, with which seeds and limits, and on which machines."""
    return methods(Scores(results, **selection))


def methods(scores: Scores) -> str:
    scores.database.execute(_MADE_HERE)
    parts = _instances, _solvers, _tunings, _limits, _seeds, _machines, _imported
    return printable(" ".join(sentence for part in parts for sentence in part(scores)))


def _instances(scores: Scores) -> Iterator[str]:
    groups = scores.rows("""
        select "set", count(*), min(customers), max(customers), distances
        from instances join (select distinct instance_id, distances from counted_runs)
            using (instance_id)
        group by all order by all
    """)
    phrases = []
    for name, count, fewest, most, distances in groups:
        of_set = "" if name == "other" else f" of the set {name}"
        sizes = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        phrases.append(
            f"{counted(count, 'instance')}{of_set} "
            f"({sizes} customers, distances {_DISTANCES[distances]})"
        )
    if phrases:
        yield f"We used {joined(phrases)}."


def _solvers(scores: Scores) -> Iterator[str]:
    notes = solver_notes(scores.database)
    phrases = []
    for solver, version in scores.rows(
        "select distinct solver, version from made_here order by all"
    ):
        note = notes.get((solver, version))
        details = note.details() if note else ""
        phrases.append(f"{solver} ({details})" if details else solver)
    if phrases:
        yield f"We ran {joined(phrases)}."


def _tunings(scores: Scores) -> Iterator[str]:
    rows = scores.rows("""
        select solver, trials, runs, len(fingerprints), space
        from all_tunings semi join made_here using (solver)
        qualify row_number() over (partition by solver order by finished desc) = 1 order by solver
    """)
    for solver, trials, runs, instances, space in rows:
        yield (
            f"{solver} was the best of {counted(trials, 'trial')} of Optuna's TPE with Wilcoxon "
            f"racing, in {counted(runs, 'run')} on {counted(instances, 'tuning instance')} "
            f"({space})."
        )


def _limits(scores: Scores) -> Iterator[str]:
    rows = scores.rows(
        """
        select solver, list(distinct budget order by budget) from made_here
        group by solver order by solver
    """
    )
    for subject, limits in _by_value(
        {solver: joined(list(map(_limit, labels))) for solver, labels in rows}
    ):
        yield f"{subject} had {limits}."


def _seeds(scores: Scores) -> Iterator[str]:
    rows = scores.rows("""
        select solver, seeds, count(distinct instance_id) as instances from (
            select solver, instance_id, list(distinct seed order by seed) as seeds
            from made_here group by solver, version, budget, instance_id
        ) group by all order by solver, instances desc, seeds
    """)
    ((total,),) = scores.rows("select count(distinct instance_id) from made_here")
    phrases = defaultdict(list)
    for solver, seeds, instances in rows:
        where = "each instance" if instances == total else counted(instances, "instance")
        phrases[solver].append(
            f"{'seed' if len(seeds) == 1 else 'seeds'} {_ranges(seeds)} on {where}"
        )
    for subject, seeds in _by_value(
        {solver: ", and ".join(each) for solver, each in phrases.items()}
    ):
        yield f"{subject} ran with {seeds}."


def _machines(scores: Scores) -> Iterator[str]:
    rows = scores.rows("""
        select cpu, machine, software, count(distinct host), max(workers) from made_here
        where cpu is not null and software is not null group by all order by all
    """)
    for cpu, machine, software, hosts, workers in rows:
        hardware = ", ".join(filter(None, [cpu, machine]))
        at_once = f", up to {counted(workers, 'run')} at a time" if workers else ""
        machines = counted(hosts, "machine")
        yield f"Runs were made on {machines} ({hardware}){at_once}, with {software}."
    if rows:
        yield (
            "Each run had one core unless its limit says otherwise, and every solution was "
            "verified independently of its solver."
        )


def _imported(scores: Scores) -> Iterator[str]:
    for origin, ending in (("imported", "and verified"), ("reported", "as costs without routes")):
        rows = scores.rows(
            "select distinct solver from counted_runs where origin = ? order by 1", origin
        )
        if rows:
            names = joined([solver for (solver,) in rows])
            yield f"The results of {names} were computed elsewhere, and imported {ending}."


def _by_value(phrases: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Each different phrase, with the solvers that it is true of as the subject of a sentence."""
    for phrase in dict.fromkeys(phrases.values()):
        solvers = [solver for solver, own in phrases.items() if own == phrase]
        yield "Each solver" if len(solvers) == len(phrases) else joined(solvers), phrase


def _limit(label: str) -> str:
    for pattern, words in _LIMITS:
        label = re.sub(pattern, words, label)
    return label


def _ranges(numbers: list[int]) -> str:
    """`1 to 3 and 7`, from ascending numbers."""
    parts: list[str] = []
    for _, pairs in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else map(str, run)
    return joined(parts)
