import math
import pickle
from functools import partial
from itertools import islice

import numba
import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.annealing import journal
from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.params import AnnealingParams
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.annealing.reconnect import reconnect
from routelab.solvers.annealing.recreate import _cheapest_place, _insert
from routelab.solvers.annealing.ruin import ruin
from routelab.solvers.annealing.sisr import sisr
from routelab.solvers.auto import breeding, sectors, stages
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.auto.seeding import Seeding, unrelated
from routelab.solvers.auto.starts import varied_savings
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.penalties import Penalties
from routelab.solvers.savings.construction import savings
from routelab.solvers.savings.scorers import random_scores
from tests.support import KINDS, cost, is_feasible, optimum, penalised, random_instance, random_plan


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("plan", [Plan(), random_plan(1)], ids=["hand rules", "random plan"])
def test_the_books_match_the_routes_after_every_few_steps(kind, plan):
    instance = random_instance(1, 50, kind)
    annealer = Annealer(instance, savings(instance, Run()), 1, plan)
    for _ in range(15):
        annealer.cool(Run(iteration_limit=1), 1.0, 20.0, 20.0)
        state = annealer.state
        routes = annealer.current()
        assert sorted(np.concatenate(routes)) == list(range(1, 51))
        assert state.status["distance"][0] == pytest.approx(cost(instance, routes))
        assert annealer.is_feasible() == is_feasible(instance, routes)
        nodes = state.nodes
        assert nodes["pred"][nodes["succ"][1:]].tolist() == list(range(1, len(nodes)))
        assert nodes["edge_in"][nodes["succ"][1:]].tolist() == nodes["edge_out"][1:].tolist()
        for route in routes:
            (index,) = set(nodes["route"][route])
            assert state.routes["size"][index] == len(route)
            assert state.routes["load"][index] == pytest.approx(instance.demands[route].sum())
    assert is_feasible(instance, annealer.best())
    assert state.status["best"][0] == pytest.approx(cost(instance, annealer.best()))


@numba.njit
def ruined(state, centre):
    journal.begin_step(state)
    ruin(state, np.uint32(centre), 8.0)
    return journal.cost_change(state)


@numba.njit
def inserted(state, customer, only_load_counts):
    place = _cheapest_place(state, np.uint32(customer), 0.0, only_load_counts, -math.inf)
    _insert(state, np.uint32(customer), place.after)
    return place.cost


@numba.njit
def undone(state):
    journal.undo(state)


def check_a_step(instance, seen, routes, penalties, centre):
    """With 12 customers, all are neighbours: each must go to the cheapest place that there is."""
    annealer = Annealer(instance, routes, centre)
    state = annealer.state
    state.status["load_penalty"], state.status["time_penalty"] = penalties
    nodes = state.nodes.copy()
    change = ruined(state, centre)
    now = annealer.current()
    assert change == pytest.approx(
        penalised(seen, now, penalties) - penalised(seen, routes, penalties), abs=1e-5
    )
    for customer in state.removed[: state.status["removed"][0]].tolist():
        options = [
            [*now[:r], [*route[:k], customer, *route[k:]], *now[r + 1 :]]
            for r, route in enumerate(now)
            for k in range(len(route) + 1)
        ]
        if len(now) < len(routes):  # the ruin has emptied a route
            options.append([*now, [customer]])
        least = min(penalised(seen, option, penalties) for option in options)
        before = penalised(seen, now, penalties)
        price = inserted(state, customer, state.limits.duration == math.inf)
        now = annealer.current()
        assert penalised(seen, now, penalties) == pytest.approx(least)
        assert price == pytest.approx(least - before, abs=1e-5)
    undone(state)
    assert state.nodes.tolist() == nodes.tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_a_step_costs_what_it_says_and_can_be_undone(kind):
    for centre in range(1, 13):
        instance = random_instance(centre, 12, kind)
        routes = np.array_split(np.arange(1, 13), min(3, instance.vehicles or 3))
        check_a_step(instance, instance, list(map(list, routes)), Penalties(2.0, 3.0), centre)


def test_loads_of_fractions_do_not_drift_past_the_capacity():
    points = np.random.default_rng(0).random((31, 2))
    instance = Instance([0] + [0.1, 0.2, 0.7] * 10, 1.0, coordinates=points, vehicles=10)
    annealer = Annealer(instance, np.arange(1, 31).reshape(10, 3).tolist(), 1)
    annealer.cool(Run(iteration_limit=3000), 1.0, 0.05, 0.001)
    for route in annealer.current():
        booked = annealer.state.routes["load"][annealer.state.nodes["route"][route[0]]]
        assert booked == pytest.approx(instance.demands[route].sum(), rel=1e-13, abs=0)


@numba.njit
def reconnected(state, customer):
    journal.begin_step(state)
    moved = reconnect(state, np.uint32(customer))
    if moved:
        journal.accept(state)
    return moved


