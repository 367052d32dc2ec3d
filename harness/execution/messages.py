"""What a worker process and its supervisor say to each other."""

import os
import threading
from collections.abc import Callable, Iterable
from enum import Enum, auto
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from routelab.harness.execution.tasks import Outcome
from routelab.harness.system.workspace import Workspace
from routelab.solvers.instance import Routes
from routelab.solvers.run import Improvement


class Assignment(NamedTuple):
    """To the worker. The values are pickled; `shared` is None if it is the last one again."""

    code_hash: str
    workspace: Workspace | None
    shared: bytes | None
    task: bytes


class Listening(NamedTuple):
    """The descriptor of a seccomp listener follows."""


class Globbed(NamedTuple):
    """The user's code listed the files that match an absolute pattern."""

    pattern: str


class Prepared(NamedTuple):
    hung_after: float | None


class Saved(NamedTuple):
    point: Improvement
    routes: Routes


class FanOut(NamedTuple):
    """The answer is a list of values, or an exception. `function` is None for the last again."""

    function: Callable[[Any], Any] | None
    items: list[Any]


class After(Enum):
    """What becomes of the worker after a task."""

    GO_ON = auto()
    #: It goes back to an earlier state, and needs the shared value again.
    FORGET = auto()
    #: It is not fit for another task.
    END = auto()


class Done(NamedTuple):
    outcome: Outcome
    after: After


class Supervisor:
    """The worker's end of the connection. Any thread may use it, but no process of the solver's."""

    def __init__(self) -> None:
        self.connection: Connection
        self._lock = threading.RLock()
        self._owner: int | None = None
        self._function: Callable[[Any], Any] | None = None

    def attach(self, connection: Connection) -> None:
        self.connection = connection
        self._owner = os.getpid()

    def tell(self, message: Any) -> None:
        if self._owner == os.getpid():
            with self._lock:
                self.connection.send(message)

    def save(self, point: Improvement, routes: Routes) -> None:
        self.tell(Saved(point, routes))

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """`map` across the driver's pool."""
        self.tell(FanOut(None if function is self._function else function, list(items)))
        self._function = function
        answer = self.connection.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


SUPERVISOR = Supervisor()
