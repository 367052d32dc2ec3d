"""The Best SubLists sweep: one row for each instance, scorer and l."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.driver import Tally
from routelab.harness.experiments.attempt import WarmUp
from routelab.harness.instances.verify import verify
from routelab.harness.registry.builtin import Builtin
from routelab.harness.registry.resolve import resolve
from routelab.harness.results.store import Row
from routelab.harness.studies.batches import Group, Groups, Sources, cases_of
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance
from routelab.solvers.run import Run
from routelab.solvers.savings.params import LENGTHS

# For the estimate of the time left.
_SECONDS_PER_PAIR = 1e-8
_MOST_FULLY_PAIRED = 3000


def sweep_sublists(
    instances: Sources = "X:unseen",
    results: StrPath = "results",
    cluster: Cluster | None = None,
    *,
    scorers: Sequence[str] = ("mlp", "shortest", "random"),
    lengths: Sequence[int] = (),
    folder: StrPath = ".",
    retry_failed: bool = False,
) -> Tally:
    """Fills the view `sublists`. Each task scores an instance's edges once, for all its l.

    Args:
        scorers: names, `my_file.py:function`, or paths of .safetensors models.
        folder: where the files that `scorers` name are looked for.
        lengths: the values of l; by default those of `best-sublists`. 1 is always among them.
    """
    require(all(length >= 1 for length in lengths), "each l must be at least 1")
    cases = cases_of(instances)
    groups = []
    for scorer in scorers:
        setting = "model" if scorer.endswith(".safetensors") else "scorer"
        solver = resolve("sublists", Path(folder), {setting: scorer})
        version = solver.version()
        for case in cases:
            seen = case.instance.fingerprint in solver.trained_on()
            columns = {"model": scorer, "version": version, "seed": 1, "trained_on": seen}
            work = _SECONDS_PER_PAIR * min(case.instance.customers, _MOST_FULLY_PAIRED) ** 2
            groups.append(Group(case, columns, partial(_Sweep, solver, version), work))
    batch = Groups("sublists", "constructions", groups, "l", sorted({1, *(lengths or LENGTHS)}))
    return batch.run(results, cluster, retry_failed)


@dataclass
class _Sweep(WarmUp):
    lengths: list[int]

    def perform(self, shared: Instance) -> list[Row]:
        from routelab.solvers.savings.construction import BestConstruction
        from routelab.solvers.savings.sublists import ScoredList

        assert isinstance(self.solver, Builtin)
        best = BestConstruction(shared, Run())
        scored = ScoredList(shared, best, self.solver.parts["scorer"].load())
        rows = []
        for length in self.lengths:
            began = time.perf_counter()
            best.forget()
            best.construct(scored.reordered(length))
            seconds = time.perf_counter() - began
            verdict = verify(shared, best.routes)
            error = "; ".join(verdict.faults) or None
            rows.append(
                {"status": verdict.status, "error": error, "cost": verdict.cost, "seconds": seconds}
            )
        return rows
