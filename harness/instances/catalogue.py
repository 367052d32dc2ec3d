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
    split: str
    #: `Instance.fingerprint`; empty for the sets whose files we have not seen.
    fingerprint: str
    #: Of the two files as published, for downloads; empty where we have not seen them.
    vrp_sha256: str
    sol_sha256: str


@cache
def catalogue() -> dict[str, Known]:
    """By lower-case name."""
    with CATALOGUE.open(encoding="utf-8", newline="") as file:
        return {
            row["instance"].lower(): Known(
                row["instance"], row["set"], int(row["customers"]), row["distances"],
                float(row["cost"]), row["split"], row["fingerprint"],
                row["vrp_sha256"], row["sol_sha256"],
            )
            for row in csv.DictReader(file)
        }  # fmt: skip
