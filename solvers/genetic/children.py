"""Evaluating many OX children of two parents: a pure function of a chunk of cuts."""

import math
import time
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.genetic.offspring import (
    TOUR,
    Penalties,
    export,
    load_child,
    no_parent,
    order_crossover,
)
from routelab.solvers.genetic.population import broken_pairs
from routelab.solvers.genetic.split import Splitter, make_splitter
from routelab.solvers.instance import Floats, Instance, Ints, Nodes
from routelab.solvers.jit import kernel
from routelab.solvers.local_search.descent import descend
from routelab.solvers.local_search.state import Search, make_search
from routelab.solvers.neighbours import nearest

_CUSTOMERS_PER_SLICE = 2000  # children x customers between two looks at the clock


class Chunk(NamedTuple):
    genes: Nodes  # (members, 3, n + 1): the whole population
    first: int
    second: int
    prices: Penalties
    #: Every child's local search starts from this random state, whatever chunk it is in.
    rng: np.uint64
    cuts: Ints  # (m, 2)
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
    def _tools(self) -> tuple[Search, Splitter, Nodes]:
        search, n = (
            make_search(self.instance, nearest(self.instance, self.neighbours)),
            self.instance.customers,
        )
        return search, make_splitter(n, search.limits.vehicles), no_parent(n)

    def __call__(self, chunk: Chunk) -> Floats:
        """(m, 3): each child's penalised cost, and its mean and least distance to the members."""
        measures = np.full((len(chunk.cuts), 3), math.inf)
        step = max(_CUSTOMERS_PER_SLICE // self.instance.customers, 1)
        for at in range(0, len(chunk.cuts), step):
            if time.time() > chunk.deadline:
                break
            _evaluate(
                *self._tools,
                chunk._replace(cuts=chunk.cuts[at : at + step]),
                measures[at : at + step],
            )
        return measures


@kernel
def _evaluate(
    search: Search, splitter: Splitter, child: Nodes, chunk: Chunk, measures: Floats
) -> None:
    first, second, n = chunk.genes[chunk.first], chunk.genes[chunk.second], child.shape[1] - 1
    for k in range(len(chunk.cuts)):
        search.rng[0] = chunk.rng
        order_crossover(first, second, chunk.cuts[k, 0], chunk.cuts[k, 1], child)
        load_child(search, splitter, child, first, second, chunk.prices)
        descend(search, np.iinfo(np.int64).max)
        length, excess_load, excess_time = export(search, child)
        total, least = 0, n * 2
        for member in range(len(chunk.genes)):
            apart = broken_pairs(child, chunk.genes[member])
            total, least = total + apart, min(least, apart)
        measures[k, 0] = length + chunk.prices.load * excess_load + chunk.prices.time * excess_time
        measures[k, 1], measures[k, 2] = total / (n * len(chunk.genes)), least / n


def distinct_children(first: Nodes, second: Nodes, cuts: Ints) -> tuple[Ints, Ints]:
    """The indices of cuts with distinct tours, and for every cut which of those it equals."""
    hashes, n = np.empty(len(cuts), np.uint64), first.shape[1] - 1
    salts = np.random.default_rng(0).integers(2**63, size=n, dtype=np.uint64)
    _hash_tours(first, second, cuts, salts, no_parent(n), hashes)
    _, representatives, twin = np.unique(hashes, return_index=True, return_inverse=True)
    return representatives, twin


@kernel
def _hash_tours(
    first: Nodes,
    second: Nodes,
    cuts: Ints,
    salts: NDArray[np.uint64],
    child: Nodes,
    hashes: NDArray[np.uint64],
) -> None:
    for k in range(len(cuts)):
        order_crossover(first, second, cuts[k, 0], cuts[k, 1], child)
        total = np.uint64(0)
        for position in range(len(salts)):
            total += salts[position] * np.uint64(child[TOUR, position])
        hashes[k] = total
