"""Orders at one address, merged into a few larger ones.

A search that moves single orders gains nothing until the last of a visit has gone, so it drifts.
Bundles of 1, 2, 4 and so on orders move a visit in a few steps, and can still split it anywhere.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np

from routelab.solvers.addresses import Addresses
from routelab.solvers.arrays import Int32Vector
from routelab.solvers.inner_run import stage
from routelab.solvers.instance import Instance, Ints, Nodes, Routes
from routelab.solvers.routes import cut_tour, giant_tour, total_distance
from routelab.solvers.run import Run

#: Improves the routes of an instance. It returns none if it found no feasible ones.
Search = Callable[[Instance, Routes, Run], Routes]

#: Bundles pay if there are at most this many for each order.
_MOST_BUNDLES = 0.5
#: Of the full vehicles that serve one address alone, so many can be split. Each other is a bundle.
_SPLIT_LOADS = 2


class Bundles:
    """An instance whose customers are the bundles, and the routes that it was made from."""

    def __init__(self, whole: Instance, routes: Routes, firsts: Ints) -> None:
        """A bundle begins at each of the positions `firsts` of the routes' giant tour."""
        tour, cuts = giant_tour(routes)
        self._whole = whole
        self._orders = cut_tour(tour, np.append(firsts, len(tour)))
        self.instance = whole.merge(tour, firsts)
        numbers = np.arange(1, len(firsts) + 1, dtype=np.uint32)
        self.routes = cut_tour(numbers, np.searchsorted(firsts, cuts))

    def outward(self, routes: Routes) -> Routes:
        return [[order for b in route for order in self._orders[b - 1]] for route in routes]

    def search(self, run: Run, search: Search, until: float, rounds: int = 1) -> Routes:
        """Until that share of the run is over. The routes must be feasible.

        Bundles cannot pack vehicles in every way, so each round bundles the best routes anew.
        """
        bundles = self
        best = self.outward(self.routes)
        for left in range(rounds, 0, -1):
            if (share := (until - run.progress()) / left) <= 0:
                break
            with stage(run, run.seed + left - 1, share) as inner:
                found = bundles.outward(search(bundles.instance, bundles.routes, inner))
            best = min(found or best, best, key=partial(total_distance, self._whole))
            if left > 1:
                bundles = bundles_of(self._whole, best) or bundles
        return best


def bundles_of(instance: Instance, routes: Routes) -> Bundles | None:
    """Within each visit of the routes to an address. None if they would not pay."""
    addresses = Addresses(instance)
    most = _MOST_BUNDLES * instance.customers
    if len(addresses.sizes) > most or not _are_interchangeable(instance, addresses):
        return None
    tour, cuts = giant_tour(routes)
    address = addresses.of[tour - 1]
    rank = _rank_in_visit(address, cuts)
    begins_bundle = rank & (rank - 1) == 0  # a power of two
    full_loads: Counter[int] = Counter()
    for route in _full_loads(instance, tour, cuts, rank):
        first, end = cuts[route : route + 2]
        full_loads[address[first]] += 1
        if full_loads[address[first]] > _SPLIT_LOADS:
            begins_bundle[first + 1 : end] = False
    firsts = np.flatnonzero(begins_bundle)
    return Bundles(instance, routes, firsts) if len(firsts) <= most else None


def _rank_in_visit(address: Ints, cuts: Int32Vector) -> Ints:
    """Along the giant tour: 1 for the first order of a visit to an address, 2 for the next."""
    arrives = np.diff(address, prepend=-1) != 0
    arrives[cuts[:-1]] = True
    positions = np.arange(len(address))
    return np.asarray(positions - np.maximum.accumulate(positions * arrives) + 1)


def _full_loads(instance: Instance, tour: Nodes, cuts: Int32Vector, rank: Ints) -> Ints:
    """The routes that make one visit, and have no room for any order."""
    has_one_visit = rank[cuts[1:] - 1] == np.diff(cuts)
    room = instance.capacity - np.add.reduceat(instance.demands[tour], cuts[:-1])
    smallest = instance.demands[instance.demands > 0].min(initial=instance.capacity)
    return np.flatnonzero(has_one_visit & (room < smallest))


def _are_interchangeable(instance: Instance, addresses: Addresses) -> bool:
    """In a matrix, two customers at distance 0 may still differ in their other distances."""
    if instance.matrix is None:
        return True
    stand_ins = np.append(0, addresses.firsts()[addresses.of])
    return np.array_equal(instance.matrix, instance.matrix[np.ix_(stand_ins, stand_ins)])
