import pickle
from itertools import islice

import numba
import numpy as np
import pytest

from routelab.solvers import Run
from routelab.solvers.annealing import steps
from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.annealing.reconnect import reconnect
from routelab.solvers.annealing.sisr import sisr
from routelab.solvers.annealing.state import ACCEPTED, CURRENT
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.auto.starts import varied_savings
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.savings.construction import savings
from routelab.solvers.savings.scorers import random_scores
from tests.support import KINDS, cost, is_feasible, optimum, random_instance


@pytest.mark.parametrize("kind", KINDS)
def test_the_books_match_the_routes_after_every_few_steps(kind):
    instance = random_instance(1, 50, kind)
    annealer = Annealer(instance, savings(instance, Run()), 1)
    for _ in range(15):
        annealer.cool(Run(iteration_limit=1), 1.0, 20.0, 20.0)
        state, routes = annealer.state, annealer.current()
        assert sorted(np.concatenate(routes)) == list(range(1, 51))
        assert state.status["distance"][0] == pytest.approx(cost(instance, routes))
        assert annealer.is_feasible() == is_feasible(instance, routes)
        assert state.routes["size"][CURRENT].tolist() == state.routes["size"][ACCEPTED].tolist()
        own = state.customers[1:]
        assert state.visits[CURRENT, own["route"], own["position"]].tolist() == list(range(1, 51))
    assert is_feasible(instance, annealer.best())
    assert state.status["best"][0] == pytest.approx(cost(instance, annealer.best()))


@numba.njit
def reconnected(state, customer):
    steps._begin_step(state)
    moved = reconnect(state, np.uint32(customer))
    if moved:
        steps._accept(state)
    return moved


@pytest.mark.parametrize("kind", KINDS)
def test_every_reconnection_lowers_the_cost_with_its_penalties(kind):
    def priced(routes):
        total = 0.0
        for route in routes:
            length = cost(instance, [route])
            time = length + instance.service_times[route].sum()
            total += length + 2 * max(instance.demands[route].sum() - instance.capacity, 0)
            total += 3 * max(time - (instance.duration_limit or np.inf), 0)
        return total

    instance, moves = random_instance(3, 40, kind), 0
    annealer = Annealer(instance, np.arange(1, 41).reshape(5, 8).tolist(), 1)
    annealer.state.status["load_penalty"], annealer.state.status["time_penalty"] = 2, 3
    for customer in [*range(1, 41)] * 3:
        before = priced(annealer.current())
        if reconnected(annealer.state, customer):
            moves += 1
            assert sorted(np.concatenate(annealer.current())) == list(range(1, 41))
            assert priced(annealer.current()) < before
    assert moves > 5


@pytest.mark.parametrize("seed", range(14))
def test_sisr_and_auto_find_the_optimum_of_tiny_instances(seed):
    instance = random_instance(seed, 1 + seed % 6)
    for routes in (
        sisr(instance, Run(1, None, 100), AnnealingParams()),
        auto(instance, Run(1, None, 300), AutoParams()),
    ):
        assert is_feasible(instance, routes)
        assert cost(instance, routes) == pytest.approx(optimum(instance))


@pytest.mark.parametrize("route_length", [3, 120, 600])
def test_annealing_beats_savings_on_short_and_long_routes(route_length):
    instance = generate(Recipe(600, route_length=route_length, demands="1-10"))
    routes = auto(instance, Run(1, None, 1000), AutoParams())
    assert is_feasible(instance, routes)
    assert cost(instance, routes) < cost(instance, savings(instance, Run()))


@pytest.mark.parametrize("kind", KINDS)
def test_founders_start_from_different_complete_solutions_that_are_nearly_within_capacity(kind):
    instance = random_instance(1, 60, kind)
    starts = list(islice(varied_savings(instance, 1), 10))
    assert len(set(map(str, starts))) >= 3
    for routes in starts:
        assert sorted(np.concatenate(routes)) == list(range(1, 61))
        assert max(instance.demands[route].sum() for route in routes) <= 1.05 * instance.capacity


def test_a_start_with_too_many_routes_is_brought_within_the_fleet():
    instance = random_instance(2, 40, "fleet")
    run = Run(1, None, 500, initial=[[c] for c in range(1, 41)])
    assert is_feasible(instance, sisr(instance, run, AnnealingParams()))


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"varied": False},
        {"seeding": 0},
        {"seeding": 1, "polish": 0},
        {"exchange": 0},
        {"seeding": 0, "polish": 1},
    ],
)
def test_an_iteration_limit_fixes_the_routes_whatever_the_workers(params):
    instance = random_instance(0, 50)
    one, two = (Run(3, None, 400, workers=workers) for workers in (1, 2))
    routes = auto(instance, one, AutoParams(**params), random_scores)
    assert routes == auto(instance, two, AutoParams(**params), random_scores)
    assert one.iterations == 400
    assert one.trace[-1].cost == pytest.approx(cost(instance, routes))


@pytest.mark.parametrize(
    ("n", "kind"), [(40, "fleet"), (40, "matrix"), (900, "round"), (900, "fleet")]
)
def test_work_shared_between_processes_comes_back_feasible(n, kind):
    def apart(function, items):
        """Copies everything, as Ray does, and gives the clock back as if it ran at once."""
        calls.append(function)
        began = run.elapsed()
        results = [
            pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))) for item in items
        ]
        run.started += (run.elapsed() - began) / 2
        return results

    instance, calls = random_instance(0, n, kind), []
    auto(random_instance(0, 12), Run(1, None, 200), AutoParams())
    routes = auto(
        instance, run := Run(1, 0.3 if n > 100 else 0.8, map=apart, workers=2), AutoParams()
    )
    assert calls
    assert is_feasible(instance, routes)
    assert cost(instance, routes) <= cost(instance, savings(instance, Run()))
