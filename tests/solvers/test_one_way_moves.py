"""Each move on directed metrics, against list surgery and plain sums."""

import itertools

import numba
import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.annealing.annealer import Annealer
from routelab.solvers.genetic.hgs import GeneticSearch
from routelab.solvers.genetic.offspring import export, load_child, no_parent, routes_of
from routelab.solvers.genetic.params import GeneticParams
from routelab.solvers.genetic.split import make_splitter
from routelab.solvers.local_search.descent import descend
from routelab.solvers.local_search.moves import move_string
from routelab.solvers.local_search.state import make_search
from routelab.solvers.neighbours import nearest
from routelab.solvers.numba_internals import NO_REFERENCE_COUNTS
from routelab.solvers.penalties import Penalties
from tests.solvers.one_way import KINDS, as_kernels_see_it, one_way_instance
from tests.solvers.test_annealing import check_a_step, reconnected
from tests.solvers.test_genetic import genes_of
from tests.solvers.test_local_search import current, load, plain_moves, try_move, try_swap_star
from tests.support import cost, is_feasible, length, penalised

pytestmark = pytest.mark.slow  # for the time that it takes to compile


def setting(seed, n, count):
    instance = one_way_instance(seed, n)
    rng = np.random.default_rng(seed)
    count = min(count, instance.vehicles or count)
    routes = [part.tolist() for part in np.array_split(rng.permutation(n) + 1, count)]
    penalties = Penalties(float(rng.uniform(0.1, 20)), float(rng.uniform(0.1, 3)))
    return instance, as_kernels_see_it(instance), routes, penalties


def annealer_of(instance, routes, penalties):
    annealer = Annealer(instance, routes, 1)
    annealer.state.status["load_penalty"], annealer.state.status["time_penalty"] = penalties
    return annealer


@pytest.mark.parametrize("seed", range(28))
def test_a_move_is_made_exactly_when_a_plain_one_improves(seed):
    instance, seen, routes, penalties = setting(seed, 11, 1 + seed % 3)
    search = make_search(instance, nearest(instance, 20))
    if seed % 2:  # near an optimum, a move that comes late in the list is often the only one
        annealer = Annealer(instance, routes, seed)
        annealer.cool(Run(iteration_limit=1), 1.0, 30.0, 30.0)
        routes = annealer.current()
    before = penalised(seen, routes, penalties)
    for u, v in itertools.combinations(range(1, 12), 2):
        load(search, routes, penalties)
        try_move(search, u, v)
        after = penalised(seen, current(search)[1], penalties)
        moves = [*plain_moves(routes, u, v), *plain_moves(routes, v, u)]
        better = [c for other in moves if (c := penalised(seen, other, penalties)) < before - 1e-6]
        assert any(after == pytest.approx(c) for c in better or [before])


@numba.njit(**NO_REFERENCE_COUNTS)
def try_string(search, u, v):
    return move_string(search, search.nodes[u], search.nodes[v])


@pytest.mark.parametrize("seed", range(14))
def test_a_string_is_moved_exactly_when_some_place_for_it_improves(seed):
    instance, seen, routes, penalties = setting(seed, 16, 2)
    search = make_search(instance, nearest(instance, 20))
    before = penalised(seen, routes, penalties)
    d = seen.matrix
    own = routes[0]
    for i, j in itertools.combinations(range(len(own)), 2):
        string = own[i + 1 : j]
        rest = [own[: i + 1] + own[j:], *routes[1:]]
        options = []
        if len(string) > 2 and d[own[i], own[j]] < max(d[*own[i : i + 2]], d[*own[j - 1 : j + 1]]):
            options = [
                [*rest[:r], route[:k] + string + route[k:], *rest[r + 1 :]]
                for r, route in enumerate(rest)
                for k in range(min(r, 1), len(route) + 1)
            ]
        costs = [penalised(seen, option, penalties) for option in options]
        better = [c for c in costs if c < before - 1e-6]
        load(search, routes, penalties)
        assert try_string(search, own[j], own[i]) == bool(better)
        after = penalised(seen, current(search)[1], penalties)
        assert any(after == pytest.approx(c) for c in better or [before])


