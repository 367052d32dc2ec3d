"""What a search starts from."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from routelab.solvers.annealing.filling import fill_inwards
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.limits import is_feasible, radii
from routelab.solvers.neighbours import Renumbered
from routelab.solvers.routes import customer_edges, giant_tour, total_distance
from routelab.solvers.run import Run
from routelab.solvers.savings.construction import BestConstruction
from routelab.solvers.savings.pairs import savings_list

#: On routes of more customers than this, how full they are matters little beside their shape.
_LONGEST_FILLED = 50
#: A longer savings list gives a shorter start, but a search from it ends no lower.
_PAIRS = 1_000_000


class FirstSolutions(NamedTuple):
    #: The one from which an annealing is likely to end lowest. It breaks the limits if all do.
    most_promising: Routes
    #: The shortest feasible one, and its cost as it was reported. No routes if there is none.
    best: Routes
    best_cost: float

    def or_better(self, routes: Routes, run: Run) -> Routes:
        """The routes that a search ended with, if it has reported a lower cost."""
        return routes if run.trace and run.trace[-1].cost < self.best_cost else self.best


def first_solutions(inner: Renumbered, run: Run, filling: bool = True) -> FirstSolutions:
    """The run's initial routes if they are feasible, or else constructed ones."""
    instance = inner.instance
    constructions = _constructions(inner, run, filling)
    first = next(constructions)
    feasible = []
    best: Routes = []
    best_cost = math.inf
    for routes in chain([first], constructions):
        if is_feasible(instance, routes):
            feasible.append(routes)
            if (cost := total_distance(instance, routes)) < best_cost:
                best, best_cost = routes, cost
                run.report(cost)
    start = min(feasible, key=partial(_outlook, instance), default=first)
    return FirstSolutions(start, best, best_cost)


def has_time_to_set_up(run: Run) -> bool:
    """Another construction, or a search, takes up to as long to set up as all before it."""
    return not run.stopped and run.remaining() > run.elapsed()


def _constructions(inner: Renumbered, run: Run, filling: bool) -> Iterator[Routes]:
    instance = inner.instance
    if run.initial is not None:
        initial = inner.inward(run.initial)
        yield initial if is_feasible(instance, initial) else _by_savings(instance, initial)
        return
    yield _by_savings(instance)
    if filling and has_time_to_set_up(run) and instance.route_length <= _LONGEST_FILLED:
        yield fill_inwards(instance)


def _by_savings(instance: Instance, kept: Routes | None = None) -> Routes:
    """The better of plain savings, and savings that keeps as many edges of `kept` as it can."""
    best = BestConstruction(instance, Run())
    pairs = savings_list(instance, best.builder.metric, _PAIRS)
    best.construct(pairs)
    if kept:
        edges = np.column_stack(customer_edges(kept)).astype(np.uint32)
        best.construct(np.vstack([edges, pairs]))
    return best.routes


def _outlook(instance: Instance, routes: Routes) -> float:
    """The cost, with the part that an annealing hardly changes counted twice.

    That is the round trip to the farthest customer of each route.
    """
    tour, cuts = giant_tour(routes)
    farthest = np.maximum.reduceat(radii(instance)[tour], cuts[:-1])
    return total_distance(instance, routes) + 2 * float(farthest.sum())
