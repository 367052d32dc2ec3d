"""The tables of a study that no query can give again, kept for the report."""

import json
from pathlib import Path

from routelab.harness.results.headings import with_words
from routelab.harness.results.table import Table
from routelab.harness.system.files import blame, read_text, write_atomically
from routelab.solvers.errors import InputError


def save_findings(folder: Path, tables: list[Table]) -> None:
    plain = [
        {key: getattr(table, key) for key in ("columns", "rows", "title", "notes")}
        for table in tables
    ]
    write_atomically(folder / "findings.json", json.dumps(plain, indent=1))


def load_findings(folder: Path) -> list[Table]:
    if not (file := folder / "findings.json").exists():
        return []
    with blame(file):
        try:
            return [with_words(Table(**stored)) for stored in json.loads(read_text(file))]
        except (json.JSONDecodeError, TypeError):
            raise InputError(
                "this file is damaged; delete it, or run `routelab reproduce` again"
            ) from None
