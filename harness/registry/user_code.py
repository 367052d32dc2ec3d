"""A function in a user's own file or package. It is imported as plain `python` would."""

import importlib.metadata
import inspect
import operator
import os
import platform
import symtable
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from routelab.harness.system.files import blame, read_bytes
from routelab.harness.system.hashing import content_hash, digest, signature
from routelab.harness.system.workspace import Workspace, on_this_node
from routelab.solvers.errors import InputError, require, unknown

#: These are loaded before the user's code is, so they are not seen among its inputs.
ALREADY_LOADED = platform.python_version_tuple()[:2], np.__version__


class _Loaded(NamedTuple):
    function: Any
    signature: inspect.Signature


#: By the origin of a workspace, and for functions by that and their name.
_MODULES: dict[str, ModuleType] = {}
_FUNCTIONS: dict[tuple[str, str], _Loaded] = {}
_WARM: set[str] = set()


@dataclass(frozen=True)
class UserFunction:
    workspace: Workspace
    name: str

    def version(self) -> str:
        """Of what can be known without running it. The files that it reads are added later."""
        raise NotImplementedError

    def function(self) -> Any:
        return self._load().function

    def signature(self) -> inspect.Signature:
        return self._load().signature

    def warm_up(self, **parameters: Any) -> None:
        """Calls its module's `warm_up` once, with those of the parameters that it declares."""
        self._load()
        origin = self.workspace.origin
        if origin not in _WARM and (function := getattr(_MODULES[origin], "warm_up", None)):
            declared = inspect.signature(function)
            function(**{key: value for key, value in parameters.items() if takes(declared, key)})
        _WARM.add(origin)

    def warms_up_by_parameters(self) -> bool:
        """True unless it is known not to."""
        return True

    @contextmanager
    def loaded(self) -> Iterator[None]:
        """For a process that has other work too: afterwards, no trace of the import is left."""
        search_path = list(sys.path)
        modules = set(sys.modules)
        try:
            self._load_or_refuse()
            yield
        finally:
            sys.path[:] = search_path
            self._forget(sys.modules.keys() - modules)

    def _import(self) -> ModuleType:
        raise NotImplementedError

    def _is_own(self, module: ModuleType) -> bool:
        """Whether it is one of the user's modules, which may be edited before the next call."""
        return False

    def _load(self) -> _Loaded:
        origin = self.workspace.origin
        if origin not in _MODULES:
            _MODULES[origin] = self._import()
        if (origin, self.name) not in _FUNCTIONS:
            function = operator.attrgetter(self.name)(_MODULES[origin])
            _FUNCTIONS[origin, self.name] = _Loaded(function, inspect.signature(function))
        return _FUNCTIONS[origin, self.name]

    def _load_or_refuse(self) -> None:
        try:
            self._load()
        except (Exception, SystemExit) as error:
            raise InputError(f"it cannot be loaded: {type(error).__name__}: {error}") from error

    def _forget(self, new_modules: set[str]) -> None:
        for name in [name for name in new_modules if self._is_own(sys.modules[name])]:
            del sys.modules[name]
        _MODULES.pop(self.workspace.origin, None)
        _FUNCTIONS.pop((self.workspace.origin, self.name), None)
        _WARM.discard(self.workspace.origin)


@dataclass(frozen=True)
class _InFile(UserFunction):
    has_bare_warm_up: bool

    def warms_up_by_parameters(self) -> bool:
        return not self.has_bare_warm_up

    def version(self) -> str:
        return digest(content_hash(on_this_node(self.workspace.origin)), ALREADY_LOADED)[:10]

    def _import(self) -> ModuleType:
        file = Path(on_this_node(self.workspace.origin))
        sys.path.insert(0, str(file.parent))
        # Its own name lets its neighbours import it, unless that is taken or is no name.
        is_free = file.stem.isidentifier() and file.stem not in sys.modules
        module = ModuleType(file.stem if is_free else f"plugin_{digest(file)}")
        module.__file__ = str(file)
        sys.modules[module.__name__] = module
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
        return module

    def _is_own(self, module: ModuleType) -> bool:
        namespace = getattr(module, "__dict__", {})
        top = str(namespace.get("__name__")).partition(".")[0]
        place = namespace.get("__file__") or next(iter(namespace.get("__path__", [])), "")
        beside = os.path.join(self.workspace.home, top)
        return place == self.workspace.origin or str(place).startswith(beside)


@dataclass(frozen=True)
class _Installed(UserFunction):
    """An entry point. Its package must be installed on every node."""

    #: Of its distribution.
    release: str

    def version(self) -> str:
        return f"{self.release}+{digest(self.workspace.origin, self.name, ALREADY_LOADED)[:6]}"

    def _import(self) -> ModuleType:
        return importlib.import_module(self.workspace.origin)


def takes(function: inspect.Signature, name: str) -> bool:
    """Whether it can be given that keyword."""
    kinds = [parameter.kind for parameter in function.parameters.values()]
    return name in function.parameters or inspect.Parameter.VAR_KEYWORD in kinds


def find_function(word: str, group: str, base: Path) -> UserFunction | None:
    """What `file.py:function` or the name of an entry point in `group` stands for."""
    file, _, name = (word, "", "") if word.endswith(".py") else word.rpartition(":")
    here = os.getcwd()
    if file.endswith(".py"):
        path = (base / Path(file).expanduser()).resolve()
        with blame(file):
            require(name, "name the function too, as in my_solver.py:solve")
            symbols = _symbols(path)
            _check_defines(symbols, path, name)
        workspace = Workspace(
            str(path), str(path.parent), here, is_python=True, origin_signature=signature(path)
        )
        return _InFile(workspace, name, _has_bare_warm_up(symbols))
    for point in importlib.metadata.entry_points(group=group, name=word):
        workspace = Workspace(point.module, here, here, is_python=True)
        return _Installed(workspace, point.attr, point.dist.version if point.dist else "")
    return None


def _symbols(path: Path) -> symtable.SymbolTable:
    try:
        return symtable.symtable(read_bytes(path), path.name, "exec")  # type: ignore[arg-type]
    except SyntaxError as error:
        raise InputError(f"line {error.lineno}: {error.msg}") from None


def _check_defines(symbols: symtable.SymbolTable, path: Path, name: str) -> None:
    if name not in symbols.get_identifiers() and b"import *" not in read_bytes(path):
        functions = [each.get_name() for each in symbols.get_symbols() if each.is_namespace()]
        raise unknown("function", name, functions)


def _has_bare_warm_up(symbols: symtable.SymbolTable) -> bool:
    """Whether it has no `warm_up`, or one without parameters."""
    if "warm_up" not in symbols.get_identifiers():
        return True
    definitions = symbols.lookup("warm_up").get_namespaces()
    return bool(definitions) and all(
        isinstance(each, symtable.Function) and not each.get_parameters() for each in definitions
    )
