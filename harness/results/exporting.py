"""Stored solutions as .sol files."""

import re
from pathlib import Path

from routelab.harness.instances.sol import format_solution, write_solution
from routelab.harness.results.database import Results, connect
from routelab.harness.results.tables import table_sql
from routelab.harness.system.files import StrPath
from routelab.solvers.errors import require


def export(folder: StrPath, results: Results = "results", records: bool = False) -> list[Path]:
    """Writes each instance's best solution; with `records`, only those that beat the best known.

    It refuses to replace a file that holds something else.
    """
    beats = f"and run_id in (select run_id from ({table_sql('records').rstrip().rstrip(';')}))"
    rows = connect(results).sql(f"""
        select instances.instance, routes, cost from runs join instances using (instance_id)
        where run_id in (
            select arg_min(run_id, (cost, run_id)) from runs
            where status = 'ok' group by instance_id
        ) {beats if records else ""} order by 1
    """).fetchall()  # fmt: skip
    files = [
        (Path(folder, re.sub(r"[/\0]", "_", name) + ".sol"), routes, cost)
        for name, routes, cost in rows
    ]
    for path, routes, cost in files:
        same = not path.exists() or path.read_bytes() == format_solution(routes, cost).encode()
        require(same, f"{path}: this file exists, with another solution; choose another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, routes, cost in files:
        write_solution(path, routes, cost)
    return [path for path, _, _ in files]
