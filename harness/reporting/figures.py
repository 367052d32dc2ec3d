"""The figures of the report, each drawn from one query."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from duckdb import DuckDBPyConnection
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from routelab.harness.reporting.maps import draw_routes
from routelab.harness.reporting.style import legend, logarithmic, pen
from routelab.harness.system.console import printable

_MOST_LINES = 14
_MOST_MAPS = 4


class Drawing(NamedTuple):
    name: str
    caption: str
    figure: Figure


class Block:
    """The figures of one block. A solver has the same colour in all of them."""

    def __init__(self, database: DuckDBPyConnection, number: int, named: bool) -> None:
        self._database, self._number = database, number
        self._name = f"Block {number}. " * named
        ranking = self._rows(
            "select contender from cells where block = $block group by 1 order by avg(mean_gap), 1"
        )
        self._ranks = {name: rank for rank, (name,) in enumerate(ranking[:_MOST_LINES])}
        self._cut = f" The best {_MOST_LINES} solvers are shown." * (len(ranking) > _MOST_LINES)

    def _rows(self, sql: str) -> list[Any]:
        return self._database.execute(sql, {"block": self._number}).fetchall()

    def _series(self, sql: str) -> Iterator[tuple[str, np.ndarray]]:
        """From rows of a contender and numbers, each contender's columns, best first."""
        rows = [row for row in self._rows(sql) if row[0] in self._ranks]
        for name, group in groupby(
            sorted(rows, key=lambda row: (self._ranks[row[0]], row[1])), lambda row: row[0]
        ):
            yield name, np.array([row[1:] for row in group], dtype=float).T

    def _drawing(self, name: str, caption: str, figure: Figure, lines: dict[str, Any]) -> Drawing:
        legend(figure, lines)
        return Drawing(f"{name}-{self._number}", self._name + caption + self._cut, figure)

    def _curves(
        self, axes: Axes, axis: str, moments: np.ndarray, condition: str = "true"
    ) -> dict[str, Any]:
        lines = {}
        for name, (x, mean, margin) in self._series(f"""
            select contender, moment, avg(gap), coalesce(margin(gap), 0)
            from gaps_at('{axis}', {moments.tolist()})
            where block = $block and {condition}
            group by 1, 2 having bool_and(still_running and all_solved)
        """):
            lines[name] = axes.plot(x, mean, **pen(self._ranks[name]))[0]
            low = np.maximum(mean - margin, min(mean.min(), 0))
            axes.fill_between(
                x, low, mean + margin, color=lines[name].get_color(), alpha=0.12, linewidth=0
            )
        logarithmic(axes, "y", 0.1)
        if lines:
            logarithmic(axes, "x")
            values = np.concatenate([line.get_ydata() for line in lines.values()])
            axes.set_ylim(
                min(values.min() * 1.2, values.min() / 2),
                min(max(values.max() * 1.2, 0.1), max(20, 2 * values.min())),
            )
        return lines

    def convergence(self) -> Iterator[Drawing]:
        axes = (figure := Figure(figsize=(8.5, 4.6))).subplots()
        timed = "contender in (select contender from scores where time_limit is not null)"
        if lines := self._curves(axes, "share", np.geomspace(0.01, 1, 41), timed):
            axes.set(xlabel="share of the solver's time limit", ylabel="mean gap (%)")
            caption = (
                "Mean gap over time, from when every run has a solution. "
                "Bands are 95% confidence intervals over instances."
            )
            yield self._drawing("convergence", caption, figure, lines)

    def effort(self) -> Iterator[Drawing]:
        figure = Figure(figsize=(10, 4.6))
        lines: dict[str, Any] = {}
        for axes, (axis, label, low, high) in zip(
            figure.subplots(1, 3),
            [
                ("iteration", "iterations", 1, 1e6),
                ("local_searches", "local-search calls", 100, 1e8),
                ("seconds", "seconds", 0.03, 1e5),
            ],
            strict=True,
        ):
            lines |= self._curves(axes, axis, np.geomspace(low, high, 61))
            axes.set_xlabel(label)
        figure.axes[0].set_ylabel("mean gap (%)")
        yield self._drawing(
            "effort",
            "Mean gap against three measures of effort, as far as all of a solver's runs went.",
            figure,
            lines,
        )

    def profile(self) -> Iterator[Drawing]:
        if len(self._ranks) < 2:
            return
        axes, lines = (figure := Figure(figsize=(8.5, 4.2))).subplots(), {}
        series = list(self._series("""
            select contender,
                coalesce(gap_to(mean_cost, min(mean_cost) over (partition by instance_id)), 'inf')
            from cells where block = $block
        """))  # fmt: skip
        right = 1.3 * max([0.1, *(x for _, (excess,) in series for x in excess if np.isfinite(x))])
        for name, (excess,) in series:
            x = np.concatenate([[0], excess[np.isfinite(excess)], [right]])
            shares = 100 * np.searchsorted(excess, x, side="right") / len(excess)
            lines[name] = axes.step(x, shares, where="post", **pen(self._ranks[name]))[0]
        logarithmic(axes, "x", 0.1)
        axes.set(
            xlabel="mean cost above the best solver's (%)",
            ylabel="instances (%)",
            xlim=(0, right),
            ylim=(0, 102),
        )
        caption = (
            "Performance profile: on how many instances a solver is within a margin of the best. "
            "One with a failed run never counts."
        )
        yield self._drawing("profile", caption, figure, lines)

    def sizes(self) -> Iterator[Drawing]:
        axes, lines = (figure := Figure(figsize=(8.5, 4.2))).subplots(), {}
        for name, (size, gap) in self._series(
            "select contender, customers, mean_gap from cells where block = $block"
        ):
            rank = self._ranks[name]
            lines[name] = axes.plot(
                size, gap, "os^Dv"[rank % 5], color=pen(rank)["color"], markersize=4, alpha=0.75
            )[0]
        logarithmic(axes, "y", 0.1)
        axes.set(xlabel="customers", ylabel="mean gap (%)")
        yield self._drawing(
            "sizes", "Gap against size: one point for each instance and solver.", figure, lines
        )


