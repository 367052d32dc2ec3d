"""Checking one solution."""

import os
from dataclasses import replace

from routelab.harness.instances.loading import read_instance
from routelab.harness.instances.sol import SolutionFile, read_solution
from routelab.harness.instances.verify import Verdict, verify
from routelab.harness.system.files import StrPath
from routelab.solvers.instance import Instance, Routes


def as_instance(instance: Instance | StrPath) -> Instance:
    return instance if isinstance(instance, Instance) else read_instance(instance)


def as_routes(solution: Routes | StrPath) -> Routes:
    return read_solution(solution).routes if isinstance(solution, str | os.PathLike) else solution


def check(instance: Instance | StrPath, solution: Routes | StrPath) -> Verdict:
    """Recomputes the cost and feasibility of routes, or of a .sol file.

    A file that states another cost gets a fault that says so, and can still be feasible.

    >>> from routelab import Instance
    >>> line = Instance([0, 2, 2], 3, coordinates=[[0, 0], [3, 0], [7, 0]])
    >>> check(line, [[1, 2]]).faults
    ('route 1 has load 4, above the capacity 3',)
    """
    file = (
        read_solution(solution)
        if isinstance(solution, str | os.PathLike)
        else SolutionFile(solution)
    )
    verdict = verify(as_instance(instance), file.routes)
    if file.stated_cost is not None and verdict.cost is not None:
        # Published fractional costs were often summed in single precision.
        slack = 0.501 * 10.0**-file.decimals + (1e-6 * verdict.cost if file.decimals else 0)
        if abs(file.stated_cost - verdict.cost) > slack:
            fault = (
                f"the file states {file.stated_cost:.12g}, but the routes cost {verdict.cost:.12g}"
            )
            return replace(verdict, faults=(*verdict.faults, fault))
    return verdict
