"""Finding the solver that a spec names, and listing all that there are."""

import importlib.metadata
from dataclasses import dataclass
from pathlib import Path

from harness.extras import install_command, is_installed
from harness.files import blame
from harness.registry.builtin import builtin, defaults
from harness.registry.listing import LISTINGS
from harness.registry.plugin import Plugin
from harness.registry.solver import Solver
from harness.registry.user_code import find_function
from harness.settings import format_spec, parse_spec
from solvers.errors import require, unknown

_GROUP = "routelab.solvers"


def resolve(spec: str, base: Path = Path(), overrides: dict[str, str] | None = None) -> Solver:
    """Files that the spec names are looked for from `base`."""
    with blame(f"solver {spec}"):
        name, settings = parse_spec(spec)
        settings |= overrides or {}
        if name in LISTINGS:
            return builtin(name, settings, base)
        if function := find_function(name, _GROUP, base):
            return Plugin(format_spec(name, settings), function, settings)
        require(
            name.partition(":")[0] not in LISTINGS, "write parameters as name:key=value,key=value"
        )
        raise unknown(
            "solver", name, [*LISTINGS, *importlib.metadata.entry_points(group=_GROUP).names]
        )


@dataclass(frozen=True)
class SolverInfo:
    name: str
    #: `yes`, or what to do about it.
    installed: str
    parameters: str
    summary: str


def list_solvers() -> list[SolverInfo]:
    """Every solver with its default parameters, and whether it can run here."""
    found = []
    for name, listing in LISTINGS.items():
        installed = "yes"
        if listing.package and not is_installed(listing.package):
            installed = f"no: {install_command(name)}"
        elif name == "ails2":
            from harness.peers.ails2 import find_java

            installed = "yes" if find_java() else "no: needs Java 21 or newer"
        settings = [f"{key}={_shown(value)}" for key, value in defaults(listing).items()]
        found.append(SolverInfo(name, installed, " ".join(settings), listing.summary))
    for point in importlib.metadata.entry_points(group=_GROUP):
        found.append(SolverInfo(point.name, "yes", "", f"Plug-in: {point.value}"))
    return found


def _shown(value: object) -> str:
    if isinstance(value, tuple):
        return (
            f"{value[0]},{value[1]},...,{value[-1]}"
            if len(value) > 3
            else ",".join(map(str, value))
        )
    return str(value).lower()
