"""The parallel savings construction (Clarke and Wright 1964), followed by 2-opt."""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np

from routelab.solvers.arrays import Int32Vector, Layout, NodeMatrix, NodeVector, Records
from routelab.solvers.instance import Instance, Nodes, Routes
from routelab.solvers.jit import helper, inline, kernel
from routelab.solvers.limits import Limits, make_limits
from routelab.solvers.metric import (
    Metric,
    distance,
    distance_into,
    is_directed,
    is_missing,
    make_metric,
)
from routelab.solvers.routes import cut_tour
from routelab.solvers.run import Run
from routelab.solvers.savings.pairs import (
    ALL_PAIRS_LIMIT,
    candidate_pairs,
    ranked,
    saving,
    savings_list,
    savings_of,
)
from routelab.solvers.two_opt import two_opt

#: `load`, `time` and `other_end` describe a whole route, and are kept at its two ends only.
END = np.dtype(
    [
        ("load", "f8"),  # infinite once the customer is inside a route, so that nothing fits
        ("time", "f8"),  # when driven from this end; infinite if it must not be
        ("other_end", "u4"),
        ("links", "u4"),  # the XOR of its two neighbours, 0 being the depot
        ("demand", "f8"),
        ("service", "f8"),
    ],
    align=True,
)


class Builder(NamedTuple):
    metric: Metric
    limits: Limits
    ends: Annotated[Records, Layout(END)]  # (n + 1,)
    #: The last construction: route r is tour[cuts[r] : cuts[r + 1]].
    tour: NodeVector
    cuts: Int32Vector


class Totals(NamedTuple):
    """Of a set of routes."""

    cost: float
    routes: int
    #: Routes over the duration limit. They use a missing road, or hold a customer that only a
    #: detour reaches in time.
    overlong: int


def make_builder(instance: Instance) -> Builder:
    n = instance.customers
    ends = np.zeros(n + 1, END)
    ends["demand"] = instance.demands
    ends["service"] = instance.service_times
    return Builder(
        metric=make_metric(instance),
        limits=make_limits(instance),
        ends=ends,
        tour=np.zeros(n, np.uint32),
        cuts=np.zeros(n + 1, np.int32),
    )


def savings(instance: Instance, run: Run) -> Routes:
    """Clarke and Wright with 2-opt. Tight limits or few roads can leave it infeasible."""
    best = BestConstruction(instance, run)
    best.construct(savings_list(instance, best.builder.metric))
    return best.routes


class BestConstruction:
    """Constructs from any number of lists and keeps the best. Each counts as an iteration."""

    def __init__(self, instance: Instance, run: Run) -> None:
        self.builder = make_builder(instance)
        self.run = run
        self._instance = instance
        self.routes: Routes = []
        self._everyone = np.arange(1, instance.customers + 1, dtype=np.uint32)
        self.forget()

    def forget(self) -> None:
        """Makes the next construction the best, whatever it costs."""
        self._violations = math.inf
        self._cost = math.inf

    def construct(self, pairs: Nodes) -> float:
        """Joins `pairs` in their order, and returns the cost."""
        builder = self.builder
        vehicles = builder.limits.vehicles
        count = _separate(builder, self._everyone)
        count = _join_all(builder, pairs, count, vehicles)
        if self._instance.customers > ALL_PAIRS_LIMIT:
            count = _join_all(builder, self._pairs_of_ends(), count, vehicles)
        built = _collect(builder, self._everyone)
        self.run.iterations += 1
        self._offer(built)
        return built.cost

    def _offer(self, built: Totals) -> None:
        if self._violations == 0 and self.run.remaining() < 0:
            return  # it came too late to count
        broken = violations(built, self.builder.limits.vehicles)
        if (broken, built.cost) < (self._violations, self._cost):
            self._violations = broken
            self._cost = built.cost
            if not broken:
                self.run.report(built.cost)
            self.routes = cut_tour(self.builder.tour, self.builder.cuts[: built.routes + 1])

    def _pairs_of_ends(self) -> Nodes:
        """A list of near pairs leaves half-empty routes whose ends are not near each other."""
        loads = self.builder.ends["load"][1:]
        has_room = loads + loads.min() <= self.builder.limits.capacity
        nodes = np.append(0, self._everyone[has_room]).astype(np.uint32)
        if len(nodes) < 3:
            return np.zeros((0, 2), np.uint32)
        pairs = nodes[candidate_pairs(self._instance.take(nodes, None))]
        return ranked(pairs, savings_of(self.builder.metric, pairs))


@kernel
def violations(totals: Totals, vehicles: int) -> int:
    """The routes that are too many or too long; 0 if the solution is feasible."""
    return max(totals.routes - vehicles, 0) + totals.overlong


@helper
def construct(builder: Builder, customers: Nodes, pairs: Nodes, vehicles: int) -> Totals:
    """Routes `customers` by joining `pairs` of them in order.

    A join that lengthens the solution is only made while there are more routes than `vehicles`.
    """
    _join_all(builder, pairs, _separate(builder, customers), vehicles)
    return _collect(builder, customers)


