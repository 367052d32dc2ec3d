"""Where tasks run: one sandbox here, or one on each core of a Ray cluster."""

import pickle
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any
from weakref import WeakKeyDictionary

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.copies import Snapshot
from routelab.harness.execution.ray_session import ray_is_running, ray_session
from routelab.harness.execution.sandbox import Sandbox, ray_task
from routelab.harness.execution.supervision import Request, Spreader
from routelab.harness.execution.tasks import (
    INCOMPLETE,
    OUTDATED,
    UNFIT,
    Needs,
    Outcome,
    Shared,
    Task,
    UnfitNodeError,
)
from routelab.harness.system.console import say
from routelab.harness.system.machine import code_hash, cores
from routelab.harness.system.workspace import Workspace
from routelab.solvers.errors import require

Pending = Future[list[Outcome]]

_RETRIES = 3  # of a task whose worker or node was lost
_NODE_WAIT_SECONDS = 600
_NODE_POLL_SECONDS = 0.5
_RECOUNT_SECONDS = 1.0  # nodes come and go


class Pool:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster

    def slots(self) -> int:
        """How many tasks can run at once, right now."""
        raise NotImplementedError

    def window(self) -> int:
        """How many to have under way: enough to keep all slots busy and an autoscaler growing."""
        return 2 * self.slots() + 2

    def submit(self, chunk: Sequence[tuple[Shared, Task]]) -> Pending:
        """The tasks, which have the same needs, go to one worker. That saves messages."""
        requests = [
            Request(
                code_hash(),
                shared.key,
                pickle.dumps(task),
                self._cluster.memory,
                task.workspace(),
                task.needs(),
            )
            for shared, task in chunk
        ]
        return self._submit(requests, {shared.key: shared for shared, _ in chunk})

    def outcomes(self, pending: Pending) -> list[Outcome]:
        """Of the first tasks of a chunk. The others, and any INCOMPLETE one, are still to do."""
        outcomes = self._outcomes(pending)
        for outcome in outcomes:
            if outcome.status in (UNFIT, OUTDATED):
                raise UnfitNodeError(outcome.error)
            if outcome.status == "ok":
                outcome.value = pickle.loads(outcome.value)
        return outcomes

    def do(self, shared: Shared, task: Task) -> Outcome:
        return self.outcomes(self.submit([(shared, task)]))[0]

    def admit(self, needs: Needs) -> None:
        """Refuses what no node can give, for which a task would wait for ever."""
        offers = self._offers()
        fits = any(needs.cpus <= cpus and needs.gpus <= gpus for cpus, gpus in offers)
        listed = "; ".join(sorted(set(map(str, offers))))
        require(fits, f"a solver asks for {needs}, and no node has that, only: {listed}")

    def close(self) -> None:
        """Stops whatever is still under way."""
        raise NotImplementedError

    def _submit(self, requests: list[Request], shared: dict[str, Shared]) -> Pending:
        raise NotImplementedError

    def _offers(self) -> list[Needs]:
        return [Needs()]

    def _outcomes(self, pending: Pending) -> list[Outcome]:
        return pending.result()


class LocalPool(Pool):
    """One sandbox beside the driver. `spread` serves a task that fans out."""

    def __init__(self, cluster: Cluster, spread: Spreader | None = None) -> None:
        super().__init__(cluster)
        self._spread = spread
        self._sandbox = Sandbox()
        self._thread = ThreadPoolExecutor(1)

    def slots(self) -> int:
        return 1

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
        self._sandbox.close()
        self._thread.shutdown()
        self._sandbox.release()

    def _submit(self, requests: list[Request], shared: dict[str, Shared]) -> Pending:
        return self._thread.submit(
            self._sandbox.run, requests, lambda key: shared[key].blob, self._spread
        )


