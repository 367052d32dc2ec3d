"""What a cut chooser sees of two parents, and the choosers that learn nothing."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.genetic.hgs import GeneticSearch
from routelab.solvers.genetic.offspring import PRED, SUCC, TOUR
from routelab.solvers.genetic.population import Population
from routelab.solvers.instance import Ints
from routelab.solvers.jit import kernel
from routelab.solvers.local_search.state import Search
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
_SAMPLE = 6


class Parents(NamedTuple):
    """A graph whose node k is the customer at position k of the first parent's tour."""

    features: NDArray[np.float32]  # (n, len(FEATURES))
    #: (n, 4): the nodes before and after each in the first tour, then in the second.
    neighbours: Ints


#: Gives a score for each node: how good a child it yields as an end of the kept stretch.
CutScorer = Callable[[Parents], NDArray[np.floating]]


def describe(search: GeneticSearch, first: int, second: int) -> Parents:
    n = search.instance.customers
    parents = Parents(np.empty((n, len(FEATURES)), np.float32), np.empty((n, 4), np.int64))
    _describe(search.local, search.population, first, second, parents)
    return parents


def flat_scores(parents: Parents) -> NDArray[np.floating]:
    """No opinion, so cuts are random: the control for how they are drawn and reused."""
    return np.zeros(len(parents.features))


def rule_scores(parents: Parents) -> NDArray[np.floating]:
    """The hand rule: cut at the ends of the first parent's routes, and where the parents differ."""
    return parents.features @ _RULE


_RULE = np.array(
    [
        {"starts_route": 1, "ends_route": 1, "edge_in_shared": -0.5, "edge_out_shared": -0.5}.get(
            name, 0
        )
        for name in FEATURES
    ],
    np.float32,
)


@kernel
def _describe(
    search: Search, population: Population, first: int, second: int, out: Parents
) -> None:
    a, b, n = population.genes[first], population.genes[second], len(out.features)
    in_first, in_second, metric = search.buffers[0], search.buffers[1], search.metric
    for k in range(n):
        in_first[a[TOUR, k]], in_second[b[TOUR, k]] = k, k
    members = population.members
    per_edge, load, shared = n / max(members[first].distance, 1e-300), 0.0, 0.0
    for k in range(n):
        c, row = a[TOUR, k], out.features[k]
        pred, succ, there = a[PRED, c], a[SUCC, c], np.int64(in_second[c])
        load = load if pred else 0.0
        row[0], row[1] = pred == 0, succ == 0
        row[2] = min(distance(metric, c, pred) * per_edge, 5.0)
        row[3] = min(distance(metric, c, succ) * per_edge, 5.0)
        row[4] = min(distance(metric, 0, c) * per_edge / 5, 5.0)
        row[5], row[6] = load / search.limits.capacity, k / n
        row[7] = (b[PRED, c] == pred) | (b[SUCC, c] == pred)
        row[8] = (b[PRED, c] == succ) | (b[SUCC, c] == succ)
        row[9] = (b[PRED, c] == 0) | (b[SUCC, c] == 0)
        row[10] = 2 * min(abs(k - there), n - abs(k - there)) / n
        row[11] = row[12] = 0.0
        load, shared = load + search.nodes[c].demand, shared + row[8]
        out.neighbours[k, 0], out.neighbours[k, 1] = (
            k - 1 if k else n - 1,
            k + 1 if k + 1 < n else 0,
        )
        out.neighbours[k, 2] = in_first[b[TOUR, there - 1 if there else n - 1]]
        out.neighbours[k, 3] = in_first[b[TOUR, there + 1 if there + 1 < n else 0]]

    group = 0 if population.sizes[0] else 1
    for s in range(_SAMPLE):
        other = population.genes[population.groups[group, s * population.sizes[group] // _SAMPLE]]
        for k in range(n):
            c = a[TOUR, k]
            for column, end in ((11, a[PRED, c]), (12, a[SUCC, c])):
                out.features[k, column] += ((other[PRED, c] == end) | (other[SUCC, c] == end)) * (
                    1 / _SAMPLE
                )
    for k in range(n):
        out.features[k, 13] = 1 - shared / n
        out.features[k, 14] = members[first].cost < members[second].cost
