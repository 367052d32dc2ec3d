import numpy as np
import pytest

from routelab.solvers import limits
from routelab.solvers.penalties import Penalties, PenaltyControl
from routelab.solvers.routes import customer_edges, cut_tour, giant_tour, total_distance, walk
from tests.support import KINDS, cost, is_feasible, random_instance


def test_the_forms_of_two_routes():
    routes = [[3, 1, 4], [2]]
    assert walk(routes).tolist() == [0, 3, 1, 4, 0, 2, 0]
    assert np.column_stack(customer_edges(routes)).tolist() == [[3, 1], [1, 4]]
    assert cut_tour(*giant_tour(routes)) == routes


@pytest.mark.parametrize("kind", KINDS)
def test_cost_and_feasibility_match_the_plain_ones(kind):
    rng = np.random.default_rng(0)
    verdicts = set()
    for seed in range(60):
        instance = random_instance(seed, 12, kind)
        parts = np.array_split(rng.permutation(12) + 1, rng.integers(1, 13))
        routes = [part.tolist() for part in parts]
        assert total_distance(instance, routes) == pytest.approx(cost(instance, routes))
        assert limits.is_feasible(instance, routes) == is_feasible(instance, routes)
        verdicts.add(is_feasible(instance, routes))
    assert verdicts == {True, False}


def test_penalties_stay_within_reach_of_the_initial_ones():
    control = PenaltyControl(Penalties(2.0, 1.0), reach=10)
    control.adapt(4, 0.25)
    assert control.current == (8, 0.25)
    control.adapt(4, 0.25)
    assert control.current == (20, 0.1)
