"""The columns of each stored table. docs/results.md describes them for users."""

import pyarrow as pa

FORMAT_VERSION = 2
FORMAT_KEY = b"routelab_format"

_TEXT, _INT, _REAL = pa.string(), pa.int64(), pa.float64()
_NODES, _FLOATS = pa.list_(pa.int32()), pa.list_(pa.float32())
_REALS = pa.list_(_REAL)
_POINT = pa.struct({"seconds": _REAL, "iteration": _INT, "cost": _REAL, "local_searches": _INT})
_INPUT = pa.struct({"name": _TEXT, "state": _TEXT})

_EVERY_ROW = {
    "run_id": _TEXT,
    "task_id": _TEXT,
    "instance": _TEXT,
    "instance_id": _TEXT,
    "customers": _INT,
    "distances": _TEXT,
    "reference_cost": _REAL,
    "version": _TEXT,
    "seed": _INT,
    "status": _TEXT,
    "error": _TEXT,
    "cpu_seconds": _REAL,
    "host": _TEXT,
    "cpu": _TEXT,
    "software": _TEXT,
    # The host's system, cores and memory; and how many tasks could run at once, on all hosts.
    "machine": _TEXT,
    "workers": _INT,
    "finished": pa.timestamp("us"),
    "output": _TEXT,
    # The limits that it ran under, in seconds and gigabytes; and the one that stopped it, if any.
    "timeout": _REAL,
    "memory_limit": _REAL,
    "stopped_by": _TEXT,
}
_COLUMNS = {
    "runs": {
        "solver": _TEXT,
        "budget": _TEXT,
        "time_limit": _REAL,
        "iteration_limit": _INT,
        # The instances that were solved in one call, and share its time equally.
        "batch": _INT,
        "cost": _REAL,
        "cost_in_time": _REAL,
        "seconds": _REAL,
        # Spent waiting for a core, and not part of `seconds`.
        "waited_seconds": _REAL,
        "iterations": _INT,
        "local_searches": _INT,
        "route_length": _REAL,
        "trained_on": pa.bool_(),
        "routes": pa.list_(_NODES),
        "trace": pa.list_(_POINT),
        # Before this second, a peer does not say whether it has a solution.
        "trace_from": _REAL,
        # Null if routelab ran it. Else `imported`, or `reported` for a cost without routes.
        "origin": _TEXT,
    },
    # A row each time that a version of a solver is asked for, or is seen to read further files.
    "versions": {"solver": _TEXT, "code": _TEXT, "about": _TEXT, "inputs": pa.list_(_INPUT)},
    # A row for each change of `vary`: `solver` is `base` with one parameter at another value.
    "variations": {"solver": _TEXT, "base": _TEXT, "parameter": _TEXT, "value": _TEXT},
    # A row when a trial begins, and another when it ends.
    "trials": {
        "study": _TEXT,
        # The solver with its defaults, and with this trial's parameters.
        "base": _TEXT,
        "solver": _TEXT,
        "budget": _TEXT,
        "trial": _INT,
        "parameters": pa.map_(_TEXT, _TEXT),
        "state": _TEXT,
        # How far it came in its order of instances, or of batches.
        "steps": _INT,
        "runs": _INT,
        "failed": _INT,
        "seconds": _REAL,
        # Its score.
        "failures": _INT,
        "log_cost": _REAL,
    },
    # A row for each winner of a tuning, with the instances that it was tuned on.
    "tunings": {
        "solver": _TEXT,
        "spec": _TEXT,
        "space": _TEXT,
        "trials": _INT,
        "runs": _INT,
        "fingerprints": pa.list_(_TEXT),
    },
    "places": {
        "x": _FLOATS,
        "y": _FLOATS,
        # Whether a route driven backwards can cost something else.
        "directed": pa.bool_(),
        "reference_routes": pa.list_(_NODES),
        # What a table of stops calls each node.
        "ids": pa.list_(_TEXT),
    },
    "sublists": {
        "model": _TEXT,
        "l": _INT,
        "cost": _REAL,
        "seconds": _REAL,
        "trained_on": pa.bool_(),
    },
    "edge_labels": {
        "p": _REAL,
        "teacher": _TEXT,
        "i": _NODES,
        "j": _NODES,
        "weight": _FLOATS,
        "features": _FLOATS,
    },
    "cut_labels": {
        "settings": _TEXT,
        "iteration": _INT,
        "score": _FLOATS,
        "cut_start": _NODES,
        "cut_end": _NODES,
        "cut_score": _FLOATS,
        # With other random choices in the local search; null unless it was scored twice.
        "second_cut_score": _FLOATS,
        "first": _NODES,
        "second": _NODES,
        "features": _FLOATS,
    },
    "plan_labels": {
        "round": _INT,
        "seconds": _REAL,
        "features": _REALS,
        "centre": _REALS,
        "steps": _REALS,
        "costs": _REALS,
    },
}
# The runs of a tuning are kept apart, so that no table or report takes them for an experiment.
_COLUMNS["trial_runs"] = _COLUMNS["runs"]
SCHEMAS = {
    table: pa.schema(_EVERY_ROW | columns, metadata={FORMAT_KEY: str(FORMAT_VERSION)})
    for table, columns in _COLUMNS.items()
}
