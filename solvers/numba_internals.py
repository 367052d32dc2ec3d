"""All that we use of Numba beyond its public interface.

tests/solvers/test_kernels.py fails if any of it changes, and pyproject.toml bounds the version.

- The option `_nrt=False` turns reference counting off, which otherwise dominates small functions
  over tuples of arrays.
- Numba's cache does not notice an edit to a callee in another file, and its folder (`CACHE_DIR`)
  is one setting for the whole process. `DiskCache` has a folder for each state of the sources.
- A cache that cannot be written is an error to Numba. Here the kernel then just goes unsaved.
- Numba compiles either at import or for whatever a call brings. `Dispatcher` lets a subclass
  decide, since every compilation goes through its `compile`.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.registry import CPUDispatcher

from routelab.solvers.sources import cache_folder, source_hash

NO_REFERENCE_COUNTS = {"_nrt": False}

Signature = tuple[Any, ...]


class _Locator(caching.UserProvidedCacheLocator):
    @classmethod
    def from_function(cls, function: Callable[..., Any], file: str) -> "_Locator":
        """Unlike Numba's, it does not pass over a read-only folder for one that may be stale."""
        variant = "checked" if numba.config.BOUNDSCHECK else "fast"
        name = f"{source_hash(function.__module__)}-{numba.__version__}-{variant}"
        locator = cls(function, file)
        locator._cache_path = str(cache_folder() / "kernels" / name)
        return locator


class _Storage(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class DiskCache(caching.FunctionCache):
    """The compiled forms of one function. Numba adds the CPU and Python's version to the key."""

    _impl_class = _Storage

    def _guard_against_spurious_io_errors(self) -> suppress:
        return suppress(OSError)

    def holds(self, signature: Signature, codegen: Any) -> bool:
        with suppress(OSError):
            name = self._cache_file._load_index().get(self._index_key(signature, codegen))
            return name is not None and Path(self.cache_path, name).exists()
        return False


class Dispatcher(CPUDispatcher):
    """What `numba.njit(cache=True)` makes, with a `DiskCache`."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, **options})
        self._cache = DiskCache(function)

    def is_saved(self, signature: Signature) -> bool:
        return self._cache.holds(signature, self.targetctx.codegen())
