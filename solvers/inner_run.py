"""The run of a stage or a subproblem, within that of the whole."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from routelab.solvers.run import Run


@dataclass(kw_only=True)
class _InnerRun(Run):
    outer: Run
    #: The cost of the routes outside the subproblem.
    rest: float = 0.0

    def remaining(self) -> float:
        return min(self.outer.remaining(), super().remaining())

    def out_of_time(self) -> bool:
        return self.outer.stopped or self.remaining() <= 0

    def progress(self) -> float:
        is_over = self.outer.out_of_time() or self.iteration_limit == 0
        return 1.0 if is_over else super().progress()

    def report(self, cost: float, seconds: float | None = None) -> None:
        self.outer.report(self.rest + cost)


def inner_run(
    outer: Run, seed: int, rest: float, iterations: int | None = None
) -> AbstractContextManager[Run]:
    """It ends with the outer run or after that many iterations, and its work counts for that."""
    limits = [] if iterations is None else [iterations]
    if outer.iteration_limit is not None:
        limits.append(outer.iteration_limit - outer.iterations)
    limit = min(limits, default=None)
    return _counted(_InnerRun(seed, iteration_limit=limit, outer=outer, rest=rest))


def stage(outer: Run, seed: int, share: float) -> AbstractContextManager[Run]:
    """It has that share of the outer run's limits, and all its workers."""
    inner = _InnerRun(
        seed,
        time_limit=outer.time_limit and share * outer.time_limit,
        iteration_limit=outer.iteration_limit and math.ceil(share * outer.iteration_limit),
        map=outer.map,
        workers=outer.workers,
        clock=outer.clock,
        outer=outer,
    )
    return _counted(inner)


@contextmanager
def _counted(inner: _InnerRun) -> Iterator[Run]:
    yield inner
    inner.outer.iterations += inner.iterations
    inner.outer.local_searches += inner.local_searches
