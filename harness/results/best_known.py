"""The user's own best-known costs: `best_known.csv` in a results folder."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

from routelab.harness.system.console import say
from routelab.harness.system.files import blame, read_text
from routelab.solvers.errors import InputError, require

_SEPARATORS = ",;\t"
#: What people and spreadsheets write for "not known".
_NO_COST = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", "nan", "na", "n/a", "#n/a", "null", "none"}

#: Each name that an instance was run under, and the one that tables show, which is unique.
_NAMES = """
select name, instance_id, instances.instance
from (
    select instance as name, instance_id from all_places
    union select instance, instance_id from all_sublists
    union select instance, instance_id from all_runs
    union select instance, instance_id from instances
)
join instances using (instance_id)
"""


class GivenCost(NamedTuple):
    line: int
    instance: str
    cost: float


def apply_best_known(database: duckdb.DuckDBPyConnection, folders: list[Path]) -> None:
    """Puts the costs of each folder's file into the table `instances`. The lowest one counts."""
    files = [file for folder in folders if (file := folder / "best_known.csv").is_file()]
    if not files:
        return
    names = _Names(database)
    costs: dict[str, float] = {}
    for file in files:
        for instance_id, cost in _matched(file, names):
            costs[instance_id] = min(cost, costs.get(instance_id, math.inf))
    if costs:
        given = pa.table({"instance_id": list(costs), "cost": list(costs.values())})
        database.from_arrow(given).create("given_costs")
        database.execute(
            "update instances set best_known = given_costs.cost from given_costs "
            "where instances.instance_id = given_costs.instance_id"
        )


class _Names:
    """Finds the stored instances that a name may mean."""

    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.exact: dict[str, dict[str, str]] = defaultdict(dict)
        self._loose: dict[str, dict[str, str]] = defaultdict(dict)
        for name, instance_id, shown in database.sql(_NAMES).fetchall():
            self.exact[name][instance_id] = shown
            self._loose[name.casefold()][instance_id] = shown

    def find(self, name: str) -> dict[str, str]:
        """The name that tables show, by instance id."""
        stem = name.casefold().removesuffix(".vrp")
        return self.exact.get(name) or self._loose.get(stem, {})


def _matched(file: Path, names: _Names) -> Iterator[tuple[str, float]]:
    """The id and cost for each row that means exactly one instance. Says which rows do not."""
    unmatched = []
    for row in read_best_known(file):
        found = names.find(row.instance)
        if len(found) == 1:
            yield next(iter(found)), row.cost
        elif found:
            choices = " or ".join(map(repr, sorted(found.values())))
            _say_once(
                f"{file}: line {row.line} is not used, since {len(found)} different instances "
                f"are named {row.instance!r}; write {choices}."
            )
        else:
            unmatched.append(row)
    if unmatched:
        first = unmatched[0]
        message = f"{file}: line {first.line} is not used, since no instance here is named "
        message += repr(first.instance)
        if close := get_close_matches(first.instance, names.exact, n=1):
            message += f" (the nearest is {close[0]!r})"
        if len(unmatched) > 1:
            message += f"; likewise {len(unmatched) - 1} more"
        _say_once(message + ".")


@cache
def _say_once(message: str) -> None:
    """One command may open the results several times."""
    say(message)


def read_best_known(path: Path) -> list[GivenCost]:
    """The rows that have a cost."""
    given = []
    with blame(path):
        lines = read_text(path).split("\n")
        header_line, separator, columns = _header(lines)
        rows = csv.reader(
            lines[header_line:], delimiter=separator, skipinitialspace=True, strict=True
        )
        try:
            for row in rows:
                line = header_line + rows.line_num
                with blame(f"line {line}"):
                    if found := _name_and_cost(row, columns, separator):
                        given.append(GivenCost(line, *found))
        except csv.Error as error:
            raise InputError(f"line {header_line + rows.line_num}: bad quotes ({error})") from None
    return given


def _header(lines: list[str]) -> tuple[int, str, list[str]]:
    """The number of the line that names the columns, its separator, and those names."""
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            columns = [cell.strip().strip('"').strip().lower() for cell in line.split(separator)]
            if "instance" in columns and "cost" in columns:
                require(columns.count("cost") == 1, f"line {number}: two columns are named cost")
                return number, separator, columns
    raise InputError("it needs a header with the columns instance and cost")


def _name_and_cost(row: list[str], columns: list[str], separator: str) -> tuple[str, float] | None:
    cells = [cell.strip() for cell in row]
    if not any(cells) or cells[0].startswith("#"):
        return None
    named = dict(zip(columns, cells, strict=False))
    last_column = max(k for k, name in enumerate(columns) if name)
    require(
        not any(cells[last_column + 1 :]),
        "there are more cells than the header has columns; write decimals with a point",
    )
    require("cost" in named, f"expected a name and a cost, separated by {separator!r}")
    if named["cost"].lower() in (*_NO_COST, "cost"):  # joined files repeat the header
        return None
    return named.get("instance", ""), _cost(named["cost"], separator)


def _cost(text: str, separator: str) -> float:
    """Reads 27591, 1618.36, 1618,36, 1,618.36 and 1.618,36."""
    number = re.sub(r"(?<=\d)[\s'](?=\d{3}\b)", "", text)
    # Where commas separate the cells, a point can only be a decimal point.
    doubtful_marks = "," if separator == "," else ",."
    if doubtful := re.fullmatch(rf"([1-9]\d{{0,2}})[{doubtful_marks}](\d{{3}})", number):
        raise InputError(
            f"the cost {text} can be read in two ways; "
            f"write {doubtful[1]}{doubtful[2]} or {doubtful[1]}.{doubtful[2]}0"
        )
    if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", number):
        number = number.replace(",", "")
    elif re.fullmatch(r"[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})", number):
        number = number.replace(".", "")
    try:
        cost = float(number.replace(",", "."))
    except ValueError:
        cost = math.nan
    require(
        0 < cost < math.inf,
        f"the cost must be a positive number, or empty if it is not known, not {text[:40]!r}",
    )
    return cost
