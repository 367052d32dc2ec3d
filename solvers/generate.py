"""Random instances by the scheme of Uchoa et al. (2017), section 3."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from routelab.solvers.errors import require, unknown
from routelab.solvers.instance import MAX_CUSTOMERS, Floats, Instance, Ints

DEPOTS = ("central", "eccentric", "random")
POSITIONS = ("random", "clustered", "random-clustered")
#: Positions that are not in the paper, and are never drawn: many clusters of all sizes.
TOWNS = "towns"
DEMANDS = ("unit", "1-10", "5-10", "1-100", "50-100", "quadrant", "many-small")
#: The paper's grid is this wide, for up to as many customers; beyond, the density stays.
_GRID = 1000
_ROUTE_LENGTHS = 3, 6, 25  # the least, likeliest and greatest number of customers per route
_CLUSTER_DECAY = 0.04  # the share of the grid's side over which a seed's pull falls to 1/e
_MOST_DRAWS = 500_000  # points at a time
_TOWN_GRID = 20  # times as fine
_CUSTOMERS_PER_TOWN = 40
_WIDEST_TOWN = 0.05  # of the grid's side, if it held everyone
_OUTSKIRTS = 3  # degrees of freedom of the t distribution around a town's centre


@dataclass(frozen=True)
class Recipe:
    """The attributes of an instance. Those left at None are drawn from the seed."""

    customers: int
    seed: int = 1
    depot: str | None = None
    positions: str | None = None
    demands: str | None = None
    route_length: float | None = None

    def __post_init__(self) -> None:
        require(1 <= self.customers <= MAX_CUSTOMERS, f"customers must be 1 to {MAX_CUSTOMERS:,}")
        require(self.seed >= 0, "the seed must not be negative")
        length = self.route_length
        require(length is None or 1 <= length <= MAX_CUSTOMERS, "route length must be at least 1")
        attributes = {"depot": DEPOTS, "positions": (*POSITIONS, TOWNS), "demands": DEMANDS}
        for name, choices in attributes.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise unknown(name, value, choices)


def generate(recipe: Recipe) -> Instance:
    """The same recipe always gives the same instance."""
    n = recipe.customers
    rng = np.random.default_rng([recipe.seed, n])
    depot, positions, kind = (str(rng.choice(c)) for c in (DEPOTS, POSITIONS, DEMANDS))
    route_length = rng.triangular(*_ROUTE_LENGTHS)
    side = round(_GRID * math.sqrt(max(1, n / _GRID)))
    if recipe.positions == TOWNS:
        side *= _TOWN_GRID
    homes = {"central": [side // 2] * 2, "eccentric": [0, 0], "random": rng.integers(side, size=2)}
    home = np.array([homes[recipe.depot or depot]])
    if recipe.positions == TOWNS:
        points = np.vstack([home, _towns(rng, n, side)])
    else:
        points = _place(rng, home, n, side, recipe.positions or positions)
    demands = _demands(rng, recipe.demands or kind, points[1:] < side / 2)
    capacity = math.ceil((recipe.route_length or route_length) * demands.mean())
    return Instance(np.append(0, demands), max(capacity, demands.max()), coordinates=points)


def _place(rng: np.random.Generator, points: Ints, n: int, side: int, positions: str) -> Floats:
    """Adds n distinct grid points: scattered ones first, then those attracted to cluster seeds."""
    clustered = {"random": 0, "clustered": n, "random-clustered": n // 2}[positions]
    seeds = min(clustered, int(rng.integers(3, 9)))
    scattered = 1 + n - clustered + seeds
    while len(points) <= n:
        fresh = rng.integers(side + 1, size=(min(4 * n + 100, _MOST_DRAWS), 2))
        goal = scattered
        if len(points) >= scattered:
            goal = n + 1
            to_seeds = cdist(fresh, points[scattered - seeds : scattered])
            pull = np.exp(-to_seeds / (_CLUSTER_DECAY * side))
            fresh = fresh[rng.random(len(fresh)) < pull.sum(axis=1)]
        points = np.vstack([points, fresh])
        first = np.unique(points @ [side + 1, 1], return_index=True)[1]
        points = points[np.sort(first)[:goal]]
    return points.astype(np.float64)


def _towns(rng: np.random.Generator, n: int, side: int) -> Floats:
    """The sizes of the towns follow Zipf's law, and their areas their sizes."""
    shares = 1 / np.arange(1, n // _CUSTOMERS_PER_TOWN + 2)
    shares /= shares.sum()
    centres = rng.uniform(0, side, (len(shares), 2))
    town = rng.choice(len(shares), n, p=shares)
    widths = _WIDEST_TOWN * side * np.sqrt(shares[town, None])
    return np.round(centres[town] + widths * rng.standard_t(_OUTSKIRTS, (n, 2)))


def _demands(rng: np.random.Generator, kind: str, low_half: np.ndarray) -> Ints:
    n = len(low_half)
    if kind == "unit":
        return np.ones(n, dtype=np.int64)
    if kind == "quadrant":
        even = low_half[:, 0] == low_half[:, 1]
        return np.where(even, rng.integers(51, 101, n), rng.integers(1, 51, n))
    if kind == "many-small":
        small = rng.random(n) < rng.uniform(0.7, 0.95)
        return np.where(small, rng.integers(1, 11, n), rng.integers(50, 101, n))
    low, high = map(int, kind.split("-"))
    return rng.integers(low, high + 1, n)