@pytest.mark.parametrize("seed", range(56))
def test_swap_star_makes_a_real_trade_no_worse_than_any_transfer(seed):
    instance, seen, routes, penalties = setting(seed, 10, 2)
    if len(routes) < 2:
        return
    a, b = routes

    def placed(route, c):
        ways = ([*route[:k], c, *route[k:]] for k in range(len(route) + 1))
        return min(ways, key=lambda way: length(seen, way))

    def without(route, c):
        return [other for other in route if other != c]

    transfers = [[without(a, u), placed(b, u)] for u in a]
    transfers += [[placed(a, v), without(b, v)] for v in b]
    trades = [[placed(without(a, u), v), placed(without(b, v), u)] for u in a for v in b]
    search = make_search(instance, nearest(instance, 20))
    load(search, routes, penalties)
    moved = try_swap_star(search, 0, 1)
    after = penalised(seen, current(search)[1], penalties)
    reachable = [penalised(seen, other, penalties) for other in [routes, *transfers, *trades]]
    assert any(after == pytest.approx(c) for c in reachable)
    assert moved == (after < reachable[0] - 1e-9)
    for transfer in transfers:
        if cost(seen, transfer) < cost(seen, routes):
            assert after <= penalised(seen, transfer, penalties) + 1e-6


@pytest.mark.parametrize("seed", range(14))
def test_the_descent_keeps_its_books_and_drives_each_route_the_better_way(seed):
    instance, seen, routes, penalties = setting(seed, 60, 9)
    search = make_search(instance, nearest(instance, 20))
    load(search, routes, penalties)
    assert descend(search, 10**6)
    outcome, found = current(search)
    assert sorted(itertools.chain(*found)) == list(range(1, 61))
    booked = outcome.distance + np.dot(penalties, outcome[1:])
    assert booked == pytest.approx(penalised(seen, found, penalties))
    assert booked < 0.8 * penalised(seen, routes, penalties)
    for route in found:
        assert length(seen, route) <= length(seen, route[::-1]) + 1e-5


@pytest.mark.parametrize("seed", range(6))
def test_huge_lengths_against_the_traffic_do_not_make_the_descent_go_round_in_circles(seed):
    rng = np.random.default_rng(seed)
    places = rng.integers(0, 4, 41) / 7  # many ties, which rounding could break either way
    matrix = np.abs(places[:, None] - places)
    matrix[1:, 1:][rng.random((40, 40)) < 0.1] = 1e12
    instance = Instance([0] + [1] * 40, 40, matrix=matrix)
    search = make_search(instance, nearest(instance, 20))
    load(search, [list(range(1, 41))], Penalties(1.0, 1.0))
    assert descend(search, 10**6)


@pytest.mark.parametrize("seed", range(42))
def test_split_is_optimal_over_all_ways_to_cut(seed):
    instance, seen, _, _ = setting(seed, 9, 1)
    penalties = Penalties(1e6, 1e6)
    tour = (np.random.default_rng(seed).permutation(9) + 1).tolist()
    search = make_search(instance, nearest(instance, 5))
    splitter = make_splitter(9, search.limits.vehicles)
    load_child(search, splitter, genes_of(tour), no_parent(9), no_parent(9), penalties)
    export(search, genes := no_parent(9))
    ways = [
        [tour[a:b] for a, b in itertools.pairwise([0, *cuts, 9])]
        for count in range(search.limits.vehicles)
        for cuts in itertools.combinations(range(1, 9), count)
    ]
    found = routes_of(genes)
    assert sorted(found) in map(sorted, ways)
    if feasible := [cost(seen, way) for way in ways if is_feasible(seen, way)]:
        assert penalised(seen, found, penalties) == pytest.approx(min(feasible))


