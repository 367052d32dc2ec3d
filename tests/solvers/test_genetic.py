import itertools
import math

import numpy as np
import pytest

from routelab.solvers import Instance, Run
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.genetic import exhaustive
from routelab.solvers.genetic.criteria import Children, biased_fitness, cost_times_diversity
from routelab.solvers.genetic.cut_scores import FEATURES, describe, flat_scores, rule_scores
from routelab.solvers.genetic.exhaustive import BestCut, hgs_exhaustive
from routelab.solvers.genetic.feasibility import FeasibleShare
from routelab.solvers.genetic.guided import hgs_guided
from routelab.solvers.genetic.hgs import GeneticSearch, hgs, order_mating, random_cut
from routelab.solvers.genetic.offspring import (
    PRED,
    SUCC,
    TOUR,
    Outcome,
    export,
    load_child,
    load_routes,
    no_parent,
    order_crossover,
    routes_of,
)
from routelab.solvers.genetic.params import ExhaustiveParams, GeneticParams, GuidedGeneticParams
from routelab.solvers.genetic.route_exchange import exchange_routes, make_overlap
from routelab.solvers.genetic.split import make_splitter
from routelab.solvers.local_search.descent import descend
from routelab.solvers.local_search.state import make_search
from routelab.solvers.neighbours import nearest
from routelab.solvers.penalties import Penalties
from routelab.solvers.rng import make_rng
from routelab.solvers.routes import giant_tour
from tests.support import cost, is_feasible, optimum, penalised, random_instance


def genes_of(tour):
    genes = no_parent(len(tour))
    genes[TOUR, :-1] = tour
    return genes


def edges(genes):
    return {
        frozenset(pair) for route in routes_of(genes) for pair in itertools.pairwise([0, *route, 0])
    }


def evolved(seed, n=40, iterations=150, **params):
    search = GeneticSearch(
        random_instance(seed, n), Run(seed, None, iterations), GeneticParams(**params)
    )
    search.populate()
    search.evolve(order_mating(random_cut))
    return search


def test_order_crossover_matches_its_definition_for_every_cut():
    first, second = np.random.default_rng(0).permuted([range(1, 9)] * 2, axis=1).tolist()
    for start, end in itertools.product(range(8), repeat=2):
        kept = (first * 2)[start : start + (end - start) % 8 + 1]
        rest = [c for c in second[end + 1 :] + second[: end + 1] if c not in kept]
        order_crossover(genes_of(first), genes_of(second), start, end, child := no_parent(8))
        assert child[TOUR, :-1].tolist() == np.roll(kept + rest, start).tolist()


@pytest.mark.parametrize("seed", range(40))
def test_split_is_optimal_over_all_ways_to_cut(seed):
    base = random_instance(seed, 9, "duration" if seed % 2 else "exact")
    rng = np.random.default_rng(seed)
    fleet = math.ceil(base.demands.sum() / base.capacity) if seed % 4 > 1 else None
    instance = base.take(np.arange(10), fleet)
    # Bellman's form leaves out routes far over a limit, which only high penalties rule out anyway.
    penalties = Penalties(1e3, 1e3) if seed % 2 else Penalties(float(rng.uniform(0.05, 5)), 1.0)
    tour = (rng.permutation(9) + 1).tolist()
    search = make_search(instance, nearest(instance, 5))
    orphan = no_parent(9)
    load_child(
        search, make_splitter(9, search.limits.vehicles), genes_of(tour), orphan, orphan, penalties
    )
    export(search, genes := no_parent(9))
    ways = [
        [tour[a:b] for a, b in itertools.pairwise([0, *cuts, 9])]
        for count in range(fleet or 9)
        for cuts in itertools.combinations(range(1, 9), count)
    ]
    best = min(ways, key=lambda routes: penalised(instance, routes, penalties))
    found = routes_of(genes)
    assert sorted(found) in map(sorted, ways)
    if not (seed % 2 and fleet) or is_feasible(instance, best):
        assert penalised(instance, found, penalties) == pytest.approx(
            penalised(instance, best, penalties)
        )


@pytest.mark.parametrize("n", [5, 60, 1500])
def test_exported_routes_are_in_order_of_their_angle(n):
    instance = generate(Recipe(n, depot="central"))
    search = make_search(instance, nearest(instance, 3))
    routes = [[customer] for customer in range(1, n + 1)]
    load_routes(search, *giant_tour(routes), no_parent(n), Penalties(1.0, 1.0))
    export(search, genes := no_parent(n))
    x, y = (instance.coordinates[genes[TOUR, :-1]] - instance.coordinates[0]).T
    assert sorted(routes_of(genes)) == routes
    assert np.diff(np.arctan2(y, x)).min() > -1e-12


