"""What a results folder keeps about the instances themselves."""

from operator import itemgetter
from pathlib import Path

from routelab.harness.execution.ledger import now
from routelab.harness.instances.drawing import flat_places
from routelab.harness.instances.loading import Case
from routelab.harness.results.store import Row, Writer, open_writer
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
    """Coordinates, ids and reference routes, so that reports and exports need only the folder."""
    with open_writer(folder, "places") as writer:
        stored = writer.stock().succeeded
        latest_ids = _latest_ids(writer) if any(case.own_ids for case in cases) else {}
        rows = []
        for case in cases:
            task_id = digest(case.id, case.reference and case.reference.cost)
            if task_id in stored and case.own_ids in (None, latest_ids.get(task_id)):
                continue
            row = case_columns(case) | {"task_id": task_id, "run_id": task_id, "status": "ok"}
            row["reference_routes"] = case.reference and case.reference.routes
            row["ids"] = case.own_ids
            row["finished"] = now()
            row["directed"] = not case.instance.is_symmetric
            if (places := flat_places(case.instance)) is not None:
                row["x"], row["y"] = places.T.astype("f4")
            rows.append(row)
        if rows:
            writer.append(rows)
            writer.compact()


def _latest_ids(writer: Writer) -> dict[str, list[str]]:
    """Stops can be renamed without becoming another instance."""
    named = [row for row in writer.rows(["task_id", "finished", "ids"]) if row.get("ids")]
    return {row["task_id"]: row["ids"] for row in sorted(named, key=itemgetter("finished"))}
