"""The test sets of learned routing, by the recipe of Kool et al. (2019)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from routelab.harness.instances.arrays import Arrays, require_size
from routelab.solvers.errors import InputError, require

_SEED = 1234
_MAX_DEMAND = 9


class _Standard(NamedTuple):
    instances: int
    capacity: int


#: By customers: Kool et al.'s sets up to 100, and those of Hottung et al.'s NDS above.
_STANDARD = {
    20: _Standard(10_000, 30),
    50: _Standard(10_000, 40),
    100: _Standard(10_000, 50),
    500: _Standard(128, 100),
    1000: _Standard(100, 200),
    2000: _Standard(100, 300),
}


@dataclass(frozen=True)
class Uniform:
    """Points in the unit square and demands of 1 to 9. Every instance depends on `count`."""

    customers: int = 100
    count: int | None = None
    capacity: int | None = None
    seed: int = _SEED

    def __post_init__(self) -> None:
        require(self.customers >= 1, "customers must be at least 1")
        require(self.count is None or self.count >= 1, "count must be at least 1")
        require(0 <= self.seed < 2**32, f"seed must be from 0 to {2**32 - 1}")

    def _size(self) -> _Standard:
        if self.count is not None and self.capacity is not None:
            return _Standard(self.count, self.capacity)
        if self.customers not in _STANDARD:
            raise InputError(
                f"give count= and capacity=, since there is no standard set of {self.customers} "
                f"customers, only of {', '.join(map(str, _STANDARD))}"
            )
        standard = _STANDARD[self.customers]
        capacity = standard.capacity if self.capacity is None else self.capacity
        return _Standard(self.count or standard.instances, capacity)

    @property
    def name(self) -> str:
        """`uniform100`, followed by whatever differs from the standard set."""
        size = self._size()
        standard = _STANDARD.get(self.customers, _Standard(0, 0))
        name = f"uniform{self.customers}"
        if size.instances != standard.instances:
            name += f"-count{size.instances}"
        if size.capacity != standard.capacity:
            name += f"-capacity{size.capacity}"
        if self.seed != _SEED:
            name += f"-seed{self.seed}"
        return name

    def draw(self) -> list[Arrays]:
        count, capacity = self._size()
        require_size(count, count * self.customers)
        random = np.random.RandomState(self.seed)
        depots = random.uniform(size=(count, 2))
        points = random.uniform(size=(count, self.customers, 2))
        demands = random.randint(1, _MAX_DEMAND + 1, size=(count, self.customers))
        return list(map(Arrays, depots, points, demands, np.full(count, capacity)))
