"""The files that a user's code read: their names, which hold on any node, and their states.

A name is `place:path`. The place is `home`, `cwd`, `import` (Python's search path) or `/`. For a
listing, the path is a pattern, and the name starts with `glob `.
"""

import glob
import os
import re
import site
import sys
from dataclasses import dataclass, field
from functools import cache

from routelab.harness.system.hashing import Signature, content_hash, digest, signature
from routelab.harness.system.machine import ROOT
from routelab.harness.system.seccomp import Access, Use
from routelab.harness.system.workspace import (
    PACKAGES,
    PICKLED_FUNCTION,
    STANDARD_LIBRARY,
    Workspace,
)
from routelab.solvers.sources import cache_folder

Inputs = dict[str, str]

#: States other than a hash. The solver's own output is no input, whatever it holds.
ABSENT = "absent"
WRITTEN = "written"
UNSETTLED = "changed while in use"
#: Absent when the solver asked, without opening it.
NOT_FOUND = "not found"
GLOB = "glob "

_BYTECODE = re.compile(r"(?:__pycache__/)?([^/.]+)\.[^/]+\.pyc$")
#: What belongs to the operating system, and a GPU driver's cache.
_SYSTEM = re.compile(
    r"/(proc|sys|etc|dev/fd|usr/share|var/(cache|db|run|lib/sss))/"
    r"|/(usr/)?(s?bin|lib|lib64|libexec)/|/run/(?!media/|user/)|/dev/std|.*/\.nv/"
)


@dataclass
class _File:
    #: These two are of the moment when it was first touched.
    signature: Signature | None
    existed: bool
    relative: bool = False
    uses: set[Use] = field(default_factory=set)


class Recorder:
    """Collects accesses as they happen. Reading files can wait until the run is over."""

    def __init__(self, workspace: Workspace, copy_root: str) -> None:
        self._copy_root = copy_root
        self._workspace = workspace.under(copy_root)
        self._files: dict[str, _File] = {}
        self._patterns: set[str] = set()

    def note(self, access: Access) -> None:
        path = _normal(access.path)
        if access.use is Use.READ:
            path = _source_of(path)
        if not self._matters(path):
            return
        if path not in self._files:
            self._files[path] = _File(signature(path), os.path.lexists(path))
        self._files[path].uses.add(access.use)
        self._files[path].relative |= access.relative

    def note_pattern(self, pattern: str) -> None:
        self._patterns.add(os.path.normpath(pattern))

    def inputs(self) -> Inputs:
        folders = (
            path for path, file in self._files.items() if file.existed and not file.signature
        )
        gone = [folder for folder in folders if not os.path.lexists(folder)]
        found = {}
        written = []
        for path, file in self._files.items():
            if state := _state(path, file, gone):
                found[self._name(path, file.relative, file.existed)] = state
            if state == WRITTEN:
                written.append(f"{path}/")
        for pattern in self._patterns:
            matches = _matches(pattern)
            within = tuple(f"{match}/" for match in matches)
            is_output = any(path.startswith(within) for path in written)
            found[GLOB + self._name(pattern, False, bool(matches))] = (
                WRITTEN if is_output else _listing(matches)
            )
        return found

    def _matters(self, path: str) -> bool:
        is_ours = path.startswith(f"{ROOT}/harness/") or path.endswith(PICKLED_FUNCTION)
        if is_ours or "/__pycache__" in path:
            return False
        if PACKAGES.search(path) or (self._copy_root and path.startswith(self._copy_root)):
            return True
        return not _SYSTEM.match(path) and not path.startswith(_ignored_folders())

    def _name(self, path: str, relative: bool, exists: bool) -> str:
        """By the deepest place that holds it, so that a project can move."""
        places = [("home", self._workspace.home), ("cwd", self._workspace.cwd)]
        if relative:
            places.reverse()
        if exists:  # what one folder of the search path lacks, another may well hold
            places += [("import", folder) for folder in _search_path(self._workspace)]
        holding = [(place, folder) for place, folder in places if path.startswith(f"{folder}/")]
        if not holding:
            return f"/:{path.removeprefix(self._copy_root)}"
        place, folder = max(holding, key=lambda pair: len(pair[1]))
        return f"{place}:{path[len(folder) + 1 :]}"


def current_state(name: str, workspace: Workspace) -> str:
    """The state that a run would find here and now."""
    place, _, path = name.removeprefix(GLOB).partition(":")
    folders = {"home": [workspace.home], "cwd": [workspace.cwd], "/": ["/"]}
    for folder in folders.get(place) or _search_path(workspace):
        if name.startswith(GLOB):
            if matches := _matches(os.path.join(glob.escape(folder), path)):
                return _listing(matches)
        elif state := content_hash(os.path.join(folder, path)):
            return state
        elif os.path.isdir(os.path.join(folder, path)):
            return "a folder"
    return ABSENT


def shown(name: str) -> str:
    return name.partition(":")[2]


def _state(path: str, file: _File, gone: list[str]) -> str | None:
    """None for what is no input: a folder, a temporary file, or one that was only seen to exist."""
    now = signature(path)
    if Use.WRITE in file.uses or (Use.UPDATE in file.uses and now != file.signature):
        return WRITTEN if now else None
    if file.signature is None:
        # Within a folder that is gone, it was the run's own scratch space.
        was_scratch = any(path.startswith(f"{folder}/") for folder in gone)
        if file.existed or os.path.lexists(path) or PACKAGES.search(path) or was_scratch:
            return None
        return NOT_FOUND if file.uses == {Use.PROBE} else ABSENT
    if file.uses == {Use.PROBE}:
        return None
    return content_hash(path) if now == file.signature else UNSETTLED


def _normal(path: str) -> str:
    """Links stay, since one may later point elsewhere. But `link/..` is not the link's folder."""
    before, dots, after = path.rpartition("/../")
    return os.path.normpath(f"{os.path.realpath(before + dots)}/{after}" if dots else path)


def _source_of(path: str) -> str:
    """Python reads a module's bytecode in place of its source."""
    if not _BYTECODE.search(path):
        return path
    return _BYTECODE.sub(r"\1.py", path).removeprefix(sys.pycache_prefix or "")


def _matches(pattern: str) -> list[str]:
    return glob.glob(pattern, recursive=True)


def _listing(matches: list[str]) -> str:
    return digest(sorted(map(os.path.basename, matches))) if matches else ABSENT


@cache
def _search_path(workspace: Workspace) -> list[str]:
    packages = [site.getusersitepackages(), *site.getsitepackages()]
    return [*workspace.python_path, str(ROOT.parent), *packages]


@cache
def _ignored_folders() -> tuple[str, ...]:
    return STANDARD_LIBRARY, f"{cache_folder()}/kernels/"
