"""What the table `versions` says about each version of a solver, for a reader or a paper."""

import datetime
import json
import shlex
from dataclasses import dataclass, field

import duckdb


@dataclass(frozen=True)
class SolverNote:
    solver: str
    version: str
    finished: datetime.datetime
    #: As it was typed, which a name may hide.
    spec: str = ""
    #: All of them, defaults included.
    parameters: dict[str, str] = field(default_factory=dict)
    #: Someone else's code that it is, with its version.
    upstream: str = ""
    #: Of a program, with its placeholders.
    command: list[str] = field(default_factory=list)

    def details(self) -> str:
        parts = [
            self.spec if self.spec != self.solver else "",
            self.upstream,
            shlex.join(self.command),
            ", ".join(f"{key}={value}" for key, value in self.parameters.items()),
        ]
        return "; ".join(filter(None, parts))


def solver_notes(database: duckdb.DuckDBPyConnection) -> dict[tuple[str, str], SolverNote]:
    """By solver and version."""
    rows = database.sql("""
        select solver, version, max(finished), arg_max(about, finished)
        from all_versions where about is not null group by all order by all
    """).fetchall()
    return {
        (solver, version): SolverNote(solver, version, finished, **json.loads(about))
        for solver, version, finished, about in rows
    }