@pytest.mark.parametrize("kind", KINDS)
def test_every_reconnection_lowers_the_cost_with_its_penalties(kind):
    def penalised_cost(routes):
        total = 0.0
        for route in routes:
            length = cost(instance, [route])
            time = length + instance.service_times[route].sum()
            total += length + 2 * max(instance.demands[route].sum() - instance.capacity, 0)
            total += 3 * max(time - (instance.duration_limit or np.inf), 0)
        return total

    instance = random_instance(3, 40, kind)
    moves = 0
    annealer = Annealer(instance, np.arange(1, 41).reshape(5, 8).tolist(), 1)
    annealer.state.status["load_penalty"], annealer.state.status["time_penalty"] = 2, 3
    for customer in [*range(1, 41)] * 3:
        before = penalised_cost(annealer.current())
        if reconnected(annealer.state, customer):
            moves += 1
            assert sorted(np.concatenate(annealer.current())) == list(range(1, 41))
            assert penalised_cost(annealer.current()) < before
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
def test_varied_savings_are_different_complete_solutions_nearly_within_capacity(kind):
    instance = random_instance(1, 60, kind)
    starts = list(islice(varied_savings(instance, 1), 10))
    assert len(set(map(str, starts))) >= 3
    for routes in starts:
        assert sorted(np.concatenate(routes)) == list(range(1, 61))
        assert max(instance.demands[route].sum() for route in routes) <= 1.05 * instance.capacity


@pytest.mark.parametrize("varied", [True, False])
def test_seeding_ends_on_time_with_different_solutions_that_beat_the_start(varied):
    instance = random_instance(1, 120, "round")
    start = savings(instance, Run())
    run = Run(1, None, 2000)
    solutions = list(
        Seeding(instance, start, Plan(), unrelated(50), varied).solutions(run, 0.5, 10)
    )
    assert run.iterations == 1000
    assert len(set(map(str, solutions))) >= 10
    feasible = [cost(instance, routes) for routes in solutions if is_feasible(instance, routes)]
    assert min(feasible) == pytest.approx(run.trace[-1].cost)
    assert min(feasible) < cost(instance, start)


def test_too_many_routes_are_dealt_out_to_the_fleet():
    instance = random_instance(2, 40, "fleet")
    annealer = Annealer(instance, [[customer] for customer in range(1, 41)], 1)
    assert len(annealer.current()) == instance.vehicles
    annealer.cool(Run(iteration_limit=500), 1.0, 10.0, 1.0)
    assert is_feasible(instance, annealer.best())


@pytest.mark.parametrize("kind", ["round", "duration", "fleet"])
@pytest.mark.parametrize("route_count", [1, 3])
def test_a_start_far_beyond_the_limits_ends_no_worse_than_savings(kind, route_count):
    instance = random_instance(2, 150, kind)
    start = np.arange(1, 151).reshape(route_count, -1).tolist()
    for solve, params in ((sisr, AnnealingParams()), (auto, AutoParams())):
        routes = solve(instance, Run(1, None, 20, initial=start), params)
        assert is_feasible(instance, routes)
        assert cost(instance, routes) <= cost(instance, savings(instance, Run()))


def test_a_start_that_is_nearly_feasible_is_mended_and_not_dropped():
    instance = random_instance(2, 150, "round")
    good = sisr(instance, Run(1, None, 2000), AnnealingParams())
    start = [good[0] + good[1], *good[2:]]
    assert not is_feasible(instance, start)
    routes = sisr(instance, Run(1, None, 1, initial=start), AnnealingParams())
    assert is_feasible(instance, routes)
    assert cost(instance, routes) < 0.99 * cost(instance, savings(instance, Run()))


@pytest.mark.parametrize(
    "params",
    [
        {},
        {"varied": False},
        {"seeding": 0},
        {"seeding": 1},
        {"exchange": 0},
        {"screening": 0},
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
    ("n", "kind"), [(40, "fleet"), (40, "matrix"), (900, "round"), (900, "fleet"), (900, "matrix")]
)
def test_what_workers_find_comes_back_and_beats_savings(n, kind, monkeypatch):
    """Time is counted in looks at the clock, so that the load of the machine does not matter."""

    def clock():
        nonlocal now
        now += 1e-4
        return now

    def apart(function, items):
        """Copies everything, as Ray does, and runs the items as if at once."""
        nonlocal now
        began = now
        results = []
        for item in items:
            now = began
            results.append(pickle.loads(pickle.dumps(function))(pickle.loads(pickle.dumps(item))))
        rounds.append(results)
        return results

    now = 0.0
    rounds = []
    for module in (breeding, sectors):
        monkeypatch.setattr(module, "Run", partial(Run, clock=clock))
    monkeypatch.setattr(stages, "_EFFORT_FOR_SUBPROBLEMS", 100)
    instance = random_instance(0, n, kind)
    run = Run(1, 0.3, map=apart, workers=2, clock=clock)
    routes = auto(instance, run, AutoParams())
    assert len(rounds) > 2
    assert len({type(results[0]) for results in rounds}) == 2  # both stages
    assert run.iterations >= sum(result.iterations for results in rounds for result in results) > 0
    assert is_feasible(instance, routes)
    assert run.trace[-1].cost == pytest.approx(cost(instance, routes))
    assert cost(instance, routes) < cost(instance, savings(instance, Run()))


def test_the_reward_for_slack_saves_short_routes():
    instance = generate(Recipe(400, depot="eccentric", demands="5-10", route_length=3.7))

    def routes_used(packing):
        params = AnnealingParams(packing=packing, filling=False)
        return sum(len(sisr(instance, Run(seed, None, 1500), params)) for seed in range(3))

    assert routes_used(AnnealingParams.packing) < routes_used(0)
