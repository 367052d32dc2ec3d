"""A peer with its parameters."""

import importlib
import importlib.metadata
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import Any

from routelab.harness.peers.listing import PEERS, PeerListing
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.settings import build, format_spec, params_class
from routelab.harness.system.extras import install_command, is_installed, need_extra
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance
from routelab.solvers.run import Run
from routelab.solvers.sources import source_hash


@dataclass(frozen=True)
class Peer(Solver):
    listing: PeerListing
    params: Any

    @property
    def _adapter(self) -> ModuleType:
        return importlib.import_module(self.listing.module)

    def version(self) -> str:
        adapter = source_hash(self.listing.module, ("routelab.harness.peers.",))
        return f"{_package_version(self.listing.package)}+{adapter[:6]}"

    def admit(self, instance: Instance, run: Run) -> None:
        require(run.initial is None or self.listing.warm_starts, "it takes no initial solution")
        self._adapter.check_supported(instance, run)

    def warm_up(self, instance: Instance) -> None:
        importlib.import_module(self.listing.package)
        if hasattr(self._adapter, "warm_up"):
            self._adapter.warm_up()

    def solve(self, instance: Instance, run: Run) -> Any:
        arguments = {"params": self.params} if self.listing.params else {}
        return self._adapter.solve(instance, run, **arguments)

    def seconds_per_iteration(self, customers: int) -> float:
        return self.listing.pace * customers


def peer(name: str, settings: dict[str, str]) -> Peer:
    listing = PEERS[name]
    need_extra(listing.package, name)
    return Peer(format_spec(name, settings), listing, build(params_class(listing.params), settings))


def installation(name: str) -> str:
    """`yes` if the peer can run here, or else what to do about it."""
    if not is_installed(PEERS[name].package):
        return f"no: {install_command(name)}"
    if name == "ails2":
        from routelab.harness.peers.ails2 import find_java

        return "yes" if find_java() else "no: needs Java 21 or newer"
    return "yes"


@cache
def _package_version(package: str) -> str:
    return importlib.metadata.version(package) if is_installed(package) else "missing"
