"""The first individuals of `auto`'s population, each from an annealing."""

from collections.abc import Iterator
from dataclasses import dataclass

from routelab.solvers.annealing.annealer import Annealer, edge_length
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.auto.starts import varied_savings
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

_LEADERS_SHARE = 0.6  # of the time
#: The first and last temperature of an annealing, in mean edges.
_LEADING = 4.0, 0.1
_FOLLOWING = 1.0, 0.05
_UNRELATED = 2.0, 0.1
#: One in this many starts from savings with random parameters.
_VARIED_FOLLOWERS = 3
_VARIED_UNRELATED = 2


@dataclass
class Seeding:
    """Short annealings of equal length, after a long one if it `has_leader`.

    A leader finds a good layout and number of routes, which its followers vary. Its descendants
    soon fill the population. Unrelated solutions take longer to converge, and end lower.
    """

    instance: Instance
    start: Routes
    plan: Plan
    has_leader: bool
    varied: bool

    def solutions(self, run: Run, until: float, count: int) -> Iterator[Routes]:
        """Of `count` annealings, which end by that share of the run."""
        annealer = Annealer(self.instance, self.start, run.seed, self.plan)
        unit = edge_length(self.instance, self.start)

        def cool(share: float, temperatures: tuple[float, float]) -> None:
            now = run.progress()
            hot, cold = temperatures
            annealer.cool(run, now + (until - now) * share, hot * unit, cold * unit)

        start = self.start
        if self.has_leader:
            cool(_LEADERS_SHARE, _LEADING)
            start = annealer.best() or annealer.current()
            count -= 1
            yield start
        others = varied_savings(self.instance, run.seed)
        varied_every = _VARIED_FOLLOWERS if self.has_leader else _VARIED_UNRELATED
        for left in range(count, 0, -1):
            if run.progress() >= until:
                break
            is_varied = self.varied and left % varied_every == 0
            annealer.begin(next(others) if is_varied else start)
            cool(1 / left, _FOLLOWING if self.has_leader else _UNRELATED)
            # The best may still be the start; both are given, since its cost has been reported.
            yield from filter(None, [annealer.current(), annealer.best()])
