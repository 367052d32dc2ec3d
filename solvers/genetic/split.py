"""Split: the cheapest way to cut a giant tour into routes, with excess load and duration priced.

Without a duration limit it takes linear time per vehicle (Vidal 2016); with one it is Bellman's
algorithm over routes of up to 1.5 times either limit.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.instance import Floats, Nodes
from routelab.solvers.jit import helper, inline
from routelab.solvers.local_search.state import Records, Search, penalty
from routelab.solvers.metric import distance

#: Sums along the tour. `opening` + `closing` of two stops is the length of the route between them.
STOP = np.dtype([("load", "f8"), ("service", "f8"), ("opening", "f8"), ("closing", "f8")])


class Splitter(NamedTuple):
    stops: Records  # (n + 1,) STOP
    costs: Floats  # (2, n + 1): of serving the first t customers, in two layers by turns
    #: (layers, n + 1): where the last route to t starts. One layer without a fleet limit.
    origins: NDArray[np.int32]
    #: (n + 2,): the deque while splitting, then the result: route r is tour[cuts[r] : cuts[r + 1]].
    cuts: NDArray[np.int32]


def make_splitter(n: int, vehicles: int) -> Splitter:
    origins = np.zeros((vehicles if vehicles < n else 1, n + 1), np.int32)
    return Splitter(np.zeros(n + 1, STOP), np.zeros((2, n + 1)), origins, np.zeros(n + 2, np.int32))


@helper
def split(search: Search, splitter: Splitter, tour: Nodes) -> int:
    """Fills `splitter.cuts` and returns the number of routes, which is within the fleet limit."""
    n, costs, origins = len(tour), splitter.costs, splitter.origins
    _accumulate(search, splitter.stops, tour)
    costs[0, 0] = 0.0
    _add_route(search, splitter, costs[0], costs[0], origins[0], 0, 1.5)
    count, t = 0, n
    while t:
        count, t = count + 1, origins[0, t]
    layered = count > search.limits.vehicles
    if layered:
        count = _split_with_fleet(search, splitter, 1.5) or _split_with_fleet(
            search, splitter, math.inf
        )
    splitter.cuts[count] = n
    for r in range(count - 1, -1, -1):
        splitter.cuts[r] = origins[r if layered else 0, splitter.cuts[r + 1]]
    return count


@inline
def _accumulate(search: Search, stops: Records, tour: Nodes) -> None:
    along, previous = 0.0, tour[0]
    for t in range(len(tour)):
        customer, stop = tour[t], stops[t + 1]
        along += distance(search.metric, previous, customer)
        home = distance(search.metric, 0, customer)
        stops[t].opening, stop.closing = home - along, home + along
        stop.load = stops[t].load + search.nodes[customer].demand
        stop.service = stops[t].service + search.nodes[customer].service
        previous = customer


@helper
def _split_with_fleet(search: Search, splitter: Splitter, reach: float) -> int:
    """One layer for each vehicle. Returns the best number of routes, or 0 if none is in reach."""
    n, best, count = len(splitter.stops) - 1, math.inf, 0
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
    origin: NDArray[np.int32],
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
    origin: NDArray[np.int32],
    first: int,
    reach: float,
) -> None:
    for t in range(first + 1, len(stops)):
        end, new[t] = stops[t], math.inf
        for s in range(t - 1, first - 1, -1):
            length, load = stops[s].opening + end.closing, end.load - stops[s].load
            time = length + end.service - stops[s].service
            cost = known[s] + length + penalty(search, load, time)
            if cost < new[t]:
                new[t], origin[t] = cost, s
            if load > reach * search.limits.capacity or time > reach * search.limits.duration:
                break


@inline
def _sliding_window(
    search: Search,
    splitter: Splitter,
    known: Floats,
    new: Floats,
    origin: NDArray[np.int32],
    first: int,
) -> None:
    """The deque holds the starts that can still be best, the best for the current end in front."""
    stops, deque, price = splitter.stops, splitter.cuts, search.status[0].load_penalty
    front = back = 0
    for t in range(first + 1, len(stops)):
        start, end = stops[t - 1], stops[t]
        offer = known[t - 1] + start.opening
        while back > front and offer <= known[deque[back - 1]] + stops[deque[back - 1]].opening:
            back -= 1
        # A later start carries less load, which is worth at most the price of the difference.
        s = deque[back - 1] if back > front else t - 1
        if back == front or offer < known[s] + stops[s].opening + price * (
            start.load - stops[s].load
        ):
            deque[back] = t - 1
            back += 1
        cost = _via(search, stops, known, deque[front], end)
        while back - front > 1:
            next_cost = _via(search, stops, known, deque[front + 1], end)
            if next_cost > cost:
                break
            front, cost = front + 1, next_cost
        new[t], origin[t] = cost + end.closing, deque[front]


@inline
def _via(search: Search, stops: Records, known: Floats, s: int, end: Any) -> float:
    return known[s] + stops[s].opening + penalty(search, end.load - stops[s].load, 0.0)
