"""The identity of a module's code, and the folder where what is compiled from it is kept.

Imports are read with `ast`, and only in the modules that are reached, since every `solve` waits
for this. Importing grimp and building its graph of the package takes several times as long.
"""

import ast
import hashlib
import importlib.util
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import platformdirs

_ROOT = Path(__file__).parents[2]
_SOLVER_PACKAGES = ("routelab.solvers.", "routelab.learning.")


@cache
def source_hash(module: str, packages: tuple[str, ...] = _SOLVER_PACKAGES) -> str:
    """A hash of the module and of every module of `packages` that it reaches."""
    sources = map(_source, reached_modules(module, packages))
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:12]


def reached_modules(module: str, packages: tuple[str, ...] = _SOLVER_PACKAGES) -> list[str]:
    """The module, and those of `packages` that it imports, directly or through each other."""
    reached = {module}
    pending = [module]
    while pending:
        for name in _imported_modules(pending.pop()) - reached:
            if f"{name}.".startswith(packages):
                reached.add(name)
                pending.append(name)
    return sorted(reached)


def cache_folder() -> Path:
    folder = os.environ.get("ROUTELAB_CACHE") or platformdirs.user_cache_path("routelab")
    return Path(folder).absolute()


@cache
def _imported_modules(module: str) -> frozenset[str]:
    """The modules of ours that any import statement in this one names."""
    is_package = _file(module).name == "__init__.py"
    package = module if is_package else module.rpartition(".")[0]
    names = _imported_names(ast.parse(_source(module)), package)
    # A name with capitals is a class, which some file systems would take for its module.
    return frozenset(name for name in names if name.islower() and _file(name).is_file())


def _imported_names(node: ast.AST, package: str) -> Iterator[str]:
    """`from a import b` gives `a` and `a.b`, since `b` may be a module."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield origin
        yield from (f"{origin}.{alias.name}" for alias in node.names)
    else:
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            for statement in getattr(node, block, ()):
                yield from _imported_names(statement, package)


@cache
def _file(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _source(module: str) -> str:
    return _file(module).read_text(encoding="utf-8")
