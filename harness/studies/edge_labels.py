"""`label edges`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.driver import Tally
from routelab.harness.execution.tasks import Task
from routelab.harness.experiments.judging import timed_run
from routelab.harness.registry.resolve import resolve
from routelab.harness.results.store import Row
from routelab.harness.studies.batches import Group, Groups, Sources, cases_of
from routelab.harness.system.files import StrPath
from routelab.harness.system.hashing import digest
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run
from routelab.solvers.sources import source_hash

SHARES = (0.005, 0.01, 0.02, 0.05)
MAX_CUSTOMERS = 10_000
_SECONDS_PER_CUSTOMER = 2e-4


def label_edges(
    instances: Sources = "X:train",
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    shares: Sequence[float] = SHARES,
    teacher_iterations: int = 2000,
    seed: int = 1,
    retry_failed: bool = False,
) -> Tally:
    """Stores labelled edges with their features, for each share p of bad edges to keep.

    One more row for each instance, with a null p, holds its nearest-neighbour graph.

    Args:
        teacher_iterations: of `auto`, which supplies the solution where there is no .sol file.
    """
    require(all(0 < share <= 1 for share in shares), "each p must be above 0 and at most 1")
    version = digest(
        *map(source_hash, ("routelab.learning.edges.labels", "routelab.learning.edges.features"))
    )[:10]
    groups = []
    for case in cases_of(instances):
        n = case.instance.customers
        reference = case.reference and case.reference.routes
        require(
            2 <= n <= MAX_CUSTOMERS,
            f"{case.name}: labelling takes 2 to {MAX_CUSTOMERS:,} customers",
        )
        teacher = (
            f"solution file {digest(reference)[:8]}"
            if reference
            else f"auto, {teacher_iterations} iterations"
        )
        task = partial(_LabelEdges, reference or None, teacher_iterations, seed)
        columns = {"version": version, "seed": seed, "teacher": teacher}
        groups.append(Group(case, columns, task, n * _SECONDS_PER_CUSTOMER))
    values = [*dict.fromkeys(map(float, shares)), None]
    batch = Groups("edge_labels", "label sets", groups, "p", values)
    return batch.run(results, cluster, retry_failed)


@dataclass
class _LabelEdges(Task):
    reference: Routes | None
    teacher_iterations: int
    seed: int
    shares: list[float | None]

    def prepare(self, shared: Instance) -> None:
        resolve("auto").warm_up(shared)

    def perform(self, shared: Instance) -> list[Row]:
        from routelab.learning.edges.features import PaperFeatures, edge_graph
        from routelab.learning.edges.labels import edge_weights, labelled_pairs, perturbations

        solutions = perturbations(shared, self.reference or self._teach(shared), self.seed)
        weights = edge_weights(shared, solutions)
        rows = []
        for share in self.shares:
            if share is None:
                near, features = edge_graph(shared)
                i = np.repeat(np.arange(1, len(near) + 1), near.shape[1])
                j = near.ravel()
                weight = weights.of(i, j)
            else:
                pairs, weight = labelled_pairs(shared, weights, share, self.seed)
                i, j = pairs.T
                features = PaperFeatures(shared)(pairs)
            rows.append(
                {
                    "i": i.astype("i4"),
                    "j": j.astype("i4"),
                    "weight": weight.astype("f4"),
                    "features": features.ravel(),
                }
            )
        return rows

    def _teach(self, instance: Instance) -> Routes:
        result = timed_run(resolve("auto"), instance, Run(self.seed, None, self.teacher_iterations))
        if not result.feasible:
            raise RuntimeError(f"auto supplied no solution: {result.error}")
        return result.routes
