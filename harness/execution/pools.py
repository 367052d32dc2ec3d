"""Where tasks run: one sandbox here, or one on each core of a Ray cluster."""

import os
import pickle
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any
from weakref import WeakKeyDictionary

from routelab.harness.execution.ray_session import ray_is_running, ray_session
from routelab.harness.execution.sandbox import Request, Sandbox, ray_task
from routelab.harness.execution.tasks import Call, Outcome, RollCall, Shared, Task, UnfitNodeError
from routelab.harness.system.console import say
from routelab.harness.system.machine import code_hash, cores
from routelab.solvers.errors import require

_RETRIES = 3  # of a task whose worker or node was lost
_NODE_WAIT_SECONDS = 600
_ROLL_CALLS = 10


@dataclass(frozen=True)
class Cluster:
    """Where to compute.

    Args:
        workers: cores to use; by default all. With 1 and no address, Ray is not started.
        address: of a Ray cluster to join; by default `$RAY_ADDRESS`, if that is set.
        nodes: how many nodes to wait for before starting.
        memory: the gigabytes that one task may use; by default 80% of its node's.
    """

    workers: int | None = None
    address: str | None = None
    nodes: int = 1
    memory: float | None = None

    def __post_init__(self) -> None:
        require(self.workers is None or self.workers >= 1, "workers must be at least 1")
        require(self.memory is None or self.memory > 0, "the memory limit must be positive")

    @property
    def remote(self) -> str | None:
        return self.address or os.environ.get("RAY_ADDRESS")

    @property
    def is_serial(self) -> bool:
        if self.remote:
            return False
        return (self.workers or (2 if ray_is_running() else cores())) == 1


class Pool:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def slots(self) -> int:
        """How many tasks can run at once, right now."""
        raise NotImplementedError

    def window(self) -> int:
        """How many to have under way: enough to keep all slots busy and an autoscaler growing."""
        return 2 * self.slots() + 2

    def submit(self, shared: Shared, task: Task) -> Future[Outcome]:
        return self._submit(
            shared, Request(code_hash(), shared.key, pickle.dumps(task), self._cluster.memory)
        )

    def _submit(self, shared: Shared, request: Request) -> Future[Outcome]:
        raise NotImplementedError

    def close(self) -> None:
        """Stops whatever is still under way."""
        raise NotImplementedError

    def outcome(self, future: Future[Outcome]) -> Outcome:
        outcome = self._outcome(future)
        if outcome.status == "fatal":
            raise UnfitNodeError(outcome.error)
        outcome.value = outcome.value and pickle.loads(outcome.value)
        return outcome

    def _outcome(self, future: Future[Outcome]) -> Outcome:
        return future.result()


class _SerialPool(Pool):
    def __init__(self, cluster: Cluster) -> None:
        super().__init__(cluster)
        self._sandbox, self._thread = Sandbox(), ThreadPoolExecutor(1)

    def slots(self) -> int:
        return 1

    def _submit(self, shared: Shared, request: Request) -> Future[Outcome]:
        return self._thread.submit(self._sandbox.run, request, lambda: shared.blob)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._sandbox.close()
        self._thread.shutdown()
        self._sandbox.release()


class _RayPool(Pool):
    def __init__(self, cluster: Cluster) -> None:
        import ray

        super().__init__(cluster)
        self._ray = ray
        self._remote = ray.remote(num_cpus=1, max_retries=_RETRIES)(ray_task)
        self._stored: WeakKeyDictionary[Shared, Any] = WeakKeyDictionary()
        self._under_way: dict[Future[Outcome], Any] = {}
        self._cpus, self._counted = 1, -1e9
        self._wait_for_nodes()

    def _wait_for_nodes(self) -> None:
        began, seen = time.monotonic(), 0
        while (alive := sum(node["Alive"] for node in self._ray.nodes())) < self._cluster.nodes:
            message = f"{alive} of {self._cluster.nodes} nodes have joined"
            if time.monotonic() - began > _NODE_WAIT_SECONDS:
                raise TimeoutError(f"only {message} after {_NODE_WAIT_SECONDS} s")
            if alive != seen:
                say(f"Waiting: {message}.")
            seen = alive
            time.sleep(0.5)

    def _cluster_cpus(self) -> int:
        if time.monotonic() - self._counted > 1:  # nodes come and go
            self._cpus = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
            self._counted = time.monotonic()
        return self._cpus

    def slots(self) -> int:
        return min(self._cluster_cpus(), self._cluster.workers or 10**9)

    def window(self) -> int:
        # Ray would run all that it is given, so a cap below the cluster's size has to hold here.
        return self.slots() if self.slots() < self._cluster_cpus() else super().window()

    def _submit(self, shared: Shared, request: Request) -> Future[Outcome]:
        if shared not in self._stored:
            self._stored[shared] = self._ray.put(shared.blob)
        reference = self._remote.remote(request, [self._stored[shared]])
        future = reference.future()
        self._under_way[future] = reference
        return future

    def _outcome(self, future: Future[Outcome]) -> Outcome:
        del self._under_way[future]
        try:
            return future.result()
        except self._ray.exceptions.RayTaskError as error:  # ours, since solvers run in a sandbox
            return Outcome("fatal", error=f"a node cannot run routelab: {error.cause!r}")
        except self._ray.exceptions.RayError as error:
            return Outcome("error", error=f"{type(error).__name__}: {error}"[:2000])

    def close(self) -> None:
        for reference in self._under_way.values():
            self._ray.cancel(reference)


@contextmanager
def open_pool(cluster: Cluster) -> Iterator[Pool]:
    require(cluster.nodes <= 1 or cluster.remote or ray_is_running(), "--nodes needs --address")
    with (
        keep_open(cluster),
        closing(_SerialPool(cluster) if cluster.is_serial else _RayPool(cluster)) as pool,
    ):
        yield pool


@contextmanager
def keep_open(cluster: Cluster) -> Iterator[Cluster]:
    """Lets several batches share one start of Ray."""
    with (
        nullcontext()
        if cluster.is_serial
        else ray_session(cluster.workers or cores(), cluster.remote)
    ):
        yield cluster


class PoolMap:
    """`map` across a pool, for one run that fans out. It keeps count of what the workers spent."""

    def __init__(self, pool: Pool) -> None:
        self._pool, self._function = pool, Shared(None)
        self.workers = pool.slots()
        self.cpu_seconds = 0.0
        self.hosts: set[str] = set()

    def __call__(self, function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        if function is not self._function.value:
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
        futures: list[Future[Outcome]] = []
        window = self._pool.window()
        for task in tasks:
            if len(futures) >= window:
                futures[-window].exception()
            futures.append(self._pool.submit(shared, task))
        outcomes = list(map(self._pool.outcome, futures))
        for outcome in outcomes:
            if outcome.status != "ok":
                raise RuntimeError(f"a part of the run failed on {outcome.host}: {outcome.error}")
            self.cpu_seconds += outcome.cpu_seconds
            self.hosts.add(str(outcome.host))
        return [outcome.value for outcome in outcomes]
