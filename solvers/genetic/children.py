"""Evaluating many OX children of two parents: a pure function of a chunk of cuts."""

import math
import time
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np

from routelab.solvers.arrays import BitsVector, IntMatrix, Layout, Records
from routelab.solvers.genetic.offspring import (
    TOUR,
    Genes,
    export,
    load_child,
    no_parent,
    order_crossover,
    penalised_cost,
)
from routelab.solvers.genetic.population import GenePool, broken_pairs
from routelab.solvers.genetic.split import Splitter, make_splitter
from routelab.solvers.instance import Instance, Ints
from routelab.solvers.jit import kernel
from routelab.solvers.local_search.descent import descend
from routelab.solvers.local_search.state import Search, make_search
from routelab.solvers.neighbours import nearest
from routelab.solvers.penalties import Penalties

_CUSTOMERS_PER_SLICE = 2000  # children x customers between two checks of the deadline
_UNLIMITED = 2**62  # steps of local search

#: Of a child after local search; see `criteria.Children`.
MEASURES = np.dtype([("cost", "f8"), ("rarity", "f8"), ("novelty", "f8")])


class Chunk(NamedTuple):
    genes: GenePool  # the whole population
    is_symmetric: bool
    first: int
    second: int
    penalties: Penalties
    #: Every child's local search starts from this random state, whatever chunk it is in.
    rng: np.uint64
    cuts: IntMatrix  # (m, 2)
    #: By `time.time()`. Children that are not reached by then get an infinite cost.
    deadline: float


@dataclass
class ChildEvaluator:
    """Pickles as the instance alone; each process builds its own arrays, once."""

    instance: Instance
    neighbours: int

    def __getstate__(self) -> dict[str, object]:
        return {"instance": self.instance, "neighbours": self.neighbours}

    @cached_property
    def _tools(self) -> tuple[Search, Splitter, Genes]:
        n = self.instance.customers
        search = make_search(self.instance, nearest(self.instance, self.neighbours))
        return search, make_splitter(n, search.limits.vehicles), no_parent(n)

    def __call__(self, chunk: Chunk) -> Records:
        """The MEASURES of each cut's child."""
        measures = np.full(len(chunk.cuts), math.inf, MEASURES)
        step = max(_CUSTOMERS_PER_SLICE // self.instance.customers, 1)
        for at in range(0, len(chunk.cuts), step):
            if time.time() > chunk.deadline:
                break
            part = slice(at, at + step)
            _evaluate(*self._tools, chunk._replace(cuts=chunk.cuts[part]), measures[part])
        return measures


@kernel
def _evaluate(
    search: Search,
    splitter: Splitter,
    child: Genes,
    chunk: Chunk,
    measures: Annotated[Records, Layout(MEASURES)],
) -> None:
    n = child.shape[1] - 1
    first, second = chunk.genes[chunk.first], chunk.genes[chunk.second]
    for k in range(len(chunk.cuts)):
        search.rng[0] = chunk.rng
        order_crossover(first, second, chunk.cuts[k, 0], chunk.cuts[k, 1], child)
        load_child(search, splitter, child, first, second, chunk.penalties)
        descend(search, _UNLIMITED)
        measures[k].cost = penalised_cost(export(search, child), chunk.penalties)
        total = 0
        least = 2 * n
        for member in range(len(chunk.genes)):
            apart = broken_pairs(child, chunk.genes[member], chunk.is_symmetric)
            total += apart
            least = min(least, apart)
        measures[k].rarity = total / (n * len(chunk.genes))
        measures[k].novelty = least / n


def distinct_children(first: Genes, second: Genes, cuts: Ints) -> tuple[Ints, Ints]:
    """The indices of cuts with distinct tours, and for every cut which of those it equals."""
    n = first.shape[1] - 1
    hashes = np.empty(len(cuts), np.uint64)
    salts = np.random.default_rng(0).integers(2**63, size=n, dtype=np.uint64)
    _hash_tours(first, second, np.ascontiguousarray(cuts), salts, no_parent(n), hashes)
    _, representatives, twin = np.unique(hashes, return_index=True, return_inverse=True)
    return representatives, twin


@kernel
def _hash_tours(
    first: Genes,
    second: Genes,
    cuts: IntMatrix,
    salts: BitsVector,
    child: Genes,
    hashes: BitsVector,
) -> None:
    for k in range(len(cuts)):
        order_crossover(first, second, cuts[k, 0], cuts[k, 1], child)
        total = np.uint64(0)
        for position in range(len(salts)):
            total += salts[position] * np.uint64(child[TOUR, position])
        hashes[k] = total
