"""Saving a solution without destroying what is already there."""

import itertools
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from routelab.harness.instances.checking import check, fits_stated_cost
from routelab.harness.instances.single import Problem, as_stops
from routelab.harness.instances.sol import DECIMALS, SolutionFile
from routelab.harness.instances.solution_files import form_to_write
from routelab.harness.instances.stops import Stops
from routelab.harness.instances.verify import verify
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, has_content, locked_folder, write_atomically
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import TOLERANCE


def check_replaceable(path: StrPath, stops: Stops) -> None:
    """Refuses, before any work is done, an unknown suffix and a file that must not be replaced."""
    require(
        not has_content(path) or _solution_in(path, stops),
        f"{path}: this file exists, and is no solution of this instance; "
        "remove it or choose another name",
    )
    form_to_write(path, stops)


def save_solution(path: StrPath, instance: Problem, routes: Any) -> Path:
    """Writes a feasible solution as a .sol, .csv or .geojson file, and returns the file's path.

    Only a solution of this instance that is no better is replaced. Anything else is kept, and the
    new solution goes beside it with its cost in the name, as in `X-n101-k25.28986.sol`.
    """
    stops = as_stops(instance)
    form = form_to_write(path, stops)
    verdict = check(stops, routes)
    require(verdict.feasible, f"{path}: the routes are not feasible: {'; '.join(verdict.faults)}")
    assert verdict.cost is not None
    content = form.content(stops, verdict)
    target = Path(path)
    with locked_folder(target.parent):  # several seeds may be racing for one file
        reason = _reason_to_keep(target, stops, verdict.cost)
        if reason:
            target = next(
                name
                for name in names_beside(target, verdict.cost)
                if not name.exists() or (name.is_file() and name.read_bytes() == content)
            )
        write_atomically(target, content)
    if reason:
        say(f"Kept {path}, which {reason}. The new solution is in {target}.")
    return target


def names_beside(path: Path, cost: float) -> Iterator[Path]:
    """a.316.sol, a.316-2.sol, a.316-3.sol, ..."""
    stem = f"{path.stem}.{round(cost, DECIMALS):.12g}"
    yield path.with_name(stem + path.suffix)
    for count in itertools.count(2):
        yield path.with_name(f"{stem}-{count}{path.suffix}")


def _solution_in(path: StrPath, stops: Stops) -> SolutionFile | None:
    """None unless it visits each customer of this instance once."""
    try:
        file = form_to_write(path, stops).read(path, stops)
    except InputError:
        return None
    verdict = verify(stops.instance, file.routes)
    return file if verdict.routes and verdict.status != "invalid" else None


def _reason_to_keep(path: Path, stops: Stops, new_cost: float) -> str | None:
    if not has_content(path):
        return None
    file = _solution_in(path, stops)
    if file is None:
        return "is no solution of this instance"
    if not form_to_write(path, stops).is_plain(path):
        return "holds more than the routes that routelab wrote"
    # A better solution with more routes is worth keeping, whatever this run's fleet limit.
    old = verify(replace(stops.instance, vehicles=None), file.routes)
    if old.cost is None:
        return "was made for other roads"
    if old.feasible and old.cost < new_cost * (1 - TOLERANCE):
        return f"holds a better solution (cost {old.cost:.12g})"
    if not fits_stated_cost(file, old.cost):
        return f"was made for other distances (it states {file.stated_cost:.12g})"
    return None
