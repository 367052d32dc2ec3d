"""Some routes of a solution, as an instance of their own."""

import random
from typing import NamedTuple

import numpy as np

from routelab.solvers.instance import Floats, Instance, Ints, Routes
from routelab.solvers.routes import giant_tour, relabel, walk


class Group(NamedTuple):
    """Routes, and how many vehicles may serve their customers."""

    routes: Routes
    vehicles: int | None


class Part:
    def __init__(self, whole: Instance, group: Group) -> None:
        self._nodes = np.unique(walk(group.routes)).astype(np.uint32)
        self.instance = whole.take(self._nodes, group.vehicles)
        self.routes: Routes = [np.searchsorted(self._nodes, r).tolist() for r in group.routes]

    def outward(self, routes: Routes) -> Routes:
        return relabel(routes, self._nodes)


def divide(
    instance: Instance, routes: Routes, count: int, draw: random.Random, by_bearing: bool = False
) -> list[Group]:
    """Compact groups of about equally many routes, and other ones each time.

    Each has its own vehicles, and an equal share of those that are not in use. A first cut
    `by_bearing` runs from the depot, and so crosses few routes.
    """
    count = min(count, len(routes))
    members = _Bisection(instance, routes, draw).split(np.arange(len(routes)), count, by_bearing)
    spare = None if instance.vehicles is None else (instance.vehicles - len(routes)) // count
    return [
        Group([routes[r] for r in own], None if spare is None else len(own) + spare)
        for own in members
    ]


class _Bisection:
    def __init__(self, instance: Instance, routes: Routes, draw: random.Random) -> None:
        self._instance = instance
        self._draw = draw
        tour, cuts = giant_tour(routes)
        self._middles = tour[(cuts[:-1] + cuts[1:]) // 2].astype(np.int64)
        self._centres = None
        if (offsets := instance.offsets) is not None:
            self._centres = np.add.reduceat(offsets[tour], cuts[:-1]) / np.diff(cuts)[:, None]

    def split(self, members: Ints, count: int, by_bearing: bool = False) -> list[Ints]:
        """The cuts are off centre at random, so that no place always lies on one."""
        if count == 1:
            return [members]
        if by_bearing and self._centres is not None:
            x, y = self._centres[members].T
            members = members[np.argsort(np.arctan2(y, x), kind="stable")]
            members = np.roll(members, self._draw.randrange(len(members)))
        else:
            members = members[np.argsort(self._along_an_axis(members), kind="stable")]
        fewer = self._draw.randint((count + 2) // 3, count - (count + 2) // 3)
        first, second = np.split(members, [len(members) * fewer // count])
        return self.split(first, fewer) + self.split(second, count - fewer)

    def _along_an_axis(self, members: Ints) -> Floats:
        """Where the routes lie in a random direction, which is likelier their longer one."""
        if self._centres is None:
            return self._between_two_poles(self._middles[members])
        centres = self._centres[members]
        direction = np.cov(centres.T) @ [self._draw.gauss(), self._draw.gauss()]
        return np.asarray(centres @ direction)

    def _between_two_poles(self, customers: Ints) -> Floats:
        """Without a map, the axis runs from a random customer to the farthest from it."""
        from_first = self._distances(self._draw.choice(customers.tolist()), customers)
        return from_first - self._distances(customers[np.argmax(from_first)], customers)

    def _distances(self, pole: int, customers: Ints) -> Floats:
        """Where a road is missing, the longest that is not."""
        lengths = self._instance.distance(pole, customers)
        return np.minimum(lengths, lengths[np.isfinite(lengths)].max(initial=0.0))
