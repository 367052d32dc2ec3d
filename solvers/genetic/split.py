"""Split: the cheapest way to cut a giant tour into routes, with penalties for any excess.

Without a duration limit it takes linear time per vehicle (Vidal 2016); with one it is Bellman's
algorithm over routes of up to 1.5 times either limit.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from routelab.solvers.arrays import FloatMatrix, Int32Matrix, Int32Vector, Layout, Records
from routelab.solvers.instance import Floats, Nodes
from routelab.solvers.jit import helper, inline
from routelab.solvers.local_search.state import Search
from routelab.solvers.metric import distance, distance_into, is_directed
from routelab.solvers.penalties import penalty

_REACH = 1.5  # times a limit

#: Sums along the tour. `opening` + `closing` of two stops is the length of the route between them.
#: `along` leaves out the depot, and is only kept for a directed metric.
STOP = np.dtype([(name, "f8") for name in ("load", "service", "opening", "closing", "along")])


class Splitter(NamedTuple):
    stops: Annotated[Records, Layout(STOP)]  # (n + 1,)
    costs: FloatMatrix  # (2, n + 1): of serving the first t customers, in two layers by turns
    #: (layers, n + 1): where the last route to t starts. One layer without a fleet limit.
    origins: Int32Matrix
    #: (n + 2,): the deque while splitting, then the result: route r is tour[cuts[r] : cuts[r + 1]].
    cuts: Int32Vector


def make_splitter(n: int, vehicles: int) -> Splitter:
    layers = vehicles if vehicles < n else 1
    return Splitter(
        stops=np.zeros(n + 1, STOP),
        costs=np.zeros((2, n + 1)),
        origins=np.zeros((layers, n + 1), np.int32),
        cuts=np.zeros(n + 2, np.int32),
    )


@helper
def split(search: Search, splitter: Splitter, tour: Nodes) -> int:
    """Fills `splitter.cuts` and returns the number of routes, which is within the fleet limit."""
    n = len(tour)
    costs = splitter.costs
    origins = splitter.origins
    _accumulate(search, splitter.stops, tour)
    costs[0, 0] = 0.0
    _add_route(search, splitter, costs[0], costs[0], origins[0], 0, _REACH)
    count = 0
    t = n
    while t:
        count += 1
        t = origins[0, t]
    layered = count > search.limits.vehicles
    if layered:
        count = _split_with_fleet(search, splitter, _REACH)
        if count == 0:
            count = _split_with_fleet(search, splitter, math.inf)
    splitter.cuts[count] = n
    for r in range(count - 1, -1, -1):
        splitter.cuts[r] = origins[r if layered else 0, splitter.cuts[r + 1]]
    return count


@inline
def _accumulate(search: Search, stops: Records, tour: Nodes) -> None:
    along = 0.0
    previous = tour[0]
    for t in range(len(tour)):
        customer = tour[t]
        stop = stops[t + 1]
        along += distance(search.metric, previous, customer)
        out = distance(search.metric, 0, customer)
        home = distance_into(search.metric, 0, customer)
        stops[t].opening = out - along
        stop.closing = home + along
        if is_directed(search.metric):
            stop.along = along
        stop.load = stops[t].load + search.nodes[customer].demand
        stop.service = stops[t].service + search.nodes[customer].service
        previous = customer


@helper
def _split_with_fleet(search: Search, splitter: Splitter, reach: float) -> int:
    """One layer for each vehicle. Returns the best number of routes, or 0 if none is in reach."""
    n = len(splitter.stops) - 1
    best, count = math.inf, 0
    for t in range(1, n + 1):
        splitter.costs[0, t] = math.inf
    splitter.costs[0, 0] = 0.0
    for k in range(search.limits.vehicles):
        known, new = splitter.costs[k % 2], splitter.costs[1 - k % 2]
        _add_route(search, splitter, known, new, splitter.origins[k], k, reach)
        if new[n] < best:
            best, count = new[n], k + 1
    return count


@helper
def _add_route(
    search: Search,
    splitter: Splitter,
    known: Floats,
    new: Floats,
    origin: Int32Vector,
    first: int,
    reach: float,
) -> None:
    """new[t] = min over first <= s < t of known[s] + the cost of a route from s to t.

    With one array for `known` and `new`, any number of routes is allowed.
    """
    if search.limits.duration < math.inf:
        _bellman(search, splitter.stops, known, new, origin, first, reach)
    else:
        _sliding_window(search, splitter, known, new, origin, first)


@inline
def _bellman(
    search: Search,
    stops: Records,
    known: Floats,
    new: Floats,
    origin: Int32Vector,
    first: int,
    reach: float,
) -> None:
    for t in range(first + 1, len(stops)):
        end = stops[t]
        new[t] = math.inf
        for s in range(t - 1, first - 1, -1):
            length = stops[s].opening + end.closing
            load = end.load - stops[s].load
            time = length + end.service - stops[s].service
            cost = known[s] + length + penalty(search, load, time)
            if cost < new[t]:
                new[t], origin[t] = cost, s
            if is_directed(search.metric):  # an earlier start may have a far better way out
                time = end.along - stops[s + 1].along + end.service - stops[s].service
            if load > reach * search.limits.capacity or time > reach * search.limits.duration:
                break


@inline
def _sliding_window(
    search: Search,
    splitter: Splitter,
    known: Floats,
    new: Floats,
    origin: Int32Vector,
    first: int,
) -> None:
    """The deque holds the starts that can still be best, the best for the current end in front."""
    stops = splitter.stops
    deque = splitter.cuts
    load_penalty = search.status[0].load_penalty
    front = back = 0
    for t in range(first + 1, len(stops)):
        start, end = stops[t - 1], stops[t]
        offer = known[t - 1] + start.opening
        while back > front and offer <= known[deque[back - 1]] + stops[deque[back - 1]].opening:
            back -= 1
        # A later start carries less load, which is worth at most the penalty for the difference.
        s = deque[back - 1] if back > front else t - 1
        relief = load_penalty * (start.load - stops[s].load)
        if back == front or offer < known[s] + stops[s].opening + relief:
            deque[back] = t - 1
            back += 1
        cost = _via(search, stops, known, deque[front], end)
        while back - front > 1:
            next_cost = _via(search, stops, known, deque[front + 1], end)
            if next_cost > cost:
                break
            front += 1
            cost = next_cost
        new[t], origin[t] = cost + end.closing, deque[front]


@inline
def _via(search: Search, stops: Records, known: Floats, s: int, end: Any) -> float:
    return known[s] + stops[s].opening + penalty(search, end.load - stops[s].load, 0.0)
