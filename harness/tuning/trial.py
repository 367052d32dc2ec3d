"""A trial: one setting of a solver's parameters, and its runs so far."""

import math
from collections import deque
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from routelab.harness.experiments.contenders import Contender
from routelab.harness.instances.loading import Case
from routelab.harness.results.store import Row
from routelab.harness.tuning.space import Settings

#: Stands in for a cost of zero, which has no logarithm.
_LEAST_COST = 1e-12


class State(StrEnum):
    RUNNING = "running"
    #: It ran on every instance, and failed no more often than the leader.
    COMPLETE = "complete"
    #: It was stopped early, as its costs were worse than the leader's.
    PRUNED = "pruned"
    #: More of its runs failed than of the leader's.
    FAILED = "failed"
    #: The solver does not take these values, and nothing ran.
    REFUSED = "refused"
    #: A run did not get its core. The next command goes on with it.
    DISTURBED = "disturbed"


#: Those of a trial that has a score.
JUDGED = (State.COMPLETE, State.PRUNED, State.FAILED)


class Step(NamedTuple):
    """What one job runs: an instance, or a batch of them."""

    cases: list[Case]
    seed: int


class Score(NamedTuple):
    """Lower is better, and no cost makes up for a failure. Estimated, if not all runs were made."""

    failures: int
    #: The mean logarithm of the costs, in which a percent weighs the same on any instance.
    log_cost: float


@dataclass(eq=False)
class Trial:
    #: The defaults have 0.
    number: int
    #: None for defaults that lie outside the space.
    settings: Settings | None
    #: None if it is refused.
    contender: Contender | None
    state: State = State.RUNNING
    to_do: deque[Step] = field(default_factory=deque)
    #: The jobs that have not come back.
    under_way: int = 0
    #: Those begun.
    runs: int = 0
    failed: int = 0
    seconds: float = 0.0
    #: By instance and seed. None for a failure.
    log_costs: dict[tuple[str, int], float | None] = field(default_factory=dict)
    #: The state that it ends in, unless the runs under way change the picture.
    fate: State | None = None
    score: Score | None = None
    #: Why it was refused, or the first failure.
    error: str | None = None

    def take_in(self, row: Row) -> None:
        self.seconds += row.get("seconds") or row["cpu_seconds"] or 0.0
        key = row["instance_id"], row["seed"]
        if row["status"] == "ok" or _was_merely_late(row):
            self.log_costs[key] = math.log(max(row["cost_in_time"], _LEAST_COST))
        elif row["status"] != "disturbed":
            self.log_costs[key] = None
            self.failed += 1
            self.error = self.error or f"{row['status']} on {row['instance']}: {row['error']}"

    def is_disturbed(self) -> bool:
        return not self.under_way and len(self.log_costs) < self.runs


def _was_merely_late(row: Row) -> bool:
    """It had a solution in time, and returned by itself. Any blip can do that to a short run."""
    was_stopped = row.get("stopped_by") is not None
    return row["status"] == "timeout" and not was_stopped and row.get("cost_in_time") is not None
