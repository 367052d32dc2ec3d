"""The figures of the report, each drawn from one query."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from routelab.harness.reporting.maps import draw_routes
from routelab.harness.reporting.style import Drawing, legend, logarithmic, pen
from routelab.harness.results.scores import Scores
from routelab.harness.system.console import printable

_MOST_LINES = 14
_MOST_MAPS = 4
_MARKERS = "os^Dv"
#: Axes of gaps are linear below this, and logarithmic above.
_SMALL_GAP = 0.1
#: Curves that start above this gap come in from the top of the figure.
_LARGE_GAP = 20.0
#: Each measure of effort, with its label and range.
_EFFORTS = {
    "iteration": ("iterations", 1, 1e6),
    "local_searches": ("local-search calls", 100, 1e8),
    "seconds": ("seconds", 0.03, 1e5),
}

Lines = dict[str, Line2D]


class Block:
    """The figures of one block. A solver has the same colour in all of them."""

    def __init__(self, scores: Scores, number: int, named: bool) -> None:
        self._scores = scores
        self._number = number
        self._named = named
        ranking = scores.rows(
            "select contender from cells where block = ? group by 1 order by avg(mean_gap), 1",
            number,
        )
        self._ranks = {name: rank for rank, (name,) in enumerate(ranking[:_MOST_LINES])}
        self._crowded = len(ranking) > _MOST_LINES

    def _series(self, sql: str) -> Iterator[tuple[str, np.ndarray]]:
        """From rows of a contender and numbers, each contender's columns, best first."""
        rows = [row for row in self._scores.rows(sql, self._number) if row[0] in self._ranks]
        rows.sort(key=lambda row: (self._ranks[row[0]], row[1]))
        return _columns_by_name(rows)

    def _drawing(self, name: str, caption: str, figure: Figure, lines: Lines) -> Drawing:
        legend(figure, lines)
        if self._named:
            caption = f"Block {self._number}. {caption}"
        if self._crowded:
            caption += f" The best {_MOST_LINES} solvers are shown."
        return Drawing(f"{name}-{self._number}", caption, figure)

    def _curves(self, axes: Axes, axis: str, moments: np.ndarray, condition: str = "true") -> Lines:
        sql = f"""
            select contender, moment, avg(gap), coalesce(margin(gap), 0)
            from gaps_at('{axis}', {moments.tolist()})
            where block = ? and {condition}
            group by contender, moment
            having bool_and(still_running) and bool_and(all_solved and gap is not null)
        """
        lines = {}
        for name, (x, mean, margin) in self._series(sql):
            marker = "o" if len(x) == 1 else ""
            (lines[name],) = axes.plot(x, mean, marker=marker, **pen(self._ranks[name]))
            low = np.maximum(mean - margin, min(mean.min(), 0))
            colour = lines[name].get_color()
            axes.fill_between(x, low, mean + margin, color=colour, alpha=0.12, linewidth=0)
        logarithmic(axes, "y", _SMALL_GAP)
        if lines:
            logarithmic(axes, "x")
            axes.set_ylim(*_gap_range([np.asarray(line.get_ydata()) for line in lines.values()]))
        return lines

    def convergence(self) -> Iterator[Drawing]:
        figure = Figure(figsize=(8.5, 4.6))
        axes = figure.subplots()
        timed = "contender in (select contender from scores where time_limit is not null)"
        lines = self._curves(axes, "share", np.geomspace(0.01, 1, 41), timed)
        if lines:
            axes.set(xlabel="share of the solver's time limit", ylabel="mean gap (%)")
            caption = (
                "Mean gap over time, from when each run's first solution is known. A run that "
                "finds none scores as a failure throughout. Bands are 95% confidence intervals "
                "over instances."
            )
            yield self._drawing("convergence", caption, figure, lines)

    def effort(self) -> Iterator[Drawing]:
        figure = Figure(figsize=(10, 4.6))
        panels = figure.subplots(1, len(_EFFORTS))
        lines: Lines = {}
        for axes, (axis, (label, low, high)) in zip(panels, _EFFORTS.items(), strict=True):
            lines |= self._curves(axes, axis, np.geomspace(low, high, 61))
            axes.set_xlabel(label)
        panels[0].set_ylabel("mean gap (%)")
        caption = (
            "Mean gap against three measures of effort, as far as all of a solver's runs went."
        )
        yield self._drawing("effort", caption, figure, lines)

    def profile(self) -> Iterator[Drawing]:
        if len(self._ranks) < 2:
            return
        sql = """
            select contender,
                coalesce(gap_to(mean_cost, min(mean_cost) over (partition by instance_id)), 'inf')
            from cells where block = ?
        """
        excesses = {name: excess for name, (excess,) in self._series(sql)}
        everything = np.concatenate(list(excesses.values()))
        right = 1.3 * everything[np.isfinite(everything)].max(initial=_SMALL_GAP)
        figure = Figure(figsize=(8.5, 4.2))
        axes = figure.subplots()
        lines = {}
        for name, excess in excesses.items():
            x = np.concatenate([[0], excess[np.isfinite(excess)], [right]])
            shares = 100 * np.searchsorted(excess, x, side="right") / len(excess)
            (lines[name],) = axes.step(x, shares, where="post", **pen(self._ranks[name]))
        logarithmic(axes, "x", _SMALL_GAP)
        axes.set(xlabel="mean cost above the best solver's (%)", xlim=(0, right))
        axes.set(ylabel="instances (%)", ylim=(0, 102))
        caption = (
            "Performance profile: on how many instances a solver is within a margin of the best. "
            "An instance on which one of its runs found no solution never counts."
        )
        yield self._drawing("profile", caption, figure, lines)

    def sizes(self) -> Iterator[Drawing]:
        figure = Figure(figsize=(8.5, 4.2))
        axes = figure.subplots()
        lines = {}
        sql = "select contender, customers, mean_gap from cells where block = ?"
        for name, (size, gap) in self._series(sql):
            rank = self._ranks[name]
            marker = _MARKERS[rank % len(_MARKERS)]
            colour = pen(rank)["color"]
            (lines[name],) = axes.plot(size, gap, marker, color=colour, markersize=4, alpha=0.75)
        logarithmic(axes, "y", _SMALL_GAP)
        axes.set(xlabel="customers", ylabel="mean gap (%)")
        caption = "Gap against size: one point for each instance and solver."
        yield self._drawing("sizes", caption, figure, lines)


