"""The annealing loop: reconnect, ruin, recreate, and accept or undo."""

import math
from typing import Any

import numpy as np

from routelab.solvers.annealing.reconnect import reconnect
from routelab.solvers.annealing.recreate import recreate
from routelab.solvers.annealing.ruin import ruin
from routelab.solvers.annealing.state import (
    ACCEPTED,
    BEST,
    CURRENT,
    Annealing,
    copy_route,
    refresh,
    touch,
)
from routelab.solvers.arrays import Int32Vector, NodeVector
from routelab.solvers.jit import helper, inline, kernel
from routelab.solvers.metric import is_missing, shorter_way
from routelab.solvers.rng import below, uniform

_WINDOW = 1000  # customers
_STEPS_TO_SLIDE = 4  # by one customer; a reconnection counts as a step too


@kernel
def anneal(state: Annealing, steps: int, temperature: float, removed: float) -> None:
    """Takes `steps` steps, each of which removes about `removed` customers around a random one."""
    status = state.status[0]
    for _ in range(steps):
        centre = _draw_centre(state)
        radius = shorter_way(state.metric, 0, centre)
        if not is_missing(state.metric, radius):
            status.slack_reward = status.packing * temperature * radius
        _begin_step(state)
        if reconnect(state, centre):
            _accept(state)
        _begin_step(state)
        threshold = -temperature * math.log(1.0 - uniform(state.rng))
        if recreate(state, threshold - ruin(state, centre, removed)):
            _accept(state)
        else:
            for index in state.touched[: status.touched]:
                copy_route(state, index, ACCEPTED, CURRENT)
        status.load_ok += status.overloaded == 0
        status.time_ok += status.overlong == 0


@inline
def _draw_centre(state: Annealing) -> Any:
    """A random customer from a window that slides over them all, and fits into the CPU's cache."""
    n = len(state.customers) - 1
    first = state.status[0].step // _STEPS_TO_SLIDE
    return np.uint32(1 + (first + below(state.rng, min(n, _WINDOW))) % n)


@inline
def _begin_step(state: Annealing) -> None:
    status = state.status[0]
    status.step += 1
    status.touched = status.removed = 0


@kernel
def load(state: Annealing, tour: NodeVector, cuts: Int32Vector) -> None:
    """Makes the routes tour[cuts[r] : cuts[r + 1]] the current solution, and forgets the best."""
    _begin_step(state)
    state.status[0].best = math.inf
    state.status[0].spare = -1
    for r in range(state.routes.shape[1]):
        size = cuts[r + 1] - cuts[r] if r + 1 < len(cuts) else 0
        for k in range(size):
            state.visits[CURRENT, r, k] = tour[cuts[r] + k]
        state.routes[CURRENT, r].size = size
        touch(state, r)
    _accept(state)


@helper
def _accept(state: Annealing) -> None:
    status = state.status[0]
    for index in state.touched[: status.touched]:
        route = state.routes[CURRENT, index]
        refresh(state, index, route.size)  # sums afresh, so that rounding errors cannot build up
        _count(state, state.routes[ACCEPTED, index], -1)
        _count(state, route, 1)
        copy_route(state, index, CURRENT, ACCEPTED)
        if not route.is_stale:
            route.is_stale = 1
            state.stale[status.stale] = index
            status.stale += 1
    if status.spare < 0 or state.routes[CURRENT, status.spare].size:
        status.spare = _empty_route(state)
    feasible = status.overloaded + status.overlong == 0
    if feasible and status.distance < status.best - state.limits.epsilon:
        _store_best(state)


@inline
def _store_best(state: Annealing) -> None:
    status = state.status[0]
    for index in state.stale[: status.stale]:
        copy_route(state, index, ACCEPTED, BEST)
        state.routes[CURRENT, index].is_stale = 0
    status.stale = 0
    status.best = status.distance


@inline
def _count(state: Annealing, route: Any, sign: int) -> None:
    """Adds a route to the totals of the solution, or with a sign of -1 takes it out."""
    status = state.status[0]
    status.distance += sign * route.distance
    status.used += sign * (route.size > 0)
    status.overloaded += sign * (route.load > state.limits.capacity)
    status.overlong += sign * (route.distance + route.service > state.limits.duration)


@inline
def _empty_route(state: Annealing) -> int:
    if state.status[0].used < state.routes.shape[1]:
        for index in range(state.routes.shape[1]):
            if state.routes[CURRENT, index].size == 0:
                return index
    return -1
