"""Stored solutions as .sol files, with a list of who found each."""

import csv
import io
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple, Unpack

from routelab.harness.instances.routes_csv import encoded, format_order
from routelab.harness.instances.sol import format_solution
from routelab.harness.results.database import Results
from routelab.harness.results.formats import render
from routelab.harness.results.scores import Scores
from routelab.harness.results.selection import Selection
from routelab.harness.results.table import Table
from routelab.harness.results.tables import table_sql
from routelab.harness.system.console import say
from routelab.harness.system.files import StrPath, blame, read_text, write_atomically
from routelab.harness.system.hashing import digest
from routelab.solvers.errors import require
from routelab.solvers.instance import Routes

_INDEX = "solutions.csv"
_INDEX_COLUMNS = ["file", "instance", "cost", "solver", "version", "budget", "seed", "run_id"]
_LONGEST_FOLDER_NAME = 80
_BEST = "select arg_min(run_id, (cost, run_id)) as run_id from solutions group by instance_id"
_IDS = "select instance_id, arg_max(ids, finished) as ids from all_places group by instance_id"


class _Solution(NamedTuple):
    instance: str
    cost: float
    solver: str
    version: str
    budget: str
    seed: int
    run_id: str
    contender: str
    routes: Routes
    #: If the instance is a table of stops.
    ids: list[str] | None


def export(
    folder: StrPath,
    results: Results = "results",
    records: bool = False,
    *,
    every_run: bool = False,
    **selection: Unpack[Selection],
) -> list[Path]:
    """Writes the best selected solution of each instance, and lists their runs in solutions.csv.

    Beside the .sol file of a table of stops, a .routes.csv file has the table's own ids. It refuses
    to replace a file that holds something else.

    Args:
        records: only those that beat the best known.
        every_run: the solution of every run instead, in a subfolder for each solver.
    """
    require(not (records and every_run), "export either the records or all runs")
    require(not selection.get("baseline"), "an export has no baseline; choose with --solver")
    scores = Scores(results, **selection)
    solutions = _solutions(scores, records, every_run)
    files = dict(zip(_file_names(solutions, every_run), solutions, strict=True))
    index = _index(Path(folder, _INDEX), files)
    contents: dict[Path, bytes] = {}
    for name, solution in files.items():
        contents |= _contents(Path(folder, name), solution)
    for path, content in contents.items():
        same = not path.exists() or (path.is_file() and path.read_bytes() == content)
        require(same, f"{path}: this file exists, with another solution; choose another folder")
    Path(folder).mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, content)
    for note in scores.notes("from solutions"):
        say(note)
    if files:
        write_atomically(Path(folder, _INDEX), render(index, "csv"))
        say(f"{Path(folder, _INDEX)} names the solver and the run of each solution.")
    else:
        say("There is no such solution.")
    return list(contents)


def _contents(path: Path, solution: _Solution) -> dict[Path, bytes]:
    contents = {path: format_solution(solution.routes, solution.cost).encode()}
    if solution.ids:
        listed = format_order(solution.ids, solution.routes)
        contents[path.with_suffix(".routes.csv")] = encoded(listed)
    return contents


def _solutions(scores: Scores, records: bool, every_run: bool) -> list[_Solution]:
    if records:
        chosen = table_sql("records").rstrip().rstrip(";")
    else:
        chosen = "from solutions" if every_run else _BEST
    rows = scores.rows(f"""
        select {", ".join(_Solution._fields)}
        from solutions
        join (select run_id, contender from scores) using (run_id)
        left join ({_IDS}) using (instance_id)
        semi join ({chosen}) using (run_id)
        order by instance, contender, seed
    """)
    return [_Solution(*row) for row in rows]


def _file_names(solutions: list[_Solution], every_run: bool) -> list[str]:
    stems = []
    for solution in solutions:
        stem = re.sub(r"[/\0]", "_", solution.instance)
        if every_run:
            stem = f"{_folder_name(solution.contender)}/{stem}.seed{solution.seed}"
        stems.append(stem)
    uses = Counter(map(str.casefold, stems))
    return [
        f"{stem}.sol" if uses[stem.casefold()] == 1 else f"{stem}.{solution.run_id}.sol"
        for stem, solution in zip(stems, solutions, strict=True)
    ]


def _folder_name(contender: str) -> str:
    name = re.sub(r"^\W|[^\w.=,+-]+", "_", contender)
    return name if len(name) <= _LONGEST_FOLDER_NAME else f"{name[:60]}-{digest(contender)[:8]}"


def _index(path: Path, files: dict[str, _Solution]) -> Table:
    """A row for each file, those of earlier exports into this folder included."""
    rows = {}
    if path.exists():
        with blame(path):
            header, *earlier = csv.reader(io.StringIO(read_text(path)))
            require(header == _INDEX_COLUMNS, "this file is not an export's; choose another folder")
        rows = {row[0].removeprefix("'"): tuple(row) for row in earlier if row}
    for name, solution in files.items():
        rows[name] = (name, *(getattr(solution, column) for column in _INDEX_COLUMNS[1:]))
    return Table(_INDEX_COLUMNS, list(rows.values()))
