"""A step changes the solution in place and notes what it changes. Then it is accepted or undone."""

from typing import Any

import numpy as np

from routelab.solvers.annealing.state import (
    Annealing,
    between,
    count_route,
    depot_of,
    link,
    route_cost,
    site,
)
from routelab.solvers.jit import helper, inline
from routelab.solvers.metric import is_directed

#: A route is summed afresh after this many, before rounding errors come near the tolerance.
_MOST_EDITS = 64


@inline
def begin_step(state: Annealing) -> None:
    status = state.status[0]
    status.touched = status.journal = status.removed = status.anchors = 0


@inline
def note(state: Annealing, node: Any) -> None:
    """To be called before the step writes to a node."""
    status = state.status[0]
    state.journal[status.journal] = state.nodes[node]
    status.journal += np.uint64(1)


@inline
def touch(state: Annealing, index: Any) -> None:
    """To be called before the step changes a route. Its legs to the depot then take insertions."""
    status = state.status[0]
    if not state.routes[index].is_touched:
        state.touched[status.touched] = index
        state.untouched[status.touched] = state.routes[index]
        status.touched += np.uint64(1)
        state.routes[index].is_touched = True
        anchor(state, depot_of(state, index))


@inline
def anchor(state: Annealing, node: Any) -> None:
    status = state.status[0]
    state.anchors[status.anchors] = node
    status.anchors += np.uint64(1)


@helper
def rewrite(state: Annealing, index: Any, start: int, stop: int) -> None:
    """Makes `state.visits[start:stop]` a route."""
    touch(state, index)
    route = state.routes[index]
    route.size = stop - start
    route.load = route.service = route.distance = 0.0
    pred = depot = depot_of(state, index)
    for k in range(start, stop + 1):
        node = state.visits[k] if k < stop else depot
        note(state, pred)
        note(state, node)
        length = between(state, pred, node)
        link(state, pred, node, length)
        state.nodes[node].route = index
        route.load += state.demands[site(state, node)]
        route.service += state.services[site(state, node)]
        route.distance += length
        pred = node


@inline
def cost_change(state: Annealing) -> float:
    """What the step has cost so far."""
    change = 0.0
    for k in range(state.status[0].touched):
        change += route_cost(state, state.routes[state.touched[k]])
        change -= route_cost(state, state.untouched[k])
    return change


@inline
def undo(state: Annealing) -> None:
    status = state.status[0]
    for old in state.journal[: status.journal][::-1]:
        state.nodes[old.number] = old
    for k in range(status.touched):
        state.routes[state.touched[k]] = state.untouched[k]


@helper
def accept(state: Annealing) -> None:
    status = state.status[0]
    for k in range(status.touched):
        index = state.touched[k]
        route = state.routes[index]
        count_route(state, state.untouched[k], -1)
        count_route(state, route, 1)
        route.is_touched = False
        route.edits += 1
        if route.edits == _MOST_EDITS:
            sum_up(state, index)
        if not route.is_stale:
            route.is_stale = True
            state.stale[status.stale] = index
            status.stale += np.uint64(1)
    if status.spare < 0 or state.routes[status.spare].size:
        status.spare = _empty_route(state)
    if _is_best(state):
        _store_best(state)


@helper
def sum_up(state: Annealing, index: Any) -> None:
    """Brings a route's `sums` up to date between two steps, and rids its totals of rounding."""
    route = state.routes[index]
    if not route.edits:
        return
    count_route(state, route, -1)
    node = depot_of(state, index)
    load = service = length = backwards = 0.0
    for position in range(route.size + 1):
        pred = node
        node = state.nodes[pred].succ
        load += state.demands[site(state, node)]
        service += state.services[site(state, node)]
        length += state.nodes[pred].edge_out
        if is_directed(state.metric):
            backwards += between(state, node, pred)
        else:
            backwards = length
        sums = state.sums[node]
        sums.position = position
        sums.load = load
        sums.forwards = length + service
        sums.backwards = backwards + service
    route.load = load
    route.service = service
    route.distance = length
    route.edits = 0
    count_route(state, route, 1)


@inline
def _is_best(state: Annealing) -> bool:
    status = state.status[0]
    is_feasible = status.overloaded + status.overlong == 0
    return is_feasible and status.distance < status.best - state.limits.epsilon


@inline
def _store_best(state: Annealing) -> None:
    status = state.status[0]
    stale = state.stale[: status.stale]
    for index in stale:
        sum_up(state, index)
    if not _is_best(state):  # it was only rounding
        return
    for index in stale:
        state.routes[index].is_stale = False
        node = depot_of(state, index)
        for _ in range(state.routes[index].size + 1):
            state.best[node] = state.nodes[node].succ
            node = state.nodes[node].succ
    status.stale = 0
    status.best = status.distance


@inline
def _empty_route(state: Annealing) -> int:
    if state.status[0].used < len(state.routes):
        for index in range(len(state.routes)):
            if state.routes[index].size == 0:
                return index
    return -1
