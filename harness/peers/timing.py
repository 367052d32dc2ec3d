"""A peer's time and its trace, by the run's clock."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from routelab.harness.specs.budget import allowance
from routelab.harness.system.machine import cpu_seconds
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Improvement, Run

#: While a child process works, the run's clock must be read this often to see it wait for a core.
TICK_SECONDS = 0.04
#: A last step that ends after this multiple of the limit is late, whenever it began.
_LATEST_LAST_STEP = 1.25


@contextmanager
def off_the_clock(run: Run) -> Iterator[None]:
    """For our own work, such as converting the instance. The run begins when the block ends."""
    before = cpu_seconds()
    yield
    run.other_cpu_seconds -= cpu_seconds() - before
    run.restart_clock()


def would_count(run: Run, cost: float) -> bool:
    """Whether a solution found now should replace the best: a late one would fail the run."""
    if not run.trace:
        return True
    return cost < run.trace[-1].cost and run.elapsed() <= (allowance(run.time_limit) or math.inf)


def forgive_last_step(run: Run, seconds: float) -> float:
    """For a peer that cannot be stopped within a step: the one begun in time ends at the limit."""
    if run.time_limit is not None and seconds <= _LATEST_LAST_STEP * run.time_limit:
        return min(seconds, run.time_limit)
    return seconds


def add_to_trace(run: Run, seconds: float, iteration: int, cost: float) -> None:
    """Notes a solution that the peer found some time ago, if it is the best so far."""
    if not run.trace or cost < run.trace[-1].cost:
        run.trace.append(Improvement(seconds, iteration, cost, 0))


def correct_last_cost(run: Run, instance: Instance, routes: Routes) -> None:
    """Ends the trace at the true cost, of which the peer knew or printed only some digits."""
    run.trace[-1] = run.trace[-1]._replace(cost=true_cost(instance, routes))


def true_cost(instance: Instance, routes: Routes) -> float:
    walk = [node for route in routes for node in (0, *route)]
    return math.fsum(instance.distance(walk, [*walk[1:], 0]))
