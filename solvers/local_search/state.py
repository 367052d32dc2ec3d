"""The solution under search: its arrays, and the one function that rewrites a route.

Customers are nodes 1..n. Route r starts at a node of its own, n + 1 + r, which stands at the depot,
so that "after the depot" is a place like any other. `pred` and `succ` name places, with 0 for the
depot, so that they index the metric directly.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from routelab.solvers.instance import Floats, Instance, Ints, Nodes
from routelab.solvers.jit import helper, inline, wide
from routelab.solvers.limits import Limits, make_limits
from routelab.solvers.metric import Metric, distance, make_metric
from routelab.solvers.rng import Rng, make_rng

Records = NDArray[Any]

NODE = np.dtype(
    [
        ("place", "u4"),
        ("pred", "u4"),
        ("succ", "u4"),
        ("succ2", "u4"),  # the successor's successor
        ("route", "u4"),
        ("position", "i4"),  # 1 for the first customer
        ("tested", "i8"),  # the clock when its neighbourhood last held no improvement
        ("to_succ", "f8"),
        ("cut1", "f8"),  # length of the two edges around the node; -inf if it cannot move
        ("cut2", "f8"),  # the same around the node and its successor
        ("bridge1", "f8"),  # length of the edge that would replace those two
        ("bridge2", "f8"),
        ("demand", "f8"),
        ("demand2", "f8"),  # with the successor's
        ("load", "f8"),  # from the depot up to and including this node
        ("time", "f8"),  # likewise
        ("service", "f8"),
        ("service2", "f8"),  # with the edge to the successor and the successor's service
        ("x", "f4"),  # relative to the depot
        ("y", "f4"),
        (
            "bearing",
            "i2",
        ),  # from the depot, in 65,536ths of a turn, so that differences wrap around
        ("links_in_first", "i8"),  # its two neighbours in each parent, as `links` packs them
        ("links_in_second", "i8"),
        ("queued", "?"),
    ],
    align=True,
)
ROUTE = np.dtype(
    [
        ("size", "i8"),
        ("load", "f8"),
        ("time", "f8"),
        ("distance", "f8"),
        ("penalty", "f8"),
        ("modified", "i8"),
        ("tested", "i8"),  # the clock when it was last tried with SWAP*
        ("seen", "i8"),  # marks it as collected for the route being tried
        ("parents", "i8"),  # bits 1 and 2: that parent has exactly this route
        ("angle", "f8"),  # of its barycentre
        ("bearing", "i2"),  # the middle of the sector that it covers, and half its width
        ("spread", "i4"),
    ],
    align=True,
)
STATUS = np.dtype(
    [
        ("load_penalty", "f8"),
        ("time_penalty", "f8"),
        ("clock", "i8"),
        ("routes", "i8"),  # route slots in use, some of which may be empty
        ("head", "i8"),  # of the queue, a ring
        ("waiting", "i8"),
        ("cursor", "i8"),  # the next route for SWAP*
    ],
    align=True,
)
#: What SWAP* knows about moving a customer to the other route.
INSERTION = np.dtype(
    [
        ("cheapest", "f8"),  # the cost of its cheapest place there
        ("transfer", "f8"),  # that, plus the change from leaving its own route
        ("cost", "f8", 3),  # its three cheapest places, if `known`
        ("after", "u4", 3),
        ("known", "?"),
    ],
    align=True,
)


class Search(NamedTuple):
    metric: Metric
    limits: Limits
    nodes: Records  # (n + 1 + vehicles,) NODE
    routes: Records  # (vehicles,) ROUTE
    status: Records  # (1,) STATUS
    #: The neighbours of u are `neighbours[neighbours[u] : neighbours[u + 1]]`, nearest first.
    neighbours: Nodes
    buffers: Nodes  # (6, n + 2): the queue, and five rows of scratch space
    edges: Floats  # (n + 2,) scratch space
    insertions: Records  # (n + 1,) INSERTION
    rng: Rng


QUEUE = 5


def make_search(instance: Instance, near: Ints) -> Search:
    """Row c - 1 of `near` holds the customers that c tries moves with, the likeliest first."""
    n, limits = instance.customers, make_limits(instance)
    nodes = np.zeros(n + 1 + limits.vehicles, NODE)
    nodes["place"][: n + 1] = np.arange(n + 1)
    nodes["demand"][: n + 1] = instance.demands
    nodes["service"][: n + 1] = instance.service_times
    nodes["route"][n + 1 :] = np.arange(limits.vehicles)
    nodes["cut1"] = nodes["cut2"] = -math.inf
    if instance.coordinates is not None:
        nodes["x"][: n + 1], nodes["y"][: n + 1] = (
            instance.coordinates - instance.coordinates[0]
        ).T
        nodes["bearing"] = np.arctan2(nodes["y"], nodes["x"]) / math.pi * 32767
    return Search(
        make_metric(instance),
        limits,
        nodes,
        np.zeros(limits.vehicles, ROUTE),
        np.zeros(1, STATUS),
        _mutual_neighbours(near),
        np.zeros((6, n + 2), np.uint32),
        np.zeros(n + 2),
        np.zeros(n + 1, INSERTION),
        make_rng(0),
    )


def _mutual_neighbours(near: Ints) -> Nodes:
    """u and v are neighbours if either is listed for the other."""
    size, count = len(near) + 1, near.shape[1]
    rows = np.repeat(np.arange(1, size), near.shape[1])
    closeness = np.tile(count - np.arange(near.shape[1]), size - 1)
    graph = csr_array((closeness, (rows, near.ravel())), shape=(size, size))
    graph = graph + graph.T
    owners = np.repeat(np.arange(size), np.diff(graph.indptr))
    ranked = np.sort((owners << 42) | (2 * count - graph.data << 21) | graph.indices)
    return np.append(graph.indptr + size + 1, ranked & (2**21 - 1)).astype(np.uint32)


@inline
def customers(search: Search) -> int:
    return len(search.insertions) - 1


@inline
def start_of(search: Search, route: Any) -> Any:
    return np.uint32(len(search.insertions) + route)


@inline
def links(pred: Any, succ: Any) -> int:
    """A customer's two neighbours as one number, whichever way the route runs."""
    return int(np.int64(min(pred, succ)) << 32 | np.int64(max(pred, succ)))


