import numpy as np
import pytest

from routelab.solvers import Run
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.auto.screening import ScreenedSearch, draft
from routelab.solvers.errors import InputError
from routelab.solvers.genetic.hgs import order_mating, random_cut
from routelab.solvers.genetic.offspring import Outcome, export, load_child, routes_of
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.genetic.population import FEASIBLE
from routelab.solvers.neighbours import nearest
from tests.support import cost, is_feasible, random_instance

MATE = order_mating(random_cut)


def screened(instance, share=0.5, iterations=1000):
    run = Run(1, None, iterations)
    return ScreenedSearch(instance, run, GeneticParams(), nearest(instance, 12), share)


def load(search, first, second):
    parents = search.population.genes[[first, second]]
    load_child(search.local, search.splitter, search.child, *parents, search.penalties.current)


def undirected(genes):
    return {min(tuple(route), tuple(route[::-1])) for route in routes_of(genes)}


@pytest.mark.parametrize("seed", range(3))
def test_a_draft_has_the_cost_and_the_new_routes_of_the_child(seed):
    instance = random_instance(seed, 30)
    search = screened(instance)
    search.populate()
    copies = set()
    for _ in range(300):
        first, second = MATE(search)
        load(search, first, second)
        child = draft(search.local)
        outcome = export(search.local, search.child)
        penalty = search.penalties.current.load * outcome.excess_load
        assert child.cost == pytest.approx(cost(instance, routes_of(search.child)) + penalty)
        own, a, b = map(undirected, (search.child, *search.population.genes[[first, second]]))
        assert child.new_routes == len(own - a - b)
        assert child.is_copy == (own in (a, b))
        copies.add(child.is_copy)
    assert copies == {False, True}


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_it_gives_up_that_share_of_children_and_those_are_the_dearer_ones(share):
    search = screened(random_instance(0, 100), share)
    search.populate()
    losses = {False: [], True: []}
    for _ in range(1500):
        first, second = MATE(search)
        load(search, first, second)
        passes = search.is_promising(first)
        child = draft(search.local)
        if not child.is_copy:
            losses[passes].append(child.cost - search.population.members["cost"][first])
    given_up = len(losses[False]) / (len(losses[False]) + len(losses[True]))
    assert given_up == pytest.approx(share, abs=0.08)
    assert np.mean(losses[False]) > np.mean(losses[True])


def test_only_a_child_that_could_survive_is_repaired():
    search = screened(random_instance(0, 60))
    assert search.is_worth_repair(Outcome(1e12, 1.0, 0.0))
    search.populate()
    population = search.population
    feasible = population.groups[FEASIBLE, : population.sizes[FEASIBLE]]
    last = np.sort(population.members["cost"][feasible])[: population.survivors][-1]
    penalty = search.penalties.current.load
    assert search.is_worth_repair(Outcome(0.999 * last - penalty, 1.0, 0.0))
    assert not search.is_worth_repair(Outcome(1.001 * last - penalty, 1.0, 0.0))


def test_copies_of_an_infeasible_individual_still_raise_the_penalties():
    instance = random_instance(0, 20)
    search = screened(instance, iterations=5000)
    search.penalties.current = search.penalties.current.scaled(1e-5)
    search.adopt([list(range(1, 21))])
    search.evolve(MATE)
    assert is_feasible(instance, search.best_routes())


@pytest.mark.parametrize("share", [-0.1, 1.0])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(InputError, match="screening"):
        AutoParams(screening=share)
