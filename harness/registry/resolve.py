"""Finding the solver that a spec names, and listing all that there are."""

import importlib.metadata
from dataclasses import dataclass, fields
from pathlib import Path

from routelab.harness.peers.listing import PEERS
from routelab.harness.registry.builtin import builtin
from routelab.harness.registry.listing import LISTINGS
from routelab.harness.registry.peer import installation, peer
from routelab.harness.registry.plugin import Plugin
from routelab.harness.registry.solver import Solver
from routelab.harness.registry.user_code import find_function
from routelab.harness.specs.settings import as_text, format_spec, params_class, parse_spec
from routelab.harness.system.files import blame
from routelab.solvers.errors import require, unknown

_GROUP = "routelab.solvers"
_LONGEST_LIST = 3


def resolve(spec: str, base: Path = Path(), overrides: dict[str, str] | None = None) -> Solver:
    """Files that the spec names are looked for from `base`."""
    with blame(f"solver {spec}"):
        name, settings = parse_spec(spec)
        settings |= overrides or {}
        if name in LISTINGS:
            return builtin(name, settings, base)
        if name in PEERS:
            return peer(name, settings)
        if function := find_function(name, _GROUP, base):
            return Plugin(format_spec(name, settings), function, settings)
        require(
            name.partition(":")[0] not in (*LISTINGS, *PEERS),
            "write parameters as name:key=value,key=value",
        )
        raise unknown(
            "solver",
            name,
            [*LISTINGS, *PEERS, *importlib.metadata.entry_points(group=_GROUP).names],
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
    ours = [
        SolverInfo(name, "yes", _defaults(listing.params, listing.parts), listing.summary)
        for name, listing in LISTINGS.items()
    ]
    peers = [
        SolverInfo(name, installation(name), _defaults(listing.params, {}), listing.summary)
        for name, listing in PEERS.items()
    ]
    plugins = [
        SolverInfo(point.name, "yes", "", f"Plug-in: {point.value}")
        for point in importlib.metadata.entry_points(group=_GROUP)
    ]
    return ours + peers + plugins


def _defaults(params: str | None, parts: dict[str, str]) -> str:
    values = {field.name: field.default for field in fields(params_class(params))} | parts
    return " ".join(f"{key}={_shown(value)}" for key, value in values.items())


def _shown(value: object) -> str:
    if isinstance(value, tuple) and len(value) > _LONGEST_LIST:
        return f"{value[0]},{value[1]},...,{value[-1]}"
    return as_text(value)
