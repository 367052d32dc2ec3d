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
        return 1.0 if self.outer.out_of_time() else super().progress()

    def report(self, cost: float, seconds: float | None = None) -> None:
        self._hand_over_work(1)  # so that the trace has the counts of this moment
        self.outer.report(self.rest + cost)
        self._hand_over_work(-1)

    def _hand_over_work(self, sign: int) -> None:
        self.outer.iterations += sign * self.iterations
        self.outer.local_searches += sign * self.local_searches

    @contextmanager
    def counted(self) -> Iterator[Run]:
        """In the end its work counts for the outer run."""
        yield self
        self._hand_over_work(1)


class _Stage(_InnerRun):
    """Unlike a subproblem, it holds all that the search has gained, so it settles when stopped."""

    def seconds_to_settle(self) -> float:
        return self.outer.seconds_to_settle()


def inner_run(
    outer: Run, seed: int, rest: float, iterations: int | None = None
) -> AbstractContextManager[Run]:
    """It ends with the outer run or after that many iterations, and its work counts for that."""
    limits = [] if iterations is None else [iterations]
    if outer.iteration_limit is not None:
        limits.append(outer.iteration_limit - outer.iterations)
    limit = min(limits, default=None)
    return _InnerRun(seed, iteration_limit=limit, outer=outer, rest=rest).counted()


def stage(outer: Run, seed: int, share: float) -> AbstractContextManager[Run]:
    """It has that share of the outer run's limits, and all its workers."""
    inner = _Stage(
        seed,
        time_limit=outer.time_limit and share * outer.time_limit,
        iteration_limit=outer.iteration_limit and math.ceil(share * outer.iteration_limit),
        map=outer.map,
        workers=outer.workers,
        clock=outer.clock,
        outer=outer,
    )
    return inner.counted()
