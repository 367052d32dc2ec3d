"""Solving many instances for their costs and tours, as training needs them."""

import tempfile
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from routelab.harness.execution.cluster import Cluster
from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.running import run
from routelab.harness.instances.arrays import split_arrays
from routelab.harness.instances.loading import Case
from routelab.harness.registry.listing import DEFAULT_SOLVER
from routelab.harness.results.database import query
from routelab.harness.system.files import blame
from routelab.solvers.instance import Floats, Ints

#: A label need not be punctual.
_TOURS = """
select instance_id, cost, flatten([list_append(route, 0) for route in routes])
from runs where status in ('ok', 'timeout') and cost is not null
"""


class Solutions(NamedTuple):
    """Of N instances, in their order."""

    #: (N,); NaN where no feasible solution was found.
    costs: Floats
    #: (N, longest): customers 1..n, with 0 after each route and as padding.
    tours: Ints


def solve_many(
    depot: ArrayLike,
    locs: ArrayLike,
    demand: ArrayLike,
    capacity: ArrayLike,
    solver: str | Callable[..., Any] = DEFAULT_SOLVER,
    *,
    time: str | float | None = None,
    iterations: int | None = None,
    seed: int = 1,
    distances: str = "exact",
    cluster: Cluster | None = None,
) -> Solutions:
    """Solves N instances of n customers on all cores, and verifies each solution.

    Args:
        depot: (N, 2), as an array or a tensor, like the next three.
        locs: (N, n, 2).
        demand: (N, n).
        capacity: (N,), or one number.
        time: for each instance, as in `solve`.
    """
    instances = []
    for index, arrays in enumerate(split_arrays(*map(_array, (depot, locs, demand, capacity)))):
        with blame(f"instance {index}"):
            instances.append(arrays.instance(distances, None))
    experiment = Experiment(
        instances=instances, solvers=[solver], time=time, iterations=iterations, seeds=[seed]
    )
    with tempfile.TemporaryDirectory(prefix="routelab-") as results:
        run(experiment, results, cluster)
        found = {key: (cost, tour) for key, cost, tour in query(_TOURS, results).fetchall()}
    solutions = [found.get(Case("", instance).id, (np.nan, [])) for instance in instances]
    tours = np.zeros((len(solutions), max(len(tour) for _, tour in solutions)), np.int64)
    for row, (_, tour) in zip(tours, solutions, strict=True):
        row[: len(tour)] = tour
    return Solutions(np.array([cost for cost, _ in solutions]), tours)


def _array(values: Any) -> np.ndarray:
    is_tensor = hasattr(values, "detach")
    return np.asarray(values.detach().cpu() if is_tensor else values)
