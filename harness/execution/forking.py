"""Whether a fork of a process with a user's code loaded is as good as a new process."""

import os
import random
import sys
from types import ModuleType

import numpy as np

from routelab.harness.execution.inputs import is_library
from routelab.harness.system import procfs
from routelab.harness.system.workspace import Workspace

#: The allocator of Arrow, which pandas loads, sees to its own thread in a fork.
_HARMLESS_THREADS = ("jemalloc_bg_thd",)
_GENERATORS = (random.Random, np.random.Generator, np.random.RandomState)


class ForkCheck:
    """Made before the user's code loads."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._our_threads = set(procfs.threads(os.getpid()))
        self._our_modules = set(sys.modules)
        self._is_safe: bool | None = None

    def is_safe(self) -> bool:
        if self._is_safe is None:
            self._is_safe = (
                sys.platform == "linux" and not self._has_threads() and not self._has_generator()
            )
        return self._is_safe

    def _has_threads(self) -> bool:
        """A fork would lack the threads of a GPU's driver, and share a server that was started."""
        new = set(procfs.threads(os.getpid())) - self._our_threads
        return any(procfs.name(thread) not in _HARMLESS_THREADS for thread in new)

    def _has_generator(self) -> bool:
        """One that was made without a seed would give every fork the same numbers."""
        new = [module for name, module in sys.modules.items() if name not in self._our_modules]
        values = (
            value for module in filter(self._is_users, new) for value in vars(module).values()
        )
        return any(issubclass(type(value), _GENERATORS) for value in values)

    def _is_users(self, module: ModuleType) -> bool:
        namespace = getattr(module, "__dict__", {})
        package = str(namespace.get("__name__")).partition(".")[0]
        if package == self._workspace.origin.partition(":")[0].partition(".")[0]:
            return True  # the package of an entry point
        file = namespace.get("__file__")
        return isinstance(file, str) and not is_library(file)
