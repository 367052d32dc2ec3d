"""Each figure of a report as files."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import vl_convert

from routelab.harness.reporting.chapters import Chapter
from routelab.harness.reporting.charts import Spec
from routelab.harness.reporting.maps import side_by_side
from routelab.harness.results.scores import Scores
from routelab.harness.system.files import StrPath, write_atomically

_MOST_MAPS = 4
_LONGEST_NAME = 50


def save_figures(chapters: list[Chapter], folder: StrPath) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    for chapter in chapters:
        drawn = [(figure.name, figure_files(figure.spec)) for figure in chapter.figures()]
        for name, files in [*drawn, *(_maps(chapter.scores) if chapter.scores else [])]:
            for form, content in files.items():
                write_atomically(Path(folder, f"{chapter.prefix}{name}.{form}"), content)


def figure_files(spec: Spec) -> dict[str, bytes]:
    """By their suffix."""
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return {
        "svg": svg.encode(),
        "pdf": vl_convert.svg_to_pdf(svg),
        "png": vl_convert.svg_to_png(svg, scale=2),
    }


def _maps(scores: Scores) -> Iterator[tuple[str, dict[str, bytes]]]:
    """For a few instances across the sizes: the best solution found, beside the reference."""
    drawable = scores.rows("""
        select instance_id, arg_min(run_id, (cost, run_id)) from counted_runs
        where status = 'ok' and len(routes) > 0
            and instance_id in (select instance_id from all_places where x is not null)
        group by instance_id, customers order by customers, instance_id
    """)
    if drawable:
        for k in sorted({round(x) for x in np.linspace(0, len(drawable) - 1, _MOST_MAPS)}):
            yield f"map-{k + 1}", _map(scores, *drawable[k])


def _map(scores: Scores, instance_id: str, run_id: str) -> dict[str, bytes]:
    ((instance, solver, cost, routes),) = scores.rows(
        "select instance, solver, cost, routes from runs where run_id = ?", run_id
    )
    ((x, y, directed, reference_cost, reference),) = scores.rows(
        """
        select x, y, directed, reference_cost, reference_routes from all_places
        where instance_id = ? order by reference_cost limit 1
        """,
        instance_id,
    )
    solutions = {f"{solver[:_LONGEST_NAME]}: {cost:,.10g}": routes}
    if reference:
        solutions[f"{instance[:_LONGEST_NAME]}.sol: {reference_cost:,.10g}"] = reference
    points = np.column_stack([x, y])
    return {
        form: side_by_side(points, solutions, form, bool(directed))
        for form in ("pdf", "svg", "png")
    }