def test_a_route_driven_the_other_way_shares_no_pair():
    instance = one_way_instance(0, 30)
    search = GeneticSearch(instance, Run(1, None, 1), GeneticParams(population=4, elite=1))
    search.populate()
    population = search.population

    def arcs(slot):
        routes = routes_of(population.genes[slot])
        return {arc for route in routes for arc in itertools.pairwise([0, *route, 0])}

    groups = [population.groups[k, :size] for k, size in enumerate(population.sizes)]
    assert max(map(len, groups)) > 3
    for group in groups:
        for a, b in itertools.combinations(group, 2):
            assert population.broken[a, b] in (len(arcs(a) - arcs(b)), len(arcs(b) - arcs(a)))


def plain_reconnections(instance, routes, customer, other):
    """Each 2-opt and 2-opt* that joins the two, and the change that its new edges promise."""
    d = instance.distance_matrix()
    shorter = np.minimum(d, d.T)
    A, B = (next(route for route in routes if c in route) for c in (customer, other))
    rest = [route for route in routes if route not in (A, B)]
    pred, _, succ = [0, *A, 0][A.index(customer) :][:3]
    reach = max(d[pred, customer], d[customer, succ])
    if shorter[customer, other] >= reach or other in (pred, succ):
        return
    for after_a, after_b in itertools.product((0, 1), repeat=2):
        i, j = A.index(customer) + after_a, B.index(other) + after_b
        ends_a, ends_b = [0, *A, 0][i : i + 2], [0, *B, 0][j : j + 2]
        promise = shorter[customer, other] + shorter[ends_a[after_a], ends_b[after_b]]
        promise -= d[*ends_a] + d[*ends_b]
        if A is B:
            low, high = sorted((i, j))
            if after_a == after_b and high - low > 1:
                yield promise, [*rest, A[:low] + A[low:high][::-1] + A[high:]]
            continue
        new = A[:i] + B[:j][::-1], B[j:][::-1] + A[i:]
        if after_a != after_b:
            new = A[:i] + B[j:], B[:j] + A[i:]
        turned = [min(r, r[::-1], key=lambda way: length(instance, way)) for r in new]
        yield promise, [*rest, *turned]


@pytest.mark.parametrize("seed", range(21))
def test_a_reconnection_is_made_exactly_when_a_plain_one_improves(seed):
    instance, seen, routes, penalties = setting(seed, 11, 1 + seed % 3)
    annealer = annealer_of(instance, routes, penalties)
    moves = 0
    for customer in [*range(1, 12)] * 3:
        routes = annealer.current()
        before = penalised(seen, routes, penalties)
        options = [[route[::-1] if customer in route else route for route in routes]]
        for other in set(range(1, 12)) - {customer}:
            found = plain_reconnections(seen, routes, customer, other)
            options += [option for promise, option in found if promise < -1e-6]
        costs = [penalised(seen, option, penalties) for option in options]
        better = [c for c in costs if c < before - 1e-6]
        assert reconnected(annealer.state, customer) == bool(better)
        after = penalised(seen, annealer.current(), penalties)
        assert any(after == pytest.approx(c) for c in better or [before])
        moves += bool(better)
    assert moves


@pytest.mark.parametrize("seed", range(21))
def test_a_step_costs_what_it_says_and_can_be_undone(seed):
    check_a_step(*setting(seed, 12, 3), centre=1 + seed % 12)


@pytest.mark.parametrize("kind", KINDS)
def test_the_books_of_the_annealing_match_its_routes(kind):
    instance = one_way_instance(1, 50, kind)
    annealer = Annealer(instance, np.arange(1, 51).reshape(10, 5).tolist(), 1)
    for _ in range(40):
        annealer.cool(Run(iteration_limit=2), 1.0, 20.0, 20.0)
        routes = annealer.current()
        booked = annealer.state.status["distance"][0]
        assert booked == pytest.approx(cost(as_kernels_see_it(instance), routes))
        assert annealer.is_feasible() == is_feasible(as_kernels_see_it(instance), routes)
    assert is_feasible(instance, annealer.best())
    assert annealer.state.status["best"][0] == pytest.approx(cost(instance, annealer.best()))
