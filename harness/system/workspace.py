"""Where a user's function or program finds its files."""

import os
import platform
import re
import sysconfig
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from routelab.harness.system.hashing import Signature, signature
from routelab.harness.system.machine import ROOT

#: On a node that works on a copy of the user's files, this holds the folder that stands for `/`.
COPY_ROOT = "ROUTELAB_COPY_ROOT"
#: The name of a temporary file that holds a function from the caller's session.
PICKLED_FUNCTION = "routelab-function.pickle"
PACKAGES = re.compile(r"/(site|dist)-packages/")
STANDARD_LIBRARY = os.path.join(sysconfig.get_path("stdlib"), "")


def is_library(file: str) -> bool:
    """Whether the file of some code is Python's, a package's or ours."""
    return file.startswith(("<", STANDARD_LIBRARY, f"{ROOT}/")) or bool(PACKAGES.search(file))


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
    #: The parameters that its `warm_up` may take, since it loads something else for each.
    variant: str = ""

    def is_at_hand(self) -> bool:
        """Whether this node needs no copy: it is the driver's, or shares its file system."""
        if not self.is_python or self.host == platform.node():
            return True
        return self.origin_signature is not None and signature(self.origin) == self.origin_signature

    def folders(self) -> list[str]:
        """Those that a copy must have from the start."""
        return [self.home, self.cwd, *self.python_path, os.path.dirname(self.origin) or self.home]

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
