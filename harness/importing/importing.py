"""Importing solutions, or costs alone."""

import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.places import store_places
from routelab.harness.importing import solutions
from routelab.harness.importing.costs import reported_rows
from routelab.harness.importing.storing import store_rows
from routelab.harness.instances.arrays import read_tours
from routelab.harness.instances.solution_files import holds_routes
from routelab.harness.instances.sources import cases_as_listed
from routelab.harness.instances.stop_table import TableSettings
from routelab.harness.results.store import Row
from routelab.harness.system.files import StrPath, blame
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance

_ARRAYS = (".npy", ".npz", ".pkl")
_SHEETS = (".csv", ".tsv", ".txt")


class Imported(NamedTuple):
    """What an import held, in runs."""

    solvers: list[str]
    total: int
    #: Those that the results lacked.
    added: int
    #: Those whose routes are infeasible or invalid.
    failed: int


def import_results(
    source: Any,
    name: str | None = None,
    instances: StrPath | Instance | Sequence[StrPath | Instance] = (),
    results: StrPath = "results",
    *,
    seconds: float | None = None,
    total_seconds: float | None = None,
    hardware: str | None = None,
    passmark: float | None = None,
    reference_passmark: float = 2000,
    seed: int = 1,
    distances: str | None = None,
    vehicles: int | None = None,
    capacity: float | None = None,
    matrix: StrPath | None = None,
    duration_limit: float | None = None,
) -> Imported:
    """Stores results that were computed elsewhere. Routes are verified; costs alone are marked.

    Args:
        source: a folder of .sol files named after their instances; tours in the order of
            `instances`, as a .npy, .npz or .pkl file or as an array; or a CSV of costs. For tables
            of stops, routes may also be .csv or .geojson files.
        name: of the solver. A CSV with a column for each solver needs none.
        instances: as in an experiment. Published instances are found by name without it.
        seconds: the time of each run.
        total_seconds: or that of all runs, which share it equally.
        passmark: the single-thread score of `hardware`, to scale times to `reference_passmark`.
        seed: for runs that do not state theirs.
        capacity: with `matrix` and `duration_limit`, for every table of stops in `instances`.
    """
    require(name is None or name.strip(), "the name is empty")
    effort = _Effort(seconds, total_seconds, hardware, passmark, reference_passmark)
    asked = Experiment(instances=instances, seeds=[seed], distances=distances, vehicles=vehicles)
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    require(path is None or path.exists(), f"{path}: there is no such file or folder")
    settings = TableSettings(capacity, None if matrix is None else str(matrix), duration_limit)
    cases = list(cases_as_listed(asked.instances, distances, vehicles, settings))
    settings.require_table(any(case.own_ids for case in cases))

    if path and path.is_file() and path.suffix.lower() in _SHEETS and not holds_routes(path):
        origin = "reported"
        require(cases or not (distances or vehicles), "--distances and --vehicles need --instances")
        with blame(source):
            rows = reported_rows(path, name, cases, seed)
    else:
        origin = "imported"
        require(name, "give the solver a --name")
        if path is None:
            judged = solutions.judge_tours(source, cases, seed)
        elif path.is_dir() or holds_routes(path):
            files = solutions.solution_files(path, cases)
            cases = cases or solutions.published_cases(files, distances, vehicles)
            judged = solutions.judge_files(files, cases, seed)
        else:
            with blame(source):
                require(
                    path.suffix.lower() in _ARRAYS,
                    "expected a folder of .sol files, tours (.npy, .npz, .pkl) or costs (.csv)",
                )
                judged = solutions.judge_tours(read_tours(path), cases, seed)
        rows = solutions.verified_rows(judged, str(name))

    added = store_rows(effort.stamped(rows, origin), origin, Path(results))
    if cases:
        store_places(list({case.id: case for case in cases}.values()), Path(results))
    solvers = list(dict.fromkeys(row["solver"] for row in rows))
    return Imported(solvers, len(rows), added, sum(row["status"] != "ok" for row in rows))


@dataclass(frozen=True)
class _Effort:
    """What the user says of the time and the machine."""

    seconds: float | None
    total_seconds: float | None
    hardware: str | None
    passmark: float | None
    reference_passmark: float

    def __post_init__(self) -> None:
        for name in ("seconds", "total_seconds", "passmark", "reference_passmark"):
            value = getattr(self, name)
            option = name.replace("_", "-")
            require(value is None or 0 < value < math.inf, f"--{option} must be a positive number")
        require(not (self.seconds and self.total_seconds), "give --seconds or --total-seconds")

    def stamped(self, rows: list[Row], origin: str) -> list[Row]:
        """The rows with their times, and with the words that tables show in place of a limit."""
        given = self.total_seconds / len(rows) if self.total_seconds else self.seconds
        has_own = any(row.get("seconds") is not None for row in rows)
        require(not (given and has_own), "the file has times of its own, so give no seconds")
        is_timed = given or has_own
        require(is_timed or not self.passmark, "--passmark scales times, and there are none")
        hardware = self.hardware or ("unknown hardware" if is_timed else None)
        budget = f"{origin}, on {hardware}" if hardware else origin
        factor = 1.0
        if self.passmark:
            factor = self.passmark / self.reference_passmark
            budget += f", scaled from PassMark {self.passmark:g} to {self.reference_passmark:g}"
        stamped = []
        for row in rows:
            seconds = given or row.get("seconds")
            scaled = None if seconds is None else seconds * factor
            stamped.append(row | {"seconds": scaled, "budget": budget, "cpu": hardware})
        return stamped