@pytest.mark.parametrize("seed", [0, 3, 4])
def test_fitness_is_cost_rank_plus_weighted_diversity_rank(seed):
    population = evolved(seed, population=6, generation=5, elite=2, close=3).population

    def broken(a, b):
        first, second = (routes_of(population.genes[slot]) for slot in (a, b))
        around = {c: ([0, *r][k], [*r, 0][k + 1]) for r in second for k, c in enumerate(r)}
        lost = sum([*r, 0][k + 1] not in around[c] for r in first for k, c in enumerate(r))
        return lost + sum(0 not in around[route[0]] for route in first)

    assert population.members["alive"].sum() == population.sizes.sum() > 6
    for which, size in enumerate(population.sizes):
        group = population.groups[which, :size].tolist()
        members = population.members
        assert size <= 11
        assert members["cost"][group].tolist() == sorted(members["cost"][group])
        assert all(((members["excess_load"] + members["excess_time"])[group] > 0) == which)
        for a, b in itertools.combinations(group, 2):
            assert population.broken[a, b] in (broken(a, b), broken(b, a))
        diversity = [
            sum(sorted(population.broken[a, b] for b in group if b != a)[:3]) for a in group
        ]
        ranks = np.argsort(np.argsort(np.negative(diversity), kind="stable"))
        if size > 2:
            assert members["fitness"][group] == pytest.approx(
                (np.arange(size) + (1 - 2 / size) * ranks) / (size - 1)
            )


def test_penalties_rise_when_few_children_are_feasible_and_fall_when_many_are():
    control = FeasibleShare(random_instance(0, 5), 0.2)
    before = control.current
    assert [control.observe(Outcome(1.0, 2.0, 0.0)) for _ in range(100)] == [False] * 99 + [True]
    assert control.current == pytest.approx((before.load * 1.2, before.time * 0.85))


@pytest.mark.parametrize("seed", range(14))
def test_hgs_finds_the_optimum_of_tiny_instances(seed):
    instance = random_instance(seed, 1 + seed % 6)
    routes = hgs(instance, Run(seed, None, 100), GeneticParams())
    assert is_feasible(instance, routes)
    assert cost(instance, routes) == pytest.approx(optimum(instance))


def test_a_matrix_and_computed_distances_give_the_same_search():
    table, computed = (random_instance(1, 80, kind) for kind in ("round", "computed"))
    assert hgs(table, Run(1, None, 200), GeneticParams()) == hgs(
        computed, Run(1, None, 200), GeneticParams()
    )


def test_hgs_restarts_and_stops_for_lack_of_improvement():
    instance = random_instance(0, 12)
    hgs(instance, run := Run(), GeneticParams(restart=50, patience=175))
    assert run.iterations == run.trace[-1].iteration + 175
    assert run.local_searches >= run.iterations + 4 * 100


def test_a_warm_start_is_never_lost_even_without_time():
    instance = random_instance(0, 80)
    good = hgs(instance, Run(1, None, 500), GeneticParams())
    assert cost(instance, hgs(instance, Run(2, 1e-9, initial=good), GeneticParams())) <= cost(
        instance, good
    )
    assert is_feasible(instance, hgs(instance, Run(2, 1e-9), GeneticParams()))


def test_a_fleet_that_cannot_be_packed_gives_no_routes():
    instance = Instance([0, 6, 6, 6], 10, coordinates=np.eye(4, 2), vehicles=2)
    assert hgs(instance, Run(1, None, 50), GeneticParams()) == []


@pytest.mark.parametrize("count", [1, 3, 50])
def test_route_exchange_starts_with_whole_routes_of_the_second_parent(count):
    search = evolved(0, iterations=1)
    first, second = search.population.genes[:2]
    exchange_routes(first, second, count, make_overlap(40), search.local.rng, search.child)
    tour = search.child[TOUR, :-1].tolist()
    taken = 0
    assert sorted(tour) == list(range(1, 41))
    while route := next((r for r in routes_of(second) if tour[: len(r)] == r), None):
        tour = tour[len(route) :]
        taken += 1
    assert taken >= 1
    assert tour == [c for c in first[TOUR, :-1] if c in tour]


def test_route_exchange_stops_where_its_routes_replace_whole_ones_of_the_first_parent():
    def genes_with(routes):
        genes = genes_of(list(itertools.chain(*routes)))
        for route in routes:
            genes[PRED, route] = [0, *route[:-1]]
            genes[SUCC, route] = [*route[1:], 0]
        return genes

    groups = np.arange(1, 25).reshape(6, 4).tolist()
    first = genes_with([route for a, b, c, d in groups for route in ([a, b], [c, d])])
    second = genes_with([route for a, b, c, d in groups for route in ([a, c], [b, d])])
    child = no_parent(24)
    for seed in range(20):
        exchange_routes(first, second, 5, make_overlap(24), make_rng(seed), child)
        assert sorted(child[TOUR, :4]) in groups
        assert child[TOUR, 4:-1].tolist() == sorted(child[TOUR, 4:-1])


