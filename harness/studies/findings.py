"""The tables of a study that no query can give again, kept for the report."""

from dataclasses import replace
from pathlib import Path

from routelab.harness.execution.driver import Tally
from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.sets import data_folder
from routelab.harness.results.tables import Table
from routelab.solvers.errors import unknown


def uses_x(scale: str) -> bool:
    """The full scale needs X. The quick one makes do with generated instances without it."""
    if scale not in ("quick", "full"):
        raise unknown("scale", scale, ["quick", "full"])
    names = (known.instance for known in catalogue().values() if known.set == "X")
    return scale == "full" or all((data_folder() / "X" / f"{name}.vrp").exists() for name in names)


def x_instances(splits: tuple[str, ...], most_customers: int) -> list[str]:
    """Names, the smallest first."""
    chosen = [
        known
        for known in catalogue().values()
        if known.set == "X" and known.split in splits and known.customers <= most_customers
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
