"""Routes on a map."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from routelab.harness.instances.checking import check
from routelab.harness.instances.drawing import flat_places
from routelab.harness.instances.single import Problem, as_stops
from routelab.harness.system.console import printable
from routelab.harness.system.files import StrPath, has_content, write_atomically
from routelab.solvers.errors import require
from routelab.solvers.instance import Floats, Instance, Routes

_MOST_VECTOR_POINTS = 3000  # more are drawn as pixels, to keep the file small
_ARROW_INCHES = 0.08  # on a line that is one point wide
#: The title in a plot's metadata, which tells it from a user's own picture.
_SIGNATURE = "Routes drawn by routelab"
_SETTINGS: Any = {
    "text.parse_math": False,  # a name with two $ is not a formula
    "font.size": 9.5,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "routelab",
    "pdf.fonttype": 42,
}


def check_plottable(instance: Instance, out: StrPath | None) -> None:
    require(instance.coordinates is not None, "this instance has no coordinates to draw")
    require(
        out is None or Path(out).suffix.lower() in (".png", ".svg", ".pdf"),
        f"{out}: a plot is a .png, .svg or .pdf file",
    )
    require(
        out is None or not has_content(out) or _SIGNATURE.encode() in Path(out).read_bytes(),
        f"{out}: this file exists, and is no plot of routes; remove it or choose another name",
    )


def plot(instance: Problem, solution: Routes | StrPath, out: StrPath | None = None) -> Figure:
    """Draws routes, or a solution file. With `out`, also writes the figure as PNG, SVG or PDF."""
    stops = as_stops(instance)
    problem = stops.instance
    check_plottable(problem, out)
    verdict = check(stops, solution)
    require(verdict.routes, "; ".join(verdict.faults))
    with _styled():
        figure = Figure(figsize=(7, 7))
        title = f"{len(verdict.routes)} routes"
        if verdict.cost is not None:
            title += f", cost {verdict.cost:,.10g}"
        if not verdict.feasible:
            title += f" ({verdict.status})"
        points = np.asarray(flat_places(problem))
        _draw_routes(figure.subplots(), points, verdict.routes, title, not problem.is_symmetric)
        if out is not None:
            write_atomically(out, _image(figure, Path(out).suffix.lower()[1:], _SIGNATURE))
    return figure


def side_by_side(points: Floats, solutions: dict[str, Routes], form: str, arrows: bool) -> bytes:
    """A file with a map of each solution, under its title."""
    with _styled():
        figure = Figure(figsize=(4.6 * len(solutions), 4.6))
        for number, (title, routes) in enumerate(solutions.items(), 1):
            axes = figure.add_subplot(1, len(solutions), number)
            _draw_routes(axes, points, routes, printable(title), arrows)
        return _image(figure, form)


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _image(figure: Figure, form: str, title: str | None = None) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=form, dpi=150, metadata={"Title": title} if title else None)
    return data.getvalue()


def _draw_routes(axes: Axes, points: Floats, routes: Routes, title: str, arrows: bool) -> None:
    """Edges to the depot are faint, since they would hide the rest."""
    # By angle, so that a route has about the same colour in two solutions.
    routes = sorted(routes, key=lambda route: np.arctan2(*(points[route].mean(axis=0) - points[0])))
    colours = matplotlib.colormaps["tab10"](np.arange(len(routes)) % 10)
    width = float(np.clip(25 / np.sqrt(len(points)), 0.3, 1.3))
    legs = [points[[route[0], 0, route[-1]]] for route in routes]
    paths = [points[route] for route in routes]
    many = len(points) > _MOST_VECTOR_POINTS
    axes.add_collection(
        LineCollection(legs, colors=colours, linewidths=width / 2, alpha=0.2, rasterized=many)
    )
    axes.add_collection(LineCollection(paths, colors=colours, linewidths=width, rasterized=many))
    if arrows:
        _draw_arrows(axes, [points[[0, *route, 0]] for route in routes], colours, width, many)
    axes.plot(
        *points[1:].T, ".", color="#333", markersize=2 * width, markeredgewidth=0, rasterized=many
    )
    axes.plot(*points[0], "s", color="black", markersize=5)
    axes.set(title=title, aspect="equal")
    axes.set_axis_off()


def _draw_arrows(
    axes: Axes, walks: list[Floats], colours: Floats, width: float, many: bool
) -> None:
    """An arrowhead in the middle of each edge that has a direction."""
    steps = np.vstack([np.diff(walk, axis=0) for walk in walks])
    middles = np.vstack([walk[:-1] for walk in walks]) + steps / 2
    edge_colours = np.repeat(colours, [len(walk) - 1 for walk in walks], axis=0)
    lengths = np.hypot(*steps.T)
    shown = lengths > 0
    axes.quiver(
        *middles[shown].T,
        *(steps[shown].T / lengths[shown]),
        color=edge_colours[shown],
        pivot="middle",
        units="inches",
        scale=1 / (_ARROW_INCHES * width),
        width=_ARROW_INCHES * width / 5,  # a head is five times as long, so no shaft is left
        rasterized=many,
    )