def test_the_paper_criterion_by_hand():
    children = Children(
        np.array([10.0, 12, 20]), np.array([0.1, 0.5, 0.9]), np.array([0, 0.2, 0.3]), 0.5
    )
    assert cost_times_diversity(children) == pytest.approx([0.1, 0.4, 0])
    assert biased_fitness(children).argmax() == 1  # the cheapest is a clone


@pytest.mark.parametrize("seed", [0, 3])
def test_evaluating_identical_children_once_picks_what_the_plain_loop_picks(seed):
    search = evolved(seed, n=18, iterations=5)
    first, second = search.select_parents()
    genes = search.population.genes
    penalties = search.penalties.current
    state = search.local.rng.copy()
    members = genes[search.population.members["alive"]]
    searches = search.run.local_searches
    chooser = BestCut(cost_times_diversity, None)
    cuts = chooser.cuts(18, 0)
    scores = chooser.scores(search, first, second, cuts)
    assert search.run.local_searches - searches < len(cuts) == 18 * 17 // 2

    plain = []
    for start, end in cuts:
        search.local.rng[:] = state
        search.cross(first, second, start, end)
        load_child(
            search.local, search.splitter, search.child, genes[first], genes[second], penalties
        )
        descend(search.local, 10**9)
        export(search.local, search.child)
        routes = routes_of(search.child)
        apart = []
        for member in members:
            around = {
                c: ([0, *r][k], [*r, 0][k + 1]) for r in routes_of(member) for k, c in enumerate(r)
            }
            lost = sum([*r, 0][k + 1] not in around[c] for r in routes for k, c in enumerate(r))
            apart.append((lost + sum(0 not in around[r[0]] for r in routes)) / 18)
        plain.append((penalised(search.instance, routes, penalties), np.mean(apart), min(apart)))
    expected = cost_times_diversity(Children(*np.array(plain).T, 1.0))
    assert scores == pytest.approx(expected, abs=1e-6)
    assert expected[scores.argmax()] == pytest.approx(expected.max())


def test_the_exhaustive_search_does_not_depend_on_workers_or_chunks(monkeypatch):
    def trajectory(workers):
        run = Run(1, None, 6, workers=workers)
        routes = hgs_exhaustive(
            random_instance(0, 45),
            run,
            ExhaustiveParams(population=3, elite=1),
            cost_times_diversity,
        )
        return routes, run.local_searches, [point[1:] for point in run.trace]

    alone = trajectory(1)
    assert trajectory(7) == alone
    monkeypatch.setattr(exhaustive, "_LARGEST_CHUNK", 500)
    assert trajectory(2) == alone


def test_cut_features_describe_the_parents():
    search = evolved(0)
    first, second = search.population.groups[0, :2]
    a, b = search.population.genes[[first, second]]
    features = dict(zip(FEATURES, describe(search, first, second).features.T, strict=True))
    tour = a[TOUR, :-1]
    assert tour[features["starts_route"] == 1].tolist() == [route[0] for route in routes_of(a)]
    leaving = [
        frozenset(pair) for route in routes_of(a) for pair in itertools.pairwise([*route, 0])
    ]
    assert features["edge_out_shared"].tolist() == [edge in edges(b) for edge in leaving]


def test_the_top_two_nodes_are_the_ends_of_the_stretch(monkeypatch):
    cuts = []
    cross = GeneticSearch.cross
    monkeypatch.setattr(GeneticSearch, "cross", lambda *a: (cuts.append(a[3:]), cross(*a)))
    scores = np.zeros(30)
    scores[[21, 4]] = 9, 8
    hgs_guided(
        random_instance(0, 30), Run(1, None, 5), GuidedGeneticParams(pick="top"), lambda _: scores
    )
    assert cuts == [(4, 21)] * 5
    cuts.clear()
    params = GuidedGeneticParams(temperature=0.01, mix=0, span=1)
    hgs_guided(random_instance(0, 30), Run(1, None, 20), params, lambda _: 1.0 * (scores > 0))
    assert set(cuts) == {(4, 21), (21, 4)}


@pytest.mark.parametrize("seed", range(7))
def test_guided_searches_stay_feasible(seed):
    instance = random_instance(seed, (1, 2, 30)[seed % 3])
    for pick, chooser in (("top", flat_scores), ("sample", rule_scores)):
        assert is_feasible(
            instance,
            hgs_guided(instance, Run(1, None, 60), GuidedGeneticParams(pick=pick), chooser),
        )
