"""The feasible and the infeasible subpopulation, ranked by biased fitness (Vidal 2022, section 2).

Individuals stay in the slot in which they were born; a subpopulation is a list of slots by cost.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.genetic.offspring import PRED, SUCC, Outcome, Penalties
from routelab.solvers.instance import Nodes
from routelab.solvers.jit import helper, inline, kernel, wide
from routelab.solvers.local_search.state import Records
from routelab.solvers.rng import Rng, below

FEASIBLE, INFEASIBLE = 0, 1
MEMBER = np.dtype(
    [
        ("cost", "f8"),  # with penalties
        ("distance", "f8"),
        ("excess_load", "f8"),
        ("excess_time", "f8"),
        ("fitness", "f8"),  # lower is better
        ("alive", "?"),
    ],
    align=True,
)
_FAR = 2**24  # more broken pairs than two solutions can have


class Population(NamedTuple):
    genes: Nodes  # (slots, 3, n + 1)
    members: Records  # (slots,) MEMBER
    #: (3, slots): each subpopulation's slots, cheapest first, and a row of scratch space.
    groups: NDArray[np.int32]
    sizes: NDArray[np.int64]  # (2,)
    broken: NDArray[np.int32]  # (slots, slots) broken pairs, within a subpopulation
    closest: NDArray[np.int32]  # (slots, close) the smallest of them, ascending
    survivors: int
    generation: int
    elite: int


def make_population(n: int, survivors: int, generation: int, elite: int, close: int) -> Population:
    slots = 2 * (survivors + generation) + 1
    return Population(
        np.zeros((slots, 3, n + 1), np.uint32),
        np.zeros(slots, MEMBER),
        np.zeros((3, slots), np.int32),
        np.zeros(2, np.int64),
        np.zeros((slots, slots), np.int32),
        np.zeros((slots, close), np.int32),
        survivors,
        generation,
        elite,
    )


def clear(population: Population) -> None:
    population.members["alive"] = False
    population.sizes[:] = 0


@inline
def broken_pairs(a: Nodes, b: Nodes) -> int:
    """How many of the edges of genes a are not in genes b."""
    count = np.int32(0)
    for c in range(1, a.shape[1]):
        lost = (a[SUCC, c] != b[SUCC, c]) & (a[SUCC, c] != b[PRED, c])
        lost_start = (a[PRED, c] == 0) & (b[PRED, c] != 0) & (b[SUCC, c] != 0)
        count = np.int32(count + lost + lost_start)
    return int(count)


@kernel
def select_parents(population: Population, rng: Rng) -> tuple[int, int]:
    """The slots of the winners of two binary tournaments."""
    return _tournament(population, rng), _tournament(population, rng)


@inline
def _tournament(population: Population, rng: Rng) -> int:
    a, b = _anyone(population, rng), _anyone(population, rng)
    return a if population.members[a].fitness < population.members[b].fitness else b


@inline
def _anyone(population: Population, rng: Rng) -> int:
    groups, feasible = population.groups, population.sizes[FEASIBLE]
    k = below(rng, feasible + population.sizes[INFEASIBLE])
    return groups[FEASIBLE, k] if k < feasible else groups[INFEASIBLE, k - feasible]


@kernel
def admit(population: Population, genes: Nodes, outcome: Outcome, prices: Penalties) -> None:
    """Adds an individual, and selects the survivors if its subpopulation has grown too large."""
    slot = 0
    while population.members[slot].alive:
        slot += 1
    for row in range(3):
        for c in range(genes.shape[1]):
            population.genes[slot, row, c] = genes[row, c]
    member = population.members[slot]
    member.distance, member.excess_load, member.excess_time = outcome
    member.cost, member.alive = _cost(member, prices), True
    which = INFEASIBLE if outcome.excess_load + outcome.excess_time > 0 else FEASIBLE

    population.closest[slot, :] = _FAR
    for other in population.groups[which, : population.sizes[which]]:
        apart = broken_pairs(genes, population.genes[other])
        population.broken[slot, other] = population.broken[other, slot] = apart
        _note_distance(population.closest[slot], apart)
        _note_distance(population.closest[other], apart)
    population.groups[which, population.sizes[which]] = slot
    population.sizes[which] += 1
    _rank(population, which)
    if population.sizes[which] > population.survivors + population.generation:
        while population.sizes[which] > population.survivors:
            _remove_worst(population, which)
            _rank(population, which)


@kernel
def revalue(population: Population, prices: Penalties) -> None:
    """Ranks the infeasible subpopulation under new penalties."""
    for slot in population.groups[INFEASIBLE, : population.sizes[INFEASIBLE]]:
        population.members[slot].cost = _cost(population.members[slot], prices)
    _rank(population, wide(INFEASIBLE))


@inline
def _cost(member: Any, prices: Penalties) -> float:
    return member.distance + prices.load * member.excess_load + prices.time * member.excess_time


@inline
def _note_distance(closest: NDArray[np.int32], apart: int) -> None:
    if apart < closest[-1]:
        at = len(closest) - 1
        while at and closest[at - 1] > apart:
            closest[at], at = closest[at - 1], at - 1
        closest[at] = apart


@helper
def _rank(population: Population, which: int) -> None:
    """Sorts by cost, then sets fitness = cost rank + (1 - elite / size) x diversity rank."""
    group, members = population.groups[which, : population.sizes[which]], population.members
    size = len(group)
    for k in range(1, size):
        slot, at = group[k], k
        while at and members[group[at - 1]].cost > members[slot].cost:
            group[at], at = group[at - 1], at - 1
        group[at] = slot
    diversity = population.groups[2, :size]
    for k in range(size):
        diversity[k] = 0
        for c in range(min(size - 1, population.closest.shape[1])):
            diversity[k] += population.closest[group[k], c]
    weight = max(1 - population.elite / max(size, 1), 0.0)
    for k in range(size):
        ahead, own = np.int32(0), diversity[k]
        for other in range(size):
            ahead = np.int32(ahead + (diversity[other] + (other < k) > own))
        members[group[k]].fitness = (k + weight * ahead) / max(size - 1, 1)


@helper
def _remove_worst(population: Population, which: int) -> None:
    """Clones go first, then the least fit. The cheapest individual always stays."""
    group, members, closest = (
        population.groups[which, : population.sizes[which]],
        population.members,
        population.closest,
    )
    worst, badness = 1, -1.0
    for k in range(1, len(group)):
        own = members[group[k]].fitness + 2.0 * (closest[group[k], 0] == 0)
        if own > badness:
            worst, badness = k, own
    gone = group[worst]
    members[gone].alive = False
    for k in range(worst, len(group) - 1):
        group[k] = group[k + 1]
    population.sizes[which] -= 1
    group = group[:-1]
    for slot in group:
        if population.broken[slot, gone] <= closest[slot, -1]:
            closest[slot, :] = _FAR
            for other in group:
                if other != slot:
                    _note_distance(closest[slot], population.broken[slot, other])
