"""`train plans`: rounds of labels, each around the plans that the rounds before it suggest."""

import math
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.pools import keep_open
from routelab.harness.execution.tasks import Task
from routelab.harness.instances.loading import Case
from routelab.harness.instances.sources import load_cases
from routelab.harness.registry.resolve import resolve
from routelab.harness.results.headings import with_words
from routelab.harness.results.selection import as_list
from routelab.harness.results.store import Row
from routelab.harness.results.table import Table
from routelab.harness.studies.batches import Group, Groups, Sources, require_success
from routelab.harness.studies.training import Labels, read_labels, save_model
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, check_writable
from routelab.harness.system.hashing import digest
from routelab.learning.model import Model
from routelab.learning.plans.fitting import fit_planner
from routelab.learning.plans.knobs import KNOBS
from routelab.learning.plans.labels import PAIRS, RUNS, PlanLabels, label_plans
from routelab.learning.plans.planner import LinearPlanner
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance
from routelab.solvers.sources import source_hash

_KIND = "plans-linear"
_TABLE = "plan_labels"
_FEWEST_IN_A_ROUND = 4  # instances
_MOST_LABELS = 100_000
#: A run takes from `seconds` divided by this, to `seconds` times this.
_TIME_SPREAD = 2.2
#: The generated instances.
_CUSTOMERS = 200, 4000
_ROUTE_LENGTHS = 2.7, 200
_FEWEST_ROUTES = 8
_TOWNS_EVERY = 4
_SEEDS = 1_000_000  # between those of two trainings, and above those that people type


def train_plans(
    out: StrPath,
    instances: Sources = (),
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    rounds: int = 10,
    count: int = 36,
    seconds: float = 0.7,
    seed: int = 1,
    retry_failed: bool = False,
) -> Table:
    """Learns to plan `auto`'s annealing from the costs at which runs end, and writes it to `out`.

    Returns the hand rule and the learned values of each choice. Stored labels are not made again.

    Args:
        instances: by default generated ones, of many sizes and route lengths.
        count: instances in each round. Each gets six runs.
        seconds: of a typical run.
    """
    require(rounds >= 1, "rounds must be at least 1")
    require(count >= _FEWEST_IN_A_ROUND, f"count must be at least {_FEWEST_IN_A_ROUND}")
    require(rounds * count <= _MOST_LABELS, f"rounds times count may be {_MOST_LABELS:,} at most")
    require(0 < seconds < math.inf, "seconds must be above 0")
    check_writable(out)
    cases = load_cases(as_list(instances) or training_recipes(rounds * count, seed))
    require(len(cases) >= 2, "training needs at least two instances")
    code = source_hash("routelab.learning.plans.labels")
    given = [case.id for case in cases] if instances else None
    version = digest(code, given, count, seconds, seed)[:10]
    supply = enumerate(cycle(cases), start=seed * _SEEDS)
    model = None
    with keep_open(cluster or Cluster()) as cluster:
        for number in range(1, rounds + 1):
            say(f"Round {number} of {rounds}")
            groups = [
                _group(case, model, seconds, case_seed, version)
                for case_seed, case in islice(supply, count)
            ]
            batch = Groups(_TABLE, "label sets", groups, "round", [number])
            require_success(batch.run(results, cluster, retry_failed), Path(results))
            split = read_labels(results, _TABLE, "round <= ?", number)
            # The ridge validates itself, so only the instances for reporting are left out.
            rows = [row for row in split.train + split.held_out if not row["unseen"]]
            model = Model(_KIND, fit_planner(list(map(_labels_of, rows))))
    assert model is not None
    how = f"routelab train plans --rounds {rounds} --count {count} --seconds {seconds:g}"
    save_model(out, _KIND, model.weights, rows, f"{how} --seed {seed}")
    return _choices(LinearPlanner(model), rows)


def training_recipes(count: int, seed: int) -> list[str]:
    """Sizes and route lengths are spread evenly on a log scale."""
    rng = np.random.default_rng(seed)
    recipes = []
    for number in range(count):
        customers = round(_log_uniform(rng, *_CUSTOMERS))
        shortest, longest = _ROUTE_LENGTHS
        route_length = _log_uniform(rng, shortest, min(longest, customers / _FEWEST_ROUTES))
        recipe = f"generated:customers={customers},route_length={route_length:.1f}"
        recipe += f",seed={seed * _SEEDS + number}"
        recipes.append(recipe if number % _TOWNS_EVERY else f"{recipe},positions=towns")
    return recipes


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _group(case: Case, model: Model | None, typical: float, seed: int, version: str) -> Group:
    seconds = typical * _log_uniform(np.random.default_rng(seed), 1 / _TIME_SPREAD, _TIME_SPREAD)
    columns = {"version": version, "seed": seed, "seconds": seconds}
    return Group(case, columns, partial(_LabelPlans, model, seconds, seed), RUNS * seconds)


@dataclass
class _LabelPlans(Task):
    model: Model | None
    seconds: float
    seed: int
    rounds: list[int]

    def prepare(self, shared: Instance) -> None:
        resolve("sisr").warm_up(shared)

    def perform(self, shared: Instance) -> list[Row]:
        planner = LinearPlanner(self.model) if self.model else None
        labels = label_plans(shared, planner, self.seconds, self.seed)
        return [{name: array.ravel() for name, array in labels._asdict().items()}]


def _labels_of(row: Labels) -> PlanLabels:
    steps = row["steps"].reshape(PAIRS, -1)
    return PlanLabels(row["features"], row["centre"], steps, row["costs"].reshape(PAIRS, -1))


def _choices(planner: LinearPlanner, rows: list[Labels]) -> Table:
    plans = [planner.plan_for(row["features"]) for row in rows]
    lines = []
    for name in KNOBS:
        learned = np.quantile([getattr(plan, name) for plan in plans], [0, 0.5, 1])
        lines.append((name, getattr(Plan(), name), *learned.round(3).tolist()))
    columns = ["choice", "hand_rule", "least", "median", "most"]
    return with_words(Table(columns, lines, "The plans for the training instances"))
