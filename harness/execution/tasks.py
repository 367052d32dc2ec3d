"""The unit of work, and what comes back from it."""

import os
import pickle
import platform
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from routelab.harness.system.workspace import Workspace
from routelab.solvers.instance import Routes
from routelab.solvers.run import Improvement

_ROLL_CALL_SECONDS = 0.1


class Needs(NamedTuple):
    """What is reserved for a task."""

    cpus: int = 1
    gpus: float = 0.0

    def __str__(self) -> str:
        cores = f"{self.cpus} core" if self.cpus == 1 else f"{self.cpus} cores"
        gpus = f"{self.gpus:g} GPU" if self.gpus <= 1 else f"{self.gpus:g} GPUs"
        return f"{gpus} and {cores}" if self.gpus else cores


class Task:
    """Work that can be pickled and done on any node. Both steps get the same shared value."""

    def workspace(self) -> Workspace | None:
        """That of the user's code which it runs, if it runs any."""
        return None

    def needs(self) -> Needs:
        return Needs()

    def fans_out(self) -> bool:
        """Whether it hands work to all the workers, rather than take one core itself."""
        return False

    def prepare(self, shared: Any) -> float | None:
        """Imports and compiles. Returns the seconds after which `perform` counts as hung."""
        return None

    def perform(self, shared: Any) -> Any:
        raise NotImplementedError

    def again(self, value: Any) -> "Task":
        """What to try next, after an attempt with this value did not get its core."""
        return self

    def salvage(self, outcome: "Outcome") -> Any:
        """In the driver, the value of a task that failed after it had saved a solution."""
        return None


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
        time.sleep(_ROLL_CALL_SECONDS)  # holds this worker, so that the other calls go elsewhere
        return platform.node(), os.getpid()


class Shared:
    """A value that many tasks need. It is pickled once, and travels once to each worker in turn."""

    def __init__(self, value: Any) -> None:
        self.value = value
        self.key = uuid.uuid4().hex

    @cached_property
    def blob(self) -> bytes:
        return pickle.dumps(self.value)


# Statuses that are never stored.
UNFIT = "unfit"  # its node is unfit for any task
OUTDATED = "outdated"  # its node has other code than the driver
KILLED = "killed"  # its process was ended from outside
INCOMPLETE = "incomplete"  # its node lacks one of the user's files


@dataclass
class Outcome:
    """`status` is `ok`, `timeout`, `error`, `disturbed`, or one of the four above."""

    status: str
    value: Any = None
    error: str | None = None
    host: str | None = None
    cpu: str | None = None
    software: str | None = None
    machine: str | None = None
    cpu_seconds: float = 0.0
    #: The end of what the task printed.
    output: str | None = None
    #: The limits that it ran under, in seconds and gigabytes.
    timeout: float | None = None
    memory_limit: float | None = None
    #: `timeout` or `memory`, if it was stopped by force.
    stopped_by: str | None = None
    #: If it failed, the improvements that it had saved, and the routes of the last.
    trace: list[Improvement] = field(default_factory=list)
    routes: Routes = field(default_factory=list)
    #: The state of each file that the user's code read, by name.
    inputs: dict[str, str] = field(default_factory=dict)
    #: False if only what Python itself opened could be seen.
    saw_all_inputs: bool = True
    #: Whether its worker would have had time for a further task of the same chunk.
    was_quick: bool = False


class UnfitNodeError(RuntimeError):
    """A node cannot give comparable results, whichever task it gets. This stops the experiment."""
