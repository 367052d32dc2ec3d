"""Road-like instances: the customers of `generate`, and the quickest ways between them in a town.

The town is a grid of unevenly spaced streets. Most are one-way, and a few are fast roads. Travel
times are whole numbers, so the same recipe gives the same matrix on every machine.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from routelab.solvers.errors import require
from routelab.solvers.generate import Recipe, generate
from routelab.solvers.instance import MAX_MATRIX_NODES, Floats, Instance, Ints

_BLOCK_SIDES = 15, 45  # the least and greatest gap between streets, on a grid that is 1,000 wide
_FAST_SHARE = 0.12
_ONE_WAY_SHARE = 0.7  # of the streets that are not fast roads
#: Time per unit of length.
_FAST_PACE = 1
_STREET_PACES = 2, 3
_DRIVEWAY_PACE = 2
_SOURCES_AT_A_TIME = 256  # bounds the memory of Dijkstra's table


@dataclass(frozen=True)
class RoadRecipe(Recipe):
    """As for the plane, up to the size that a matrix may have."""

    def __post_init__(self) -> None:
        super().__post_init__()
        most = MAX_MATRIX_NODES - 1
        require(self.customers <= most, f"on roads, customers must be 1 to {most:,}")


@dataclass(frozen=True)
class _Street:
    """A straight street across the whole town."""

    #: 0 if x is the same all along it, 1 if y is.
    fixed_axis: int
    position: int
    pace: int
    #: Whether one may drive towards greater coordinates, and towards smaller ones.
    up: bool
    down: bool


def generate_roads(recipe: RoadRecipe) -> Instance:
    """The instance that `generate` makes of this recipe, with travel times for its distances."""
    plane = generate(recipe)
    assert plane.coordinates is not None
    points = plane.coordinates.astype(np.int64)
    rng = np.random.default_rng([recipe.seed, recipe.customers, 1])
    streets = [street for axis in (0, 1) for street in _streets(rng, axis, int(points.max()))]
    gates = _nearest_kerbs(points, streets)
    driveways = _DRIVEWAY_PACE * np.abs(points - gates).sum(axis=1)
    times = _quickest_ways(gates, streets) + driveways + driveways[:, None]
    return replace(plane, matrix=times)


def _streets(rng: np.random.Generator, axis: int, side: int) -> list[_Street]:
    """Parallel streets. The outer two are two-way, so every place can reach every other."""
    positions = [0]
    while positions[-1] <= side:
        positions.append(positions[-1] + int(rng.integers(*_BLOCK_SIDES, endpoint=True)))
    streets = []
    for position in positions:
        is_fast = rng.random() < _FAST_SHARE
        is_outer = position in (positions[0], positions[-1])
        is_one_way = rng.random() < _ONE_WAY_SHARE and not is_fast and not is_outer
        goes_up = bool(rng.integers(2))
        pace = _FAST_PACE if is_fast else int(rng.choice(_STREET_PACES))
        up = goes_up or not is_one_way
        down = not goes_up or not is_one_way
        streets.append(_Street(axis, position, pace, up, down))
    return streets


def _positions(streets: list[_Street], axis: int) -> Ints:
    return np.array([street.position for street in streets if street.fixed_axis == axis])


def _nearest_kerbs(points: Ints, streets: list[_Street]) -> Ints:
    """For each point, the nearest point of any street."""
    steps = np.zeros_like(points)
    for axis in (0, 1):
        offsets = _positions(streets, axis) - points[:, axis, None]
        steps[:, axis] = offsets[np.arange(len(points)), np.abs(offsets).argmin(axis=1)]
    steps[np.arange(len(points)), np.abs(steps).argmax(axis=1)] = 0
    return points + steps


def _quickest_ways(gates: Ints, streets: list[_Street]) -> Floats:
    """The travel time from each of these points on the streets to each other."""
    crossings = list(itertools.product(_positions(streets, 0), _positions(streets, 1)))
    places, node_of = np.unique(np.vstack([gates, crossings]), axis=0, return_inverse=True)
    graph = _graph(places, streets)
    stops = node_of[: len(gates)]
    batches = np.split(stops, range(_SOURCES_AT_A_TIME, len(stops), _SOURCES_AT_A_TIME))
    return np.vstack([dijkstra(graph, indices=batch)[:, stops] for batch in batches])


def _graph(places: Ints, streets: list[_Street]) -> csr_array:
    """Arcs between neighbouring places of each street. `places` are sorted by x, then by y."""
    arcs = []
    for street in streets:
        nodes = np.flatnonzero(places[:, street.fixed_axis] == street.position)
        times = street.pace * np.diff(places[nodes, 1 - street.fixed_axis])
        if street.up:
            arcs.append([nodes[:-1], nodes[1:], times])
        if street.down:
            arcs.append([nodes[1:], nodes[:-1], times])
    tails, heads, times = np.hstack(arcs)
    return csr_array((times, (tails, heads)), shape=(len(places), len(places)))
