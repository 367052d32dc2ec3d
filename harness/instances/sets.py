"""The named benchmark sets: where they are published, and where they are kept."""

import os
from dataclasses import dataclass
from pathlib import Path

from routelab.solvers.sources import cache_folder

_GITHUB = "https://raw.githubusercontent.com/"
_PYVRP = _GITHUB + "PyVRP/Instances/1445e12e99fc8c252994e45c902ed61db645fa58/CVRP/"
_HGS = _GITHUB + "vidalt/HGS-CVRP/1a927955cd2861a29d978f0d359d6e647db9319c/Instances/CVRP/"
_MIRROR = _GITHUB + "vidalt/CVRPLIB/34985dd200238b69b8eb18abb8e4b0f6fd8b9257/"
_CVRPLIB = "https://galgos.inf.puc-rio.br/cvrplib/"


@dataclass(frozen=True)
class Published:
    """Folders with one file for each instance of the catalogue, or 7z archives of the whole set."""

    instances: str = ""
    solutions: str = ""
    archives: tuple[str, ...] = ()


SETS = {
    "X": Published(_PYVRP, _PYVRP),
    "XXL": Published(_PYVRP + "XXL/", _PYVRP + "XXL/"),
    "XL": Published(archives=(_CVRPLIB + "en/download/instance-set/21",)),
    "XML100": Published(
        archives=tuple(
            f"{_CVRPLIB}uploads/files/xml100/{part}.7z" for part in ("instances", "solutions")
        )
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
