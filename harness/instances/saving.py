"""Saving a solution without destroying what is already there."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from routelab.harness.instances.checking import as_instance, fits_stated_cost
from routelab.harness.instances.sol import format_solution, read_solution, write_solution
from routelab.harness.instances.verify import verify
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, has_content, locked_folder
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import TOLERANCE, Instance


def check_replaceable(path: StrPath, instance: Instance) -> None:
    """Refuses, before any work is done, a file that no solution of this instance could replace."""
    require(
        not has_content(path) or _holds_solution(path, instance),
        f"{path}: this file exists, and is no solution of this instance; "
        "remove it or choose another name",
    )


def save_solution(path: StrPath, instance: Instance | StrPath, routes: Any) -> Path:
    """Writes a feasible solution as a .sol file, and returns the file's path.

    Only a solution of this instance that is no better is replaced. Anything else is kept, and the
    new solution goes beside it with its cost in the name, as in `X-n101-k25.28986.sol`.
    """
    problem = as_instance(instance)
    verdict = verify(problem, routes)
    require(verdict.feasible, f"{path}: the routes are not feasible: {'; '.join(verdict.faults)}")
    assert verdict.cost is not None
    target = Path(path)
    with locked_folder(target.parent):  # several seeds may be racing for one file
        reason = _reason_to_keep(target, problem, verdict.cost)
        if reason:
            content = format_solution(verdict.routes, verdict.cost).encode()
            target = next(
                name
                for name in names_beside(target, verdict.cost)
                if not name.exists() or (name.is_file() and name.read_bytes() == content)
            )
        write_solution(target, verdict.routes, verdict.cost)
    if reason:
        say(f"Kept {path}, which {reason}. The new solution is in {target}.")
    return target


def names_beside(path: Path, cost: float) -> Iterator[Path]:
    """a.316.sol, a.316-2.sol, a.316-3.sol, ..."""
    stem = f"{path.stem}.{round(cost, 6):.12g}"
    yield path.with_name(stem + path.suffix)
    for count in itertools.count(2):
        yield path.with_name(f"{stem}-{count}{path.suffix}")


def _holds_solution(path: StrPath, instance: Instance) -> bool:
    try:
        verdict = verify(instance, read_solution(path, instance.customers).routes)
    except InputError:
        return False
    return bool(verdict.routes) and verdict.status != "invalid"


def _reason_to_keep(path: Path, instance: Instance, new_cost: float) -> str | None:
    if not has_content(path):
        return None
    if not _holds_solution(path, instance):
        return "is no solution of this instance"
    file = read_solution(path, instance.customers)
    # A better solution with more routes is worth keeping, whatever this run's fleet limit.
    old = verify(replace(instance, vehicles=None), file.routes)
    if old.cost is None:
        return "was made for other roads"
    if old.feasible and old.cost < new_cost * (1 - TOLERANCE):
        return f"holds a better solution (cost {old.cost:.12g})"
    if not fits_stated_cost(file, old.cost):
        return f"was made for other distances (it states {file.stated_cost:.12g})"
    return None
