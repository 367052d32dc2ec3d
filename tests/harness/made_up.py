"""Results with chosen numbers, to check tables against figures worked out by hand."""

import datetime

from routelab.harness.results.store import open_writer
from routelab.harness.system.hashing import digest


def row(solver, instance, cost, seed=1, trace=None, **columns):
    """The best-known cost is 1000 and the limit 10 s. A cost of None is a failed run."""
    points = trace or ([(10.0, cost)] if cost else [])
    known = {
        "solver": solver, "instance": instance, "instance_id": digest(instance), "customers": 100, "seed": seed,
        "distances": "round", "reference_cost": 1000.0, "version": "v1", "budget": "10s", "time_limit": 10.0,
        "cpu": "cpu", "route_length": 7.0, "trained_on": False,
    } | columns  # fmt: skip
    task_id = digest(
        *(known[key] for key in ("solver", "instance_id", "seed", "version", "budget"))
    )
    return {
        "task_id": task_id, "run_id": digest(task_id, known["cpu"]), "status": "ok" if cost else "error",
        "cost": cost, "cost_in_time": cost, "seconds": 10.0, "iterations": 100, "local_searches": 100,
        "finished": datetime.datetime.now(), "routes": [[1]],
        "trace": [{"seconds": s, "iteration": int(10 * s), "cost": c, "local_searches": int(10 * s)} for s, c in points],
    } | known  # fmt: skip


def store(folder, rows):
    with open_writer(folder, "runs") as writer:
        writer.append(rows)
    return folder


def ask_for(folder, solver, version):
    """What a `run` leaves behind when it has nothing to compute."""
    with open_writer(folder, "versions") as writer:
        writer.append([{"solver": solver, "version": version, "finished": datetime.datetime.now()}])
