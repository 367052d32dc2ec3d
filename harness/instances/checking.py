"""Checking one solution."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from routelab.harness.instances.single import Problem, as_stops
from routelab.harness.instances.sol import SolutionFile
from routelab.harness.instances.solution_files import read_routes
from routelab.harness.instances.verify import Verdict, verify
from routelab.solvers.instance import GREAT_CIRCLE, Instance

#: Published fractional costs were often summed in single precision.
_SUMMING_ERROR = 1e-6
#: In units of the last digit that is stated.
_ROUNDING_ERROR = 0.501


def check(instance: Problem, solution: Any) -> Verdict:
    """Recomputes the cost and feasibility of routes, a flat tour, or a .sol, .csv or .geojson file.

    A file that states another cost gets a fault that says so, and can still be feasible.

    >>> from routelab import Instance
    >>> line = Instance([0, 2, 2], 3, coordinates=[[0, 0], [3, 0], [7, 0]])
    >>> check(line, [[1, 2]]).faults
    ('route 1 has load 4, above the capacity 3',)
    >>> check(line, [1, 0, 2, 0, 0]).cost
    20.0
    """
    stops = as_stops(instance)
    if isinstance(solution, str | os.PathLike):
        verdict = _check_file(stops.instance, read_routes(solution, stops))
    else:
        verdict = verify(stops.instance, solution)
    return replace(verdict, faults=tuple(map(stops.with_ids, verdict.faults)))


def _check_file(problem: Instance, file: SolutionFile) -> Verdict:
    verdict = verify(problem, file.routes)
    if fits_stated_cost(file, verdict.cost):
        return verdict
    fault = f"the file states {file.stated_cost:.12g}, but the routes cost {verdict.cost:.12g}"
    for distances, other in _other_conventions(problem).items():
        if fits_stated_cost(file, verify(other, file.routes).cost):
            fault += f"; the stated cost fits {distances} distances (--distances {distances})"
    return replace(verdict, faults=(*verdict.faults, fault))


def fits_stated_cost(file: SolutionFile, cost: float | None) -> bool:
    """False only if the file states another cost."""
    if file.stated_cost is None or cost is None:
        return True
    slack = _ROUNDING_ERROR * 10.0**-file.decimals
    if file.decimals:
        slack += _SUMMING_ERROR * cost
    return abs(file.stated_cost - cost) <= slack


def _other_conventions(instance: Instance) -> dict[str, Instance]:
    """The instance under each other value of `--distances`, without its duration limit."""
    if instance.distances == GREAT_CIRCLE:
        return {}
    unlimited = replace(instance, duration_limit=None)
    if instance.matrix is not None:
        return {"round": replace(unlimited, matrix=np.floor(instance.matrix + 0.5))}
    return {
        distances: replace(unlimited, distances=distances)
        for distances in ("round", "exact")
        if distances != instance.distances
    }
