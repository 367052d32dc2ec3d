"""The scored results that every table, figure and export is made from."""

import re
from typing import Any, Unpack

from routelab.harness.results import statistics
from routelab.harness.results.database import SQL, Results, connect
from routelab.harness.results.selection import Selection, select
from routelab.solvers.errors import unknown

_SCRIPTS = ("scores", "over-time", "pair-tests", "sets", "sweep", "wording")


def comments(sql: str, key: str) -> list[str]:
    """The text of each line like `-- key: text`."""
    return re.findall(rf"^-- {key}: (.*)", sql, re.MULTILINE)


class Scores:
    """A connection that also has what scores.sql and the files beside it define."""

    def __init__(self, results: Results, **selection: Unpack[Selection]) -> None:
        self.database = connect(results)
        self._notes: dict[str, list[str]] = {}
        statistics.register(self.database)
        select(self.database, **selection)
        for script in _SCRIPTS:
            self.database.execute((SQL / f"{script}.sql").read_text())
        self.baseline = selection.get("baseline")
        if self.baseline and not self.rows("from cells where is_baseline limit 1"):
            names = self.rows("select distinct contender from cells order by 1")
            raise unknown("baseline", self.baseline, [name for (name,) in names])

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.database.execute(sql, values).fetchall()

    def block_count(self) -> int:
        return int(self.rows("select count(distinct block) from cells")[0][0])

    def notes(self, sql: str) -> list[str]:
        """What a reader must know to read the outcome of this SQL correctly.

        Each file in sql/notes starts with the views that its notes are about.
        """
        words = set(re.findall(r"\w+", re.sub("--.*", "", sql)))
        notes = []
        for file in sorted((SQL / "notes").glob("*.sql")):
            query = file.read_text()
            if words.intersection(comments(query, "for")[0].split(", ")):
                if file.name not in self._notes:
                    self._notes[file.name] = [note for (note,) in self.rows(query)]
                notes += self._notes[file.name]
        return notes
