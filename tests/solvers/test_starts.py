"""What the annealing starts from."""

import math
from itertools import chain, repeat

import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.annealing.filling import fill_inwards
from routelab.solvers.annealing.first_solutions import first_solutions
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.annealing.sisr import sisr
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.neighbours import Renumbered
from routelab.solvers.savings.construction import savings
from tests.support import KINDS, cost, is_feasible, random_instance


def far_towns():
    random = np.random.default_rng(1)
    towns = random.integers(5000, 7000, size=(12, 2))
    points = towns[random.integers(12, size=900)] + random.integers(60, size=(900, 2))
    return Instance([0, *random.integers(1, 4, 900)], 30, coordinates=[[0, 0], *points])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n", [1, 2, 70])
def test_filling_serves_everyone_within_the_capacity(kind, n):
    instance = random_instance(n, n, kind)
    routes = fill_inwards(instance)
    assert sorted(np.concatenate(routes)) == list(range(1, n + 1))
    assert max(instance.demands[route].sum() for route in routes) <= instance.capacity + 1e-9


def test_far_from_the_depot_the_search_starts_from_full_vehicles():
    inner = Renumbered(far_towns())
    instance = inner.instance
    start = first_solutions(inner, Run()).most_promising
    assert is_feasible(instance, start)
    assert len(start) == math.ceil(instance.demands.sum() / 30) < len(savings(instance, Run()))


def test_a_search_too_short_to_catch_up_returns_the_shorter_construction():
    passed_over = 0
    for seed in range(20):
        instance = generate(Recipe(400, seed, depot="eccentric", route_length=6))
        first = first_solutions(Renumbered(instance), Run())
        passed_over += first.most_promising != first.best
        run = Run(1, None, 1)
        routes = sisr(instance, run, AnnealingParams())
        assert cost(instance, routes) == run.trace[-1].cost <= first.best_cost
    assert passed_over


@pytest.mark.parametrize(("solve", "params"), [(sisr, AnnealingParams()), (auto, AutoParams())])
def test_no_search_is_set_up_once_most_of_the_time_is_gone(solve, params):
    instance = far_towns()
    times = chain([0.0], repeat(0.6))
    run = Run(1, 1.0, 5, clock=lambda: next(times))
    routes = solve(instance, run, params)
    assert run.iterations == 0
    assert is_feasible(instance, routes)
    assert cost(instance, routes) == run.trace[-1].cost
