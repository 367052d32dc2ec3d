"""The unit of work, and what comes back from it."""

import os
import pickle
import platform
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any


class Task:
    """Work that can be pickled and done on any node. Both steps get the same shared value."""

    def prepare(self, shared: Any) -> float | None:
        """Imports and compiles. Returns the seconds after which `perform` counts as hung."""
        return None

    def perform(self, shared: Any) -> Any:
        raise NotImplementedError


@dataclass
class Call(Task):
    """Calls the shared value, which is a function."""

    argument: Any

    def perform(self, shared: Callable[[Any], Any]) -> Any:
        return shared(self.argument)


@dataclass
class RollCall(Task):
    """Prepares a task, and says which process did."""

    task: Task

    def prepare(self, shared: Any) -> None:
        self.task.prepare(shared)

    def perform(self, shared: Any) -> tuple[str, int]:
        time.sleep(0.1)  # holds this worker, so that the other calls go to other workers
        return platform.node(), os.getpid()


class Shared:
    """A value that many tasks need. It is pickled once, and travels once to each worker in turn."""

    def __init__(self, value: Any) -> None:
        self.value, self.key = value, uuid.uuid4().hex

    @cached_property
    def blob(self) -> bytes:
        return pickle.dumps(self.value)


@dataclass
class Outcome:
    """`status` is `ok`, `timeout` or `error`; or `fatal` for a node that is unfit for any task."""

    status: str
    value: Any = None
    error: str | None = None
    host: str | None = None
    cpu: str | None = None
    software: str | None = None
    cpu_seconds: float = 0.0
    #: The end of what the task printed.
    output: str | None = None


class UnfitNodeError(RuntimeError):
    """A node cannot give comparable results, whichever task it gets. This stops the experiment."""
