"""A trial against the leader, run by run. No best-known cost is needed for that."""

import math
import warnings
from functools import cache
from statistics import fmean

import optuna
from optuna.trial import TrialState, create_trial

from routelab.harness.tuning.trial import Score, State, Trial

#: A trial is stopped once the one-sided test against the leader has a p-value below this.
P_THRESHOLD = 0.1
#: Losing all of n runs gives p = 1 / 2^n, so no trial is pruned on fewer than these.
FEWEST_RUNS = math.floor(-math.log2(P_THRESHOLD)) + 1
#: Sets equal differences apart. With any, SciPy tries every sign, for up to a second a test.
_NUDGE = 1e-12

with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
    _PRUNER = optuna.pruners.WilcoxonPruner(p_threshold=P_THRESHOLD, n_startup_steps=FEWEST_RUNS)


def score_of(trial: Trial, leader: Trial | None) -> Score:
    """The leader's score, plus the difference on the runs that the trial has made."""
    if leader is None or leader.score is None:
        return _own_score(trial)
    failures = leader.score.failures + _further_failures(trial, leader)
    if differences := _differences(trial, leader):
        return Score(failures, leader.score.log_cost + fmean(differences))
    return Score(failures, _own_score(trial).log_cost)


def fate_of(trial: Trial, leader: Trial | None, runs: int) -> State | None:
    """How the trial ends, if it should end now. `runs` are those of a whole trial."""
    if leader and trial.failed > leader.failed:
        return State.FAILED
    if len(trial.log_costs) == runs:
        return State.COMPLETE
    if leader is None or _further_failures(trial, leader) < 0:
        return None
    return State.PRUNED if _is_worse(_differences(trial, leader)) else None


def _own_score(trial: Trial) -> Score:
    solved = [each for each in trial.log_costs.values() if each is not None]
    return Score(trial.failed, fmean(solved) if solved else math.inf)


def _further_failures(trial: Trial, leader: Trial) -> int:
    return trial.failed - sum(leader.log_costs[key] is None for key in trial.log_costs)


def _differences(trial: Trial, leader: Trial) -> list[float]:
    """On the runs that both have solved."""
    pairs = ((own, leader.log_costs[key]) for key, own in trial.log_costs.items())
    return [own - theirs for own, theirs in pairs if own is not None and theirs is not None]


def _is_worse(differences: list[float]) -> bool:
    """Optuna's pruner spares a trial whose mean so far is below the leader's mean over all runs.

    On costs, that would hang on which instances came first. So it is shown the differences, beside
    a leader who has zero everywhere. Ties are left out, as in the test of the tables.
    """
    if sum(differences) <= 0:
        return False
    nonzero = enumerate(filter(None, differences))
    distinct = {step: difference * (1 + step * _NUDGE) for step, difference in nonzero}
    so_far = create_trial(state=TrialState.RUNNING, intermediate_values=distinct)
    return _PRUNER.prune(_zero_everywhere(2 ** len(distinct).bit_length()), so_far)


@cache
def _zero_everywhere(runs: int) -> optuna.Study:
    study = optuna.create_study()
    study.add_trial(create_trial(value=0.0, intermediate_values=dict.fromkeys(range(runs), 0.0)))
    return study
