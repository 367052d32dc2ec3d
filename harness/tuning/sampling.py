"""Which values to try next, and which parameters mattered. Optuna answers both from the trials.

Its study is made anew for each question. So an answer depends on the stored trials alone, and a
tuning that was interrupted goes on as if it had not been.
"""

import heapq
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice

import optuna
from optuna.samplers import BaseSampler, RandomSampler, TPESampler
from optuna.trial import TrialState, create_trial

from routelab.harness.system.hashing import digest
from routelab.harness.tuning.space import Settings, Space
from routelab.harness.tuning.trial import JUDGED, Score, State, Trial

#: So many trials are drawn at random, before TPE has something to learn from.
_RANDOM_TRIALS = 10
#: In a small space, TPE repeats itself. After so many draws, random ones look for what is left.
_LEARNED_DRAWS = 5
_RANDOM_DRAWS = 2000
#: In a long search, TPE sees only so many of the best and of the latest trials, to stay quick.
_BEST_SEEN = 100
_LATEST_SEEN = 400
_WORST = Score(2**62, math.inf)


@contextmanager
def quiet_optuna() -> Iterator[None]:
    before = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        yield
    finally:
        optuna.logging.set_verbosity(before)


def propose(space: Space, trials: Sequence[Trial], seed: int) -> Settings | None:
    """Values that no trial has had. None if the space seems to hold no more."""
    tried = [trial.settings for trial in trials]
    own_seed = int(digest(seed, len(trials))[:8], 16)
    return next((each for each in _candidates(space, trials, own_seed) if each not in tried), None)


def random_draws(space: Space, seed: int) -> Iterator[Settings]:
    return _draws(space, optuna.create_study(sampler=RandomSampler(seed)))


def importances(space: Space, trials: Sequence[Trial]) -> dict[str, float]:
    """Each parameter's share of what single parameters explain of the ranks, by fANOVA.

    It is empty if there are too few trials, or they all tie.
    """
    judged = [trial for trial in trials if trial.state in JUDGED and trial.settings]
    if len(judged) < _RANDOM_TRIALS or len({trial.score for trial in judged}) == 1:
        return {}
    evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=32, max_depth=6, seed=0)
    return optuna.importance.get_param_importances(_study(space, judged), evaluator=evaluator)


def _candidates(space: Space, trials: Sequence[Trial], seed: int) -> Iterator[Settings]:
    if sum(trial.state in JUDGED for trial in trials) >= _RANDOM_TRIALS:
        # The constant liar keeps it away from the trials that are running.
        sampler = TPESampler(n_startup_trials=0, multivariate=True, constant_liar=True, seed=seed)
        study = _study(space, _best_and_latest(trials), sampler)
        yield from islice(_draws(space, study), _LEARNED_DRAWS)
    yield from islice(random_draws(space, seed), _RANDOM_DRAWS)


def _best_and_latest(trials: Sequence[Trial]) -> list[Trial]:
    best = heapq.nsmallest(_BEST_SEEN, trials, key=lambda trial: trial.score or _WORST)
    return sorted({*best, *trials[-_LATEST_SEEN:]}, key=lambda trial: trial.number)


def _draws(space: Space, study: optuna.Study) -> Iterator[Settings]:
    while True:
        yield space.settings(study.ask(space.distributions).params)


def _study(
    space: Space, trials: Sequence[Trial], sampler: BaseSampler | None = None
) -> optuna.Study:
    """A trial's value is its rank, and refused values rank last.

    Pruned trials enter as complete ones with their estimate, as Optuna advises for this pruner.
    """
    scores = sorted({trial.score or _WORST for trial in trials})
    ranks = {score: rank for rank, score in enumerate(scores)}
    study = optuna.create_study(sampler=sampler)
    for trial in trials:
        if trial.settings is None:
            continue
        is_open = trial.state in (State.RUNNING, State.DISTURBED)
        study.add_trial(
            create_trial(
                state=TrialState.RUNNING if is_open else TrialState.COMPLETE,
                value=None if is_open else ranks[trial.score or _WORST],
                params=space.values(trial.settings),
                distributions=space.distributions,
            )
        )
    return study
