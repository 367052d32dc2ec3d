"""The decorators for compiled functions.

They run without reference counting, and therefore cannot allocate: the caller passes every buffer.

A `kernel` is compiled for the types that its annotations declare, and for no others. So
`solvers.warm_up` can compile all of a solver's kernels before its clock starts, without running
it. An annotation may be `int`, `float`, `bool`, a NumPy scalar type, an array with a `Layout` (see
`solvers.arrays`), `Metric`, or a named tuple of these.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.extending import intrinsic

from routelab.solvers.instance import MetricKind
from routelab.solvers.numba_internals import NO_REFERENCE_COUNTS, Dispatcher, Signature

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True, **NO_REFERENCE_COUNTS}


class Kernel(Dispatcher):
    def declared(self, kind: MetricKind) -> Signature:
        """Its argument types for that kind of metric."""
        return _signature(self.py_func, kind)

    def compile(self, given: Signature) -> Any:
        """Numba calls this for any argument types that it has no code for."""
        for signature in map(self.declared, MetricKind):
            if len(given) == len(signature) and all(map(_fits, given, signature)):
                return super().compile(signature)
        declared = self.declared(MetricKind.TABLE)
        raise TypeError(f"{self.__name__} is declared for {declared}, not for {given}")


#: The kernels that have been imported, by the name of their module.
KERNELS: defaultdict[str, list[Kernel]] = defaultdict(list)


def kernel(function: Function) -> Function:
    """A compiled function that Python calls. It is cached on disk."""
    compiled = Kernel(function, _OPTIONS)
    KERNELS[function.__module__].append(compiled)
    return cast(Function, compiled)


def helper(function: Function) -> Function:
    """A compiled function that only other compiled functions call."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inline(function: Function) -> Function:
    """A helper for inner loops, inlined so that its constant arguments fold away."""
    compiled = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, compiled(function))


def slicing(function: Function) -> Function:
    """A helper that returns a slice of an array. Numba only allows that if it pastes it in."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@inline
def wide(value: Any) -> int:
    """Any integer as int64, so that a helper is compiled once and not for each integer type."""
    return np.int64(value)  # type: ignore[return-value]


@cache
def _signature(function: Callable[..., Any], kind: MetricKind) -> Signature:
    hints = get_type_hints(function, include_extras=True)
    hints.pop("return", None)
    return tuple(numba.typeof(_example(hint, kind)) for hint in hints.values())


@intrinsic
def either(context: Any, condition: Any, one: Any, other: Any) -> Any:
    """`one if condition else other`, for two of a type. The compiler makes no branch of it."""

    def select(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        chosen = builder.select(*arguments)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return one(condition, one, one), select


def _example(annotation: Any, kind: MetricKind) -> Any:
    """A value of the annotated type."""
    if get_origin(annotation) is Annotated:
        layout = get_args(annotation)[1]
        return np.empty((0,) * layout.ndim, layout.dtype)
    if get_origin(annotation) is Union:  # only `Metric` is one
        return _example(get_args(annotation)[kind], kind)
    if hasattr(annotation, "_fields"):
        fields = get_type_hints(annotation, include_extras=True).values()
        return annotation(*(_example(field, kind) for field in fields))
    if annotation in (int, float, bool, *np.sctypeDict.values()):
        return annotation(0)
    raise TypeError(f"a kernel cannot take {annotation}; an array needs a Layout")


def _fits(given: Any, declared: Any) -> bool:
    """Any integer will do for an `int` or a `float`."""
    if isinstance(given, numba.types.Integer) and declared in (numba.int64, numba.float64):
        return True
    return numba.types.unliteral(given) == declared