def route_maps(database: DuckDBPyConnection) -> Iterator[Drawing]:
    """For a few instances across the sizes: the best solution found, beside the reference."""
    drawable = database.sql("""
        select instance_id, arg_min(run_id, (cost, run_id)) from all_runs
        where status = 'ok'
            and instance_id in (select instance_id from all_places where x is not null)
        group by instance_id, customers order by customers, instance_id
    """).fetchall()  # fmt: skip
    for k in sorted(
        {round(x) for x in np.linspace(0, len(drawable) - 1, _MOST_MAPS)} if drawable else ()
    ):
        instance_id, run_id = drawable[k]
        found = database.execute(
            "select instance, solver, cost, routes from runs where run_id = ?", [run_id]
        ).fetchall()
        known = database.execute(
            "select x, y, reference_cost, reference_routes from all_places "
            "where instance_id = ? order by reference_cost limit 1",
            [instance_id],
        ).fetchall()
        (name, solver, cost, routes), (x, y, reference_cost, reference) = found[0], known[0]
        panels = [(routes, f"{printable(solver)[:50]}: {cost:,.10g}")]
        panels += [(reference, f"best-known solution: {reference_cost:,.10g}")] if reference else []
        figure = Figure(figsize=(4.6 * len(panels), 4.6))
        for axes, panel in zip(
            figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True
        ):
            draw_routes(axes, np.column_stack([x, y]), *panel)
        yield Drawing(f"map-{k + 1}", f"{name}: the best solution found.", figure)


def sweep_figure(database: DuckDBPyConnection) -> Iterator[Drawing]:
    rows = database.sql("""
        select model || if(trained_on, ' (training instances)', ''), l, avg(reduction)
        from sweep group by 1, 2 order by 1, 2
    """).fetchall()  # fmt: skip
    if rows:
        axes, lines = (figure := Figure(figsize=(8.5, 4.2))).subplots(), {}
        for rank, (name, group) in enumerate(groupby(rows, lambda row: row[0])):
            lines[name] = axes.plot(
                *np.array([row[1:] for row in group], dtype=float).T, **pen(rank)
            )[0]
        logarithmic(axes, "x")
        logarithmic(axes, "y", 1)
        axes.set(xlabel="sublist length l", ylabel="mean cost reduction over savings (%)")
        legend(figure, lines)
        yield Drawing("sublists", "SubLists with one fixed l.", figure)
