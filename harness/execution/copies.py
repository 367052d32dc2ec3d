"""Bringing a plug-in's files to a node that does not share the driver's disk.

Which files it needs is only known once it asks for them. So a node gets the names in a folder as
empty stand-ins. A task that opens one is stopped, and tried again with that file sent along.
"""

import os
import pickle
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from routelab.harness.system.files import blame, read_bytes
from routelab.harness.system.seccomp import Access, Use
from routelab.solvers.sources import cache_folder

_PERMISSIONS = 0o777
_INDEX = "index.pickle"


@dataclass
class Index:
    """What a snapshot knows of the driver's disk, by absolute path."""

    listed_folders: set[str] = field(default_factory=set)
    #: Those, their parents, and the folders in them.
    folders: set[str] = field(default_factory=set)
    stand_ins: set[str] = field(default_factory=set)

    def lacks(self, path: str, use: Use) -> str | None:
        """The file or folder that must be sent before the access can give the right answer."""
        if path in self.stand_ins:
            return path if use in (Use.READ, Use.UPDATE) else None
        if path in self.folders and use is not Use.READ:
            return None
        upwards = map(str, [PurePath(path), *PurePath(path).parents])
        nearest = next(folder for folder in upwards if folder in self.folders)
        return None if nearest in self.listed_folders else nearest


@dataclass
class Snapshot:
    """The driver's side. It only grows."""

    index: Index = field(default_factory=Index)
    #: Contents and permissions.
    files: dict[str, tuple[bytes, int]] = field(default_factory=dict)

    def add(self, path: str) -> bool:
        """Takes in a file, or a folder's names and Python modules. False if it was here already."""
        if path in self.files or path in self.index.listed_folders:
            return False
        if path in self.index.stand_ins:
            self._add_file(path)
        else:
            self._add_folder(path)
        return True

    def _add_file(self, path: str) -> None:
        with blame(f"{path}, which a node needs"):
            self.files[path] = read_bytes(path), os.stat(path).st_mode & _PERMISSIONS
        self.index.stand_ins.discard(path)

    def _add_folder(self, path: str) -> None:
        self.index.listed_folders.add(path)
        self.index.folders.update(map(str, [path, *PurePath(path).parents]))
        with suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if entry.is_dir():
                    if entry.name != "__pycache__":
                        self.index.folders.add(entry.path)
                elif entry.name.endswith(".py") and os.access(entry.path, os.R_OK):
                    self._add_file(entry.path)
                elif entry.is_file():
                    self.index.stand_ins.add(entry.path)


class Copy:
    """A snapshot on this node's disk, which all its workers share."""

    def __init__(self, key: str, fetch: Callable[[], bytes]) -> None:
        folder = cache_folder().resolve() / "copies" / key
        if not folder.exists():
            _unpack(pickle.loads(fetch()), folder)
        self.key = key
        self.root = str(folder / "root")
        self._index: Index = pickle.loads((folder / _INDEX).read_bytes())

    def lacks(self, access: Access) -> str | None:
        path = os.path.normpath(access.path)
        if not path.startswith(f"{self.root}/"):
            return None
        return self._index.lacks(path.removeprefix(self.root), access.use)


def _unpack(snapshot: Snapshot, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(dir=folder.parent))
    try:
        root = str(scratch / "root")
        for path in snapshot.index.folders:
            os.makedirs(root + path, exist_ok=True)
        for path in snapshot.index.stand_ins:
            Path(root + path).touch(_PERMISSIONS)
        for path, (content, permissions) in snapshot.files.items():
            Path(root + path).write_bytes(content)
            os.chmod(root + path, permissions)
        (scratch / _INDEX).write_bytes(pickle.dumps(snapshot.index))
        with suppress(OSError):  # another worker was quicker
            scratch.rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