@inline
def penalty(search: Search, load: float, time: float) -> float:
    status = search.status[0]
    total = status.load_penalty * max(load - search.limits.capacity, 0.0)
    if search.limits.duration < math.inf:
        total += status.time_penalty * max(time - search.limits.duration, 0.0)
    return total


@inline
def enqueue(search: Search, customer: Any) -> None:
    node, status = search.nodes[customer], search.status[0]
    if not node.queued:
        node.queued = True
        tail, size = status.head + status.waiting, customers(search)
        search.buffers[QUEUE, tail - size if tail >= size else tail] = customer
        status.waiting += 1


@inline
def read_route(search: Search, route: Any, out: Nodes) -> int:
    """Writes the route's customers to `out` and returns their number."""
    customer, size = search.nodes[start_of(search, route)].succ, search.routes[route].size
    for k in range(size):
        out[k] = customer
        customer = search.nodes[customer].succ
    return size


@helper
def write_route(search: Search, index: int, visits: Nodes) -> None:
    """Sets a route and all that is cached about it.

    Customers are queued if they have a pair of neighbours that neither parent gave them, and all of
    them if the route is new and pays a penalty.
    """
    nodes, metric, route, status = (
        search.nodes,
        search.metric,
        search.routes[index],
        search.status[0],
    )
    size, depot = len(visits), np.uint32(0)
    node = nodes[start_of(search, index)]
    node.succ = visits[0] if size else depot
    node.to_succ = distance(metric, depot, node.succ)
    length, parents = node.to_succ, 3
    bearing, left, right = nodes[node.succ].bearing, 0, 0
    for k in range(size):
        before, node = node, nodes[visits[k]]
        succ = visits[k + 1] if k + 1 < size else depot
        succ2 = visits[k + 2] if k + 2 < size else depot
        now = links(before.place, succ)
        inherited = (now == node.links_in_first) + 2 * (now == node.links_in_second)
        parents &= inherited
        if now != links(node.pred, node.succ) and not inherited:
            enqueue(search, node.place)
        node.pred, node.succ, node.succ2 = before.place, succ, succ2
        node.route, node.position = index, k + 1
        node.load = before.load + node.demand
        node.time = before.time + before.to_succ + node.service
        _cache_segments(search, node, before.to_succ)
        length += node.to_succ
        turn = wide(np.int16(node.bearing - bearing))
        left, right = min(left, turn), max(right, turn)
    route.bearing, route.spread = bearing + (left + right) // 2, (right - left) // 2
    status.clock += 1
    route.size, route.distance, route.modified = size, length, status.clock
    route.load, route.time = node.load, node.time + node.to_succ
    route.penalty = penalty(search, route.load, route.time)
    route.parents = parents if size else 0
    if route.penalty > 0 and not route.parents:
        for k in range(size):
            enqueue(search, visits[k])


@inline
def _cache_segments(search: Search, node: Any, to_pred: float) -> None:
    metric, follower = search.metric, search.nodes[node.succ]
    node.to_succ = distance(metric, node.place, node.succ)
    node.cut1 = to_pred + node.to_succ
    node.bridge1 = distance(metric, node.pred, node.succ)
    node.cut2 = to_pred + distance(metric, node.succ, node.succ2) if node.succ else -math.inf
    node.bridge2 = distance(metric, node.pred, node.succ2)
    node.demand2 = node.demand + follower.demand
    node.service2 = node.service + node.to_succ + follower.service
