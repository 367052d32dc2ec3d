"""The published instances: their distance convention, best-known cost and fingerprint."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

CATALOGUE = Path(__file__).with_name("catalogue.csv")


@dataclass(frozen=True)
class Known:
    instance: str
    set: str
    customers: int
    distances: str
    cost: float
    #: `train`, `validation` or `panel` in X and XL; empty elsewhere.
    split: str
    #: `Instance.fingerprint`. M-n200-k16 and M-n200-k17 share theirs.
    fingerprint: str
    #: Of the two files as published; empty where they are not downloaded one by one.
    vrp_sha256: str
    sol_sha256: str


@cache
def catalogue() -> dict[str, Known]:
    """By lower-case name."""
    with CATALOGUE.open(encoding="utf-8", newline="") as file:
        return {
            row["instance"].lower(): Known(
                instance=row["instance"],
                set=row["set"],
                customers=int(row["customers"]),
                distances=row["distances"],
                cost=float(row["cost"]),
                split=row["split"],
                fingerprint=row["fingerprint"],
                vrp_sha256=row["vrp_sha256"],
                sol_sha256=row["sol_sha256"],
            )
            for row in csv.DictReader(file)
        }


@cache
def published_cost(instance_id: str) -> float | None:
    """The best-known cost of the instance with this fingerprint and no fleet limit."""
    costs = (known.cost for known in catalogue().values() if known.fingerprint == instance_id)
    return min(costs, default=None)


def members(name: str) -> list[Known]:
    """The instances of a set."""
    return [known for known in catalogue().values() if known.set == name]
