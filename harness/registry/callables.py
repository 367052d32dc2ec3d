"""A function of the caller's own Python session, such as a notebook, as a solver."""

import hashlib
import io
import os
import pickle
import shutil
import sys
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from routelab.harness.registry.user_code import ALREADY_LOADED, UserFunction
from routelab.harness.system.hashing import digest
from routelab.harness.system.workspace import PICKLED_FUNCTION, Workspace, is_library, on_this_node
from routelab.solvers.errors import InputError

_ATTRIBUTE = "solve"


def name_of(function: Callable[..., Any]) -> str:
    inner = getattr(function, "func", function)  # that of a `partial`
    return getattr(inner, "__name__", type(inner).__name__)


@dataclass(frozen=True)
class InSession(UserFunction):
    """For this process alone."""

    callable: Callable[..., Any]

    def _import(self) -> ModuleType:
        return _as_module(self.callable)


@dataclass(frozen=True)
class _Pickled(UserFunction):
    """In a temporary file, which travels to other nodes as a plug-in's files do."""

    fingerprint: str

    def version(self) -> str:
        return digest(self.fingerprint, ALREADY_LOADED)[:10]

    def _import(self) -> ModuleType:
        module = _as_module(pickle.loads(Path(on_this_node(self.workspace.origin)).read_bytes()))
        sys.modules[module.__name__] = module  # where the worker looks for what a run has changed
        return module


def in_session(function: Callable[..., Any]) -> UserFunction:
    here = os.getcwd()
    return InSession(Workspace(str(id(function)), here, here, is_python=True), _ATTRIBUTE, function)


def pickled(function: Callable[..., Any]) -> UserFunction:
    """With the variables that it uses, as they are now. Modules are imported anew."""
    try:
        content = cloudpickle.dumps(function)
        fingerprint = _fingerprint(function)
    except Exception as error:
        raise InputError(
            f"it cannot be sent to a worker ({error}); put it in a file, as in my.py:solve"
        ) from None
    folder = tempfile.mkdtemp(prefix="routelab-")
    origin = os.path.join(folder, PICKLED_FUNCTION)
    Path(origin).write_bytes(content)
    here = os.getcwd()
    search_path = map(os.path.abspath, sys.path)
    own_folders = tuple(dict.fromkeys(path for path in search_path if not is_library(f"{path}/")))
    found = _Pickled(Workspace(origin, here, here, True, own_folders), _ATTRIBUTE, fingerprint)
    weakref.finalize(found, shutil.rmtree, folder, ignore_errors=True)
    return found


def _as_module(function: Callable[..., Any]) -> ModuleType:
    module = ModuleType("function_of_a_session")
    setattr(module, _ATTRIBUTE, function)
    if hasattr(function, "warm_up"):
        module.warm_up = function.warm_up  # type: ignore[attr-defined]
    return module


def _fingerprint(function: Callable[..., Any]) -> str:
    content = io.BytesIO()
    _Fingerprinter(content).dump(function)
    return hashlib.sha256(content.getbuffer()).hexdigest()


class _Fingerprinter(cloudpickle.Pickler):
    """Leaves out what differs between two sessions that define the same function.

    Anything else that differs only makes runs be done again.
    """

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):  # without its file and lines
            constants = [
                sorted(map(repr, c)) if type(c) is frozenset else c for c in value.co_consts
            ]
            parts = value.co_code, constants, value.co_names, value.co_varnames, value.co_freevars
            return tuple, (parts,)
        if type(value).__module__.startswith("torch") and hasattr(value, "untyped_storage"):
            return tuple, ([str(value.dtype), value.detach().cpu().double().numpy()],)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and isinstance(reduced, tuple) and len(reduced) > 2:
            return tuple, ([value.__name__, value.__bases__],), *reduced[2:]  # without a random id
        return reduced
