from collections import Counter

import numba
import numpy as np
import pytest

from routelab.solvers import InputError, Instance, Run
from routelab.solvers.annealing import journal
from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.annealing.centres import choose_centre
from routelab.solvers.annealing.ordering import sort_removed
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.annealing.ruin import ruin
from routelab.solvers.auto.auto import auto
from routelab.solvers.auto.params import AutoParams
from routelab.solvers.savings.construction import savings
from tests.support import KINDS, cost, is_feasible, random_instance, random_plan

NO_RULE = {"at_random": 0, "large_first": 0, "far_first": 0, "near_first": 0}


def state_for(instance, plan):
    return Annealer(instance, savings(instance, Run()), 1, plan).state


@numba.njit
def order_of_a_ruin(state, centre):
    journal.begin_step(state)
    ruin(state, np.uint32(centre), 10.0)
    sort_removed(state, np.uint32(centre))
    journal.undo(state)
    return state.status[0].removed


@pytest.mark.parametrize(
    ("choices", "key"),
    [
        ({"large_first": 1}, "demand"),
        ({"far_first": 1}, "radius"),
        ({"near_first": 1}, "nearness"),
        ({"outer_first": 1}, "offset"),
        ({"at_random": 1, "order_demand": 1e9}, "demand"),
        ({"near_first": 1, "order_radius": 3}, "radius"),
        ({"large_first": 1, "order_offset": 1e9}, "offset"),
    ],
)
def test_removed_customers_come_in_the_order_of_the_plan(choices, key):
    instance = random_instance(1, 80, "exact")
    state = state_for(instance, Plan(**NO_RULE | choices))
    for centre in range(1, 81):
        removed = state.removed[: order_of_a_ruin(state, centre)].astype(int)
        keys = {
            "demand": instance.demands[removed],
            "radius": instance.distance(0, removed),
            "nearness": -instance.distance(0, removed),
            "offset": instance.distance(centre, removed),
        }[key].tolist()
        assert keys == sorted(keys, reverse=True)
        assert len(set(removed)) == len(removed) > 0


@numba.njit
def centres(state, count):
    return [choose_centre(state) for _ in range(count)]


def test_centres_are_uniform_unless_the_plan_prefers_some():
    instance = random_instance(1, 40, "exact")
    counts = Counter(centres(state_for(instance, Plan()), 8000))
    assert sorted(counts) == list(range(1, 41))
    assert max(counts.values()) < 260
    heavy, light = (
        instance.demands[centres(state_for(instance, Plan(centre_demand=weight)), 2000)].mean()
        for weight in (1, -1)
    )
    assert heavy > 1.2 * instance.demands[1:].mean() > 1.44 * light


def test_aversion_sways_the_choice_but_never_the_price():
    """So without heat, no step makes the solution longer."""
    points = np.random.default_rng(0).random((61, 2))
    instance = Instance([0] + [1] * 60, 10, coordinates=points, distances="exact")
    plan = Plan(aversion=4, packing=0, first_penalty=1e3, penalty_rate=0)
    annealer = Annealer(instance, savings(instance, Run()), 1, plan)
    costs = []
    for _ in range(30):
        costs.append(cost(instance, annealer.current()))
        annealer.cool(Run(iteration_limit=1), 1.0, 1e-12, 1e-12)
    assert np.diff(costs).max() < 1e-9
    assert costs[-1] < costs[0]


@pytest.mark.parametrize("kind", KINDS)
def test_any_plan_gives_a_feasible_solution_of_the_cost_that_it_reports(kind):
    for seed, customers in enumerate([1, 2, 5, 9, 70]):
        instance = random_instance(seed, customers, kind)
        run = Run(1, None, 150)
        routes = auto(instance, run, AutoParams(), planner=lambda *_, seed=seed: random_plan(seed))
        assert is_feasible(instance, routes)
        assert run.trace[-1].cost == pytest.approx(cost(instance, routes))


def test_the_control_ignores_the_planner():
    instance = random_instance(0, 150)
    plain, control, planned = (
        auto(instance, Run(1, None, 50), AutoParams(learned=learned), planner=planner)
        for learned, planner in [
            (False, None),
            (False, lambda *_: random_plan(0)),
            (True, lambda *_: random_plan(0)),
        ]
    )
    assert plain == control != planned
    with pytest.raises(InputError, match="must return a Plan, not a dict"):
        auto(instance, Run(1, None, 50), AutoParams(), planner=lambda *_: {"hot": 3})


@pytest.mark.parametrize(
    "choices", [{"tried": 0}, {"tried": 49}, {"growth": 9}, {"skip": 2}, {"order_edges": np.nan}]
)
def test_a_plan_that_a_kernel_could_not_follow_is_refused(choices):
    with pytest.raises(InputError, match="must"):
        Plan(**choices)
