"""Results with chosen numbers, to check tables against figures worked out by hand."""

import datetime

import routelab
from routelab.harness.results.store import open_writer
from routelab.harness.system.hashing import digest

NASTY = [
    "=1+1",
    "<script>alert(1)</script>",
    'o\'brien "x"',
    "50%_a&b|c$d$",
    "\\input{x}",
    "_under\x1b[31m",
]


def row(solver, instance, cost, seed=1, trace=None, **columns):
    """The best-known cost is 1000 and the limit 10 s. A cost of None is a failed run."""
    points = trace or ([(10.0, cost)] if cost else [])
    known = {
        "solver": solver,
        "instance": instance,
        "instance_id": digest(instance),
        "customers": 100,
        "seed": seed,
        "distances": "round",
        "reference_cost": 1000.0,
        "version": "v1",
        "budget": "10s",
        "time_limit": 10.0,
        "cpu": "cpu",
        "route_length": 7.0,
        "trained_on": False,
    } | columns
    identity = ("solver", "instance_id", "seed", "version", "budget")
    task_id = digest(*(known[key] for key in identity))
    return {
        "task_id": task_id,
        "run_id": digest(task_id, known["cpu"]),
        "status": "ok" if cost else "error",
        "cost": cost,
        "cost_in_time": cost,
        "seconds": 10.0,
        "iterations": 100,
        "local_searches": 100,
        "finished": datetime.datetime.now(),
        "routes": [[1]],
        "trace": [_point(*point) for point in points],
    } | known


def _point(seconds, cost, iteration=None):
    """There are ten iterations a second, unless the point says otherwise."""
    count = int(10 * seconds) if iteration is None else iteration
    return {"seconds": seconds, "iteration": count, "cost": cost, "local_searches": count}


def store(folder, rows, table="runs"):
    with open_writer(folder, table) as writer:
        writer.append(rows)
    return folder


def ask_for(folder, solver, version):
    """What a `run` leaves behind when it has nothing to compute."""
    with open_writer(folder, "versions") as writer:
        writer.append([{"solver": solver, "version": version, "finished": datetime.datetime.now()}])


def table(name, folder, *key, **selection):
    """The table's rows, by their values in the columns `key`."""
    rows = routelab.table(name, folder, **selection).to_dicts()
    return {tuple(r[k] for k in key) if len(key) > 1 else r[key[0]]: r for r in rows}


def column(name, folder, value, **selection):
    """One column of a table, by solver."""
    return {solver: r[value] for solver, r in table(name, folder, "solver", **selection).items()}