class _RayPool(Pool):
    def __init__(self, cluster: Cluster) -> None:
        import ray

        super().__init__(cluster)
        self._ray = ray
        self._remote = ray.remote(max_retries=_RETRIES)(ray_task)
        self._stored: WeakKeyDictionary[Shared, Any] = WeakKeyDictionary()
        self._under_way: dict[Pending, tuple[Any, list[Request]]] = {}
        self._snapshots: dict[Workspace | None, Snapshot] = defaultdict(Snapshot)
        self._shared_snapshots: dict[Workspace | None, Shared] = {}
        self._cpus = 1
        self._counted = -float("inf")
        self._wait_for_nodes()

    def slots(self) -> int:
        return min(self._cluster_cpus(), self._cluster.workers or self._cluster_cpus())

    def window(self) -> int:
        # Ray would run all that it is given, so a cap below the cluster's size has to hold here.
        return self.slots() if self.slots() < self._cluster_cpus() else super().window()

    def close(self) -> None:
        for reference, _ in list(self._under_way.values()):
            self._ray.cancel(reference)

    def _wait_for_nodes(self) -> None:
        deadline = time.monotonic() + _NODE_WAIT_SECONDS
        announced = 0
        while (alive := sum(node["Alive"] for node in self._ray.nodes())) < self._cluster.nodes:
            message = f"{alive} of {self._cluster.nodes} nodes have joined"
            if time.monotonic() > deadline:
                raise TimeoutError(f"only {message} after {_NODE_WAIT_SECONDS} s")
            if alive != announced:
                say(f"Waiting: {message}.")
            announced = alive
            time.sleep(_NODE_POLL_SECONDS)

    def _offers(self) -> list[Needs]:
        nodes = [node["Resources"] for node in self._ray.nodes() if node["Alive"]]
        return [Needs(int(node.get("CPU", 0)), node.get("GPU", 0.0)) for node in nodes]

    def _cluster_cpus(self) -> int:
        if time.monotonic() - self._counted > _RECOUNT_SECONDS:
            self._cpus = max(int(self._ray.cluster_resources().get("CPU", 0)), 1)
            self._counted = time.monotonic()
        return self._cpus

    def _submit(self, requests: list[Request], shared: dict[str, Shared]) -> Pending:
        for index, request in enumerate(requests):
            if snapshot := self._shared_snapshots.get(request.workspace):
                shared[snapshot.key] = snapshot
                requests[index] = request._replace(snapshot_key=snapshot.key)
        references = {key: self._store(value) for key, value in shared.items()}
        cpus, gpus = requests[0].needs
        reference = self._remote.options(num_cpus=cpus, num_gpus=gpus).remote(requests, references)
        pending = reference.future()
        self._under_way[pending] = reference, requests
        return pending

    def _store(self, shared: Shared) -> Any:
        if shared not in self._stored:
            self._stored[shared] = self._ray.put(shared.blob)
        return self._stored[shared]

    def _outcomes(self, pending: Pending) -> list[Outcome]:
        _, requests = self._under_way.pop(pending)
        try:
            outcomes = pending.result()
        except self._ray.exceptions.RayTaskError as error:  # ours, since solvers run in a sandbox
            return [Outcome(UNFIT, error=f"a node cannot run routelab: {error.cause!r}")]
        except self._ray.exceptions.RayError as error:
            cause = str(error).strip().partition("\n")[0]
            return [Outcome("disturbed", error=f"its worker was lost: {cause}")]
        for request, outcome in zip(requests, outcomes, strict=False):
            if outcome.status == INCOMPLETE:
                self._send_along(request.workspace, outcome.value)
        return outcomes

    def _send_along(self, workspace: Workspace | None, paths: list[str]) -> None:
        snapshot = self._snapshots[workspace]
        added = [snapshot.add(path) for path in paths]
        if any(added):
            self._shared_snapshots[workspace] = Shared(snapshot)


@contextmanager
def open_pool(cluster: Cluster, needs: Iterable[Needs] = ()) -> Iterator[Pool]:
    require(cluster.nodes <= 1 or cluster.remote or ray_is_running(), "--nodes needs --address")
    # One core is never refused: a cluster that scales by itself may have no worker yet.
    special = set(needs) - {Needs()}
    uses_gpus = any(each.gpus for each in special)
    with ExitStack() as stack:
        pool: Pool
        if cluster.is_serial and not uses_gpus:
            pool = LocalPool(cluster)
        else:
            stack.enter_context(ray_session(cluster.workers or cores(), cluster.remote, uses_gpus))
            pool = _RayPool(cluster)
        stack.callback(pool.close)
        for each in special:
            pool.admit(each)
        yield pool


@contextmanager
def keep_open(cluster: Cluster) -> Iterator[Cluster]:
    """Lets several batches share one start of Ray."""
    workers = cluster.workers or cores()
    with nullcontext() if cluster.is_serial else ray_session(workers, cluster.remote):
        yield cluster
