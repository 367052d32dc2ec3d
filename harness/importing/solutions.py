"""Pairing solutions with their instances, and verifying them."""

import re
from collections.abc import Sized
from pathlib import Path
from typing import Any

from routelab.harness.importing.mix_ups import Judged, refuse_mix_up
from routelab.harness.importing.names import GivenInstances, instance_columns, published
from routelab.harness.instances.checking import fits_stated_cost
from routelab.harness.instances.loading import Case
from routelab.harness.instances.solution_files import holds_routes, read_routes
from routelab.harness.instances.sources import cases_as_listed
from routelab.harness.instances.stops import Stops
from routelab.harness.instances.verify import verify
from routelab.harness.results.store import Row
from routelab.harness.specs.budget import MAX_SEED
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.solvers.errors import InputError, require

#: As in X-n101-k25.seed2.sol and X-n101-k25.vrp_seed-2.vrp.sol.
_SEEDED = re.compile(r"(.+?)[._-]seed[_=-]?(\d+)(?:\.vrp)?", re.IGNORECASE)


def judge_tours(tours: Any, cases: list[Case], seed: int) -> list[Judged]:
    """One solution for each instance, in their order."""
    require(cases, "tours do not name their instances; give --instances")
    is_list = isinstance(tours, Sized) and getattr(tours, "ndim", 2) > 1
    require(is_list and not isinstance(tours, dict | set), "expected one tour for each instance")
    require(
        len(tours) == len(cases),
        f"there are {len(tours):,} tours for {len(cases):,} instances; "
        "a slice takes part of a set, as in 'test.npz[:1000]'",
    )
    return [
        Judged(f"tour {index}", case, seed, verify(case.instance, tour))
        for index, (case, tour) in enumerate(zip(cases, tours, strict=True))
    ]


def solution_files(source: Path, cases: list[Case]) -> list[Path]:
    """In a folder, files that list visits by id only count for tables of stops."""
    if not source.is_dir():
        return [source]
    has_ids = any(case.own_ids for case in cases)
    files = [
        file
        for file in sorted(source.glob("[!.]*"))
        if file.suffix.lower() == ".sol" or (has_ids and holds_routes(file))
    ]
    require(files, f"{source}: this folder holds no .sol file")
    return files


def published_cases(files: list[Path], distances: str | None, vehicles: int | None) -> list[Case]:
    """The instances that the files are named after."""
    names = set()
    for file in files:
        with blame(file):
            names.add(published(_name_and_seed(file, 0)[0]).instance)
    return list(cases_as_listed(sorted(names), distances, vehicles))


def judge_files(files: list[Path], cases: list[Case], seed: int) -> list[Judged]:
    """Each is named after its instance, unless there is just one table of stops and one file."""
    is_one_plan = len(files) == len(cases) == 1 and cases[0].own_ids
    given = GivenInstances(cases)
    judged: dict[tuple[str, int], Judged] = {}
    misstated = []
    for file in files:
        with blame(file):
            name, own_seed = _name_and_seed(file, seed)
            case = given.find(cases[0].name if is_one_plan else name)
        if case is None:
            continue
        solution = read_routes(file, case.stops or Stops.numbered(case.instance))
        verdict = verify(case.instance, solution.routes)
        other = judged.get((case.name, own_seed))
        if other and other.verdict.routes != verdict.routes:
            raise InputError(
                f"{file}: {other.place} has other routes for the same instance and seed"
            )
        judged[case.name, own_seed] = Judged(str(file), case, own_seed, verdict)
        if verdict.feasible and not fits_stated_cost(solution, verdict.cost):
            misstated.append(
                f"{file} states {solution.stated_cost:.12g}, but costs {verdict.cost:.12g} "
                f"with {case.instance.distances} distances"
            )
    with blame(files[0].parent):
        given.require_all_named()
    if misstated:
        more = f"; likewise {len(misstated) - 1:,} more" if len(misstated) > 1 else ""
        say(f"{misstated[0]}{more}. The recomputed cost counts.")
    return list(judged.values())


def _name_and_seed(file: Path, seed: int) -> tuple[str, int]:
    stem = file.stem.removesuffix(".routes")
    if seeded := _SEEDED.fullmatch(stem):
        require(int(seeded[2]) <= MAX_SEED, f"a seed is from 0 to {MAX_SEED}")
        return seeded[1], int(seeded[2])
    return stem, seed


def verified_rows(judged: list[Judged], name: str) -> list[Row]:
    """Of two instances with the same data the first counts, as in an experiment."""
    refuse_mix_up(judged)
    rows: dict[tuple[str, int], Row] = {}
    for _, case, seed, verdict in judged:
        row = instance_columns(case) | {
            "solver": name,
            "seed": seed,
            "status": verdict.status,
            "error": "; ".join(verdict.faults) or None,
            "cost": verdict.cost,
            "cost_in_time": verdict.cost if verdict.feasible else None,
            "routes": verdict.routes,
        }
        rows.setdefault((case.id, seed), row)
    return list(rows.values())
