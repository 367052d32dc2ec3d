"""SubLists and Best SubLists (Legrand et al., section 2)."""

import numpy as np

from routelab.solvers.arrays import IntVector, NodeMatrix
from routelab.solvers.instance import Instance, Nodes, Routes
from routelab.solvers.jit import kernel
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction
from routelab.solvers.savings.pairs import descending, savings_list
from routelab.solvers.savings.params import BestSublistsParams, SublistsParams
from routelab.solvers.savings.scorers import Scorer, checked_scores


def sublists(instance: Instance, run: Run, params: SublistsParams, scorer: Scorer) -> Routes:
    return best_sublists(instance, run, BestSublistsParams((params.l,)), scorer)


def best_sublists(
    instance: Instance, run: Run, params: BestSublistsParams, scorer: Scorer
) -> Routes:
    best = BestConstruction(instance, run)
    scored = ScoredList(instance, best, scorer)
    for length in params.l:
        best.construct(scored.reordered(length))
        if run.finished():
            break
    return best.routes


class ScoredList:
    """The savings list, scored and sorted by score once. Any l then takes one linear pass."""

    def __init__(self, instance: Instance, best: BestConstruction, scorer: Scorer) -> None:
        pairs = savings_list(instance, best.builder.metric)
        self._positions = descending(checked_scores(scorer, instance, pairs, best.run.seed))
        self._by_score = pairs.take(self._positions, axis=0)
        self._out = pairs

    def reordered(self, length: int) -> Nodes:
        """Each `length` consecutive pairs by falling score. The next call overwrites the result."""
        starts = np.arange(0, len(self._out), length)
        _deal(self._by_score, self._positions, length, starts, self._out)
        return self._out


@kernel
def _deal(
    by_score: NodeMatrix, positions: IntVector, length: int, free: IntVector, out: NodeMatrix
) -> None:
    """Deals the pairs, best first, each to the next free place of its own sublist."""
    for k in range(len(positions)):
        sublist = np.uint64(positions[k]) // np.uint64(length)
        at = np.uint64(free[sublist])
        out[at, 0], out[at, 1] = by_score[k, 0], by_score[k, 1]
        free[sublist] += 1
