"""The critical-difference diagram.

Its bars come from the Wilcoxon-Holm tests of the verdict, not from Nemenyi's test on mean ranks,
so the two never disagree.
"""

from itertools import combinations

from routelab.harness.reporting.charts import Pens, Spec, axis, chart, points_of, tooltip
from routelab.harness.results.scores import Scores

#: Starts the name of a bar's row, which has no label. No solver's name has it.
_BAR = "\t"
_ROW_HEIGHT = 24


def critical_difference(scores: Scores, block: int, pens: Pens) -> Spec:
    ranking = scores.rows(
        """
        with ranks as (
            select contender, round(mean_gap, 9) as gap,
                rank() over (partition by instance_id order by gap)
                    + (count(*) over (partition by instance_id, gap) - 1) / 2 as rank
            from cells where block = ?
        )
        select contender, avg(rank) from ranks group by contender order by 2, 1
        """,
        block,
    )
    undecided = scores.rows(
        "select solver, against from pair_tests where block = ? and not significant", block
    )
    points = [point | {"row": point["solver"]} for point in points_of(ranking, "rank")]
    by_name = {name: point for (name, _), point in zip(ranking, points, strict=True)}
    bars = [
        by_name[name] | {"row": f"{_BAR}{number}"}
        for number, group in enumerate(alike(list(by_name), undecided))
        for name in group
    ]
    rows = list(dict.fromkeys(point["row"] for point in [*bars, *points]))
    for point in [*bars, *points]:
        point["order"] = rows.index(point["row"])
    return _diagram(points, bars, len(rows), pens)


def alike(ranking: list[str], undecided: list[tuple[str, str]]) -> list[list[str]]:
    """Groups in which every pair is undecided: the longest runs of neighbours, then other pairs."""
    pairs = set(map(frozenset, undecided))
    groups: list[list[str]] = []

    def add(group: list[str]) -> None:
        is_new = not any(set(group) <= set(other) for other in groups)
        if is_new and all(frozenset(pair) in pairs for pair in combinations(group, 2)):
            groups.append(group)

    for first in range(len(ranking)):
        for end in range(len(ranking), first + 1, -1):
            add(ranking[first:end])
    for pair in combinations(ranking, 2):
        add(list(pair))
    return groups


def _diagram(points: list[Spec], bars: list[Spec], rows: int, pens: Pens) -> Spec:
    x = axis("rank", "mean rank", domain=[1, len(points)], nice=False, padding=40)
    ticks = list(range(1, len(points) + 1))
    x["axis"] = {"orient": "top", "grid": False, "values": ticks, "format": "d"}
    labels = {
        "labelExpr": f"slice(datum.label, 0, 1) == '{_BAR}' ? '' : "
        "truncate(datum.label, floor(room / 14), 'center')",
        "labelLimit": 0,
        "labelOverlap": False,
        "domain": False,
        "ticks": False,
        "labelPadding": 6,
    }
    order = {"field": "order", "op": "min"}
    y = {"field": "row", "title": None, "axis": labels, "sort": order, "scale": {"padding": 1}}
    leader = {"type": "rule", "color": "#aab2bd"}
    layers: list[Spec] = [
        {"mark": leader, "encoding": {"x2": {"value": 0}}},
        {"mark": leader, "encoding": {"y2": {"value": 0}}},
        {
            "mark": {"type": "text", "align": "right", "dx": -7, "dy": -7, "fontSize": 12},
            "encoding": {"text": {"field": "rank", "format": ".2f"}},
        },
        {
            "mark": {"type": "circle", "size": 80, "opacity": 1},
            "encoding": {"fill": pens.channel("colour", points), "tooltip": tooltip(x)},
        },
        {
            "data": {"values": bars},
            "mark": {"type": "line", "color": "black", "strokeWidth": 3},
            "encoding": {"detail": {"field": "row"}},
        },
        {"data": {"values": bars}, "mark": {"type": "circle", "color": "black", "opacity": 1}},
    ]
    return chart(points, layers, encoding={"x": x, "y": y}, height=_ROW_HEIGHT * (rows + 1))
