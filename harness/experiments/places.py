"""What a results folder keeps about the instances themselves."""

from pathlib import Path

from routelab.harness.instances.drawing import flat_places
from routelab.harness.instances.loading import Case
from routelab.harness.results.store import Row, open_writer
from routelab.harness.system.hashing import digest


def case_columns(case: Case) -> Row:
    return {
        "instance": case.name,
        "instance_id": case.id,
        "customers": case.instance.customers,
        "distances": case.instance.distances,
        "reference_cost": case.reference and case.reference.cost,
    }


def store_places(cases: list[Case], folder: Path) -> None:
    """Coordinates and reference routes, so that a report can draw maps from the folder alone."""
    with open_writer(folder, "places") as writer:
        stored = writer.stock().succeeded
        rows = []
        for case in cases:
            task_id = digest(case.id, case.reference and case.reference.cost)
            if task_id in stored:
                continue
            row = case_columns(case) | {"task_id": task_id, "run_id": task_id, "status": "ok"}
            row["reference_routes"] = case.reference and case.reference.routes
            row["directed"] = not case.instance.is_symmetric
            if (places := flat_places(case.instance)) is not None:
                row["x"], row["y"] = places.T.astype("f4")
            rows.append(row)
        if rows:
            writer.append(rows)
            writer.compact()
