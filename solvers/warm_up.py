"""Compiling or loading every kernel that some modules can reach, before a clock starts."""

import fcntl
import importlib
from collections.abc import Iterable
from contextlib import suppress

from routelab.solvers.instance import MetricKind
from routelab.solvers.jit import KERNELS, Kernel
from routelab.solvers.numba_internals import Signature
from routelab.solvers.sources import cache_folder, reached_modules


def are_compiled(modules: Iterable[str], kind: MetricKind) -> bool:
    """Whether `load_kernels` would only have to load them."""
    return all(kernel.is_saved(signature) for kernel, signature in _unloaded(modules, kind))


def load_kernels(modules: Iterable[str], kind: MetricKind) -> None:
    """After this, nothing that the modules call compiles for instances with that kind of metric."""
    unloaded = _unloaded(modules, kind)
    unsaved = [(kernel, types) for kernel, types in unloaded if not kernel.is_saved(types)]
    if unsaved:
        with suppress(OSError):  # without a cache to share, each process compiles for itself
            _compile_for_all(unsaved)
    for kernel, signature in unloaded:
        kernel.compile(signature)


def _unloaded(modules: Iterable[str], kind: MetricKind) -> list[tuple[Kernel, Signature]]:
    reached = sorted({name for module in modules for name in reached_modules(module)})
    for name in reached:
        importlib.import_module(name)
    forms = [(kernel, kernel.declared(kind)) for name in reached for kernel in KERNELS[name]]
    return [
        (kernel, signature) for kernel, signature in forms if signature not in kernel.signatures
    ]


def _compile_for_all(forms: list[tuple[Kernel, Signature]]) -> None:
    """One process of a machine compiles, while the others wait to load what it saves."""
    folder = cache_folder() / "kernels"
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "compiling").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for kernel, signature in forms:
            if not kernel.is_saved(signature):
                kernel.compile(signature)
                if not kernel.is_saved(signature):
                    return  # the disk is full, so the others would wait in vain
