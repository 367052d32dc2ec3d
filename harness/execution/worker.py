"""The process inside a sandbox: it takes tasks from a connection and sends back outcomes."""

import faulthandler
import pickle
import platform
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

from routelab.harness.execution.tasks import Outcome, UnfitNodeError
from routelab.harness.system.machine import code_hash, cpu_model, cpu_seconds, software


def serve(descriptor: int) -> None:
    faulthandler.enable()
    connection, shared = Connection(descriptor), None

    def work() -> Any:
        nonlocal shared
        if expected_code != code_hash():
            raise UnfitNodeError(
                f"its routelab code ({code_hash()}) is not the driver's ({expected_code})"
            )
        shared = pickle.loads(shared_blob) if shared_blob else shared
        task = pickle.loads(task_blob)
        connection.send(task.prepare(shared))
        return pickle.dumps(task.perform(shared))

    while True:
        expected_code, shared_blob, task_blob = connection.recv()
        outcome = attempt(work)
        sys.stdout.flush()
        connection.send(outcome)


def attempt(work: Callable[[], Any]) -> Outcome:
    """Turns whatever happens in `work`, short of Ctrl-C, into an outcome."""
    outcome = Outcome("ok", host=platform.node(), cpu=cpu_model(), software=software())
    began = cpu_seconds()
    try:
        outcome.value = work()
    except UnfitNodeError as error:
        outcome.status, outcome.error = "fatal", f"{outcome.host} cannot take part: {error}"
    except (Exception, SystemExit) as error:
        outcome.status = "timeout" if isinstance(error, TimeoutError) else "error"
        outcome.error = f"{type(error).__name__}: {error}"[:2000]
        traceback.print_exc()
    outcome.cpu_seconds = cpu_seconds() - began
    return outcome
