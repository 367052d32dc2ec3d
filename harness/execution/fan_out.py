"""One run on all the workers of a pool."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.messages import FanOut
from routelab.harness.execution.pools import LocalPool, Pending, Pool
from routelab.harness.execution.tasks import Call, Outcome, RollCall, Shared, Task

_ROLL_CALLS = 10


class PartFailedError(RuntimeError):
    """With the outcome of a part of a run."""

    def __str__(self) -> str:
        return f"a part of the run failed on {self.args[0].host}: {self.args[0].error}"


class PoolMap:
    """`map` across a pool. It keeps count of what the workers spent."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._function = Shared(None)
        self.workers = pool.slots()
        self.cpu_seconds = 0.0
        self.hosts: set[str] = set()
        #: Set from another thread, it keeps further items from starting.
        self.cancelled = False

    def __call__(self, function: Callable[[Any], Any] | None, items: Iterable[Any]) -> list[Any]:
        """Without a function, it calls the last one again."""
        if function is not None and function is not self._function.value:
            self._function = Shared(function)
        return self._run(self._function, map(Call, items))

    def on_every_worker(self, shared: Shared, task: Task) -> None:
        """Ray cannot address a worker, so this repeats until each has answered once."""
        seen: set[tuple[str, int]] = set()
        for _ in range(_ROLL_CALLS):
            seen.update(self._run(shared, [RollCall(task)] * self.workers))
            if len(seen) >= self.workers:
                break
        self.cpu_seconds = 0.0
        self.hosts.clear()

    def _run(self, shared: Shared, tasks: Iterable[Task]) -> list[Any]:
        futures: list[Pending] = []
        window = self._pool.window()
        for task in tasks:
            if len(futures) >= window:
                futures[-window].exception()
            if self.cancelled:
                break
            futures.append(self._pool.submit([(shared, task)]))
        outcomes = [self._pool.outcomes(future)[0] for future in futures]
        for outcome in outcomes:
            if outcome.status != "ok":
                raise PartFailedError(outcome)
            self.cpu_seconds += outcome.cpu_seconds
            self.hosts.add(str(outcome.host))
        return [outcome.value for outcome in outcomes]


def fan_out(
    begin: Callable[[PoolMap], Task], shared: Shared, pool_map: PoolMap, cluster: Cluster
) -> Outcome:
    """Does the task in a sandbox beside the driver, under the usual limits, with the pool's map.

    `begin` gets the workers ready, and returns the task.
    """
    try:
        task = begin(pool_map)
    except PartFailedError as error:
        return error.args[0]

    def spread(request: FanOut, answer: Callable[[Any], None]) -> None:
        def work() -> None:
            values: Any
            try:
                values = pool_map(request.function, request.items)
            except Exception as error:
                values = error
            if not pool_map.cancelled:
                with suppress(OSError):  # the task was stopped meanwhile
                    answer(values)

        thread.submit(work)  # so that the supervisor goes on watching

    with ThreadPoolExecutor(1) as thread, closing(LocalPool(cluster, spread)) as local:
        try:
            outcome = local.do(shared, task)
        finally:
            pool_map.cancelled = True
    outcome.host = ",".join(sorted(pool_map.hosts)) or outcome.host
    return outcome
