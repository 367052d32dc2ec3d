"""The search of a tuning, with made-up costs in place of workers."""

import random
from collections import deque

import pytest

from routelab import Cluster, Experiment, InputError
from routelab.harness.execution.tasks import Outcome
from routelab.harness.tuning.sampling import importances, quiet_optuna, random_draws
from routelab.harness.tuning.schedule import Schedule
from routelab.harness.tuning.space import Space
from routelab.harness.tuning.trial import State, Trial
from routelab.harness.tuning.tuning import _Tuner
from tests.harness import made_up

INSTANCES = 12
SISR = {"spec": "sisr", "space": {"removed": [1.0, 60.0], "packing": [0.0, 9.0]}}


def bowl(params, instance):
    """Best at removed=30, on instances of very different scales."""
    noise = random.Random(f"{params}{instance}").gauss(0, 0.001)
    return 10 ** (instance % 5) * (1 + noise + 0.1 * ((params.removed - 30) / 30) ** 2)


class Lab:
    """Plays the driver. A cost of None is a failure, and a string is a status."""

    def __init__(self, folder, entries, trials, cost=bowl, stored=None):
        instances = f"generated:customers=5,count={INSTANCES}"
        test = "generated:customers=6,count=1"
        experiment = Experiment(instances=instances, test=test, solvers=entries, iterations=1)
        with quiet_optuna():
            tuner = _Tuner(experiment, folder, Cluster(1), seed=1)
        self.searches = tuner._searches
        self.search = self.searches[0]
        self.numbers = {case.id: k for k, case in enumerate(tuner._cases)}
        self.schedule = Schedule(self.searches, trials, tuner._maker, tuner._versions, folder)
        self.cost = cost
        self.stored = dict(stored or {})
        self.busy = []

    def run(self, workers=1, jobs=10**9):
        under_way = deque()
        with quiet_optuna():
            self.schedule.restore(dict(self.stored))
            for _ in range(jobs):
                while len(under_way) < workers and (job := self.schedule.next_job()):
                    under_way.append(job)
                if not under_way:
                    break
                self.busy.append((len(under_way), self.search.count))
                self._finish(under_way.popleft())
        self.schedule.save()
        return self

    def _finish(self, job):
        (row,) = job.rows
        cost = self.cost(job.task.solver.params, self.numbers[row["instance_id"]])
        status = cost if isinstance(cost, str) else "ok" if cost else "infeasible"
        row = row | {"status": status, "cost_in_time": cost, "seconds": 1.0, "error": "", "cpu": ""}
        task_id = job.identify(row, Outcome("ok"))["task_id"]
        assert task_id not in self.stored
        if status != "disturbed":
            self.stored[task_id] = row
        job.then([row], Outcome("ok"))

    def history(self):
        return [(trial.settings, trial.state, trial.score) for trial in self.search.trials]


def test_racing_finds_the_bowl_cheaply_and_says_what_mattered(tmp_path):
    search = Lab(tmp_path, [SISR], 40).run().search
    assert search.count == 40
    assert float(search.leader.settings["removed"]) == pytest.approx(30, abs=3)
    assert search.runs < 0.65 * 40 * INSTANCES
    with quiet_optuna():
        assert importances(search.subject.space, search.trials)["removed"] > 0.8


def test_an_interrupted_or_extended_search_is_the_same_search(tmp_path):
    whole = Lab(tmp_path / "whole", [SISR], 16).run()
    first = Lab(tmp_path, [SISR], 12).run(jobs=41)
    second = Lab(tmp_path, [SISR], 12, stored=first.stored).run()
    third = Lab(tmp_path, [SISR], 16, stored=second.stored).run()
    assert third.history() == whole.history()
    assert third.stored.keys() == whole.stored.keys()


def test_no_worker_waits_while_trials_are_left(tmp_path):
    lab = Lab(tmp_path, [SISR], 30).run(workers=25)
    assert {busy for busy, opened in lab.busy if opened < 30} == {25}
    assert lab.busy[0][1] < 10  # so that most trials learn from others
    assert not lab.search.running
    assert not Lab(tmp_path, [SISR], 30, stored=lab.stored).run(workers=25).busy


@pytest.mark.parametrize("workers", [1, 7])
def test_solvers_get_as_many_runs_whatever_is_pruned(tmp_path, workers):
    flat = {"spec": "sisr", "name": "flat", "space": {"packing": [0.0, 9.0]}}

    def cost(params, instance):
        return 100 + abs(params.removed - 10)

    pruned, unpruned = Lab(tmp_path, [SISR, flat], 8, cost).run(workers).searches
    assert (unpruned.count, unpruned.runs) == (8, 8 * INSTANCES)
    assert pruned.count > 8
    assert 0 <= unpruned.runs - pruned.runs < INSTANCES


def test_no_cost_makes_up_for_a_failure(tmp_path):
    def cost(params, instance):
        if instance == 0 or (instance == 1 and params.removed > 30):
            return None
        return 1 if params.removed > 30 else 1000 - params.removed

    leader = Lab(tmp_path, [SISR], 25, cost).run().search.leader
    assert leader.failed == 1
    assert 10 < float(leader.settings["removed"]) <= 30


@pytest.mark.parametrize(
    ("status", "stopped_by", "cost", "failed"),
    [
        ("timeout", None, 5, 0),
        ("timeout", None, None, 1),
        ("timeout", "timeout", 5, 1),
        ("error", None, 5, 1),
    ],
)
def test_only_a_late_run_scores_what_it_had_in_time(status, stopped_by, cost, failed):
    trial = Trial(1, {}, None)
    trial.take_in(made_up.row("s", "i", cost, status=status, stopped_by=stopped_by, error=""))
    assert trial.failed == failed


def test_refused_values_are_no_trials(tmp_path):
    entry = {"spec": "sisr", "space": {"hot": [0.1, 2.0], "cold": [0.1, 4.0]}}
    search = Lab(tmp_path, [entry], 12).run().search
    refused = [trial for trial in search.trials if trial.state is State.REFUSED]
    assert len(search.trials) - len(refused) == 12
    assert refused
    assert all("cold <= hot" in trial.error and not trial.runs for trial in refused)


def test_a_disturbed_trial_is_judged_next_time(tmp_path):
    def cost(params, instance):
        return "disturbed" if (params.removed, instance) == (10, 3) else bowl(params, instance)

    first = Lab(tmp_path, [SISR], 3, cost).run()
    assert first.search.trials[0].state is State.DISTURBED
    second = Lab(tmp_path, [SISR], 3, stored=first.stored).run()
    assert all(trial.score for trial in second.search.trials)


def test_values_are_short_and_stay_in_their_range():
    written = {
        "a": [0.9991, 0.9999],
        "b": [1e-7, 1e3, "log"],
        "c": [1, 1000, "log"],
        "d": [-1, 1.0],
    }
    with quiet_optuna():
        drawn = random_draws(Space(written), seed=1)
        draws = [next(drawn) for _ in range(200)]
    for name, (low, high, *_) in written.items():
        values = [draw[name] for draw in draws]
        assert all(low <= float(value) <= high and len(value) <= 9 for value in values)
        assert len(set(values)) > 70
    assert all(draw["c"].isdecimal() for draw in draws)


@pytest.mark.parametrize(
    "written", [5, [], [1], [0, 1, "log"], [1, float("inf")], {"low": 1, "high": 2}, ["a", "a"]]
)
def test_a_bad_space_names_its_parameter(written):
    with pytest.raises(InputError, match=r"^space\.x: "):
        Space({"x": written})
