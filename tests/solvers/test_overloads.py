import random

import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.annealing.annealer import Annealer, edge_length
from routelab.solvers.annealing.overloads import lenient
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.auto.parts import divide
from routelab.solvers.auto.sectors import Sectors, plan_for_sectors
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.savings.construction import savings
from tests.support import cost, is_feasible

LENIENT = Plan(leniency=0.3)


def setting(seed, customers=600):
    """An instance, its start, and the two temperatures."""
    instance = generate(Recipe(customers, seed, "eccentric", "random", "1-100", 15))
    start = savings(instance, Run())
    edge = edge_length(instance, start)
    return instance, start, 2 * edge, 0.1 * edge


def overloaded(instance, routes):
    return sum(instance.demands[route].sum() > instance.capacity for route in routes)


@pytest.mark.parametrize("seed", range(3))
def test_only_a_lenient_cooling_passes_through_many_overloaded_routes(seed):
    instance, start, hot, cold = setting(seed, 1500)

    def early(plan):
        annealer = Annealer(instance, start, seed, plan)
        annealer.cool(Run(iteration_limit=300), 1.0, hot, cold, (0.0, 0.3))
        return overloaded(instance, annealer.current())

    assert early(Plan()) <= 2
    assert 5 <= early(LENIENT) <= len(start) / 2


@pytest.mark.parametrize("seed", range(5))
def test_it_mends_them_and_beats_its_start(seed):
    instance, start, hot, cold = setting(seed)
    routes = Annealer(instance, start, seed, LENIENT).finish(Run(iteration_limit=1000), hot, cold)
    assert is_feasible(instance, routes)
    assert cost(instance, routes) < cost(instance, start)


@pytest.mark.parametrize("seed", range(5))
def test_overloads_that_are_left_for_the_last_moment_are_mended_all_the_same(seed):
    instance, start, hot, cold = setting(seed)
    first = Annealer(instance, start, seed, LENIENT)
    first.cool(Run(iteration_limit=300), 1.0, hot, cold, (0.0, 0.3))
    assert not first.is_feasible()
    last = Annealer(instance, first.current(), seed, LENIENT)
    last.penalties.in_prices = first.penalties.in_prices
    last.cool(Run(iteration_limit=10), 1.0, hot, cold, (0.95, 1.0))
    assert is_feasible(instance, last.best())


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("wind_up", [0.0, 0.4])
def test_a_cooling_that_is_stopped_early_gains_only_if_it_may_wind_up(
    workers, wind_up, monkeypatch
):
    def clock():
        nonlocal now
        now += 1e-3
        if now > 1:
            run.stopped = True
        return now

    now = 0.0
    monkeypatch.setattr("routelab.solvers.auto.sectors.Run", lambda *a: Run(*a, clock=clock))
    instance, start, hot, cold = setting(0, 900)
    run = Run(1, 10.0, workers=workers, clock=clock, wind_up=wind_up)
    if workers == 1:
        routes = Annealer(instance, start, 1, LENIENT).finish(run, hot, cold)
    else:
        routes = Sectors(instance, LENIENT, run).anneal(start, 1.0, hot, cold)
    assert now < 3
    assert is_feasible(instance, routes)
    assert (cost(instance, routes) < cost(instance, start)) == bool(wind_up)
    if wind_up:
        assert run.trace[-1].cost == cost(instance, routes)


def test_sectors_pass_overloads_on_and_report_only_feasible_costs(monkeypatch):
    def clock():
        nonlocal now
        now += 1e-3
        return now

    def spied(function, tasks):
        results = [function(task) for task in tasks]
        rounds.append([route for result in results for route in result.routes])
        return results

    now = 0.0
    rounds = []
    monkeypatch.setattr("routelab.solvers.auto.sectors.Run", lambda *a: Run(*a, clock=clock))
    instance, start, hot, cold = setting(0, 900)
    run = Run(1, 2.0, map=spied, workers=2, clock=clock)
    routes = Sectors(instance, LENIENT, run).anneal(start, 1.0, hot, cold)
    feasible = [cost(instance, each) for each in rounds if is_feasible(instance, each)]
    assert 0 < len(feasible) < len(rounds)
    assert {point.cost for point in run.trace} <= set(feasible)
    assert cost(instance, routes) == min(feasible) < cost(instance, start)


@pytest.mark.parametrize(
    ("customers", "route_length", "steps", "leniency"),
    [
        (3000, 15, 500, 0.3),
        (3000, 15, 150, 0.15),
        (3000, 15, 50, 0),
        (3000, 4, 500, 0),
        (3000, 99, 500, 0),
    ],
)
def test_the_routes_and_the_steps_decide_on_leniency(customers, route_length, steps, leniency):
    instance = generate(Recipe(customers, demands="1-100", route_length=route_length))
    assert lenient(Plan(), instance, steps).leniency == pytest.approx(leniency)
    assert lenient(Plan(leniency=0.5), instance, steps).leniency == 0.5


@pytest.mark.parametrize(("sizes", "leniency"), [(1, 0), (3, 0), (4, 0.15), (6, 0.3)])
def test_few_sizes_of_demand_get_none(sizes, leniency):
    demands = np.resize(np.arange(1, sizes + 1), 600)
    points = setting(0)[0].coordinates
    instance = Instance([0, *demands], 15 * demands.mean(), coordinates=points)
    assert lenient(Plan(), instance, 500).leniency == pytest.approx(leniency)


def test_a_limited_fleet_gets_none():
    free, start, *_ = setting(0)
    limited = Instance(
        free.demands, free.capacity, coordinates=free.coordinates, vehicles=len(start)
    )
    assert lenient(Plan(), limited, 500).leniency == 0 < lenient(Plan(), free, 500).leniency


@pytest.mark.parametrize(
    ("routes", "workers", "leniency"), [(250, 2, 0.3), (250, 4, 0), (5000, 16, 0)]
)
def test_small_or_many_sectors_get_none(routes, workers, leniency):
    assert plan_for_sectors(LENIENT, [[1]] * routes, Run(workers=workers)).leniency == leniency


@pytest.mark.parametrize("seed", range(3))
def test_a_cut_by_bearing_gives_each_half_one_arc_around_the_depot(seed):
    draw = np.random.default_rng(seed)
    points = np.linspace(0, 2 * np.pi, 40, endpoint=False) * 1j
    points = np.exp(points) * draw.uniform(10, 1000, 40)
    coordinates = [(0, 0), *zip(points.real, points.imag, strict=True)]
    instance = Instance([0] + [1] * 40, 1, coordinates=coordinates)
    routes = [[customer] for customer in range(1, 41)]
    half, _ = divide(instance, routes, 2, random.Random(seed), by_bearing=True)
    is_inside = np.isin(np.arange(1, 41), half.routes)
    assert (is_inside != np.roll(is_inside, 1)).sum() == 2
