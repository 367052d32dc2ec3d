"""Reading a CSV of costs that come without routes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from routelab.harness.importing.names import GivenInstances, instance_columns, published
from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.loading import Case
from routelab.harness.instances.sheets import Cells, Sheet
from routelab.harness.results.store import Row
from routelab.harness.specs.budget import MAX_SEED
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.solvers.errors import require

_INSTANCE_COLUMNS = ("instance", "id")
#: Beside a column for each solver, these describe the instance or the row.
_NO_SOLVER = re.compile(
    r"^([nkq#]|customers|set|bks|best.known|opt|optimum|unnamed: \d+)$"
    r"|(?<![a-z])(gap|time|seconds)(?![a-z])|%"
)
_CLOSING_ROWS = {"mean", "average", "avg", "avg.", "total", "sum"}
#: A number below this share of the best-known cost is something else, such as a gap.
_LEAST_SHARE = 0.5


class _Series(NamedTuple):
    """A column of costs."""

    costs: str
    times: str = ""
    solver: str | None = None
    seed: int | None = None


def reported_rows(path: Path, name: str | None, cases: list[Case], seed: int) -> list[Row]:
    """Without `cases`, the names are those of published instances, whose files are not needed."""
    sheet = Sheet(path, _is_header, "the columns instance and cost, or instance and each solver")
    sheet.require_once(*filter(None, sheet.columns))
    name_column = next(column for column in _INSTANCE_COLUMNS if column in sheet.columns)
    series = _series(sheet, name_column)
    given = GivenInstances(cases)
    rows: dict[tuple[str | None, str, int], Row] = {}
    for line, cells in sheet.rows():
        with blame(f"line {line}"):
            instance_name = cells.get(name_column, "")
            if instance_name.lower() in _CLOSING_ROWS:
                continue
            found = list(_costs(sheet, cells, series, seed))
            if not instance_name and not found:
                continue
            instance = _instance(instance_name, given if cases else None)
            if instance is None:
                continue
            for row in found:
                _require_plausible(row["cost"], instance)
                key = row["solver"], instance["instance_id"], row["seed"]
                earlier = rows.setdefault(key, instance | row)
                require(
                    earlier.items() >= row.items() or earlier["instance"] != instance["instance"],
                    f"{instance_name} has a second result for one solver and seed; "
                    "tell the runs apart with a column seed",
                )
    given.require_all_named()
    require(rows, "it holds no costs")
    return _under_name(list(rows.values()), name)


def _is_header(columns: list[str]) -> bool:
    return sum(map(bool, columns)) > 1 and any(name in columns for name in _INSTANCE_COLUMNS)


def _series(sheet: Sheet, name_column: str) -> list[_Series]:
    """From a column `cost`; from FILO2's z0, t0, z1, ... for each seed; or one for each solver."""
    others = {
        column: heading
        for column, heading in zip(sheet.columns, sheet.headings, strict=True)
        if column not in (name_column, "seed", "solver", "")
    }
    if "cost" in others:
        series = [_Series("cost", "seconds")]
    elif {"z0", "t0"} <= others.keys():
        seeds = [column[1:] for column in others if re.fullmatch(r"z\d{1,9}", column)]
        series = [_Series(f"z{seed}", f"t{seed}", seed=int(seed)) for seed in seeds]
    else:
        require("solver" not in sheet.columns, "beside the column solver, it needs a column cost")
        with_digits = {
            column
            for _, cells in sheet.rows()
            for column, text in cells.items()
            if any(map(str.isdigit, text))
        }
        series = [
            _Series(column, solver=heading)
            for column, heading in others.items()
            if column in with_digits and not _NO_SOLVER.search(column)
        ]
    used = {column for each in series for column in (each.costs, each.times)}
    if unused := [heading for column, heading in others.items() if column not in used]:
        say(f"Columns that are not used: {', '.join(unused):.200}.")
    return series


def _costs(sheet: Sheet, cells: Cells, series: list[_Series], seed: int) -> Iterator[Row]:
    if text := cells.get("seed"):
        whole = re.fullmatch(r"(\d{1,10})([.,]0)?", text)
        seed = int(whole[1]) if whole else -1
        require(0 <= seed <= MAX_SEED, f"a seed is from 0 to {MAX_SEED}, not {text[:40]!r}")
    require(cells.get("solver") != "", "the solver is missing")
    for each in series:
        if cost := sheet.cost(cells, each.costs):
            yield {
                "solver": cells.get("solver", each.solver),
                "seed": seed if each.seed is None else each.seed,
                "status": "ok",
                "cost": cost,
                "cost_in_time": cost,
                "seconds": sheet.seconds(cells, each.times) if each.times else None,
            }


def _instance(name: str, given: GivenInstances | None) -> Row | None:
    if given:
        case = given.find(name)
        return instance_columns(case) if case else None
    known = published(name)
    return {
        "instance": known.instance,
        "instance_id": known.fingerprint,
        "customers": known.customers,
        "distances": known.distances,
    }


def _require_plausible(cost: float, instance: Row) -> None:
    known = catalogue().get(instance["instance"].lower())
    is_published = known and known.fingerprint == instance["instance_id"]
    best = known.cost if known and is_published else instance.get("reference_cost")
    if best:
        require(
            cost >= _LEAST_SHARE * best,
            f"{cost:g} cannot be a cost of {instance['instance']}, whose best known is {best:g}",
        )


def _under_name(rows: list[Row], name: str | None) -> list[Row]:
    """Among several solvers, `name` picks one, or else stands before each of their names."""
    solvers = {row["solver"] for row in rows}
    if name is None:
        require(None not in solvers, "it does not name the solver; give --name")
        return rows
    if len(solvers) == 1:
        return [row | {"solver": name} for row in rows]
    picked = [row | {"solver": name} for row in rows if row["solver"].lower() == name.lower()]
    return picked or [row | {"solver": f"{name}/{row['solver']}"} for row in rows]
