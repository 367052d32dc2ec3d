"""Giving imported rows their version and identity, and storing those that are new."""

from collections import defaultdict
from operator import itemgetter
from pathlib import Path

from routelab.harness.execution.ledger import now
from routelab.harness.experiments.versions import Version, record_of
from routelab.harness.results.store import Row, Writer, open_writer
from routelab.harness.system.console import say
from routelab.harness.system.hashing import digest

_NAME_LENGTH = 10
_content = itemgetter("routes", "cost", "seconds", "budget")


def store_rows(rows: list[Row], origin: str, results: Path) -> int:
    """Writes one file, so that an import is whole or absent. Returns the number of new rows."""
    by_solver = defaultdict(list)
    for row in rows:
        by_solver[row["solver"]].append({"routes": None, "origin": origin} | row)
    new = []
    records = []
    with open_writer(results, "runs") as writer:
        for solver, own in by_solver.items():
            stored = writer.rows(["version", "task_id", "run_id", "finished"], solver=solver)
            versions = _versions(solver, origin, stored, results)
            run_ids = {row["task_id"]: row["run_id"] for row in stored}
            version = _version_for(own, origin, versions, run_ids)
            new += [row for row in _identified(own, version) if row["task_id"] not in run_ids]
            if versions[:1] != [version]:
                records.append(record_of(Version(solver, origin, None, redo=False, name=version)))
                if versions:
                    say(
                        f"{solver} had other results here. Tables now show version {version}, "
                        "and --all-versions the others too."
                    )
        if new:
            writer.append(new)
            writer.compact()
        if records:
            with open_writer(results, "versions") as log:
                log.append(records)
    return len(new)


def _versions(solver: str, origin: str, stored: list[Row], results: Path) -> list[str]:
    """The latest first."""
    rows = stored + Writer(results, "versions").rows(solver=solver)
    rows.sort(key=itemgetter("finished"), reverse=True)
    names = dict.fromkeys(row["version"] for row in rows)
    return [name for name in names if name.startswith(f"{origin}+")]


def _version_for(rows: list[Row], origin: str, versions: list[str], run_ids: dict[str, str]) -> str:
    """Further instances and seeds join the latest version. Results that contradict it do not."""
    for version in versions:
        ids = [(run_ids.get(row["task_id"]), row["run_id"]) for row in _identified(rows, version)]
        is_open = version == versions[0]
        if all(stored == own or (is_open and stored is None) for stored, own in ids):
            return version
    contents = sorted(digest(row["instance_id"], row["seed"], _content(row)) for row in rows)
    return f"{origin}+{digest(contents)[:_NAME_LENGTH]}"


def _identified(rows: list[Row], version: str) -> list[Row]:
    """No task of an experiment has such a `task_id`, so `run` never takes these for its own."""
    finished = now()
    identified = []
    for row in rows:
        task_id = digest("import", row["instance_id"], row["solver"], version, row["seed"])
        identity = {"task_id": task_id, "run_id": digest(task_id, _content(row))}
        identified.append(row | identity | {"version": version, "finished": finished})
    return identified
