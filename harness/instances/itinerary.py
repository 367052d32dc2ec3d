"""Routes as a planner lists them, a row for each visit; and from such rows back to routes."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from routelab.harness.instances.sol import DECIMALS, SolutionFile
from routelab.harness.instances.stops import NodeFinder, Stops, quoted
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Floats, Routes

#: All that a visit can have. `load`, `distance` and `duration` are sums along the route.
COLUMNS = ("route", "order", "id", "demand", "load", "distance", "duration", "lat", "lon", "x", "y")
#: A sum of rounded lengths is held to fewer decimals than each of them has.
_DECIMALS_OF_A_SUM = 3

Visit = dict[str, Any]


def itineraries(stops: Stops, routes: Routes) -> Iterator[list[Visit]]:
    """The visits of each route, from the depot and back to it."""
    instance = stops.instance
    for number, route in enumerate(routes, 1):
        walk = np.array([0, *route, 0])
        distance = np.append(0, instance.distance(walk[:-1], walk[1:])).cumsum()
        columns = {
            "route": [number] * len(walk),
            "order": list(range(len(walk))),
            "id": [stops.ids[node] for node in walk],
            "demand": _plain(instance.demands[walk]),
            "load": _plain(instance.demands[walk].cumsum().round(DECIMALS)),
            "distance": _plain(distance.round(DECIMALS)),
        }
        if instance.duration_limit is not None:
            duration = distance + instance.service_times[walk].cumsum()
            columns["duration"] = _plain(duration.round(DECIMALS))
        if stops.degrees is not None:
            columns["lat"] = _plain(stops.degrees[walk, 1])
            columns["lon"] = _plain(stops.degrees[walk, 0])
        elif instance.coordinates is not None:
            columns["x"] = _plain(instance.coordinates[walk, 0])
            columns["y"] = _plain(instance.coordinates[walk, 1])
        yield [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _plain(values: Floats) -> list[float]:
    """Whole numbers without their .0."""
    return [int(value) if value.is_integer() else value for value in values.tolist()]


class Listed(NamedTuple):
    """A visit as a file has it."""

    #: For messages, as in "line 5".
    place: str
    route: str
    order: float
    id: str
    distance: float | None


def solution_of(visits: Iterable[Listed], stops: Stops) -> SolutionFile:
    """The depot may be left out. The cost is stated if every route has its way back."""
    finder = NodeFinder(stops.ids)
    by_route: dict[str, dict[float, Listed]] = defaultdict(dict)
    for visit in visits:
        first = by_route[visit.route].setdefault(visit.order, visit)
        if first is not visit:
            raise InputError(f"{visit.place}: {first.place} has the same route and order")
    require(by_route, "it lists no visits")
    routes = {}
    lengths = []
    for name, own in by_route.items():
        ordered = [own[order] for order in sorted(own)]
        nodes = [_node(visit, finder) for visit in ordered]
        if 0 in nodes[1:-1]:
            place = ordered[nodes.index(0, 1)].place
            raise InputError(f"{place}: the depot is inside a route; give each trip its own route")
        routes[name] = [node for node in nodes if node]
        lengths.append(None if nodes[-1] else ordered[-1].distance)
    stated = [length for length in lengths if length is not None]
    cost = math.fsum(stated) if len(stated) == len(lengths) else None
    return SolutionFile(_by_number(routes, len(stops.ids)), cost, _DECIMALS_OF_A_SUM)


def _node(visit: Listed, finder: NodeFinder) -> int:
    node = finder.find(visit.id)
    if node is None:
        raise InputError(f"{visit.place}: {quoted(visit.id)} is not one of the stops")
    return node


def _by_number(routes: dict[str, list[int]], most: int) -> Routes:
    """Numbered routes keep their numbers, so that a fault names the route that the file does."""
    numbers = [str(number) for number in range(1, most + 1)]
    if not routes.keys() <= set(numbers):
        return list(routes.values())
    return [routes.get(number, []) for number in numbers[: max(map(int, routes))]]
