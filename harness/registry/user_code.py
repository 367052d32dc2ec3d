"""A function in a user's own file or package, in a form that travels to any node."""

import ast
import hashlib
import importlib.metadata
import importlib.util
import modulefinder
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from routelab.harness.system.files import blame, read_bytes, write_atomically
from routelab.solvers.errors import InputError, require, unknown
from routelab.solvers.sources import cache_folder


class UserFunction:
    def version(self) -> str:
        raise NotImplementedError

    def module(self) -> ModuleType:
        raise NotImplementedError

    def function(self) -> Any:
        raise NotImplementedError

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function()(*args, **kwargs)


@dataclass(frozen=True)
class _InFile(UserFunction):
    """Holds the file, first, and the modules beside it that it imports."""

    sources: tuple[tuple[str, bytes], ...]
    name: str

    @cached_property
    def _hash(self) -> str:
        return hashlib.sha256(repr(self.sources).encode()).hexdigest()[:10]

    def version(self) -> str:
        return self._hash

    def module(self) -> ModuleType:
        return _unpacked(self.sources, self._hash).main

    def function(self) -> Any:
        return getattr(self.module(), self.name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with _unpacked(self.sources, self._hash).importable():
            return super().__call__(*args, **kwargs)


@dataclass(frozen=True)
class _Installed(UserFunction):
    """An entry point. Its package must be installed on every node."""

    target: str
    distribution: str

    def version(self) -> str:
        return _installed_version(self.distribution, self.target.partition(":")[0])

    def module(self) -> ModuleType:
        return importlib.import_module(self.target.partition(":")[0])

    def function(self) -> Any:
        return pkgutil.resolve_name(self.target)


def find_function(word: str, group: str, base: Path) -> UserFunction | None:
    """What `file.py:function` or the name of an entry point in `group` stands for."""
    file, _, name = (word, "", "") if word.endswith(".py") else word.rpartition(":")
    if file.endswith(".py"):
        with blame(file):
            require(name, "name the function too, as in my_solver.py:solve")
            return _bundle(base / Path(file).expanduser(), name)
    for point in importlib.metadata.entry_points(group=group, name=word):
        return _Installed(point.value, point.dist.name if point.dist else "")
    return None


def _bundle(path: Path, name: str) -> _InFile:
    source = read_bytes(path)
    finder = modulefinder.ModuleFinder([str(path.parent)], excludes=["routelab"])
    try:
        finder.run_script(str(path))
    except SyntaxError as error:
        raise InputError(
            f"line {error.lineno} of {Path(error.filename or '').name}: {error.msg}"
        ) from None
    main: Any = finder.modules["__main__"]
    if name not in main.globalnames and not main.starimports:
        raise unknown(
            "function",
            name,
            [node.name for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)],
        )
    files = {
        Path(found)
        for module in finder.modules.values()
        if (found := getattr(module, "__file__", None))
    }
    beside = [
        (str(file.relative_to(path.parent)), file.read_bytes()) for file in sorted(files - {path})
    ]
    return _InFile(((path.name, source), *beside), name)


class _Unpacked:
    """A bundle on this node's disk, where tracebacks and Numba's cache can find it."""

    def __init__(self, sources: tuple[tuple[str, bytes], ...], version: str) -> None:
        self._folder = cache_folder() / "plugins" / version
        for name, source in sources:
            if not (file := self._folder / name).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                write_atomically(file, source)
        parts = [Path(name).with_suffix("").parts for name, _ in sources[1:]]
        self._names = [".".join(part).removesuffix(".__init__") for part in parts]
        self._modules: dict[str, ModuleType] = {}
        # Under a name of its own, since users do call their file solvers.py.
        spec = importlib.util.spec_from_file_location(
            f"routelab_plugin_{version}", self._folder / sources[0][0]
        )
        assert spec and spec.loader
        self.main = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        with self.importable():
            spec.loader.exec_module(self.main)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Two bundles may each have a `utils.py`, so each sees its own in here."""
        hidden = {name: sys.modules.pop(name) for name in self._names if name in sys.modules}
        sys.modules.update(self._modules)
        sys.path.insert(0, str(self._folder))
        try:
            yield
        finally:
            sys.path.remove(str(self._folder))
            self._modules = {n: sys.modules.pop(n) for n in self._names if n in sys.modules}
            sys.modules.update(hidden)


_unpacked = cache(_Unpacked)


@cache
def _installed_version(distribution: str, module: str) -> str:
    """With a hash of the package's sources, which change under an editable install."""
    if not (spec := importlib.util.find_spec(module.partition(".")[0])):
        return "missing"
    folders = spec.submodule_search_locations
    files = (
        [file for folder in folders for file in Path(folder).rglob("*.py")]
        if folders
        else [Path(str(spec.origin))]
    )
    sources = hashlib.sha256(b"".join(file.read_bytes() for file in sorted(files)))
    return f"{importlib.metadata.version(distribution)}+{sources.hexdigest()[:6]}"
