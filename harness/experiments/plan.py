"""Expanding an experiment into its runs."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from routelab.harness.execution.batch import Batch, Job
from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.pools import LocalPool
from routelab.harness.execution.tasks import Needs
from routelab.harness.experiments.config import MAX_RUNS, Experiment
from routelab.harness.experiments.contenders import Contender, contenders_of
from routelab.harness.experiments.jobs import JobMaker, inspect
from routelab.harness.experiments.places import store_places
from routelab.harness.experiments.recording import record
from routelab.harness.experiments.shards import Shard, Share, batches_of
from routelab.harness.experiments.variations import store_variations
from routelab.harness.experiments.versions import Versions
from routelab.harness.instances.loading import Case
from routelab.harness.registry.solver import announce_compiling
from routelab.harness.results.store import Row
from routelab.solvers.errors import require


class _Round(NamedTuple):
    """An instance, and the contenders whose runs on it take equally long."""

    case: Case
    contenders: list[Contender]


class Plan(Batch):
    table = "runs"
    noun = "runs"

    def __init__(
        self,
        experiment: Experiment,
        cluster: Cluster,
        results: Path,
        redo: Iterable[str] = (),
        shard: Shard | None = None,
    ) -> None:
        require(
            experiment.instances, "there are no instances; give --instances or an experiment file"
        )
        require(experiment.solvers, "there are no solvers; give --solver or an experiment file")
        self._experiment = experiment
        self._results = results
        self._cluster = cluster
        self._seeds = list(dict.fromkeys(experiment.seeds))
        self._versions = Versions(results, cluster)
        self._contenders = contenders_of(experiment, cluster, self._versions, redo)
        self.cases = experiment.cases_of(experiment.instances)
        count = len(self.cases) * len(self._contenders) * len(self._seeds)
        require(count <= MAX_RUNS, f"{count:,} runs are more than the limit of {MAX_RUNS:,}")
        self._share = shard and Share(shard, self.cases, self._contenders, self._seeds)
        if self._share:
            self.cases = self._share.cases
        self._maker = JobMaker(experiment, self.cases)
        self._rounds = _rounds(self.cases, self._contenders)
        self._is_compiled = True
        self._has_saved = False
        self._needs: set[Needs] = set()

    def load(self) -> None:
        self._versions.load()

    def ids(self) -> Iterator[str]:
        return (contender.task_id(case.id, seed) for case, contender, seed in self._runs())

    def timeout(self, row: Row) -> float | None:
        return self._maker.timeout(row)

    def check(self, missing: set[str]) -> None:
        to_run = {}
        instances = defaultdict(list)
        for case, contenders in self._rounds if missing else ():
            for contender in contenders:
                if missing.isdisjoint(contender.task_id(case.id, seed) for seed in self._seeds):
                    continue
                contender.admit(case)
                instances[contender.version.solver].append(case.instance)
                self._needs.add(contender.needs)
                to_run[contender.version.solver] = contender
        self._is_compiled = all(
            contender.solver.is_compiled(instances[name]) for name, contender in to_run.items()
        )
        _inspect(to_run.values())

    def needs(self) -> set[Needs]:
        return self._needs

    def begin(self) -> None:
        record(self._experiment, self._results, self._cluster)
        store_places(self.cases, self._results)
        if not self._is_compiled:
            announce_compiling()

    def save(self) -> None:
        self._versions.save()
        if not self._has_saved:  # `vary` and the ids of stops can change without a new run
            store_variations(self._experiment, self._results)
            if tables := [case for case in self.cases if case.own_ids]:
                store_places(tables, self._results)
            self._has_saved = True

    def jobs(self, missing: set[str]) -> Iterator[Job]:
        if not missing:
            return
        for contender in self._contenders:
            if contender.batch:
                yield from self._batches(contender, contender.batch, missing)
        for case, contender, seed in self._runs():
            if not contender.batch and contender.task_id(case.id, seed) in missing:
                yield self._maker.job([case], contender, seed)

    def _runs(self) -> Iterator[tuple[Case, Contender, int]]:
        """Solvers take turns, so that a slow spell of the machine falls on all of them."""
        for case, contenders in self._rounds:
            for seed, contender in itertools.product(self._seeds, contenders):
                if not self._share or self._share.holds(case, contender, seed):
                    yield case, contender, seed

    def _batches(self, contender: Contender, size: int, missing: set[str]) -> Iterator[Job]:
        for seed in self._seeds:
            to_do = [case for case in self.cases if contender.task_id(case.id, seed) in missing]
            for cases in batches_of(to_do, size):
                yield self._maker.job(cases, contender, seed)


def _rounds(cases: list[Case], contenders: list[Contender]) -> list[_Round]:
    """The longest first."""
    by_work: dict[tuple[float, int], list[Contender]] = defaultdict(list)
    for (index, case), contender in itertools.product(enumerate(cases), contenders):
        by_work[-contender.work(case.instance.customers), index].append(contender)
    return [_Round(cases[index], by_work[work, index]) for work, index in sorted(by_work)]


def _inspect(contenders: Iterable[Contender]) -> None:
    with closing(LocalPool(Cluster(1))) as pool:
        for contender in contenders:
            solver = contender.solver
            contender.version.describe(inspect(solver, pool) | {"spec": solver.spec})
