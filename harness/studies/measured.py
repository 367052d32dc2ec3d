"""The figures that a study's claims rest on, looked up by solver and limit."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from routelab.harness.execution.cluster import Cluster
from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.running import run
from routelab.harness.registry.resolve import resolve
from routelab.harness.results.scores import Scores
from routelab.harness.results.table import Table
from routelab.harness.results.tables import build_table, table_sql
from routelab.harness.specs.budget import Budget
from routelab.harness.studies.batches import require_success


class Entry(NamedTuple):
    """A solver of a study, with its limit."""

    spec: str
    time: str | None = None
    iterations: int | None = None
    until_best_known: bool = False

    def key(self, models: Path) -> tuple[str, str]:
        """Its `solver` and `budget` in the results."""
        budget = Budget.parse(self.time, self.iterations)
        budget = replace(budget, until_best_known=self.until_best_known)
        return resolve(self.spec, models).spec, str(budget)


class Measured:
    """One experiment's results, on the largest block of instances that all its entries share."""

    def __init__(self, results: Path, entries: list[Entry], models: Path) -> None:
        self.scores = Scores(results)
        self._tables: dict[str, Table] = {}
        keys = {entry: entry.key(models) for entry in entries}
        sql = "select distinct (solver, budget), contender from cells where block = ?"
        for block in range(1, self.scores.block_count() + 1):
            contenders = dict(self.scores.rows(sql, block))
            if all(key in contenders for key in keys.values()):
                self.block = block
                #: Each entry's name in tables.
                self.names = {entry: contenders[key] for entry, key in keys.items()}
                return
        raise OSError(
            f"{results}: no instance has an undisturbed run of every solver; "
            "the same command redoes the others"
        )

    def table(self, name: str) -> Table:
        if name not in self._tables:
            self._tables[name] = build_table(self.scores, table_sql(name))
        return self._tables[name]

    def rows(self, name: str) -> list[dict[str, Any]]:
        return [row for row in self.table(name).to_dicts() if row.get("block", 1) == self.block]

    def row(self, name: str, entry: Entry, **columns: Any) -> dict[str, Any] | None:
        """The entry's row in a table, with these values in its other columns."""
        wanted = {"solver": self.names[entry], **columns}
        return next((row for row in self.rows(name) if wanted.items() <= row.items()), None)

    def pair(self, first: Entry, second: Entry) -> dict[str, Any]:
        """Their row in the table `pairs`."""
        both = {self.names[first], self.names[second]}
        return next(row for row in self.rows("pairs") if {row["solver"], row["against"]} == both)

    def is_significant(self, pair: dict[str, Any]) -> bool:
        sql = "select significant from pair_tests where (block, solver, against) = (?, ?, ?)"
        return bool(self.scores.rows(sql, self.block, pair["solver"], pair["against"])[0][0])

    def mean_gap(self, entry: Entry) -> float:
        sql = "select avg(mean_gap) from cells where block = ? and contender = ?"
        return float(self.scores.rows(sql, self.block, self.names[entry])[0][0])

    def iterations(self, entry: Entry) -> list[int]:
        """Those of each run."""
        sql = "select coalesce(iterations, 0) from scores where block = ? and contender = ?"
        return [count for (count,) in self.scores.rows(sql, self.block, self.names[entry])]

    def reference(self) -> str:
        """What gaps refer to: `best known` or `best found`."""
        sql = "select min(gap_to) from cells where block = ?"
        return str(self.scores.rows(sql, self.block)[0][0])


def measure(
    instances: list[str],
    entries: list[Entry],
    seeds: int,
    results: Path,
    models: Path,
    cluster: Cluster,
) -> Measured:
    """Runs the entries. `models` is the folder of the files that their specs name."""
    solvers = [entry._asdict() for entry in entries]
    experiment = Experiment(instances=instances, solvers=solvers, seeds=seeds, folder=models)
    require_success(run(experiment, results, cluster), results)
    return Measured(results, entries, models)
