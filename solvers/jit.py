"""The decorators for kernels, and their disk cache.

Numba's own cache does not notice an edit to a callee in another file, so each module's kernels are
stored under the hash of all the sources that they can reach. Numba adds the CPU to the key.

Kernels run without reference counting, which otherwise dominates small functions over tuples of
arrays. They therefore cannot allocate: the caller passes every buffer in.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from routelab.solvers.sources import cache_folder, source_hash

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It is cached on disk."""
    config: Any = numba.config
    variant = "checked" if config.BOUNDSCHECK else "fast"
    folder = cache_folder() / "kernels" / f"{source_hash(function.__module__)}-{variant}"
    users_own, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = users_own


def helper(function: Function) -> Function:
    """A compiled function that only other compiled functions call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper for inner loops, inlined so that its constant arguments fold away."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compiled(function))


@inline
def wide(value: Any) -> int:
    """Any integer as int64, so that a helper is compiled once and not for each integer type."""
    return np.int64(value)  # type: ignore[return-value]
