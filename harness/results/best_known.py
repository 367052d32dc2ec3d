"""The user's own best-known costs: `best_known.csv` in a results folder."""

import math
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import NamedTuple

import duckdb
import pyarrow as pa

from routelab.harness.instances.sheets import Sheet
from routelab.harness.system.console import say
from routelab.harness.system.files import blame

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
        sheet = Sheet(path, {"instance", "cost"}.issubset, "the columns instance and cost")
        sheet.require_once("cost")
        for line, cells in sheet.rows():
            with blame(f"line {line}"):
                if cost := sheet.cost(cells, "cost"):
                    given.append(GivenCost(line, cells.get("instance", ""), cost))
    return given
