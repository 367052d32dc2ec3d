"""The report: one HTML file with everything inside it."""

import base64
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import jinja2

from routelab.harness.reporting.chapters import Item, read_chapters
from routelab.harness.reporting.style import Drawing, image, styled
from routelab.harness.results.database import Results
from routelab.harness.results.printed import Printed
from routelab.harness.results.selection import Selection
from routelab.harness.system.files import StrPath, check_writable, write_atomically

_MOST_ROWS = 1000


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
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    with styled():
        chapters = read_chapters(results, selection)
        if figures is not None:
            _save([drawing for chapter in chapters for drawing in chapter.drawings()], figures)
        page = template.render(chapters=chapters, shown=_shown)
    write_atomically(out, page)
    return Path(out)


def _save(drawings: list[Drawing], folder: StrPath) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for drawing in drawings:
        for form in ("pdf", "svg", "png"):
            write_atomically(Path(folder, f"{drawing.name}.{form}"), image(drawing.figure, form))


def _shown(item: Item) -> dict[str, Any]:
    """What the template needs of a table or a figure."""
    if isinstance(item, Drawing):
        svg = base64.b64encode(image(item.figure, "svg")).decode()
        return {"caption": item.caption, "svg": svg}
    table = item
    if len(item.rows) > _MOST_ROWS:
        cut = f'The first {_MOST_ROWS:,} of {len(item.rows):,} rows; "routelab table" prints all.'
        table = replace(item.shortened(_MOST_ROWS), notes=[*item.notes, cut])
    return {"table": table, "printed": Printed.of(table)}
