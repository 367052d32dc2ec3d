"""When a fork is as good as a new process, and when a used fork is as good as a new one."""

import functools
import gc
import os
import random
import sys
import types
from itertools import chain
from typing import Any

import numpy as np

from routelab.harness.system import procfs
from routelab.harness.system.workspace import Workspace, is_library

#: The allocator of Arrow, which pandas loads, sees to its own thread in a fork.
_HARMLESS_THREADS = ("jemalloc_bg_thd",)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)

#: Beyond these, forking is cheaper than looking.
_MOST_OBJECTS = 3000
_LARGEST_ARRAY = 1 << 16  # bytes
#: Packages that keep no answers of their own.
_NEUTRAL = {*sys.stdlib_module_names, "numpy", "routelab", "cloudpickle", "cython_runtime"}
#: Values that cannot change, and the modules of further such types.
_CONSTANTS = (
    types.NoneType,
    int,
    float,
    str,
    bytes,
    range,
    np.generic,
    np.ufunc,
    types.CodeType,
    types.ModuleType,
    types.GenericAlias,
    types.UnionType,
    types.GetSetDescriptorType,
    types.MemberDescriptorType,
)
_MODULES_OF_CONSTANTS = ("typing", "pathlib", "re", "__future__", "dataclasses")
#: Types whose whole state is the objects that they refer to.
_CONTAINERS = {
    object,
    type,
    dict,
    list,
    tuple,
    set,
    frozenset,
    property,
    staticmethod,
    classmethod,
    types.FunctionType,
    types.BuiltinFunctionType,
    types.CellType,
    functools.partial,
    type(functools.cache(len)),
}
_IMMUTABLE_TYPE = 1 << 8  # a flag of types that are written in C
_IMPORT_SYSTEM = ("__builtins__", "__spec__", "__loader__", "__path__")


class ForkCheck:
    """Made before the user's code loads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._our_threads = set(procfs.threads(os.getpid()))
        self._our_modules = set(sys.modules)
        self._is_safe: bool | None = None
        self._fresh_state: list[Any] | None = None

    def is_safe(self) -> bool:
        """Asked once the code has loaded and warmed up."""
        if self._is_safe is None:
            self._is_safe = (
                sys.platform == "linux" and not self._has_threads() and not self._has_generator()
            )
            self._fresh_state = self._state()
        return self._is_safe

    def is_untouched(self) -> bool:
        """In a fork, whether its runs have provably left nothing behind.

        A fork costs several times what a tiny run does. Only small, plain Python can pass this.
        """
        if self._fresh_state is None or len(list(procfs.threads(os.getpid()))) > 1:
            return False
        state = self._state()
        if state is None or len(state) != len(self._fresh_state):
            return False
        return all(map(_is_same, state, self._fresh_state))

    def _has_threads(self) -> bool:
        """A fork would lack the threads of a GPU's driver, and share a server that was started."""
        new = set(procfs.threads(os.getpid())) - self._our_threads
        return any(procfs.name(thread) not in _HARMLESS_THREADS for thread in new)

    def _has_generator(self) -> bool:
        """One that was made without a seed would give every fork the same numbers."""
        entry_package = _package(self._workspace.origin)
        for name, namespace in self._new_namespaces().items():
            is_users = not is_library(namespace.get("__file__") or "<built in>")
            has_one = any(issubclass(type(value), _GENERATORS) for value in namespace.values())
            if has_one and (is_users or _package(name) == entry_package):
                return True
        return False

    def _new_namespaces(self) -> dict[str, dict[str, Any]]:
        new = sorted(sys.modules.keys() - self._our_modules)
        return {name: getattr(sys.modules[name], "__dict__", {}) for name in new}

    def _state(self) -> list[Any] | None:
        """Every object that the new modules reach. None if one is opaque, or they are too many."""
        namespaces = {
            name: namespace
            for name, namespace in self._new_namespaces().items()
            if _package(name) not in _NEUTRAL or not is_library(namespace.get("__file__") or "<")
        }
        if any(str(each.get("__file__")).endswith(".so") for each in namespaces.values()):
            return None
        seen = {id(namespace) for namespace in (*namespaces.values(), __builtins__)}
        state: list[Any] = [os.getcwd(), len(os.environ), len(sys.modules), _attribute_count()]
        for namespace in namespaces.values():
            state += [value for name, value in namespace.items() if name not in _IMPORT_SYSTEM]
        for value in state:  # which grows as it goes
            if id(value) not in seen:
                seen.add(id(value))
                contents = _contents(value, namespaces)
                if contents is None or len(state) + len(contents) > _MOST_OBJECTS:
                    return None
                state += contents
        return state


def _contents(value: Any, own_modules: dict[str, Any]) -> list[Any] | None:
    kind = type(value)
    if issubclass(kind, _CONSTANTS) or _package(kind.__module__) in _MODULES_OF_CONSTANTS:
        return []
    if kind is np.ndarray:
        is_plain = value.nbytes <= _LARGEST_ARRAY and not value.dtype.hasobject
        return [value.tobytes()] if is_plain else None
    if issubclass(kind, type | types.FunctionType) and _is_neutral(value, own_modules):
        return []
    for base in set(kind.__mro__) - _CONTAINERS:
        is_compiled = base.__flags__ & _IMMUTABLE_TYPE
        if is_compiled or _is_neutral(base, own_modules):
            return None
    contents = list(chain(*value.items())) if kind is dict else gc.get_referents(value)
    return [len(contents), *contents]


def _is_neutral(definition: Any, own_modules: dict[str, Any]) -> bool:
    module = str(definition.__module__)
    return module not in own_modules and _package(module) in _NEUTRAL


def _is_same(one: Any, other: Any) -> bool:
    return one is other or (type(one) is type(other) in (int, str, bytes) and one == other)


def _attribute_count() -> int:
    """It grows if the code keeps something in a library's module."""
    return sum(len(vars(each)) for each in sys.modules.values() if type(each) is types.ModuleType)


def _package(module: str) -> str:
    return module.partition(".")[0]
