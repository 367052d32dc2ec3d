"""The plot of a tuning: for each solver its progress, and what each parameter did."""

import math
from pathlib import Path

from routelab.harness.reporting.charts import CONFIG, Spec, axis, gap_axis
from routelab.harness.reporting.saving import figure_files
from routelab.harness.system.console import printable
from routelab.harness.system.files import write_atomically
from routelab.harness.tuning.search import Search
from routelab.harness.tuning.space import Choice, Range
from routelab.harness.tuning.trial import JUDGED, Trial

_PANEL = {"width": 230, "height": 170}
_COLUMNS = 3
_KINDS = {
    "pruned": ("#56B4E9", "circle"),
    "complete": ("#0072B2", "circle"),
    "failed (at the top)": ("#D55E00", "cross"),
    "defaults": ("#444444", "square"),
    "best": ("#E69F00", "diamond"),
}


def save_plot(searches: list[Search], shares: list[dict[str, float]], stem: Path) -> Path:
    rows = [_of_solver(*each) for each in zip(searches, shares, strict=True)]
    stem.parent.mkdir(exist_ok=True)
    for form, content in figure_files({"config": CONFIG, "vconcat": rows, "spacing": 40}).items():
        write_atomically(Path(f"{stem}.{form}"), content)
    return Path(f"{stem}.png")


def _of_solver(search: Search, shares: dict[str, float]) -> Spec:
    parameters = search.subject.space.parameters
    trials = [trial for trial in search.trials if trial.state in JUDGED]
    gaps = {trial: _above_best(trial, search) for trial in trials}
    known = [gap for gap in gaps.values() if gap is not None] or [0.0]
    y = gap_axis("gap", "Cost above the best trial (%)", known)
    points = {
        trial: {"gap": max(known) if gap is None else gap, "kind": _kind(trial, search, gap)}
        for trial, gap in gaps.items()
    }
    in_order = [point | {"x": trial.number} for trial, point in points.items()]
    panels = [_panel(in_order, axis("x", "Trial"), y)]
    for name in sorted(parameters, key=lambda name: -shares.get(name, 0)):
        parameter = parameters[name]
        placed = [
            point | {"x": parameter.value(trial.settings[name])}
            for trial, point in points.items()
            if trial.settings
        ]
        share = f" (importance {shares[name]:.0%})" if shares else ""
        panels.append(_panel(placed, _axis_of(parameter, printable(name) + share), y))
    title = {"text": printable(search.subject.name), "fontSize": 14, "fontWeight": "bold"}
    return {
        "title": title,
        "concat": panels,
        "columns": 2 if len(panels) == 4 else _COLUMNS,
        "resolve": {"scale": {"y": "shared"}},
    }


def _above_best(trial: Trial, search: Search) -> float | None:
    """In percent. None if it failed more often than the best, or always."""
    best = search.leader and search.leader.score
    score = trial.score
    if not best or not score or score.failures > best.failures or math.isinf(score.log_cost):
        return None
    return 100 * math.expm1(score.log_cost - best.log_cost)


def _kind(trial: Trial, search: Search, gap: float | None) -> str:
    if gap is None:
        return "failed (at the top)"
    if trial is search.leader:
        return "best"
    return trial.state.value if trial.number else "defaults"


def _axis_of(parameter: Range | Choice, title: str) -> Spec:
    if isinstance(parameter, Choice):
        return {
            "field": "x",
            "type": "nominal",
            "title": title,
            "scale": {"domain": list(parameter.options)},
            "axis": {"labelAngle": 0},
        }
    kind = "log" if parameter.is_log else "linear"
    domain = [parameter.low, parameter.high]
    scale = axis("x", title, type=kind, domain=domain, nice=False, zero=False, padding=8)
    return scale | {"axis": {"format": ",.6~g", "tickCount": 5}}


def _panel(points: list[Spec], x: Spec, y: Spec) -> Spec:
    kinds = list(_KINDS)
    colours, shapes = zip(*_KINDS.values(), strict=True)
    by_kind = {"field": "kind", "type": "nominal", "title": None}
    return _PANEL | {
        # The best is drawn last, on top.
        "data": {"values": sorted(points, key=lambda point: kinds.index(point["kind"]))},
        "mark": {"type": "point", "filled": True, "size": 45, "opacity": 0.9},
        "encoding": {
            "x": x,
            "y": y,
            "color": by_kind | {"scale": {"domain": kinds, "range": list(colours)}},
            "shape": by_kind | {"scale": {"domain": kinds, "range": list(shapes)}},
        },
    }
