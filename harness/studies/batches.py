"""What labelling and sweeping share: one job for each instance and setting, with several rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from routelab.harness.execution.driver import Batch, Job, Tally, execute
from routelab.harness.execution.pools import Cluster
from routelab.harness.execution.tasks import Shared, Task
from routelab.harness.experiments.plan import case_columns
from routelab.harness.instances.loading import Case
from routelab.harness.instances.sources import load_cases
from routelab.harness.results.store import Row, open_writer
from routelab.harness.system.files import StrPath
from routelab.harness.system.hashing import digest

Sources = StrPath | Sequence[StrPath]


def cases_of(instances: Sources) -> list[Case]:
    return load_cases(map(str, [instances] if isinstance(instances, str | PathLike) else instances))


@dataclass
class Group:
    """Rows of one instance that are cheaper to compute together."""

    case: Case
    #: The columns that they share, and that identify them along with the instance and the key.
    columns: Row
    #: Makes the task for those keys that are missing.
    task: Callable[[list[Any]], Task]
    #: Estimated seconds for each row.
    work: float


@dataclass
class Groups(Batch):
    table: str
    noun: str
    groups: list[Group]
    #: The column that tells a group's rows apart, and its values.
    key: str
    values: list[Any]

    def _rows(self, group: Group) -> list[Row]:
        known = case_columns(group.case) | group.columns
        return [
            known | {self.key: value, "task_id": digest(group.case.id, group.columns, value)}
            for value in self.values
        ]

    def ids(self) -> Iterator[str]:
        return (row["task_id"] for group in self.groups for row in self._rows(group))

    def jobs(self, missing: set[str]) -> Iterator[Job]:
        for group in sorted(self.groups, key=lambda group: -group.work):
            if rows := [row for row in self._rows(group) if row["task_id"] in missing]:
                task = group.task([row[self.key] for row in rows])
                yield Job(rows, Shared(group.case.instance), task, group.work * len(rows))

    def run(self, results: StrPath, cluster: Cluster | None, retry_failed: bool) -> Tally:
        with open_writer(Path(results), self.table) as writer:
            return execute(self, writer, cluster or Cluster(), retry_failed)
