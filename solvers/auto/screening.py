"""A genetic search that spends its time on the children that may survive.

SWAP* and repairs take three quarters of the local search, and nine children in ten die unused.
So each child first makes the quick moves alone. It is then judged by how much more it costs than
its first parent, for each route that is new. Without that division, only children that changed
little would pass, and those carry least from one parent to the other.
"""

import math
from typing import NamedTuple

from routelab.solvers.genetic.hgs import GeneticSearch
from routelab.solvers.genetic.offspring import Outcome, penalised_cost
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.genetic.population import FEASIBLE, Population
from routelab.solvers.instance import Instance, Ints
from routelab.solvers.jit import kernel
from routelab.solvers.local_search.descent import make_quick_moves
from routelab.solvers.local_search.state import Search
from routelab.solvers.penalties import Penalties
from routelab.solvers.run import Run

_WINDOW = 100  # children between two revisions of the bar
_MOST_EFFORT = 2000  # steps of local search before a child is judged


class Draft(NamedTuple):
    """A child after the quick moves."""

    cost: float  # with penalties
    #: Those that neither parent has.
    new_routes: int
    is_copy: bool  # of one parent


@kernel
def draft(search: Search) -> Draft:
    make_quick_moves(search, _MOST_EFFORT)
    cost = 0.0
    new_routes = 0
    parents_of_all = -1
    for index in range(search.status[0].routes):
        route = search.routes[index]
        if route.size:
            cost += route.distance + route.penalty
            new_routes += route.parents == 0
            parents_of_all &= route.parents
    return Draft(cost, new_routes, parents_of_all != 0)


@kernel
def _beats_last_survivor(population: Population, outcome: Outcome, penalties: Penalties) -> bool:
    """Among the feasible individuals. True if there are none."""
    survivors = min(population.sizes[FEASIBLE], population.survivors)
    if not survivors:
        return True
    last = population.members[population.groups[FEASIBLE, survivors - 1]]
    return penalised_cost(outcome, penalties) < last.cost


class ScreenedSearch(GeneticSearch):
    """It gives up copies, and that `share` of the other children.

    It screens nothing until it has a feasible individual, which may take any child.
    """

    def __init__(
        self, instance: Instance, run: Run, params: GeneticParams, near: Ints, share: float
    ) -> None:
        super().__init__(instance, run, params, near)
        self._share = share
        self._bar = math.inf
        self._losses: list[float] = []

    def is_promising(self, parent: int) -> bool:
        if not self.population.sizes[FEASIBLE]:
            return True
        child = draft(self.local)
        if child.is_copy:
            return False
        loss = (child.cost - self.population.members["cost"][parent]) / max(child.new_routes, 1)
        self._revise_bar(loss)
        return bool(loss <= self._bar)

    def is_worth_repair(self, outcome: Outcome) -> bool:
        """A repair only adds to the cost."""
        return _beats_last_survivor(self.population, outcome, self.penalties.current)

    def _revise_bar(self, loss: float) -> None:
        self._losses.append(loss)
        if len(self._losses) == _WINDOW:
            self._bar = sorted(self._losses, reverse=True)[int(self._share * _WINDOW)]
            self._losses.clear()
