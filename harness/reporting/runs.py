"""Single runs for the reader to open: as many routes and traces as the page has room for."""

from pathlib import Path
from typing import NamedTuple

from routelab.harness.reporting.charts import Spec, axis, chart, gap_axis
from routelab.harness.reporting.prose import counted
from routelab.harness.results.scores import Scores
from routelab.harness.system.console import printable

OWN_SQL = Path(__file__).with_name("sql")

#: The numbers that the page has room for. Each takes about two bytes.
ROOM = 1_200_000
#: How many a run takes without its routes and trace, and a cell of the table of instances.
_PER_RUN = 6
_PER_CELL = 3
#: However large that table is, this share of the room is kept for runs.
_LEAST_SHARE = 0.25
_TRACE_POINTS = 40
#: Each solver's worst instances are kept before any other.
_WORST = 3
#: Places are whole numbers up to this.
_SIDE = 9999


class Runs(NamedTuple):
    contenders: list[str]
    #: The JSON of each instance by its name, which the page parses when it is opened.
    instances: list[tuple[str, str]]
    note: str


def read_runs(scores: Scores) -> Runs:
    ((cells, instances, most_seeds),) = scores.rows(
        "select count(*), count(distinct instance_id), max(runs) from cells"
    )
    room = max(ROOM - _PER_CELL * cells, _LEAST_SHARE * ROOM)
    _choose_instances(scores, room)
    seeds = _seeds_that_fit(scores, room)
    contenders = [name for (name,) in scores.rows("select distinct contender from cells")]
    settings = {"contenders": contenders, "seeds": seeds, "points": _TRACE_POINTS, "side": _SIDE}
    rows = scores.database.execute((OWN_SQL / "runs.sql").read_text(), settings).fetchall()
    note = f"A trace shows up to {_TRACE_POINTS} of a run's improvements."
    if len(rows) < instances:
        note += (
            f" To keep this file small, it holds the runs of {len(rows):,} of the "
            f"{counted(instances, 'instance')}: each solver's worst first, then others at random."
        )
    if seeds < most_seeds:
        note += (
            f" It has routes and traces for each solver's best {counted(seeds, 'run')} on an "
            "instance. A report on fewer instances has room for more."
        )
    named = [(printable(name), runs) for name, runs in rows]
    return Runs(list(map(printable, contenders)), named, note)


def _size(seeds: str) -> str:
    """SQL for the numbers of one instance, when so many runs of each cell are whole."""
    whole_run = f"customers + {2 * _TRACE_POINTS}"
    return f"3 * min(customers) + sum({_PER_RUN} * runs + least(runs, {seeds}) * ({whole_run}))"


def _choose_instances(scores: Scores, room: float) -> None:
    scores.database.execute(f"""
        create temp table explored as
        with ranked as (
            select instance_id, customers, runs,
                row_number() over (partition by contender order by mean_gap desc, instance) as place
            from cells
        ), sized as (
            select instance_id, {_size("1")} as size, least(min(place), {_WORST + 1}) as urgency
            from ranked group by instance_id having size <= {room}
        )
        select instance_id from sized
        qualify sum(size) over (order by urgency, md5(instance_id)) <= {room}
    """)


def _seeds_that_fit(scores: Scores, room: float) -> int:
    ((seeds,),) = scores.rows(f"""
        with sized as (
            select seeds, {_size("seeds")} as size
            from cells semi join explored using (instance_id),
                generate_series(1, (select max(runs)::int from cells)) t(seeds)
            group by seeds, instance_id
        )
        select coalesce(max(seeds), 1)
        from (select seeds from sized group by seeds having sum(size) <= {room})
    """)
    return int(seeds)


def run_charts() -> dict[str, Spec]:
    """The definitions of a map and of a trace, which the page fills with the reader's choice."""
    return {"map": _map(), "trace": _trace()}


def _map() -> Spec:
    x = axis("x", "", domain=[0, _SIDE], nice=False) | {"axis": None}
    edges = {
        "data": {"name": "edges"},
        "mark": "rule",
        "encoding": {
            "x2": {"field": "x2"},
            "y2": {"field": "y2"},
            "stroke": {"field": "colour", "scale": None},
            "strokeWidth": {"field": "width", "type": "quantitative", "scale": None},
            "opacity": {"field": "opacity", "type": "quantitative", "scale": None},
        },
    }
    arrows = {
        "data": {"name": "arrows"},
        "mark": {"type": "point", "filled": True, "shape": "M0,-1L0.6,1L-0.6,1Z", "aria": False},
        "encoding": {
            "angle": {"field": "angle", "type": "quantitative", "scale": None},
            "fill": {"field": "colour", "scale": None},
            "size": {"field": "size", "type": "quantitative", "scale": None},
            "opacity": {"field": "opacity", "type": "quantitative", "scale": None},
        },
    }
    places = {
        "data": {"name": "places"},
        "mark": {"type": "point", "filled": True, "color": "#1c2430", "opacity": 1, "aria": False},
        "encoding": {
            "size": {"field": "size", "type": "quantitative", "scale": None},
            "shape": {"field": "shape", "scale": None},
            "tooltip": {"field": "name"},
        },
    }
    return chart(
        [], [edges, arrows, places], encoding={"x": x, "y": x | {"field": "y"}}, autosize="pad"
    )


def _trace() -> Spec:
    legend = {"title": None, "direction": "vertical"}
    steps = {
        "mark": {"type": "line", "interpolate": "step-after", "point": True, "tooltip": True},
        "encoding": {
            "x": axis("seconds", "seconds"),
            "y": gap_axis("gap", "gap (%)", [0, 1000]),
            "color": {"field": "run", "legend": legend},
        },
    }
    return chart([], [steps], height=220)
