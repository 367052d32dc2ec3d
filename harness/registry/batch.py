"""What a function that solves many instances at once is given."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from routelab.solvers.instance import Floats, Instance


class InstanceBatch(Sequence[Instance]):
    """Instances of one size, and their arrays stacked. Node 0 is the depot."""

    def __init__(self, instances: Sequence[Instance]) -> None:
        self._instances = list(instances)
        self.customers = instances[0].customers
        #: (batch, n + 1)
        self.demands: Floats = np.stack([instance.demands for instance in instances])
        #: (batch,)
        self.capacity: Floats = np.array([instance.capacity for instance in instances])
        points = [
            instance.coordinates for instance in instances if instance.coordinates is not None
        ]
        #: (batch, n + 1, 2); None if an instance has only a matrix.
        self.coordinates: Floats | None = (
            np.stack(points) if len(points) == len(instances) else None
        )

    @cached_property
    def distance_matrices(self) -> Floats:
        """(batch, n + 1, n + 1), computed when first asked for."""
        return np.stack([instance.distance_matrix() for instance in self._instances])

    def __len__(self) -> int:
        return len(self._instances)

    def __getitem__(self, index: Any) -> Any:
        return self._instances[index]
