"""What labelling and sweeping share: one job for each instance and setting, with several rows."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

from routelab.harness.execution.batch import Batch, Job
from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.driver import Tally, execute
from routelab.harness.execution.tasks import Outcome, Shared, Task
from routelab.harness.experiments.places import case_columns
from routelab.harness.experiments.versions import Version, Versions
from routelab.harness.instances.loading import Case
from routelab.harness.instances.sources import load_cases
from routelab.harness.results.selection import as_list
from routelab.harness.results.store import Row, open_writer
from routelab.harness.system.files import StrPath
from routelab.harness.system.hashing import digest
from routelab.solvers.errors import require

Sources = StrPath | Sequence[StrPath]


def cases_of(instances: Sources) -> list[Case]:
    cases = load_cases(as_list(instances))
    for case in cases:
        require(
            not case.instance.is_directed,
            f"{case.name}: labels and scorers take no asymmetric distances or missing roads; "
            "savings, hgs and auto solve such instances",
        )
    return cases


def require_success(tally: Tally, folder: Path) -> None:
    """A study draws no conclusions if some of its tasks failed."""
    if tally.failed:
        raise OSError(
            f"{tally.failed} of {tally.total} tasks failed; their errors are stored in {folder}"
        )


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

    def task_id(self, version: str, value: Any) -> str:
        return digest(self.case.id, self.columns | {"version": version}, value)


@dataclass
class Groups(Batch):
    table: str
    noun: str
    groups: list[Group]
    #: The column that tells a group's rows apart, and its values.
    key: str
    values: list[Any]

    def run(self, results: StrPath, cluster: Cluster | None, retry_failed: bool) -> Tally:
        cluster = cluster or Cluster()
        self._versions = Versions(Path(results), cluster)
        self._versioned = [(group, self._version_of(group)) for group in self.groups]
        with open_writer(Path(results), self.table) as writer:
            return execute(self, writer, cluster, retry_failed)

    def load(self) -> None:
        self._versions.load()

    def save(self) -> None:
        self._versions.save()

    def ids(self) -> Iterator[str]:
        for (group, version), value in product(self._versioned, self.values):
            yield group.task_id(version.planned_name, value)

    def jobs(self, missing: set[str]) -> Iterator[Job]:
        for group, version in sorted(self._versioned, key=lambda pair: -pair[0].work):
            name = version.planned_name
            values = [value for value in self.values if group.task_id(name, value) in missing]
            if values:
                known = case_columns(group.case) | group.columns
                yield Job(
                    [known | {self.key: value} for value in values],
                    Shared(group.case.instance),
                    group.task(values),
                    group.work * len(values),
                    partial(self._identify, group, version),
                )

    def _version_of(self, group: Group) -> Version:
        """Labels of another criterion are another version of their table."""
        maker = group.columns.get("model", self.table)
        workspace = group.task(self.values).workspace()
        return self._versions.of(maker, group.columns["version"], workspace)

    def _identify(self, group: Group, version: Version, row: Row, outcome: Outcome) -> Row:
        name = version.take_in(outcome)
        task_id = group.task_id(name, row[self.key])
        return {"version": name, "task_id": task_id, "run_id": task_id}
