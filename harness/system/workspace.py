"""Where a user's function or program finds its files."""

import os
import platform
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from routelab.harness.system.hashing import Signature, signature

#: On a node that works on a copy of the user's files, this holds the folder that stands for `/`.
COPY_ROOT = "ROUTELAB_COPY_ROOT"


def _python_path() -> tuple[str, ...]:
    entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    return tuple(os.path.abspath(entry) for entry in entries if entry)


@dataclass(frozen=True)
class Workspace:
    """Paths are the driver's. Code of one workspace never shares a process with any other."""

    #: The function's file, its entry point, or the program.
    origin: str
    #: The folder of the function's file, or the one that the program runs in.
    home: str
    cwd: str
    #: A function's files travel to the nodes; a program's must be there.
    is_python: bool
    python_path: tuple[str, ...] = field(default_factory=_python_path)
    host: str = field(default_factory=platform.node)
    origin_signature: Signature | None = None

    def is_at_hand(self) -> bool:
        """Whether this node needs no copy: it is the driver's, or shares its file system."""
        if not self.is_python or self.host == platform.node():
            return True
        return self.origin_signature is not None and signature(self.origin) == self.origin_signature

    def under(self, root: str) -> "Workspace":
        """The same folders within a copy."""
        return replace(
            self,
            home=root + self.home,
            cwd=root + self.cwd,
            python_path=tuple(root + entry for entry in self.python_path),
        )


def on_this_node(path: str) -> str:
    """Where an absolute path of the driver is found here."""
    return os.environ.get(COPY_ROOT, "") + path


def open_named_files(words: Iterable[str], folder: str) -> None:
    """Opens each file that an argument names, as in `k.cfg` or `--config=k.cfg`.

    That makes it an input of the run, also where the solver's own reading of it cannot be seen.
    """
    for word in words:
        for name in {word, word.partition("=")[2]}:
            path = os.path.join(folder, name)
            with suppress(OSError, ValueError):
                if os.path.isfile(path):
                    os.close(os.open(path, os.O_RDONLY))
