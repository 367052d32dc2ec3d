"""What a cut chooser sees of two parents, and the choosers that learn nothing."""

from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.arrays import IntMatrix, Layout, Records
from routelab.solvers.genetic.hgs import GeneticSearch
from routelab.solvers.genetic.offspring import PRED, SUCC, TOUR, Genes
from routelab.solvers.genetic.population import FEASIBLE, INFEASIBLE, Population
from routelab.solvers.instance import Ints
from routelab.solvers.jit import inline, kernel
from routelab.solvers.local_search.state import VISITS_A, VISITS_B, Search
from routelab.solvers.metric import distance

FEATURES = (
    "starts_route",  # in the first parent, as are the next six
    "ends_route",
    "edge_in",  # length, against the parent's mean edge
    "edge_out",
    "depot_distance",  # likewise
    "load_before",  # as a share of the capacity
    "position",  # in the giant tour, from 0 to 1
    "edge_in_shared",  # with the second parent
    "edge_out_shared",
    "at_route_end_in_second",
    "displacement",  # how far apart its positions in the two tours are, from 0 to 1
    "edge_in_frequency",  # in a sample of the population
    "edge_out_frequency",
    "parents_apart",  # the share of edges that differ: the same for every node
    "first_is_cheaper",  # likewise
)
#: The columns of `Parents.neighbours`.
_BEFORE_IN_FIRST, _AFTER_IN_FIRST, _BEFORE_IN_SECOND, _AFTER_IN_SECOND = range(4)
DEGREE = 4
_ROW = np.dtype([(name, "f4") for name in FEATURES])
_SAMPLE = 6  # individuals
_LONGEST = 5.0  # lengths are cut off here
_DEPOT_SCALE = 5  # mean edges to one unit of `depot_distance`


class Parents(NamedTuple):
    """A graph whose node k is the customer at position k of the first parent's tour."""

    features: NDArray[np.float32]  # (n, len(FEATURES))
    #: (n, DEGREE): the nodes before and after each in the first tour, then in the second.
    neighbours: Ints


#: Gives a score for each node: how good a child it yields as an end of the kept stretch.
CutScorer = Callable[[Parents], NDArray[np.floating]]


def describe(search: GeneticSearch, first: int, second: int) -> Parents:
    n = search.instance.customers
    rows = np.zeros(n, _ROW)
    neighbours = np.empty((n, DEGREE), np.int64)
    _describe(search.local, search.population, first, second, rows, neighbours)
    return Parents(rows.view(np.float32).reshape(n, len(FEATURES)), neighbours)


def flat_scores(parents: Parents) -> NDArray[np.floating]:
    """No opinion, so cuts are random: the control for how they are drawn and reused."""
    return np.zeros(len(parents.features))


def rule_scores(parents: Parents) -> NDArray[np.floating]:
    """The hand rule: cut at the ends of the first parent's routes, and where the parents differ."""
    return parents.features @ _RULE


_RULE_WEIGHTS = {
    "starts_route": 1,
    "ends_route": 1,
    "edge_in_shared": -0.5,
    "edge_out_shared": -0.5,
}
_RULE = np.array([_RULE_WEIGHTS.get(name, 0) for name in FEATURES], np.float32)


@kernel
def _describe(
    search: Search,
    population: Population,
    first: int,
    second: int,
    rows: Annotated[Records, Layout(_ROW)],
    neighbours: IntMatrix,
) -> None:
    a, b = population.genes[first], population.genes[second]
    member_a, member_b = population.members[first], population.members[second]
    _describe_first(search, a, member_a.distance, rows)
    _compare_tours(search, a, b, rows, neighbours)
    shared = _compare_edges(a, b, rows)
    _count_edges(population, a, rows)
    for k in range(len(rows)):
        rows[k].parents_apart = 1 - shared / len(rows)
        rows[k].first_is_cheaper = member_a.cost < member_b.cost


@inline
def _describe_first(search: Search, a: Genes, length: float, rows: Records) -> None:
    n = len(rows)
    metric = search.metric
    per_edge = n / max(length, 1e-300)
    load = 0.0
    for k in range(n):
        row = rows[k]
        c = a[TOUR, k]
        pred, succ = a[PRED, c], a[SUCC, c]
        load = load if pred else 0.0
        row.starts_route = pred == 0
        row.ends_route = succ == 0
        row.edge_in = min(distance(metric, c, pred) * per_edge, _LONGEST)
        row.edge_out = min(distance(metric, c, succ) * per_edge, _LONGEST)
        row.depot_distance = min(distance(metric, 0, c) * per_edge / _DEPOT_SCALE, _LONGEST)
        row.load_before = load / search.limits.capacity
        row.position = k / n
        load += search.nodes[c].demand


@inline
def _compare_tours(search: Search, a: Genes, b: Genes, rows: Records, neighbours: Ints) -> None:
    n = len(rows)
    in_first, in_second = search.scratch[VISITS_A], search.scratch[VISITS_B]
    for k in range(n):
        in_first[a[TOUR, k]], in_second[b[TOUR, k]] = k, k
    for k in range(n):
        there = np.int64(in_second[a[TOUR, k]])
        rows[k].displacement = 2 * min(abs(k - there), n - abs(k - there)) / n
        neighbours[k, _BEFORE_IN_FIRST] = k - 1 if k else n - 1
        neighbours[k, _AFTER_IN_FIRST] = k + 1 if k + 1 < n else 0
        neighbours[k, _BEFORE_IN_SECOND] = in_first[b[TOUR, there - 1 if there else n - 1]]
        neighbours[k, _AFTER_IN_SECOND] = in_first[b[TOUR, there + 1 if there + 1 < n else 0]]


@inline
def _compare_edges(a: Genes, b: Genes, rows: Records) -> float:
    """Returns how many of the edges out of a customer are shared."""
    shared = 0.0
    for k in range(len(rows)):
        row = rows[k]
        c = a[TOUR, k]
        row.edge_in_shared = _has_edge(b, c, a[PRED, c])
        row.edge_out_shared = _has_edge(b, c, a[SUCC, c])
        row.at_route_end_in_second = _has_edge(b, c, 0)
        shared += row.edge_out_shared
    return shared


@inline
def _count_edges(population: Population, a: Genes, rows: Records) -> None:
    group = FEASIBLE if population.sizes[FEASIBLE] else INFEASIBLE
    for s in range(_SAMPLE):
        other = population.genes[population.groups[group, s * population.sizes[group] // _SAMPLE]]
        for k in range(len(rows)):
            c = a[TOUR, k]
            rows[k].edge_in_frequency += _has_edge(other, c, a[PRED, c]) * (1 / _SAMPLE)
            rows[k].edge_out_frequency += _has_edge(other, c, a[SUCC, c]) * (1 / _SAMPLE)


@inline
def _has_edge(genes: Genes, customer: Any, node: Any) -> bool:
    return (genes[PRED, customer] == node) | (genes[SUCC, customer] == node)
