"""Stored solutions as .sol files."""

import re
from pathlib import Path

from routelab.harness.instances.sol import format_solution, write_solution
from routelab.harness.results.database import Results
from routelab.harness.results.scores import Scores
from routelab.harness.results.tables import table_sql
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import require


def export(
    folder: StrPath,
    results: Results = "results",
    records: bool = False,
    *,
    all_versions: bool = False,
) -> list[Path]:
    """Writes each instance's best solution; with `records`, only those that beat the best known.

    It refuses to replace a file that holds something else.
    """
    scores = Scores(results, all_versions=all_versions)
    best = "select arg_min(run_id, (cost, run_id)) as run_id from solutions group by instance_id"
    chosen = table_sql("records").rstrip().rstrip(";") if records else best
    sql = f"""
        select instance, routes, cost from solutions semi join ({chosen}) using (run_id)
        order by instance
    """
    files = {
        Path(folder, re.sub(r"[/\0]", "_", name) + ".sol"): (routes, cost)
        for name, routes, cost in scores.rows(sql)
    }
    for path, (routes, cost) in files.items():
        same = not path.exists() or path.read_bytes() == format_solution(routes, cost).encode()
        require(same, f"{path}: this file exists, with another solution; choose another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, (routes, cost) in files.items():
        write_solution(path, routes, cost)
    for note in scores.notes(sql):
        say(note)
    return list(files)
