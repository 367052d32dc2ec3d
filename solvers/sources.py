"""The identity of a module's code, and the folder where what is compiled from it is kept."""

import hashlib
import os
import re
from functools import cache
from pathlib import Path

import platformdirs

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^\s*from (\w+\.[\w.]+) import", re.MULTILINE)


@cache
def _source(module: str) -> str:
    return _ROOT.joinpath(*module.split(".")).with_suffix(".py").read_text(encoding="utf-8")


@cache
def source_hash(
    module: str, packages: tuple[str, ...] = ("routelab.solvers.", "routelab.learning.")
) -> str:
    """A hash of the module and of every module of `packages` that it reaches.

    It follows `from package.module import name`, the only form of import that they use.
    """
    seen, pending = set(), [module]
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            pending += [m for m in _IMPORT.findall(_source(name)) if m.startswith(packages)]
    return hashlib.sha256("".join(map(_source, sorted(seen))).encode()).hexdigest()[:12]


def cache_folder() -> Path:
    return Path(
        os.environ.get("ROUTELAB_CACHE") or platformdirs.user_cache_path("routelab")
    ).absolute()
