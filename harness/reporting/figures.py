"""The figures of the report, each drawn from one query."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

import numpy as np

from routelab.harness.reporting.charts import (
    Figure,
    Pens,
    Spec,
    axis,
    chart,
    gap_axis,
    log_axis,
    points_of,
    tooltip,
)
from routelab.harness.reporting.prose import joined
from routelab.harness.reporting.ranks import critical_difference
from routelab.harness.results.scores import Scores
from routelab.harness.system.console import printable

#: Of one solver's performance profile.
_MOST_STEPS = 200
#: Above this, instances of about the same size share a point.
_MOST_POINTS = 3000
#: Gap against time is drawn only if the mean times differ by this factor.
_LEAST_SPREAD = 1.2
#: Each measure of effort, with the name of its figure, its label and its range.
_EFFORTS = {
    "iteration": ("effort", "iterations", 1, 1e6),
    "local_searches": ("effort-searches", "local-search calls", 100, 1e8),
    "seconds": ("effort-seconds", "seconds", 0.03, 1e5),
}
_MEAN_GAP = "mean gap (%)"


def pens_of(scores: Scores) -> Pens:
    return Pens(
        scores.rows("""
            select contender, label from cells group by all
            order by min(block), avg(mean_gap), contender
        """)
    )


class Block:
    """The figures of one block."""

    def __init__(self, scores: Scores, number: int, pens: Pens) -> None:
        self._scores = scores
        self._number = number
        self._pens = pens
        self._prefix = f"Block {number}: " if scores.block_count() > 1 else ""
        self._names = [
            name for (name,) in self._rows("select distinct contender from cells where block = ?")
        ]

    def _rows(self, sql: str) -> list[Any]:
        return self._scores.rows(sql, self._number)

    def _figure(self, name: str, title: str, caption: str, spec: Spec) -> Figure:
        return Figure(f"{name}-{self._number}", self._prefix + title, caption, spec)

    def _absent(self, rows: list[Any], reason: str) -> str:
        """A sentence that names every solver without a row."""
        names = sorted(set(self._names) - {row[0] for row in rows})
        return f" Not drawn, {reason}: {joined(names)}." if names else ""

    def ranks(self) -> Iterator[Figure]:
        if len(self._names) < 2:
            return
        caption = (
            f"Each solver's mean rank among all {len(self._names)}; on an instance, the lowest "
            "mean gap has rank 1. The dots of a black bar are solvers that the test of the "
            "verdict does not tell apart."
        )
        if self._scores.baseline:
            caption += " Only pairs with the baseline are tested, so no other pair is joined."
        spec = critical_difference(self._scores, self._number, self._pens)
        yield self._figure("ranks", "Critical-difference diagram", caption, spec)

    def profile(self) -> Iterator[Figure]:
        if len(self._names) < 2:
            return
        rows = self._rows("""
            with excesses as (
                select contender,
                    gap_to(mean_cost, min(mean_cost) over (partition by instance_id)) as excess
                from cells where block = ?
            )
            select contender, count(*),
                coalesce(list(excess order by excess) filter (excess is not null), [])
            from excesses group by contender order by contender
        """)
        right = 1.3 * max((excesses[-1] for _, _, excesses in rows if excesses), default=0) or 0.1
        steps = [
            (name, margin, 100 * within / instances)
            for name, instances, excesses in rows
            for margin, within in _steps(excesses, right)
        ]
        points = points_of(steps, "margin", "share")
        x = gap_axis("margin", "mean cost above the best solver's (%)", [0, right])
        y = axis("share", "instances (%)", domain=[0, 100], nice=False, padding=6)
        lines = self._pens.lines(points, interpolate="step-after")
        caption = (
            f"On how many instances a solver is within a margin of the best of all {len(rows)}. "
            "An instance on which one of its runs found no solution never counts."
        )
        spec = chart(points, [lines, _hover(x, y)], encoding={"x": x, "y": y})
        yield self._figure("profile", "Performance profile", caption, spec)

    def budgets(self) -> Iterator[Figure]:
        rows = self._rows("""
            select contender, label, avg(seconds) as time, avg(mean_gap), budget
            from cells where block = ? group by all having whole_mean(seconds) > 0 order by all
        """)
        times = [row[2] for row in rows]
        if not times or max(times) < _LEAST_SPREAD * min(times):
            return
        points = points_of((row[1:-1] for row in rows), "seconds", "gap")
        for point, row in zip(points, rows, strict=True):
            point["limit"] = printable(row[-1])
        x = log_axis("seconds", "mean time of a run (s)", _values(points, "seconds"))
        y = gap_axis("gap", _MEAN_GAP, _values(points, "gap"))
        lines = {
            "mark": {"type": "line", "strokeWidth": 1.5},
            "encoding": {"stroke": self._pens.channel("colour", points)},
        }
        dots = self._pens.dots(points, [*tooltip(x, y), {"field": "limit"}], size=80, opacity=1)
        caption = "One point for each limit of a solver. Down and to the left is better."
        caption += self._absent(rows, "since the time is not known")
        imported = self._rows("select contender from cells where block = ? and origin is not null")
        if elsewhere := sorted({row[0] for row in rows} & {name for (name,) in imported}):
            caption += f" The times of {joined(elsewhere)} were measured elsewhere."
        spec = chart(points, [lines, dots], encoding={"x": x, "y": y})
        yield self._figure("budgets", "Gap against time", caption, spec)

    def sizes(self) -> Iterator[Figure]:
        ((cells,),) = self._rows("select count(*) from cells where block = ?")
        crowded = cells > _MOST_POINTS
        rows = self._rows(f"""
            select contender, avg(customers), avg(mean_gap), min(instance)
            from cells where block = ?
            group by contender, {"round(10 * ln(customers))" if crowded else "instance_id"}
            order by all
        """)
        points = points_of((row[:-1] for row in rows), "customers", "gap")
        x = axis("customers", "customers", zero=False, padding=12)
        x["axis"] = {"tickCount": 8, "tickMinStep": 1, "format": ",d"}
        y = gap_axis("gap", _MEAN_GAP, _values(points, "gap"))
        details = tooltip(x, y)
        if crowded:
            caption = "Each point is a solver's mean over instances within 10% of one size."
        else:
            caption = "One point for each instance and solver."
            details.append({"field": "instance"})
            for point, row in zip(points, rows, strict=True):
                point["instance"] = printable(row[-1])
        dots = self._pens.dots(points, details, size=40, opacity=0.75)
        spec = chart(points, [dots], encoding={"x": x, "y": y})
        yield self._figure("sizes", "Gap against size", caption, spec)

    def convergence(self) -> Iterator[Figure]:
        timed = "contender in (select contender from scores where time_limit is not null)"
        shares = self._curves("share", np.geomspace(0.01, 1, 41), timed)
        if shares:
            rows = [(name, 100 * share, *gaps) for name, share, *gaps in shares]
            caption = (
                "From when each run's first solution is known. A run that finds none scores as a "
                "failure throughout. Bands are 95% confidence intervals over instances."
            )
            caption += self._absent(rows, "for want of a time limit or a trace")
            spec = self._curve_chart(rows, "share of the solver's time limit (%)")
            yield self._figure("convergence", "Mean gap over time", caption, spec)

    def effort(self) -> Iterator[Figure]:
        for measure, (name, label, low, high) in _EFFORTS.items():
            if rows := self._curves(measure, np.geomspace(low, high, 61)):
                caption = "As far as all of a solver's runs went."
                caption += self._absent(rows, "for want of a trace in this range")
                spec = self._curve_chart(rows, label)
                yield self._figure(name, f"Mean gap against {label}", caption, spec)

    def _curves(self, measure: str, moments: np.ndarray, condition: str = "true") -> list[Any]:
        """Rows of a contender, a moment, its mean gap then, and the ends of its band."""
        return self._rows(f"""
            with means as (
                select contender, moment, avg(gap) as mean, coalesce(margin(gap), 0) as half
                from gaps_at('{measure}', {moments.tolist()})
                where block = ? and {condition}
                group by contender, moment
                having bool_and(still_running) and bool_and(all_solved and gap is not null)
            )
            select contender, moment, mean,
                greatest(mean - half, least(0, min(mean) over (partition by contender))),
                mean + half
            from means order by contender, moment
        """)

    def _curve_chart(self, rows: list[Any], label: str) -> Spec:
        points = points_of(rows, "moment", "gap", "low", "high")
        x = log_axis("moment", label, _values(points, "moment"))
        y = gap_axis("gap", _MEAN_GAP, _values(points, "low") + _values(points, "high"))
        fill = self._pens.channel("colour", points)
        bands = {
            "mark": {"type": "area", "opacity": 0.12},
            "encoding": {"y": y | {"field": "low"}, "y2": {"field": "high"}, "fill": fill},
        }
        # A curve may be a single point, which no line would show.
        ends = {
            "data": {"values": [[*own][-1] for _, own in groupby(points, lambda p: p["solver"])]},
            "mark": {"type": "circle", "opacity": 1},
            "encoding": {"fill": fill},
        }
        layers = [bands, self._pens.lines(points), ends, _hover(x, y)]
        return chart(points, layers, encoding={"x": x, "y": y})


def _steps(excesses: list[float], right: float) -> Iterator[tuple[float, int]]:
    """Margins from zero to `right`, and how many of the sorted excesses are within each."""
    stride = 1 + len(excesses) // _MOST_STEPS
    margins = np.unique([0, *excesses[::stride], *excesses[-1:], right])
    return zip(margins, np.searchsorted(excesses, margins, side="right"), strict=True)


def _values(points: list[Spec], field: str) -> list[float]:
    return [point[field] for point in points]


def _hover(x: Spec, y: Spec) -> Spec:
    """Unseen points, which tell their values under the mouse."""
    return {
        "mark": {"type": "circle", "size": 120, "opacity": 0, "aria": False},
        "encoding": {"tooltip": tooltip(x, y)},
    }


def sweep_figure(scores: Scores) -> Iterator[Figure]:
    rows = scores.rows("""
        select model || if(trained_on, ' (training instances)', ''), l, avg(reduction) as mean
        from sweep group by 1, 2 having mean is not null order by 1, 2
    """)
    if not rows:
        return
    pens = Pens({name: name for name, _, _ in rows}.items())
    points = points_of(rows, "l", "reduction")
    x = log_axis("l", "sublist length l", _values(points, "l"))
    y = gap_axis("reduction", "mean cost reduction over savings (%)", _values(points, "reduction"))
    spec = chart(points, [pens.lines(points), _hover(x, y)], encoding={"x": x, "y": y})
    caption = "One line for each scorer of edges."
    yield Figure("sublists", "SubLists with one fixed l", caption, spec)