def _columns_by_name(rows: list[Any]) -> Iterator[tuple[str, np.ndarray]]:
    for name, group in groupby(rows, lambda row: row[0]):
        yield name, np.array([row[1:] for row in group], dtype=float).T


def _gap_range(curves: list[np.ndarray]) -> tuple[float, float]:
    """Limits for the axis that show where every curve ends."""
    lowest = min(curve.min() for curve in curves)
    highest = max(curve.max() for curve in curves)
    worst_end = max(curve[-1] for curve in curves)
    bottom = min(1.2 * lowest, lowest / 2)  # a record has a negative gap
    top = min(1.2 * highest, max(_LARGE_GAP, 2 * worst_end))
    return bottom, max(top, _SMALL_GAP)


def route_maps(scores: Scores) -> Iterator[Drawing]:
    """For a few instances across the sizes: the best solution found, beside the reference."""
    drawable = scores.rows("""
        select instance_id, arg_min(run_id, (cost, run_id)) from counted_runs
        where status = 'ok' and routes is not null
            and instance_id in (select instance_id from all_places where x is not null)
        group by instance_id, customers order by customers, instance_id
    """)
    if drawable:
        for k in sorted({round(x) for x in np.linspace(0, len(drawable) - 1, _MOST_MAPS)}):
            yield _route_map(scores, f"map-{k + 1}", *drawable[k])


def _route_map(scores: Scores, name: str, instance_id: str, run_id: str) -> Drawing:
    ((instance, solver, cost, routes),) = scores.rows(
        "select instance, solver, cost, routes from runs where run_id = ?", run_id
    )
    ((x, y, reference_cost, reference),) = scores.rows(
        """
        select x, y, reference_cost, reference_routes from all_places
        where instance_id = ? order by reference_cost limit 1
        """,
        instance_id,
    )
    panels = [(routes, f"{printable(solver)[:50]}: {cost:,.10g}")]
    if reference:
        panels.append((reference, f"the instance's .sol file: {reference_cost:,.10g}"))
    figure = Figure(figsize=(4.6 * len(panels), 4.6))
    for number, panel in enumerate(panels, 1):
        draw_routes(figure.add_subplot(1, len(panels), number), np.column_stack([x, y]), *panel)
    return Drawing(name, f"{instance}: the best solution found.", figure)


def sweep_figure(scores: Scores) -> Iterator[Drawing]:
    rows = scores.rows("""
        select model || if(trained_on, ' (training instances)', ''), l, avg(reduction)
        from sweep group by 1, 2 order by 1, 2
    """)
    if not rows:
        return
    figure = Figure(figsize=(8.5, 4.2))
    axes = figure.subplots()
    lines = {}
    for rank, (name, (lengths, reductions)) in enumerate(_columns_by_name(rows)):
        (lines[name],) = axes.plot(lengths, reductions, **pen(rank))
    logarithmic(axes, "x")
    logarithmic(axes, "y", 1)
    axes.set(xlabel="sublist length l", ylabel="mean cost reduction over savings (%)")
    legend(figure, lines)
    yield Drawing("sublists", "SubLists with one fixed l.", figure)
