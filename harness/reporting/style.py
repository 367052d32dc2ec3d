"""One look for every figure, and saving them."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from routelab.harness.system.console import printable

#: Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444")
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


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def pen(rank: int) -> dict[str, Any]:
    return {
        "color": _COLOURS[rank % len(_COLOURS)],
        "linestyle": ("-", "--", ":")[rank // len(_COLOURS) % 3],
    }


def logarithmic(axes: Axes, which: str, linear_below: float | None = None) -> None:
    scale = (
        {"value": "log"}
        if linear_below is None
        else {"value": "symlog", "linthresh": linear_below, "linscale": 0.5, "subs": [2, 5]}
    )
    getattr(axes, f"set_{which}scale")(**scale)
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(
        NullFormatter()
        if linear_below is None
        else FuncFormatter(lambda v, _: f"{v:g}" if abs(v) > linear_below else "")
    )


def legend(figure: Figure, lines: dict[str, Any]) -> None:
    names = [
        name if len(name) <= 60 else f"{name[:28]}...{name[-29:]}" for name in map(printable, lines)
    ]
    columns = max(1, min(5, 100 // (8 + max(map(len, names), default=1))))
    figure.legend(lines.values(), names, loc="outside lower center", ncols=columns)


def image(figure: Figure, form: str) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format=form, dpi=150)
    return data.getvalue()
