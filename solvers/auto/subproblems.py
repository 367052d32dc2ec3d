"""Breeds a few adjoining routes at a time, in the spirit of POPMUSIC.

An annealing leaves many small faults all over the map. A population of whole solutions mends them
slowly, since each child is judged by their sum. One for a few hundred customers converges at once.
"""

import random
from dataclasses import dataclass

from routelab.solvers.annealing.annealer import STEPS_PER_ITERATION
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.auto.breeding import Breeder
from routelab.solvers.auto.neighbourhood import Neighbourhood
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.auto.parts import Part, divide
from routelab.solvers.auto.seeding import FOLLOWING, Seeding
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.inner_run import inner_run
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.routes import total_distance
from routelab.solvers.run import Run

#: A subproblem has at least so many customers, and so many routes.
FEWEST_CUSTOMERS = 230
_ROUTES = 7
MOST_CUSTOMERS = 2000
_POPULATION = 12
_ELITE = 3
_GENERATION = 18
#: For each customer: the steps that anneal an individual, and the children without improvement
#: after which the population counts as converged.
STEPS = 50
_PATIENCE = 3
#: After a pass that improves less than this share of its subproblems, they grow by this factor.
_FEW_IMPROVED = 0.25
_GROWTH = 1.2


def subproblem_size(instance: Instance) -> float:
    """In customers, before any growth."""
    return min(max(FEWEST_CUSTOMERS, _ROUTES * instance.route_length), instance.customers)


@dataclass
class Subproblems:
    plan: Plan
    params: AutoParams
    neighbourhood: Neighbourhood
    #: How many customers a subproblem has.
    size: float

    def count(self, instance: Instance) -> int:
        return max(round(instance.customers / self.size), 1)

    def improve(self, instance: Instance, routes: Routes, run: Run) -> Routes:
        """Passes over feasible routes for the rest of the run, and divides them anew each time."""
        draw = random.Random(run.seed)
        while not run.finished():
            groups = divide(instance, routes, self.count(instance), draw)
            draw.shuffle(groups)
            cost = total_distance(instance, routes)
            routes = []
            improved = 0
            for group in groups:
                if run.finished():
                    routes += group.routes
                    continue
                part = Part(instance, group)
                before = total_distance(part.instance, part.routes)
                bred = self._breed(part, run, draw, rest=cost - before)
                gain = before - total_distance(part.instance, bred)
                routes += part.outward(bred)
                cost -= gain
                improved += gain > 0
            if not run.finished() and improved < _FEW_IMPROVED * len(groups):
                self.size = min(self.size * _GROWTH, MOST_CUSTOMERS)
        return routes

    def _breed(self, part: Part, run: Run, draw: random.Random, rest: float) -> Routes:
        """`rest` is the cost of all other routes."""
        instance = part.instance
        n = instance.customers
        genetic = GeneticParams(
            population=_POPULATION,
            generation=_GENERATION,
            elite=_ELITE,
            feasible=self.params.feasible,
            patience=_PATIENCE * n,
        )
        seeding = Seeding(instance, part.routes, self.plan, FOLLOWING)
        near = self.neighbourhood.of(instance)
        breeder = Breeder(instance, seeding, genetic, near, self.params.exchange)
        iterations = _POPULATION * STEPS * n // STEPS_PER_ITERATION + 1
        with inner_run(run, draw.getrandbits(31), rest, iterations) as inner:
            individuals = list(seeding.solutions(inner, 1.0, _POPULATION))
        with inner_run(run, draw.getrandbits(31), rest) as inner:
            return breeder.breed_from(individuals, inner) or part.routes
