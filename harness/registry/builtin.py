"""One of our solvers, with its parameters and parts."""

import fcntl
import importlib
import importlib.metadata
import pkgutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from routelab.harness.registry.listing import LISTINGS, Listing
from routelab.harness.registry.parts import Part, part_keys, resolve_part
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.settings import build, format_spec, params_class
from routelab.harness.system.hashing import digest
from routelab.harness.system.machine import cpu_model, software
from routelab.harness.system.workspace import Workspace
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance
from routelab.solvers.run import Run
from routelab.solvers.sources import cache_folder, source_hash

_WARM: set[Path] = set()


@dataclass(frozen=True)
class Builtin(Solver):
    listing: Listing
    params: Any
    parts: dict[str, Part]

    @property
    def _module(self) -> str:
        return self.listing.target.partition(":")[0]

    def version(self) -> str:
        return digest(source_hash(self._module), *(p.version() for p in self.parts.values()))[:10]

    def workspace(self) -> Workspace | None:
        return next(filter(None, (part.workspace() for part in self.parts.values())), None)

    def loaded(self) -> AbstractContextManager[None]:
        functions = [part.function for part in self.parts.values() if part.function]
        return functions[0].loaded() if functions else nullcontext()

    def may_watch_the_wall_clock(self) -> bool:
        return False

    def admit(self, instance: Instance, run: Run) -> None:
        require(run.initial is None or self.listing.warm_starts, "it takes no initial solution")
        if check := getattr(importlib.import_module(self._module), "check_supported", None):
            check(instance, run)

    def solve(self, instance: Instance, run: Run) -> Any:
        arguments = {kind: part.load() for kind, part in self.parts.items()}
        if self.listing.params:
            arguments["params"] = self.params
        return pkgutil.resolve_name(self.listing.target)(instance, run, **arguments)

    def is_compiled(self, instance: Instance) -> bool:
        return self._marker(instance).exists()

    def warm_up(self, instance: Instance) -> None:
        if (marker := self._marker(instance)) in _WARM:
            return
        marker.parent.mkdir(parents=True, exist_ok=True)
        with (marker.parent / "compiling").open("w") as lock:
            # One process of a node compiles, while the others wait to load what it made.
            fcntl.flock(lock, fcntl.LOCK_SH if marker.exists() else fcntl.LOCK_EX)
            self._rehearse(instance)
            marker.touch()
        _WARM.add(marker)

    def _rehearse(self, instance: Instance) -> None:
        """A tiny run with default parameters, which reaches every kernel of the real one."""
        from routelab.solvers.generate import Recipe, generate

        tiny = generate(Recipe(12, demands="1-100", route_length=3))
        tiny = Instance(
            tiny.demands, tiny.capacity, coordinates=tiny.coordinates, tabulate=instance.has_table
        )
        start = [[customer] for customer in range(1, 13)] if self.listing.warm_starts else None
        plain = Builtin(self.spec, self.listing, type(self.params)(), self.parts)
        plain.solve(tiny, Run(iteration_limit=2 if self.fans_out() else 60, initial=start))

    def _marker(self, instance: Instance) -> Path:
        key = digest(
            self.listing.target, self.version(), instance.has_table, cpu_model(), software()
        )
        return cache_folder() / "kernels" / "warm" / key

    def fans_out(self) -> bool:
        return self.listing.fans_out and getattr(self.params, "cuts", None) is None

    def uses_workers(self) -> bool:
        return self.listing.uses_workers

    def stops_by_itself(self) -> bool:
        return self.listing.constructs or getattr(self.params, "patience", None) is not None

    def seconds_per_iteration(self, customers: int) -> float:
        factor, power = self.listing.pace
        if self.listing.fans_out and not self.fans_out():
            return factor * customers * 2 * self.params.cuts
        return factor * customers**power

    def trained_on(self) -> frozenset[str]:
        return frozenset().union(*(part.trained_on() for part in self.parts.values()))


def builtin(name: str, settings: dict[str, str], base: Path) -> Builtin:
    listing = LISTINGS[name]
    keys = part_keys(listing.parts)
    plain = {key: value for key, value in settings.items() if key not in keys}
    params = build(params_class(listing.params), plain, keys)
    parts = {
        kind: resolve_part(kind, default, settings, base) for kind, default in listing.parts.items()
    }
    return Builtin(format_spec(name, settings), listing, params, parts)
