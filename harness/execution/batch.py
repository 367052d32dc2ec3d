"""What the driver is given: the jobs of one command."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from routelab.harness.execution.fan_out import PoolMap
from routelab.harness.execution.tasks import Needs, Outcome, Shared, Task
from routelab.harness.results.store import Row


@dataclass
class Job:
    #: What is known of each row beforehand. The task returns the rest of each.
    rows: list[Row]
    shared: Shared
    task: Task
    #: Estimated seconds.
    work: float
    #: The columns that identify a finished row: `task_id`, `run_id` and any that they rest on.
    identify: Callable[[Row, Outcome], Row]
    #: For a task that spreads over all the workers: gets them ready, and returns the task to do.
    spread: Callable[[PoolMap], Task] | None = None
    #: Is given the finished rows, just before they are stored.
    then: Callable[[list[Row], Outcome], None] | None = None


class Batch:
    """Subclasses make their jobs lazily: there may be millions."""

    table: str
    noun: str

    def load(self) -> None:
        """Reads what it needs from the results folder, which no other command is writing to now."""

    def ids(self) -> Iterator[str]:
        """The `task_id` of every row, done or not."""
        raise NotImplementedError

    def jobs(self, missing: set[str]) -> Iterator[Job]:
        """The jobs for the missing rows, longest first."""
        raise NotImplementedError

    def timeout(self, row: Row) -> float | None:
        """The seconds after which the task of a stored row would now be stopped by force."""
        return None

    def check(self, missing: set[str]) -> None:
        """Refuses, before any job runs, what cannot be done."""

    def needs(self) -> set[Needs]:
        """Those of the jobs that are to run. It is asked after `check`."""
        return set()

    def begin(self) -> None:
        """Called once it is settled that jobs will run."""

    def save(self) -> None:
        """Stores whatever the rows that are finished so far refer to. They are stored next."""
