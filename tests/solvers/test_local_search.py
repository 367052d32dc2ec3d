import itertools

import numba
import numpy as np
import pytest

from routelab.solvers.genetic.offspring import export, load_routes, no_parent, routes_of
from routelab.solvers.jit import helper
from routelab.solvers.local_search.descent import descend
from routelab.solvers.local_search.moves import apply_move, find_move
from routelab.solvers.local_search.state import make_search
from routelab.solvers.local_search.swap_star import swap_star
from routelab.solvers.neighbours import nearest
from routelab.solvers.numba_internals import NO_REFERENCE_COUNTS
from routelab.solvers.penalties import Penalties
from routelab.solvers.routes import giant_tour
from tests.support import cost, length, penalised, random_instance


@helper
def _move(search, u, v):
    a, b = search.nodes[u], search.nodes[v]
    move = find_move(search, a, b, a.route == b.route)
    if move.skip_a >= 0:
        apply_move(search, np.int64(a.route), np.int64(b.route), move)


@numba.njit(**NO_REFERENCE_COUNTS)
def try_move(search, u, v):
    _move(search, u, v)


@numba.njit(**NO_REFERENCE_COUNTS)
def try_swap_star(search, a, b):
    return swap_star(search, a, b)


def setting(seed, n, count, kinds=("round", "exact", "matrix", "duration")):
    instance = random_instance(seed, n, kinds[seed % len(kinds)])
    rng = np.random.default_rng(seed)
    routes = [part.tolist() for part in np.array_split(rng.permutation(n) + 1, count)]
    penalties = Penalties(float(rng.uniform(0.1, 20)), float(rng.uniform(0.1, 3)))
    return instance, make_search(instance, nearest(instance, 20)), routes, penalties


def load(search, routes, penalties):
    tour, cuts = giant_tour(routes)
    load_routes(search, tour, cuts, no_parent(len(tour)), penalties)


def current(search):
    genes = no_parent(len(search.insertions) - 1)
    return export(search, genes), routes_of(genes)


def plain_moves(routes, u, v):
    """Every solution one move away, written as list surgery."""
    (a, i), (b, j) = (
        next((r, route.index(c)) for r, route in enumerate(routes) if c in route) for c in (u, v)
    )
    shapes = [
        (1, 0, 1),
        (2, 0, 1),
        (2, 0, -1),
        (0, 1, 1),
        (0, 2, 1),
        (0, 2, -1),
        (1, 1, 1),
        (2, 1, 1),
        (1, 2, 1),
        (2, 2, 1),
    ]
    A, B = routes[a], routes[b]
    others = [route for r, route in enumerate(routes) if r not in (a, b)]
    for size_u, size_v, way in shapes:
        p, q = i + (size_u == 0), j + (size_v == 0)
        s, t = A[p : p + size_u][::way], B[q : q + size_v][::way]
        if (len(s), len(t)) != (size_u, size_v):
            continue
        if a != b:
            yield [*others, A[:p] + t + A[p + size_u :], B[:q] + s + B[q + size_v :]]
        elif p + size_u < q:
            yield [*others, A[:p] + t + A[p + size_u : q] + s + A[q + size_v :]]
        elif q + size_v < p:
            yield [*others, A[:q] + s + A[q + size_v : p] + t + A[p + size_u :]]
    if a == b:
        low, high = sorted((i + 1, j + 1))
        yield [*others, A[:low] + A[low:high][::-1] + A[high:]]
    else:
        yield [*others, A[: i + 1] + B[j + 1 :], B[: j + 1] + A[i + 1 :]]
        yield [*others, A[: i + 1] + B[: j + 1][::-1], A[i + 1 :][::-1] + B[j + 1 :]]


@pytest.mark.parametrize("seed", range(12))
def test_a_move_is_made_exactly_when_a_plain_one_improves(seed):
    instance, search, routes, penalties = setting(seed, 11, 3)
    before = penalised(instance, routes, penalties)
    for u, v in itertools.combinations(range(1, 12), 2):
        load(search, routes, penalties)
        try_move(search, u, v)
        after = penalised(instance, current(search)[1], penalties)
        better = [
            c
            for other in plain_moves(routes, u, v)
            if (c := penalised(instance, other, penalties)) < before - 1e-6
        ]
        assert any(after == pytest.approx(c) for c in better or [before])


@pytest.mark.parametrize("seed", range(24))
def test_swap_star_finds_every_trade_that_pays_in_the_cheapest_places(seed):
    instance, search, (a, b), penalties = setting(seed, 10, 2, ("exact",))

    def placed(route, c):
        return min(
            ([*route[:k], c, *route[k:]] for k in range(len(route) + 1)),
            key=lambda r: length(instance, r),
        )

    def without(route, c):
        return [other for other in route if other != c]

    transfers = [[without(a, u), placed(b, u)] for u in a] + [
        [placed(a, v), without(b, v)] for v in b
    ]
    trades = {(u, v): [placed(without(a, u), v), placed(without(b, v), u)] for u in a for v in b}
    before = penalised(instance, [a, b], penalties)
    load(search, [a, b], penalties)
    moved = try_swap_star(search, 0, 1)
    after = penalised(instance, current(search)[1], penalties)
    reachable = [
        penalised(instance, routes, penalties) for routes in [[a, b], *transfers, *trades.values()]
    ]
    assert any(after == pytest.approx(c) for c in reachable)
    assert moved == (after < before - 1e-9)
    assert after <= min(penalised(instance, routes, penalties) for routes in transfers) + 1e-9
    for (u, v), routes in trades.items():
        apart = sum(
            length(instance, r) for r in (without(a, u), without(b, v), placed(a, v), placed(b, u))
        ) - 2 * cost(instance, [a, b])
        estimate = (
            penalised(instance, routes, penalties)
            - cost(instance, routes)
            + cost(instance, [a, b])
            + apart
        )
        assert after <= max(estimate, penalised(instance, routes, penalties)) + 1e-9


@pytest.mark.parametrize("seed", range(8))
def test_the_descent_keeps_its_books_and_pausing_changes_nothing(seed):
    instance, search, routes, penalties = setting(seed, 60, 9)
    ends = []
    for effort in (3, 10**9):
        search.rng[0] = seed
        load(search, routes, penalties)
        while not descend(search, effort):
            pass
        ends.append(current(search))
    (outcome, found), again = ends
    assert (outcome, found) == again
    assert sorted(itertools.chain(*found)) == list(range(1, 61))
    assert outcome.distance + np.dot(penalties, outcome[1:]) == pytest.approx(
        penalised(instance, found, penalties)
    )
    assert penalised(instance, found, penalties) < 0.8 * penalised(instance, routes, penalties)
