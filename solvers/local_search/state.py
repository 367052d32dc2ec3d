"""The solution under search: its arrays, and the one function that rewrites a route.

Customers are nodes 1..n. Route r starts at a node of its own, n + 1 + r, which stands at the depot,
so that "after the depot" is a place like any other. `pred` and `succ` name places, with 0 for the
depot, so that they index the metric directly.
"""

import math
from typing import Annotated, Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from routelab.solvers.arrays import FloatVector, Layout, NodeMatrix, NodeVector, Records
from routelab.solvers.instance import Instance, Ints, Nodes
from routelab.solvers.jit import helper, inline, slicing, wide
from routelab.solvers.limits import Limits, make_limits
from routelab.solvers.metric import Metric, distance, is_directed, make_metric
from routelab.solvers.penalties import PENALTY_FIELDS, penalty
from routelab.solvers.rng import Rng, make_rng

_HALF_TURN = 32767  # as a bearing
_NODE_BITS = 21  # enough for the number of any customer
#: The bits of a route's `parents`.
_IN_FIRST, _IN_SECOND = 1, 2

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
        ("bearing", "i2"),  # from the depot, in 65,536ths of a turn, so that differences wrap
        ("queued", "?"),
        ("links_in_first", "i8"),  # its two neighbours in each parent, as `links` packs them
        ("links_in_second", "i8"),
        ("time_back", "f8"),  # `time` when driven backwards; only for a directed metric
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
        ("parents", "i8"),  # a bit for each parent that has exactly this route
        ("angle", "f8"),  # of its barycentre
        ("bearing", "i2"),  # the middle of the sector that it covers, and half its width
        ("spread", "i4"),
        ("time_back", "f8"),  # as for a node
    ],
    align=True,
)
STATUS = np.dtype(
    [
        *PENALTY_FIELDS,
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
    nodes: Annotated[Records, Layout(NODE)]  # (n + 1 + vehicles,)
    routes: Annotated[Records, Layout(ROUTE)]  # (vehicles,)
    status: Annotated[Records, Layout(STATUS)]  # (1,)
    #: The neighbours of u are `neighbours[neighbours[u] : neighbours[u + 1]]`, nearest first.
    neighbours: NodeVector
    queue: NodeVector  # (n,) a ring of the customers that have moves to try
    scratch: NodeMatrix  # (SCRATCH_ROWS, n + 2)
    edges: FloatVector  # (n + 2,) scratch space
    insertions: Annotated[Records, Layout(INSERTION)]  # (n + 1,)
    rng: Rng


#: The rows of `scratch`. They share an array, since every array adds to the cost of each call.
VISITS_A = 0  # the customers of a route
VISITS_B = 1  # those of a second one
NEW_VISITS = 2  # those of a route that a move is putting together
MOVERS_A = 3  # those of the first route that SWAP* may move
MOVERS_B = 4
ROUTE_LIST = 5  # numbers of routes
SCRATCH_ROWS = 6


def make_search(instance: Instance, near: Ints) -> Search:
    """Row c - 1 of `near` holds the customers that c tries moves with, the likeliest first."""
    n = instance.customers
    limits = make_limits(instance)
    nodes = np.zeros(n + 1 + limits.vehicles, NODE)
    nodes["place"][: n + 1] = np.arange(n + 1)
    nodes["demand"][: n + 1] = instance.demands
    nodes["service"][: n + 1] = instance.service_times
    nodes["route"][n + 1 :] = np.arange(limits.vehicles)
    nodes["cut1"] = nodes["cut2"] = -math.inf
    if (offsets := instance.offsets) is not None:
        nodes["x"][: n + 1], nodes["y"][: n + 1] = offsets.T
        nodes["bearing"] = np.arctan2(nodes["y"], nodes["x"]) / math.pi * _HALF_TURN
    return Search(
        metric=make_metric(instance),
        limits=limits,
        nodes=nodes,
        routes=np.zeros(limits.vehicles, ROUTE),
        status=np.zeros(1, STATUS),
        neighbours=_mutual_neighbours(near),
        queue=np.zeros(n, np.uint32),
        scratch=np.zeros((SCRATCH_ROWS, n + 2), np.uint32),
        edges=np.zeros(n + 2),
        insertions=np.zeros(n + 1, INSERTION),
        rng=make_rng(0),
    )


def _mutual_neighbours(near: Ints) -> Nodes:
    """u and v are neighbours if either is listed for the other."""
    n, count = near.shape
    size = n + 1
    rows = np.repeat(np.arange(1, size), count)
    closeness = np.tile(count - np.arange(count), n)
    graph = csr_array((closeness, (rows, near.ravel())), shape=(size, size))
    graph = graph + graph.T
    owners = np.repeat(np.arange(size), np.diff(graph.indptr))
    # One integer for each entry sorts by owner, then by remoteness, then by neighbour.
    remoteness = 2 * count - graph.data
    keys = np.sort((owners << 2 * _NODE_BITS) | (remoteness << _NODE_BITS) | graph.indices)
    neighbours = keys & (2**_NODE_BITS - 1)
    return np.append(graph.indptr + size + 1, neighbours).astype(np.uint32)


@inline
def customers(search: Search) -> int:
    return len(search.insertions) - 1


@inline
def start_of(search: Search, route: Any) -> Any:
    return np.uint32(len(search.insertions) + route)


@inline
def links(search: Search, pred: Any, succ: Any) -> int:
    """A customer's two neighbours as one number. Their order counts only on a directed metric."""
    if is_directed(search.metric):
        return int(np.int64(pred) << 32 | np.int64(succ))
    return int(np.int64(min(pred, succ)) << 32 | np.int64(max(pred, succ)))


@inline
def enqueue(search: Search, customer: Any) -> None:
    node = search.nodes[customer]
    status = search.status[0]
    if not node.queued:
        node.queued = True
        tail = status.head + status.waiting
        size = customers(search)
        search.queue[tail - size if tail >= size else tail] = customer
        status.waiting += 1


@slicing
def read_route(search: Search, route: Any, out: Nodes) -> Nodes:
    """Writes the route's customers to the start of `out`, and returns that part."""
    customer = search.nodes[start_of(search, route)].succ
    size = search.routes[route].size
    for k in range(size):
        out[k] = customer
        customer = search.nodes[customer].succ
    return out[:size]


@helper
def write_route(search: Search, index: int, visits: Nodes) -> None:
    """Sets a route and all that is cached about it.

    Customers are queued if they have a pair of neighbours that neither parent gave them, and all of
    them if the route is new and pays a penalty.
    """
    nodes = search.nodes
    status = search.status[0]
    size = len(visits)
    depot = np.uint32(0)
    node = nodes[start_of(search, index)]
    node.succ = visits[0] if size else depot
    node.to_succ = distance(search.metric, depot, node.succ)
    length = node.to_succ
    parents = _IN_FIRST | _IN_SECOND
    bearing = nodes[node.succ].bearing
    left = right = 0
    for k in range(size):
        before, node = node, nodes[visits[k]]
        succ = visits[k + 1] if k + 1 < size else depot
        succ2 = visits[k + 2] if k + 2 < size else depot
        now = links(search, before.place, succ)
        inherited = _IN_FIRST * (now == node.links_in_first)
        inherited += _IN_SECOND * (now == node.links_in_second)
        parents &= inherited
        if now != links(search, node.pred, node.succ) and not inherited:
            enqueue(search, node.place)
        node.pred, node.succ, node.succ2 = before.place, succ, succ2
        node.route, node.position = index, k + 1
        node.load = before.load + node.demand
        node.time = before.time + before.to_succ + node.service
        if is_directed(search.metric):
            way_back = distance(search.metric, node.place, before.place)
            node.time_back = before.time_back + way_back + node.service
        _cache_segments(search, node, before.to_succ)
        length += node.to_succ
        turn = wide(np.int16(node.bearing - bearing))
        left, right = min(left, turn), max(right, turn)
    status.clock += 1
    route = search.routes[index]
    route.modified = status.clock
    route.bearing = bearing + (left + right) // 2
    route.spread = (right - left) // 2
    route.size = size
    route.distance = length
    route.load = node.load
    route.time = node.time + node.to_succ
    if is_directed(search.metric):
        route.time_back = node.time_back + distance(search.metric, depot, node.place)
    route.penalty = penalty(search, route.load, route.time)
    route.parents = parents if size else 0
    if route.penalty > 0 and not route.parents:
        for k in range(size):
            enqueue(search, visits[k])


@inline
def _cache_segments(search: Search, node: Any, to_pred: float) -> None:
    metric = search.metric
    follower = search.nodes[node.succ]
    node.to_succ = distance(metric, node.place, node.succ)
    node.cut1 = to_pred + node.to_succ
    node.bridge1 = distance(metric, node.pred, node.succ)
    node.cut2 = to_pred + distance(metric, node.succ, node.succ2) if node.succ else -math.inf
    node.bridge2 = distance(metric, node.pred, node.succ2)
    node.demand2 = node.demand + follower.demand
    node.service2 = node.service + node.to_succ + follower.service
