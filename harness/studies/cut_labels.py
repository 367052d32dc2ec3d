"""`label cuts`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.driver import Tally
from routelab.harness.execution.tasks import Task
from routelab.harness.registry.parts import Part, resolve_part
from routelab.harness.registry.resolve import resolve
from routelab.harness.results.store import Row
from routelab.harness.studies.batches import Group, Groups, Sources, cases_of
from routelab.harness.system.files import StrPath
from routelab.harness.system.hashing import digest
from routelab.harness.system.workspace import Workspace
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance
from routelab.solvers.sources import source_hash

MOMENTS = (1, 30, 100, 300, 1000, 3000)
_MOST_TO_ENUMERATE = 1000
_MOST_TO_SAMPLE = 10_000
_SECONDS_PER_CUSTOMER_AND_CUT = 6e-7


def label_cuts(
    instances: Sources = "generated:customers=100,150,count=10",
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    at: Sequence[int] = MOMENTS,
    cuts: int | None = None,
    criterion: str = "paper",
    seeds: int = 1,
    twice: bool = False,
    retry_failed: bool = False,
) -> Tally:
    """Stores the crossover score of every cut of two parents, and each customer's best one.

    Args:
        at: the iterations of plain `hgs` at which a mating is labelled.
        cuts: sample this many cuts instead of trying all.
        seeds: searches for each instance.
        twice: score each cut again, with other random choices in the local search. `train_cuts`
            then shows how well one scoring predicts the other.
    """
    require(at and min(at) >= 1, "iterations to label at must be at least 1")
    require(cuts is None or 1 <= cuts <= 10**6, "cuts must be from 1 to 1,000,000")
    part = resolve_part("criterion", criterion, {}, Path())
    version = digest(source_hash("routelab.learning.cuts.labels"), part.version(), twice)[:10]
    settings = f"criterion={criterion},cuts={cuts or 'all'}"
    most = _MOST_TO_SAMPLE if cuts else _MOST_TO_ENUMERATE
    advice = "" if cuts else "; sample with --cuts"
    groups = []
    for case in cases_of(instances):
        n = case.instance.customers
        require(2 <= n <= most, f"{case.name}: this takes 2 to {most:,} customers{advice}")
        work = _SECONDS_PER_CUSTOMER_AND_CUT * n * (cuts or n * n / 2) * (1 + twice)
        for seed in range(1, seeds + 1):
            columns = {"version": version, "seed": seed, "settings": settings}
            groups.append(Group(case, columns, partial(_LabelCuts, part, cuts, seed, twice), work))
    batch = Groups("cut_labels", "label sets", groups, "iteration", sorted(set(at)))
    return batch.run(results, cluster, retry_failed)


@dataclass
class _LabelCuts(Task):
    criterion: Part
    cuts: int | None
    seed: int
    twice: bool
    iterations: list[int]

    def workspace(self) -> Workspace | None:
        return self.criterion.workspace()

    def prepare(self, shared: Instance) -> None:
        for solver in ("hgs-exhaustive", "hgs-gnn:chooser=rule"):
            resolve(solver).warm_up(shared)

    def perform(self, shared: Instance) -> list[Row]:
        from routelab.learning.cuts.labels import label_search

        return [
            {
                "first": labels.first.astype("i4"),
                "second": labels.second.astype("i4"),
                "features": labels.parents.features.ravel(),
                "score": labels.node_scores().astype("f4"),
                "cut_start": labels.cuts[:, 0].astype("i4"),
                "cut_end": labels.cuts[:, 1].astype("i4"),
                "cut_score": labels.cut_scores.astype("f4"),
                "second_cut_score": labels.second_scores,
            }
            for labels in label_search(
                shared, self.seed, self.iterations, self.criterion.load(), self.cuts, self.twice
            )
        ]
