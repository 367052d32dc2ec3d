"""One look for every figure, and saving them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from routelab.harness.system.console import printable

#: Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
_DASHES = ("-", "--", ":")
_LONGEST_NAME = 60
_LEGEND_WIDTH = 100  # characters
_SETTINGS: Any = {
    "text.parse_math": False,  # a name with two $ is not a formula
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "svg.hashsalt": "routelab",
    "pdf.fonttype": 42,
}


class Drawing(NamedTuple):
    name: str
    caption: str
    figure: Figure


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def pen(rank: int) -> dict[str, Any]:
    rounds, colour = divmod(rank, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[rounds % len(_DASHES)]}


def logarithmic(axes: Axes, which: str, linear_below: float | None = None) -> None:
    """Makes the axis `x` or `y` logarithmic, with plain numbers at its ticks."""
    axis = axes.xaxis if which == "x" else axes.yaxis
    set_scale = axes.set_xscale if which == "x" else axes.set_yscale
    if linear_below is None:
        set_scale("log")
        axis.set_minor_formatter(NullFormatter())
    else:
        set_scale("symlog", linthresh=linear_below, linscale=0.5, subs=[2, 5])
        axis.set_minor_formatter(lambda value, _: f"{value:g}" if abs(value) > linear_below else "")
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")


def legend(figure: Figure, lines: dict[str, Any]) -> None:
    names = [_shortened(printable(name)) for name in lines]
    entry_width = 8 + max(map(len, names), default=1)  # with its sample of the line
    columns = min(5, _LEGEND_WIDTH // entry_width)
    figure.legend(lines.values(), names, loc="outside lower center", ncols=columns)


def _shortened(name: str) -> str:
    kept = (_LONGEST_NAME - 3) // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:kept]}...{name[-kept:]}"


def image(figure: Figure, form: str, title: str | None = None) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=form, dpi=150, metadata={"Title": title} if title else None)
    return data.getvalue()
