"""The parallel savings construction (Clarke and Wright 1964), followed by 2-opt."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from routelab.solvers.instance import Instance, Nodes, Routes
from routelab.solvers.jit import helper, inline, kernel
from routelab.solvers.limits import Limits, make_limits
from routelab.solvers.metric import Metric, distance, make_metric
from routelab.solvers.run import Run
from routelab.solvers.savings.pairs import (
    ALL_PAIRS_LIMIT,
    candidate_pairs,
    descending,
    savings_list,
    savings_of,
)
from routelab.solvers.savings.two_opt import two_opt

#: `load`, `time` and `other_end` describe a whole route, and are kept at its two ends only.
END = np.dtype(
    [
        ("load", "f8"),  # infinite once the customer is inside a route, so that nothing fits
        ("time", "f8"),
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
    ends: NDArray[Any]  # (n + 1,) END
    #: The last construction: route r is tour[cuts[r] : cuts[r + 1]].
    tour: Nodes
    cuts: Nodes


def make_builder(instance: Instance) -> Builder:
    n = instance.customers
    ends = np.zeros(n + 1, END)
    ends["demand"], ends["service"] = instance.demands, instance.service_times
    tour, cuts = np.zeros(n, np.uint32), np.zeros(n + 1, np.uint32)
    return Builder(make_metric(instance), make_limits(instance), ends, tour, cuts)


def savings(instance: Instance, run: Run) -> Routes:
    """Clarke and Wright with 2-opt. The routes may be more than a fleet limit allows."""
    best = BestConstruction(instance, run)
    best.construct(savings_list(instance, best.builder.metric))
    return best.routes


class BestConstruction:
    """Constructs from any number of lists and keeps the best. Each counts as an iteration."""

    def __init__(self, instance: Instance, run: Run) -> None:
        self.builder, self.run = make_builder(instance), run
        self._instance = instance
        self.routes: Routes = []
        self._everyone = np.arange(1, instance.customers + 1, dtype=np.uint32)
        self.forget()

    def forget(self) -> None:
        """Makes the next construction the best, whatever it costs."""
        self._best = (math.inf, math.inf)

    def construct(self, pairs: Nodes) -> float:
        """Joins `pairs` in their order, and returns the cost."""
        builder, vehicles = self.builder, self.builder.limits.vehicles
        count = _join_all(builder, pairs, _part(builder, self._everyone), vehicles)
        if self._instance.customers > ALL_PAIRS_LIMIT:
            count = _join_all(builder, self._pairs_of_ends(), count, vehicles)
        cost = _collect(builder, self._everyone)
        self.run.iterations += 1
        if (rating := (max(count - vehicles, 0), cost)) < self._best:
            visits, cuts = builder.tour.tolist(), builder.cuts[: count + 1].tolist()
            self._best, self.routes = rating, [visits[cuts[r] : cuts[r + 1]] for r in range(count)]
            if count <= vehicles:
                self.run.report(cost)
        return cost

    def _pairs_of_ends(self) -> Nodes:
        """A list of near pairs leaves half-empty routes whose ends are not near each other."""
        nodes = np.append(0, self._everyone[self.builder.ends["load"][1:] < math.inf])
        nodes = nodes.astype(np.uint32)
        if len(nodes) < 3:
            return np.zeros((0, 2), np.uint32)
        pairs = nodes[candidate_pairs(self._instance.take(nodes, None))]
        return pairs.take(descending(savings_of(self.builder.metric, pairs)), axis=0)


@helper
def construct(builder: Builder, customers: Nodes, pairs: Nodes, vehicles: int) -> tuple[float, int]:
    """Routes `customers` by joining `pairs` of them in order. Returns the cost and route count.

    A join that lengthens the solution is only made while there are more routes than `vehicles`.
    """
    count = _join_all(builder, pairs, _part(builder, customers), vehicles)
    return _collect(builder, customers), count


@kernel
def _part(builder: Builder, customers: Nodes) -> int:
    """Gives each customer a route of its own, and returns their number."""
    for customer in customers:
        end = builder.ends[customer]
        end.load, end.other_end, end.links = end.demand, customer, 0
        end.time = end.service + 2 * distance(builder.metric, 0, customer)
    return len(customers)


@kernel
def _join_all(builder: Builder, pairs: Nodes, count: int, vehicles: int) -> int:
    """Returns how many of the `count` routes are left."""
    for k in range(len(pairs)):
        count -= _join(builder, pairs[k, 0], pairs[k, 1], count > vehicles)
    return count


@inline
def _join(builder: Builder, i: Any, j: Any, at_a_loss: bool) -> bool:
    metric, a, b = builder.metric, builder.ends[i], builder.ends[j]
    load = a.load + b.load
    if load > builder.limits.capacity or a.other_end == j:
        return False
    saving = distance(metric, 0, i) + distance(metric, 0, j) - distance(metric, i, j)
    time = a.time + b.time - saving
    if time > builder.limits.duration or (saving < 0 and not at_a_loss):
        return False
    far_i, far_j = a.other_end, b.other_end
    a.links, b.links = a.links ^ j, b.links ^ i
    a.load = b.load = math.inf
    for end, other in ((builder.ends[far_i], far_j), (builder.ends[far_j], far_i)):
        end.load, end.time, end.other_end = load, time, other
    return True


@kernel
def _collect(builder: Builder, customers: Nodes) -> float:
    """Walks each route from its smaller end into the tour, and improves it there."""
    cost, at, count = 0.0, 0, 0
    for first in customers:
        if builder.ends[first].load == math.inf or builder.ends[first].other_end < first:
            continue
        start, before, customer = at, np.uint32(0), first
        while customer:
            builder.tour[at], at = customer, at + 1
            before, customer = customer, np.uint32(builder.ends[customer].links ^ before)
        cost += two_opt(builder.metric, builder.tour[start:at], builder.limits.epsilon)
        count += 1
        builder.cuts[count] = at
    return cost
