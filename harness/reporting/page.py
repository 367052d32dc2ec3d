"""The report: one HTML file with everything inside it."""

import base64
import gzip
import json
from pathlib import Path
from typing import Any, Unpack

import jinja2

from routelab.harness.reporting.chapters import Chapter, Item, read_chapters
from routelab.harness.reporting.charts import Figure
from routelab.harness.reporting.libraries import data_tables, vega
from routelab.harness.reporting.runs import Runs, run_charts
from routelab.harness.reporting.sheets import MOST_PLAIN_ROWS, sheet
from routelab.harness.results.database import Results
from routelab.harness.results.selection import Selection
from routelab.harness.results.table import Table
from routelab.harness.system.console import printable
from routelab.harness.system.files import StrPath, check_writable, write_atomically

#: Higher levels take several times as long, for a few percent.
_COMPRESSION = 4


def report(
    results: Results = "results",
    out: StrPath = "report.html",
    figures: StrPath | None = None,
    **selection: Unpack[Selection],
) -> Path:
    """Writes a report that opens offline, and returns its path.

    Args:
        figures: a folder for each figure as PDF, SVG and PNG.
        selection: which rows to report on.
    """
    check_writable(out)
    chapters = read_chapters(results, selection)
    if figures is not None:
        from routelab.harness.reporting.saving import save_figures  # Matplotlib is slow to import

        save_figures(chapters, figures)
    write_atomically(out, _page(chapters))
    return Path(out)


def _page(chapters: list[Chapter]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("browser")),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"packed": _packed, "printable": printable}
    return environment.get_template("page.html").render(
        chapters=chapters,
        shown=_shown,
        most_plain_rows=MOST_PLAIN_ROWS,
        libraries={"vega": vega(), "tables": data_tables("js"), "style": data_tables("css")},
    )


def _shown(item: Item, chapter: Chapter) -> dict[str, Any]:
    """The kind of an item, and the data from which the page's script makes it."""
    match item:
        case Table():
            return {"kind": "table", "data": sheet(item)}
        case Figure():
            data = {"name": chapter.prefix + item.name, "spec": item.spec}
            return {"kind": "figure", "data": data}
        case Runs():
            return {"kind": "runs", "data": item._asdict() | run_charts()}
    return {"kind": "paragraph"}


def _packed(data: Any) -> str:
    """As compressed JSON in base64, which is small, and in which no name can be read as HTML."""
    text = json.dumps(data, separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), _COMPRESSION, mtime=0)).decode()
