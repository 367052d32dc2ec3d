"""What a results folder keeps about `vary`: which solver is which other with one change."""

from pathlib import Path

from routelab.harness.execution.ledger import now
from routelab.harness.experiments.config import Experiment
from routelab.harness.experiments.contenders import Family
from routelab.harness.results.store import Row, add_missing
from routelab.harness.system.hashing import digest


def store_variations(experiment: Experiment, results: Path) -> None:
    rows: list[Row] = []
    for entry in (entry for entry in experiment.solvers if entry.vary):
        family = Family(entry, experiment)
        for point in entry.grid_points():
            base, _ = family.member(point)
            for key, value in entry.changes():
                name, _ = family.member(point | {key: value})
                if name != base:
                    rows.append(_row(name, base, key, value))
    add_missing(results, "variations", rows)


def _row(solver: str, base: str, parameter: str, value: str) -> Row:
    return {
        "task_id": digest(solver, base),
        "finished": now(),
        "solver": solver,
        "base": base,
        "parameter": parameter,
        "value": value,
    }