@kernel
def _separate(builder: Builder, customers: NodeVector) -> int:
    """Gives each customer a route of its own, and returns their number."""
    for customer in customers:
        end = builder.ends[customer]
        end.load = end.demand
        out = distance(builder.metric, 0, customer)
        end.time = end.service + (out + distance_into(builder.metric, 0, customer))
        end.other_end = customer
        end.links = 0
    return len(customers)


@kernel
def _join_all(builder: Builder, pairs: NodeMatrix, count: int, vehicles: int) -> int:
    """Returns how many of the `count` routes are left."""
    for k in range(len(pairs)):
        count -= _join(builder, pairs[k, 0], pairs[k, 1], count > vehicles)
    return count


@inline
def _join(builder: Builder, i: Any, j: Any, at_a_loss: bool) -> bool:
    a, b = builder.ends[i], builder.ends[j]
    load = a.load + b.load
    if load > builder.limits.capacity or a.other_end == j:
        return False
    if is_directed(builder.metric):
        time, time_back = _directed_times(builder, i, j, at_a_loss)
        if time == math.inf:
            return False
    else:
        gain = saving(builder.metric, i, j, 1.0)
        time = time_back = a.time + b.time - gain
        if _is_too_long(builder, time, a.time, b.time) or (gain < 0 and not at_a_loss):
            return False
    far_i, far_j = a.other_end, b.other_end
    a.links ^= j
    b.links ^= i
    a.load = b.load = math.inf
    for own, other, from_here in ((far_i, far_j, time), (far_j, far_i, time_back)):
        end = builder.ends[own]
        end.load = load
        end.time = from_here
        end.other_end = other
    return True


@inline
def _is_too_long(builder: Builder, joined: float, a: float, b: float) -> bool:
    """By their durations. A route that is already too long may take any join that shortens it."""
    return joined > max(builder.limits.duration, a, b)


@helper
def _directed_times(builder: Builder, i: Any, j: Any, at_a_loss: bool) -> tuple[float, float]:
    """The `time` at either end if the route of i went on to j; infinite if it may not.

    The joined route stays free to be turned round for as long as that costs nothing.
    """
    metric = builder.metric
    ends = builder.ends
    first, last = ends[i].other_end, ends[j].other_end
    time = _time_through(builder, first, i, j)
    if time == math.inf or is_missing(metric, distance(metric, i, j)):
        return math.inf, math.inf
    apart = min(ends[first].time, ends[i].time) + min(ends[j].time, ends[last].time)
    if time > apart and not at_a_loss:
        return math.inf, math.inf
    # A missing road to or from the depot does not count: a later join may do away with it.
    joined = time - _missing_legs(metric, first, last)
    a = ends[first].time - _missing_legs(metric, first, i)
    b = ends[j].time - _missing_legs(metric, j, last)
    if _is_too_long(builder, joined, a, b):
        return math.inf, math.inf
    time_back = _time_through(builder, last, j, i)
    longest = min(time + builder.limits.epsilon, builder.limits.duration)
    return time, time_back if time_back <= longest else math.inf


@inline
def _time_through(builder: Builder, first: Any, i: Any, j: Any) -> float:
    """Of the route from `first` to i, followed by the one that starts at j."""
    metric = builder.metric
    detour = distance(metric, i, j) - distance(metric, i, 0) - distance(metric, 0, j)
    return builder.ends[first].time + builder.ends[j].time + detour


@inline
def _missing_legs(metric: Metric, first: Any, last: Any) -> float:
    """How much of a route's length is stand-ins for its roads from and to the depot."""
    out = distance(metric, 0, first)
    home = distance(metric, last, 0)
    return out * is_missing(metric, out) + home * is_missing(metric, home)


@kernel
def _collect(builder: Builder, customers: NodeVector) -> Totals:
    """Walks each route from its better end into the tour, and improves it there."""
    cost = 0.0
    at = routes = overlong = 0
    for first in customers:
        if builder.ends[first].load == math.inf or not _leads(builder, first):
            continue
        start = at
        before, customer = np.uint32(0), first
        while customer:
            builder.tour[at] = customer
            at += 1
            before, customer = customer, np.uint32(builder.ends[customer].links ^ before)
        route = builder.tour[start:at]
        length = two_opt(builder.metric, route, builder.limits.epsilon)
        cost += length
        overlong += is_overlong(builder, route, length)
        routes += 1
        builder.cuts[routes] = at
    return Totals(cost, routes, overlong)


@inline
def _leads(builder: Builder, end: Any) -> bool:
    """Whether a route is driven from this end: the quicker way round, or else the smaller end."""
    own = builder.ends[end]
    if is_directed(builder.metric) and own.time != builder.ends[own.other_end].time:
        return own.time < builder.ends[own.other_end].time
    return end <= own.other_end


@inline
def is_overlong(builder: Builder, route: Nodes, length: float) -> bool:
    if builder.limits.duration == math.inf:
        return False
    time = length
    for customer in route:
        time += builder.ends[customer].service
    return time > builder.limits.duration
