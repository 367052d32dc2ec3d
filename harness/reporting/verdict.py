"""The conclusion, in words that the tests of significance support."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from routelab.harness.reporting.prose import counted, joined
from routelab.harness.results.scores import Scores

_MOST_NAMES = 6


class Standing(NamedTuple):
    """How one contender did on one block."""

    name: str
    gap: float
    instances: int
    gap_to: str
    budget: str
    attempts: int
    failed: int
    #: Runs that ended before their first iteration.
    idle: int
    is_baseline: bool


class Test(NamedTuple):
    """The test of two contenders, which points to `ahead`."""

    ahead: str
    behind: str
    wins: int
    losses: int
    significant: bool


def verdicts(scores: Scores) -> list[str]:
    """A paragraph for each block: on its leader, or on the baseline if there is one."""
    blocks = range(1, scores.block_count() + 1)
    tests = scores.rows("""
        select block, solver, against, wins, losses, significant, needed
        from pair_tests join test_sizes using (block) order by gap + their_gap, solver, against
    """)
    paragraphs = []
    for block in blocks:
        own = [row for row in tests if row[0] == block]
        verdict = _Verdict(
            _standings(scores, block),
            [Test(*row[1:-1]) for row in own],
            needed=own[0][-1] if own else 0,
        )
        prefix = f"Block {block}: " if len(blocks) > 1 else ""
        baselines = [standing for standing in verdict.standings.values() if standing.is_baseline]
        if scores.baseline and not baselines:
            paragraphs.append(f"{prefix}The baseline did not run on these instances.")
        else:
            subjects = baselines or [verdict.leader()]
            paragraphs += [prefix + verdict.about(subject) for subject in subjects]
    return paragraphs


def _standings(scores: Scores, block: int) -> dict[str, Standing]:
    rows = scores.rows(
        """
        select contender, round(avg(mean_gap), 9) as gap, count(*), min(gap_to), min(budget),
            sum(runs + retried), sum(failed), sum(idle), bool_or(is_baseline)
        from cells where block = ? group by contender order by gap, contender
        """,
        block,
    )
    return {row[0]: Standing(*row) for row in rows}


@dataclass
class _Verdict:
    #: By name, the lowest mean gap first.
    standings: dict[str, Standing]
    tests: list[Test]
    #: The instances that it takes for a result to be significant.
    needed: int

    def leader(self) -> Standing:
        """The contender that most tests point to. One bad failure can spoil its mean."""
        significant = Counter(test.ahead for test in self.tests if test.significant)
        favoured = Counter(test.ahead for test in self.tests)
        return max(self.standings.values(), key=lambda s: (significant[s.name], favoured[s.name]))

    def about(self, subject: Standing) -> str:
        return " ".join([*self._mean(subject), *self._comparisons(subject), *self._reservations()])

    def _mean(self, subject: Standing) -> Iterator[str]:
        others = [other for other in self.standings.values() if other != subject]
        over = f"over {counted(subject.instances, 'instance')}"
        gap = f"{subject.gap:.3f}% to the {subject.gap_to} cost {over}"
        if not others and subject.gap_to == "best found":
            yield f"{subject.name} ran alone {over}, with no best-known cost to measure it against."
        elif subject.is_baseline:
            yield f"The baseline, {subject.name}, has a mean gap of {gap}."
        elif others and subject.gap < others[0].gap:
            yield f"{subject.name} has the lowest mean gap, {gap}."
        else:
            yield f"{subject.name} has a mean gap of {gap}."
        if others and others[0].gap < subject.gap:
            yield f"{others[0].name} has the lowest mean gap, {others[0].gap:.3f}%."

    def _comparisons(self, subject: Standing) -> Iterator[str]:
        name = subject.name
        beaten = []
        stronger = []
        level = []
        untestable = []
        undecided = []
        for test in self.tests:
            if name not in (test.ahead, test.behind):
                continue
            rival = self._rival(name, test)
            if test.significant and test.ahead == name:
                beaten.append(rival)
            elif test.significant:
                stronger.append(rival)
            elif test.wins + test.losses == 0:
                level.append(rival)
            elif test.wins + test.losses < self.needed:
                untestable.append(rival)
            else:
                undecided.append(rival)
        if beaten:
            yield f"{name} is significantly ahead of {_some(beaten)}."
        if stronger:
            yield f"{name} is significantly behind {_some(stronger)}."
        if undecided:
            yield f"The test does not tell {name} from {_some(undecided)}."
        if level:
            yield f"{name} ties on every instance with {_some(level)}."
        if untestable and subject.instances < self.needed:
            yield (
                f"Significance cannot be reached on {counted(subject.instances, 'instance')}: "
                f"with {counted(len(self.tests), 'pair')} to test, it takes at least "
                f"{self.needed}. So {name} is untested against {_some(untestable)}."
            )
        elif untestable:
            yield (
                f"{name} differs on too few instances from {_some(untestable)}: ties do not "
                f"count, and significance takes up to {self.needed} wins without a loss."
            )

    def _rival(self, name: str, test: Test) -> str:
        """The other contender of the test, with the wins and losses of `name` against it."""
        if test.ahead == name:
            rival, wins, losses = test.behind, test.wins, test.losses
        else:
            rival, wins, losses = test.ahead, test.losses, test.wins
        record = f"; better on {wins}, worse on {losses}" if wins or losses else ""
        return f"{rival} ({self.standings[rival].gap:.3f}%{record})"

    def _reservations(self) -> Iterator[str]:
        everyone = self.standings.values()
        failing = [f"{s.name} failed in {s.failed} of {s.attempts}" for s in everyone if s.failed]
        sound = [s.name for s in everyone if not s.failed]
        if failing:
            rest = f"; {_some(sound)} in none" if sound else ""
            yield f"Of their attempts, {joined(failing)}{rest}."
        idle = [f"{counted(s.idle, 'run')} of {s.name}" for s in everyone if s.idle]
        if idle:
            yield f"{joined(idle)} ended before the first iteration, and did no search."
        budgets = sorted({s.budget for s in everyone} - {"none"})
        if len(budgets) > 1:
            yield f"The limits differ: {joined(budgets)}."


def _some(names: list[str]) -> str:
    if len(names) <= _MOST_NAMES:
        return joined(names)
    shown = names[: _MOST_NAMES - 1]
    return joined([*shown, f"{len(names) - len(shown)} others"])
