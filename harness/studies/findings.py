"""The tables of a study that no query can give again, kept for the report."""

import json
from dataclasses import replace
from pathlib import Path

from harness.execution.driver import Tally
from harness.files import blame, read_text, write_atomically
from harness.instances.catalogue import catalogue
from harness.instances.sets import data_folder
from harness.results.tables import Table
from solvers.errors import InputError, unknown


def save_findings(folder: Path, tables: list[Table]) -> None:
    plain = [
        {"columns": t.columns, "rows": t.rows, "title": t.title, "notes": t.notes} for t in tables
    ]
    write_atomically(folder / "findings.json", json.dumps(plain, indent=1))


def load_findings(folder: Path) -> list[Table]:
    if not (file := folder / "findings.json").exists():
        return []
    with blame(file):
        try:
            return [Table(**stored) for stored in json.loads(read_text(file))]
        except (json.JSONDecodeError, TypeError):
            raise InputError(
                "this file is damaged; delete it, or run `routelab reproduce` again"
            ) from None


def uses_x(scale: str) -> bool:
    """The full scale needs X. The quick one makes do with generated instances without it."""
    if scale not in ("quick", "full"):
        raise unknown("scale", scale, ["quick", "full"])
    names = (known.instance for known in catalogue().values() if known.set == "X")
    return scale == "full" or all((data_folder() / "X" / f"{name}.vrp").exists() for name in names)


def x_instances(splits: tuple[str, ...], most_customers: int) -> list[str]:
    """Names, the smallest first."""
    chosen = [
        k for k in catalogue().values() if k.split in splits and k.customers <= most_customers
    ]
    return [known.instance for known in sorted(chosen, key=lambda known: known.customers)]


def titled(prefix: str, table: Table) -> Table:
    return replace(table, title=f"{prefix}. {table.title}")


def all_done(tally: Tally, folder: Path) -> None:
    """A study does not draw conclusions from a part of its runs."""
    if tally.failed:
        raise OSError(
            f"{tally.failed} of {tally.total} tasks failed; their errors are stored in {folder}"
        )
