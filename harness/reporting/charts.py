"""One look for every figure. A figure is a Vega-Lite definition, for the page and for files."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from routelab.harness.system.console import printable

Spec = dict[str, Any]

#: Okabe and Ito's colours, which stay apart for colour-blind readers, and three of Tol's.
_COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#444444"),
    *("#882255", "#999933", "#332288"),
)
_DASHES = ([1, 0], [7, 3], [2, 2], [8, 3, 2, 3])
_SHAPES = ("circle", "square", "triangle-up", "diamond")
_PEN_CHANNELS = ("stroke", "strokeDash", "fill", "shape")
#: In pixels. The page sets the width that it has.
_WIDTH = 720
_HEIGHT = 300
_CHARACTER_WIDTH = 6.5
_SYMBOL_WIDTH = 50
#: A longer name takes two lines.
_LINE_LENGTH = 44
_NAME_LINES = (
    f"length(datum.label) <= {_LINE_LENGTH} ? datum.label : [slice(datum.label, 0, {_LINE_LENGTH}),"
    f" truncate(slice(datum.label, {_LINE_LENGTH}), {_LINE_LENGTH}, 'left')]"
)
#: Axes of gaps are linear below this, and logarithmic above.
_SMALL_GAP = 0.1
CONFIG = {
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None},
    "title": {"fontSize": 12, "fontWeight": "normal", "anchor": "start"},
    "axis": {
        "labelFontSize": 12,
        "titleFontSize": 13,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": "#e8ebef",
        "labelOverlap": "greedy",
        "labelSeparation": 4,
    },
    "legend": {"orient": "bottom", "labelFontSize": 12, "labelLimit": 0, "symbolLimit": 0},
}


class Figure(NamedTuple):
    #: Of its files.
    name: str
    title: str
    caption: str
    spec: Spec


class Pen(NamedTuple):
    colour: str
    #: Tells it from the other pens of its colour.
    variant: int


class Pens:
    """A solver looks the same in every figure, and has one colour under all its limits."""

    def __init__(self, names: Iterable[tuple[str, str]]) -> None:
        """From each contender and its label, the best first."""
        self._pens: dict[str, Pen] = {}
        colours: dict[str, str] = {}
        taken: Counter[str] = Counter()
        for contender, label in names:
            colour = colours.setdefault(label, _COLOURS[len(colours) % len(_COLOURS)])
            self._pens[printable(contender)] = Pen(colour, taken[colour] % len(_DASHES))
            self._pens.setdefault(printable(label), self._pens[printable(contender)])
            taken[colour] += 1

    def colour(self, name: str) -> str:
        return self._pens[printable(name)].colour

    def channel(self, kind: str, points: list[Spec], symbol: str | None = None) -> Spec:
        """Encodes the points' solvers as `colour`, `dash` or `shape`. A symbol gives a legend."""
        present = {point["solver"] for point in points}
        names = [name for name in self._pens if name in present]
        pens = [self._pens[name] for name in names]
        looks: dict[str, list[Any]] = {
            "colour": [pen.colour for pen in pens],
            "dash": [_DASHES[pen.variant] for pen in pens],
            "shape": [_SHAPES[pen.variant] for pen in pens],
        }
        return {
            "field": "solver",
            "type": "nominal",
            "scale": {"domain": names, "range": looks[kind]},
            "legend": _legend(names, symbol) if symbol else None,
        }

    def lines(self, points: list[Spec], **mark: Any) -> Spec:
        return {
            "mark": {"type": "line", "strokeWidth": 2, **mark},
            "encoding": {
                "stroke": self.channel("colour", points, "stroke"),
                "strokeDash": self.channel("dash", points, "stroke"),
            },
        }

    def dots(self, points: list[Spec], tooltip: list[Spec], **mark: Any) -> Spec:
        return {
            "mark": {"type": "point", "filled": True, **mark},
            "encoding": {
                "fill": self.channel("colour", points, "point"),
                "shape": self.channel("shape", points, "point"),
                "tooltip": tooltip,
            },
        }


def _legend(names: list[str], symbol: str) -> Spec:
    longest = min(max(map(len, names), default=0), _LINE_LENGTH)
    entry_width = _SYMBOL_WIDTH + _CHARACTER_WIDTH * longest
    legend: Spec = {
        "title": None,
        "values": names,
        "labelExpr": _NAME_LINES,
        "columns": {"expr": f"max(1, floor((room - {_SYMBOL_WIDTH}) / {entry_width}))"},
    }
    if symbol == "stroke":
        legend |= {"symbolType": "stroke", "symbolSize": 500, "symbolStrokeWidth": 2}
    return legend


def points_of(rows: Iterable[Any], *fields: str) -> list[Spec]:
    """From rows of a solver's name and numbers."""
    return [
        {"solver": printable(name)}
        | {field: float(f"{value:.6g}") for field, value in zip(fields, values, strict=True)}
        for name, *values in rows
    ]


def chart(points: list[Spec], layers: list[Spec], **more: Any) -> Spec:
    """The legend adds to the height, so the plot keeps its size however many solvers there are."""
    return {
        "params": [{"name": "room", "value": _WIDTH}],
        "width": _WIDTH,
        "height": _HEIGHT,
        "autosize": {"type": "fit-x", "contains": "padding"},
        "config": CONFIG,
        "data": {"values": points},
        "layer": layers,
        "resolve": {"legend": dict.fromkeys(_PEN_CHANNELS, "independent")},
    } | more


def axis(field: str, title: str, **scale: Any) -> Spec:
    return {"field": field, "type": "quantitative", "title": title, "scale": scale}


def log_axis(field: str, title: str, values: list[float]) -> Spec:
    ticks = _round_numbers(min(values), max(values))
    labels = {"format": ",~r"} | ({"values": ticks} if len(ticks) > 1 else {})
    return axis(field, title, type="log", nice=False, padding=8) | {"axis": labels}


def gap_axis(field: str, title: str, values: list[float]) -> Spec:
    """It is logarithmic, but linear around zero, and never cuts off a value."""
    largest = max(map(abs, values), default=0) or _SMALL_GAP
    small = min(_SMALL_GAP, 10 ** math.floor(math.log10(largest / 5)))
    above = _round_numbers(small, 10 * largest)
    ticks = [*(-tick for tick in reversed(above)), 0, *above]
    # From a third of the lowest value there is always a tick, whichever solvers are hidden.
    start = min(values, default=0) / 3
    reach = {"domainMin": start} if start > small else {"zero": True}
    scale = axis(field, title, type="symlog", constant=small, nice=False, padding=8, **reach)
    return scale | {"axis": {"values": ticks, "format": ",~r"}}


def _round_numbers(low: float, high: float) -> list[float]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    numbers = [float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)]
    return [number for number in numbers if low <= number <= high]


def tooltip(*axes: Spec) -> list[Spec]:
    values = [{"field": each["field"], "title": each["title"], "format": ",.4~r"} for each in axes]
    return [{"field": "solver"}, *values]
