"""All that we use of Numba beyond its public interface.

tests/solvers/test_kernels.py fails if any of it changes, and pyproject.toml bounds the version.

- The option `_nrt=False` turns reference counting off, which otherwise dominates small functions
  over tuples of arrays.
- Numba's cache does not notice an edit to a callee in another file, and its folder (`CACHE_DIR`)
  is one setting for the whole process. `DiskCache` has a folder for each state of the sources.
- Numba numbers a function's compiled forms and lists them in an index. Two nodes that share a cache
  can take the same number, and one then loads code for the other's CPU or types. So `_Files` keeps
  no index.
- A cache that cannot be written is an error to Numba. Here the kernel then just goes unsaved.
- Numba compiles either at import or for whatever a call brings. `Dispatcher` lets a subclass
  decide, since every compilation goes through its `compile`.
"""

import hashlib
import os
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.registry import CPUDispatcher

from routelab.solvers.sources import cache_folder, source_hash

NO_REFERENCE_COUNTS = {"_nrt": False}
_DIGEST_LENGTH = 16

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


class _Files(caching.IndexDataCacheFile):
    """Each is named after its key and renamed into place, so writers need no lock."""

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name_of(key), data)

    def load(self, key: Any) -> Any:
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # a crash may have cut it short
            return self._load_data(self._name_of(key))
        return None

    def holds(self, key: Any) -> bool:
        return os.path.exists(self._data_path(self._name_of(key)))

    def _name_of(self, key: Any) -> str:
        digest = hashlib.sha256(repr(key).encode()).hexdigest()[:_DIGEST_LENGTH]
        return str(Path(self._index_name).with_suffix(f".{digest}.nbc"))


class DiskCache(caching.FunctionCache):
    """The compiled forms of one function. Numba adds the CPU and Python's version to the key."""

    _impl_class = _Storage

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The folder's name covers the sources, so the files need no stamp of them.
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, source_stamp=None)

    def _guard_against_spurious_io_errors(self) -> suppress:
        return suppress(OSError)

    def holds(self, signature: Signature, codegen: Any) -> bool:
        return self._cache_file.holds(self._index_key(signature, codegen))


class Dispatcher(CPUDispatcher):
    """What `numba.njit(cache=True)` makes, with a `DiskCache`."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions={"nopython": True, **options})
        self._cache = DiskCache(function)

    def is_saved(self, signature: Signature) -> bool:
        return self._cache.holds(signature, self.targetctx.codegen())
