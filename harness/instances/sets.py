"""The named benchmark sets: where they are published, and where they are kept."""

import os
from dataclasses import dataclass
from pathlib import Path

from routelab.solvers.errors import InputError
from routelab.solvers.sources import cache_folder

_GITHUB = "https://raw.githubusercontent.com/"
_PYVRP = _GITHUB + "PyVRP/Instances/1445e12e99fc8c252994e45c902ed61db645fa58/CVRP/"
_HGS = _GITHUB + "vidalt/HGS-CVRP/1a927955cd2861a29d978f0d359d6e647db9319c/Instances/CVRP/"
_MIRROR = _GITHUB + "vidalt/CVRPLIB/34985dd200238b69b8eb18abb8e4b0f6fd8b9257/"
_CVRPLIB = "https://galgos.inf.puc-rio.br/cvrplib/"


class MissingSetError(InputError):
    """Instances that `fetch(name)` would download."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"{cause}; get it with `routelab fetch {name}`, or set ROUTELAB_DATA")
        self.name = name
        self.cause = cause


@dataclass(frozen=True)
class Published:
    """The addresses of two folders, with a file for each instance of the catalogue."""

    instances: str
    solutions: str = ""


@dataclass(frozen=True)
class Archived:
    """The addresses of two 7z archives, with `count` files each."""

    instances: str
    solutions: str
    count: int


SETS: dict[str, Published | Archived] = {
    "X": Published(_PYVRP, _PYVRP),
    "XXL": Published(_PYVRP + "XXL/", _PYVRP + "XXL/"),
    "XL": Archived(
        _CVRPLIB + "en/download/instance-set/21",
        _CVRPLIB + "en/download/instance-set-bks/21",
        count=100,
    ),
    "XML100": Archived(
        _CVRPLIB + "uploads/files/xml100/instances.7z",
        _CVRPLIB + "uploads/files/xml100/solutions.7z",
        count=10_000,
    ),
    "CMT": Published(_HGS),
    **{
        name: Published(f"{_MIRROR}{name}/Instances/", f"{_MIRROR}{name}/Solutions/")
        for name in ("A", "B", "E", "F", "M", "P", "Golden", "Li", "Taillard", "DIMACS")
    },
}


def set_named(word: str) -> str | None:
    return next((name for name in SETS if name.lower() == word.lower()), None)


def data_folder() -> Path:
    return Path(os.environ.get("ROUTELAB_DATA") or cache_folder() / "data").expanduser()
