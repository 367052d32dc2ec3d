"""A peer with its parameters."""

import importlib
import importlib.metadata
import importlib.util
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from routelab.harness.peers.listing import PEERS, PeerListing
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.settings import all_settings, build, format_spec, params_class
from routelab.harness.system.extras import install_command, is_installed, need_extra
from routelab.harness.system.hashing import content_hash, digest
from routelab.harness.system.workspace import is_library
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

    @property
    def _arguments(self) -> dict[str, Any]:
        return {"params": self.params} if self.listing.params else {}

    def version(self) -> str:
        """Of its package and its program, then of their files, our adapter and the defaults."""
        theirs = [_package_version(package) for package in self.listing.packages[:1]]
        if hasattr(self._adapter, "program_version"):
            theirs.append(self._adapter.program_version())
        adapter = source_hash(self.listing.module, ("routelab.harness.peers.",))
        files = list(map(_package_files, self.listing.packages[:1]))
        ours = digest(adapter, params_class(self.listing.params)(), files)
        return f"{'-'.join(theirs)}+{ours[:6]}"

    def about(self) -> dict[str, Any]:
        upstream = [self.listing.upstream]
        upstream += [
            f"from the package {name} {_package_version(name)}"
            for name in self.listing.packages[:1]
        ]
        if hasattr(self._adapter, "program_version"):
            upstream.append(self.listing.program.format(self._adapter.program_version()))
        return {"parameters": all_settings(self.params), "upstream": ", ".join(upstream)}

    def may_watch_the_wall_clock(self) -> bool:
        return self.listing.watches_the_wall_clock

    def admit(self, instance: Instance, run: Run) -> None:
        lacking = _missing_program(self.listing)
        require(not lacking, f"it {lacking}")
        require(run.initial is None or self.listing.warm_starts, "it takes no initial solution")
        self._adapter.check_supported(instance, run, **self._arguments)

    def warm_up(self, instance: Instance) -> None:
        if hasattr(self._adapter, "warm_up"):
            self._adapter.warm_up()

    def solve(self, instance: Instance, run: Run) -> Any:
        return self._adapter.solve(instance, run, **self._arguments)

    def stops_by_itself(self) -> bool:
        return self.listing.has_default_run or getattr(self.params, "patience", None) is not None

    def most_tries(self) -> int:
        return getattr(self._adapter, "MOST_TRIES", 1)

    def seconds_per_iteration(self, customers: int) -> float:
        return self.listing.fixed_pace + self.listing.pace * customers


def peer(name: str, settings: dict[str, str]) -> Peer:
    listing = PEERS[name]
    for package in listing.packages:
        need_extra(package, name)
    return Peer(format_spec(name, settings), listing, build(params_class(listing.params), settings))


def installation(name: str) -> str:
    """`yes` if the peer can run here, or else what to do about it."""
    listing = PEERS[name]
    if not all(map(is_installed, listing.packages)):
        return f"no: {install_command(name)}"
    lacking = _missing_program(listing)
    return f"no: {lacking}" if lacking else "yes"


def _missing_program(listing: PeerListing) -> str | None:
    adapter = importlib.import_module(listing.module)
    return adapter.missing() if hasattr(adapter, "missing") else None


@cache
def _package_files(package: str) -> str:
    """A hash that follows an edit. Installed binaries are left out, as they differ by platform."""
    spec = importlib.util.find_spec(package)
    hashes: list[str | None] = []
    for folder in (spec and spec.submodule_search_locations) or ():
        suffixes = (".py",) if is_library(folder) else (".py", ".so", ".jar")
        files = sorted(file for file in Path(folder).rglob("*") if file.suffix in suffixes)
        hashes += map(content_hash, files)
    return digest(hashes)


@cache
def _package_version(package: str) -> str:
    return importlib.metadata.version(package) if is_installed(package) else "missing"
