"""Where to compute."""

import os
from dataclasses import dataclass

from routelab.harness.execution.ray_session import ray_is_running
from routelab.harness.system.machine import cores
from routelab.solvers.errors import require


@dataclass(frozen=True)
class Cluster:
    """Where to compute.

    Args:
        workers: cores to use; by default all that the process may use, by its affinity, its cgroups
            and its Slurm job. With 1 and no address, Ray is not started.
        address: of a Ray cluster to join; by default `$RAY_ADDRESS`, if that is set.
        nodes: how many nodes to wait for before starting.
        memory: the gigabytes that one task may use; by default 80% of what its node allows us.
    """

    workers: int | None = None
    address: str | None = None
    nodes: int = 1
    memory: float | None = None

    def __post_init__(self) -> None:
        require(self.workers is None or self.workers >= 1, "workers must be at least 1")
        require(self.memory is None or self.memory > 0, "the memory limit must be positive")

    @property
    def remote(self) -> str | None:
        return self.address or os.environ.get("RAY_ADDRESS")

    @property
    def is_serial(self) -> bool:
        if self.remote:
            return False
        if self.workers is None:
            return cores() == 1 and not ray_is_running()
        return self.workers == 1
