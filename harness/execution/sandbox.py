"""The worker processes behind one core: one for our own code, and one for each user's solver."""

import time
from collections.abc import Callable
from typing import Any

from routelab.harness.execution.copies import Copy
from routelab.harness.execution.supervision import Request, Spreader, Supervised
from routelab.harness.execution.tasks import INCOMPLETE, KILLED, OUTDATED, Needs, Outcome
from routelab.harness.system.machine import memory_in_use, visible_gpus
from routelab.harness.system.workspace import Workspace

#: Gives a pickled value by its key.
Fetch = Callable[[str], bytes]

_CHUNK_SECONDS = 0.1
_ATTEMPTS_IF_KILLED = 3
_MOST_PROCESSES = 8
#: With more of the memory in use, idle processes make room for a new one.
_MEMORY_IS_TIGHT = 0.7
#: After `ray up --no-restart`, the head takes some seconds to pass new code on to the workers.
_SECONDS_TO_UPDATE = 40
_SECONDS_BETWEEN_LOOKS = 3


class Sandbox:
    """Keeps processes warm, and replaces one that a task has brought down."""

    def __init__(self) -> None:
        #: The least recently used first.
        self._processes: dict[tuple[Workspace | None, Needs, str | None], Supervised] = {}
        self._closed = False

    def run(
        self, requests: list[Request], fetch: Fetch, spread: Spreader | None = None
    ) -> list[Outcome]:
        """The outcomes of the first few: at least one, and more only while they are quick."""
        deadline = time.monotonic() + _CHUNK_SECONDS
        outcomes = []
        for request in requests:
            outcome = self._run(request, fetch, spread)
            outcome.was_quick = outcome.status == "ok" and time.monotonic() < deadline
            outcomes.append(outcome)
            if not outcome.was_quick:
                break
        return outcomes

    def _run(self, request: Request, fetch: Fetch, spread: Spreader | None) -> Outcome:
        for _ in range(_ATTEMPTS_IF_KILLED):
            outcome = self._attempt(request, fetch, spread)
            if outcome.status != KILLED or self._closed:
                return outcome
        # So it was no accident: the solver does it itself, or runs the node out of memory.
        outcome.status = "error"
        outcome.error = f"{outcome.error}, in each of {_ATTEMPTS_IF_KILLED} attempts"
        return outcome

    def close(self) -> None:
        """From any thread: ends the task that is under way."""
        self._closed = True
        for process in list(self._processes.values()):
            process.interrupt()

    def release(self) -> None:
        while self._processes:
            self._processes.popitem()[1].release()

    def _attempt(self, request: Request, fetch: Fetch, spread: Spreader | None) -> Outcome:
        workspace = request.workspace
        kind = workspace, request.needs, visible_gpus()
        process = self._processes.pop(kind, None)
        if process and process.copy and process.copy.key != request.snapshot_key:
            process.release()
        if not (process and process.is_alive):
            copy = None
            if workspace and not workspace.is_at_hand():
                if (key := request.snapshot_key) is None:
                    return Outcome(INCOMPLETE, workspace.folders())
                copy = Copy(key, lambda: fetch(key))
            self._make_room()
            process = Supervised(workspace, copy, request.needs)
        self._processes[kind] = process
        if self._closed:
            return Outcome(KILLED)
        return process.run(request, lambda: fetch(request.shared_key), spread)

    def _make_room(self) -> None:
        while self._processes and (
            len(self._processes) >= _MOST_PROCESSES or memory_in_use() > _MEMORY_IS_TIGHT
        ):
            self._processes.pop(next(iter(self._processes))).release()


_OF_THIS_WORKER = Sandbox()


def ray_task(requests: list[Request], references: dict[str, Any]) -> list[Outcome]:
    """`references` are to Ray's objects, by key. They are only fetched when needed."""
    import ray

    deadline = time.monotonic() + _SECONDS_TO_UPDATE
    try:
        while True:
            outcomes = _OF_THIS_WORKER.run(requests, lambda key: ray.get(references[key]))
            if outcomes[0].status != OUTDATED or time.monotonic() > deadline:
                return outcomes
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    except BaseException:  # a cancelled task must not leave its solver running
        _OF_THIS_WORKER.release()
        raise
