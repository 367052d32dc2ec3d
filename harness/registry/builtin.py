"""One of our solvers, with its parameters and parts."""

import importlib
import importlib.metadata
import pkgutil
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from routelab.harness.registry.listing import LISTINGS, Listing
from routelab.harness.registry.parts import Part, part_keys, resolve_part
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.settings import all_settings, build, format_spec, params_class
from routelab.harness.system.hashing import digest
from routelab.harness.system.workspace import Workspace
from routelab.solvers.errors import require
from routelab.solvers.instance import GREAT_CIRCLE, Instance, MetricKind
from routelab.solvers.run import Run
from routelab.solvers.sources import source_hash

#: The libraries whose arithmetic, sorting and random numbers decide the routes.
_LIBRARIES = ("numpy", "numba", "scipy")
_REHEARSAL_CUSTOMERS = 12
_REHEARSAL_ITERATIONS = 60
#: The kinds of part that see an edge as the same in both directions, and as always there.
_UNDIRECTED_PARTS = ("scorer", "chooser")

#: What this process has warmed up: the solver's function, its version and the kind of metric.
_WARM: set[tuple[str, str, MetricKind]] = set()
_library_version = cache(importlib.metadata.version)


@dataclass(frozen=True)
class Builtin(Solver):
    listing: Listing
    params: Any
    parts: dict[str, Part]

    @property
    def _module(self) -> str:
        return self.listing.target.partition(":")[0]

    @property
    def _modules(self) -> list[str]:
        """Its own, and those of the parts that are ours."""
        targets = [part.target for part in self.parts.values() if part.target]
        return [self._module, *(target.partition(":")[0] for target in targets)]

    def version(self) -> str:
        parts = self.parts.values()
        libraries = list(_LIBRARIES)
        if any(part.model and part.model.is_network for part in parts):
            libraries.append("onnxruntime")
        return digest(
            source_hash(self._module),
            *(part.version() for part in parts),
            *map(_library_version, libraries),
        )[:10]

    def about(self) -> dict[str, Any]:
        parts = {kind: part.name for kind, part in self.parts.items()}
        return {"parameters": all_settings(self.params) | parts}

    def workspace(self) -> Workspace | None:
        return next(filter(None, (part.workspace() for part in self.parts.values())), None)

    def loaded(self) -> AbstractContextManager[None]:
        functions = [part.function for part in self.parts.values() if part.function]
        return functions[0].loaded() if functions else nullcontext()

    def may_watch_the_wall_clock(self) -> bool:
        return False

    def admit(self, instance: Instance, run: Run) -> None:
        require(run.initial is None or self.listing.warm_starts, "it takes no initial solution")
        if instance.is_directed:
            self._refuse_undirected_parts()
        if check := getattr(importlib.import_module(self._module), "check_supported", None):
            check(instance, run)

    def _refuse_undirected_parts(self) -> None:
        for kind in _UNDIRECTED_PARTS:
            part = self.parts.get(kind)
            require(
                part is None or not (part.target or part.function),
                f"a {kind} takes no asymmetric distances or missing roads; "
                "use savings, hgs, or auto without a scorer",
            )

    def solve(self, instance: Instance, run: Run) -> Any:
        arguments = {kind: part.load() for kind, part in self.parts.items()}
        if self.listing.params:
            arguments["params"] = self.params
        return pkgutil.resolve_name(self.listing.target)(instance, run, **arguments)

    def is_compiled(self, instances: list[Instance]) -> bool:
        from routelab.solvers.warm_up import are_compiled  # Numba takes long to import

        kinds = {instance.metric_kind for instance in instances}  # each look takes milliseconds
        return all(are_compiled(self._modules, kind) for kind in kinds)

    def warm_up(self, instance: Instance) -> None:
        from routelab.solvers.warm_up import load_kernels

        key = self.listing.target, self.version(), instance.metric_kind
        if key not in _WARM:
            load_kernels(self._modules, instance.metric_kind)
            self._rehearse(instance)
            _WARM.add(key)

    def _rehearse(self, instance: Instance) -> None:
        """A tiny run with default parameters, for what libraries and parts set up at first use."""
        tiny = _tiny_instance(instance.metric_kind)
        plain = Builtin(self.spec, self.listing, type(self.params)(), self.parts)
        iterations = 2 if plain.fans_out() else _REHEARSAL_ITERATIONS
        plain.solve(tiny, Run(iteration_limit=iterations))

    def fans_out(self) -> bool:
        return self.listing.fans_out and getattr(self.params, "cuts", None) is None

    def uses_workers(self) -> bool:
        return self.listing.uses_workers

    def stops_by_itself(self) -> bool:
        return self.listing.constructs or getattr(self.params, "patience", None) is not None

    def constructs(self) -> bool:
        return self.listing.constructs

    def seconds_per_iteration(self, customers: int) -> float:
        factor, power = self.listing.pace
        if self.listing.fans_out and not self.fans_out():
            return factor * customers * 2 * self.params.cuts
        return factor * customers**power

    def trained_on(self) -> frozenset[str]:
        return frozenset().union(*(part.trained_on() for part in self.parts.values()))


def _tiny_instance(kind: MetricKind) -> Instance:
    from routelab.solvers.generate import Recipe, generate

    tiny = generate(Recipe(_REHEARSAL_CUSTOMERS, demands="1-100", route_length=3))
    assert tiny.coordinates is not None
    if kind == MetricKind.DIRECTED:
        matrix = tiny.distance_matrix()
        matrix[0] += 1
        return replace(tiny, matrix=matrix)
    if kind == MetricKind.SPHERE:
        degrees = tiny.coordinates / tiny.coordinates.max()
        tiny = replace(tiny, coordinates=degrees, distances=GREAT_CIRCLE)
    return replace(tiny, tabulate=kind == MetricKind.TABLE)


def builtin(name: str, settings: dict[str, str], base: Path) -> Builtin:
    listing = LISTINGS[name]
    keys = part_keys(listing.parts)
    plain = {key: value for key, value in settings.items() if key not in keys}
    params = build(params_class(listing.params), plain, keys)
    parts = {
        kind: resolve_part(kind, default, settings, base) for kind, default in listing.parts.items()
    }
    own = [kind for kind, part in parts.items() if part.function]
    require(len(own) <= 1, f"only one of {' and '.join(own)} can be a function of yours")
    return Builtin(format_spec(name, settings), listing, params, parts)
