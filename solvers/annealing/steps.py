"""The annealing loop: reconnect, ruin, recreate, and accept or undo."""

import math

import numpy as np

from routelab.solvers.annealing.centres import choose_centre
from routelab.solvers.annealing.journal import (
    accept,
    anchor,
    begin_step,
    cost_change,
    rewrite,
    undo,
)
from routelab.solvers.annealing.reconnect import reconnect
from routelab.solvers.annealing.recreate import recreate
from routelab.solvers.annealing.ruin import ruin
from routelab.solvers.annealing.state import Annealing, depot_of
from routelab.solvers.arrays import Int32Vector, NodeVector
from routelab.solvers.jit import kernel, wide
from routelab.solvers.metric import distance
from routelab.solvers.rng import uniform


@kernel
def anneal(
    state: Annealing, steps: int, temperature: float, removed: float, load_penalty: float
) -> None:
    """Takes `steps` steps, each of which removes about `removed` customers around a random one."""
    status = state.status[0]
    for _ in range(steps):
        status.step += 1
        centre = choose_centre(state)
        status.load_penalty = load_penalty * state.traits[centre].strictness
        status.slack_reward = status.packing * temperature * state.radii[centre]
        begin_step(state)
        if reconnect(state, centre):
            accept(state)
            begin_step(state)
        if status.spare >= 0:
            anchor(state, depot_of(state, status.spare))
        threshold = -temperature * state.traits[centre].heat * math.log(1.0 - uniform(state.rng))
        ruin(state, centre, removed)
        if recreate(state, centre, threshold - cost_change(state)):
            accept(state)
        else:
            undo(state)
        status.load_ok += status.overloaded == 0
        status.time_ok += status.overlong == 0
        status.overloads += status.overloaded


@kernel
def measure_neighbours(state: Annealing) -> None:
    """Fills `near_lengths`."""
    for customer in range(1, len(state.demands)):
        for k in range(state.near_lengths.shape[1]):
            other = state.near[customer, k + 1]
            state.near_lengths[customer, k] = distance(state.metric, customer, other)


@kernel
def load(state: Annealing, cuts: Int32Vector) -> None:
    """Makes `state.visits[cuts[r] : cuts[r + 1]]` the routes of a new state."""
    state.status[0].best = math.inf
    state.status[0].spare = -1
    last = len(cuts) - 1
    for index in range(len(state.routes)):
        start = wide(cuts[min(index, last)])
        stop = wide(cuts[min(index + 1, last)])
        state.status[0].journal = 0  # this is never undone
        rewrite(state, np.uint32(index), start, stop)
    accept(state)


@kernel
def unload(state: Annealing, successors: NodeVector, cuts: Int32Vector) -> int:
    """The inverse of `load`, for routes given by each node's successor. Returns their number."""
    count = end = 0
    for index in range(len(state.routes)):
        depot = depot_of(state, index)
        node = successors[depot]
        while node != depot:
            state.visits[end] = node
            end += 1
            node = successors[node]
        if end > cuts[count]:
            count += 1
            cuts[count] = end
    return count
