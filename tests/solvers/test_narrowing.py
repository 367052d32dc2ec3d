import numpy as np
import pytest

from routelab.solvers import Run
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.narrowing import Narrowing
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.genetic.hgs import GeneticSearch, order_mating, random_cut
from routelab.solvers.genetic.offspring import PRED, SUCC
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.genetic.population import FEASIBLE
from tests.support import cost, is_feasible, random_instance

ITERATIONS = 3000


def populated(seed):
    search = GeneticSearch(random_instance(seed, 80), Run(seed, None, ITERATIONS), GeneticParams())
    search.populate()
    return search


def nearest_distance(population):
    """The mean over the ten best, in edges that the nearest of the others lacks."""
    assert population.sizes[FEASIBLE] >= 10
    edges = [
        {frozenset(edge) for row in (PRED, SUCC) for edge in enumerate(genes[row, 1:], 1)}
        for genes in population.genes[population.groups[FEASIBLE, :10]]
    ]
    return np.mean([min(len(a - b) for b in edges if b is not a) for a in edges])


def test_the_spacing_falls_to_nothing_and_the_population_shrinks():
    search = populated(1)
    narrowing = Narrowing(search, 0.5)
    seen = []
    for search.run.iterations in (0, ITERATIONS // 2, ITERATIONS - 1):
        assert search.run.progress() < narrowing.adjust() <= 1
        seen.append((search.population.survivors, search.population.spacing))
    survivors, spacings = zip(*seen, strict=True)
    assert survivors == (25, 14, 11)
    assert spacings[0] > spacings[1] > spacings[2] == 0


@pytest.mark.parametrize("seed", range(3))
def test_a_population_stays_apart_until_late_and_then_converges(seed):
    def distances(spacing):
        search = populated(seed)
        narrowing = Narrowing(search, spacing)
        for share in (0.4, 1.0):
            while search.run.progress() < share:
                search.evolve(order_mating(random_cut), narrowing.adjust())
            yield nearest_distance(search.population)

    early, late = distances(0.8)
    early_without, _ = distances(0.0)
    assert early > 1.5 * early_without
    assert early > 1.5 * late


@pytest.mark.parametrize("params", [AutoParams(), AutoParams(spacing=0), AutoParams(seeding=1)])
@pytest.mark.parametrize("customers", [2, 40])
def test_auto_uses_its_whole_limit_and_reports_the_true_cost(customers, params):
    instance = random_instance(0, customers)
    run = Run(1, None, 400)
    routes = auto(instance, run, params)
    assert is_feasible(instance, routes)
    assert cost(instance, routes) == pytest.approx(run.trace[-1].cost)
    assert run.iterations == 400
