"""Options that several commands share, and how their output is printed."""

import functools
import shutil
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

import routelab

if TYPE_CHECKING:
    from routelab import Table, Tally

Command = Callable[..., Any]

distances = click.option(
    "--distances",
    type=click.Choice(["round", "exact"]),
    help="By default the catalogue decides; failing that, integer coordinates round.",
)
vehicles = click.option(
    "--vehicles", type=click.IntRange(1), metavar="K", help="The most routes allowed."
)
_TABLE_OPTIONS = (
    click.option(
        "--capacity", type=float, metavar="Q", help="For a table of stops: what a vehicle carries."
    ),
    click.option(
        "--matrix",
        metavar="FILE",
        help="Its distances: road.csv, osrm.json or osrm.json:durations.",
    ),
    click.option(
        "--duration-limit",
        type=float,
        metavar="L",
        help="The most distance plus service time of one of its routes.",
    ),
)
time = click.option("--time", metavar="T", help="Seconds (10) or seconds per customer (0.024n).")
iterations = click.option(
    "--iterations", type=click.IntRange(1), metavar="N", help="Stop after N iterations."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), metavar="S", default=1, show_default=True
)
results = click.option(
    "--results", default="results", show_default=True, metavar="DIR", help="The results folder."
)
form = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "csv", "json", "markdown", "latex"]),
    default="table",
)
retry_failed = click.option(
    "--retry-failed", is_flag=True, help="Also redo what is stored as a failure."
)


def table_of_stops(command: Command) -> Command:
    """Adds `capacity`, `matrix` and `duration_limit`."""
    for option in reversed(_TABLE_OPTIONS):
        command = option(command)
    return command


def instances(*default: str) -> Callable[[Command], Command]:
    return click.option(
        "--instances",
        multiple=True,
        default=default,
        show_default=bool(default),
        metavar="PATH|GLOB|SET",
        help="Files, a folder, a set (X:panel), generated:customers=100 or roads:... Repeatable.",
    )


def cluster(command: Command) -> Command:
    """Adds the options for where to compute, and passes them on as one `cluster`."""

    @click.option(
        "--workers",
        type=click.IntRange(1),
        metavar="N",
        help="Cores to use (all). 1 does not start Ray.",
    )
    @click.option("--address", metavar="A", help="Join this Ray cluster instead of starting one.")
    @click.option(
        "--nodes", type=click.IntRange(1), default=1, metavar="N", help="Wait for N nodes to join."
    )
    @click.option(
        "--memory",
        type=float,
        metavar="GB",
        help="The most that one run may use (80% of what its node or job allows).",
    )
    @functools.wraps(command)
    def with_cluster(
        workers: int | None, address: str | None, nodes: int, memory: float | None, **rest: Any
    ) -> Any:
        return command(cluster=routelab.Cluster(workers, address, nodes, memory), **rest)

    return with_cluster


def show(
    table: "Table", form: str = "table", titled: bool = False, width: int | None = None
) -> None:
    from routelab.harness.system.console import say

    if titled:
        click.echo(f"\n{table.title}\n")
    on_terminal = form == "table" and sys.stdout.isatty()
    if on_terminal:
        width = width or shutil.get_terminal_size().columns
    click.echo(routelab.render(table, form, width=width, bold=on_terminal), nl=False)
    for note in table.notes if form in ("csv", "json") else ():
        say(note)


def conclude(tally: "Tally", noun: str, results: str) -> None:
    """Sums up on stderr, and exits with 1 if anything failed, now or in an earlier call."""
    from routelab.harness.system.console import say

    for line in tally.earlier_failures:
        say(f"Stored earlier: {line}")
    say(f"{tally.total} {noun} in {results}: {tally.computed} new, {tally.failed} failed.")
    if tally.failed:
        listing = "`routelab table failures` lists them, and " if noun == "runs" else ""
        say(f"Failures stay until their solver changes; {listing}--retry-failed tries them again.")
    if tally.disturbed:
        say(
            f"{tally.disturbed} did not get a core of their own, and stay out of comparisons. The "
            "same command redoes them; close other programs first, or lower --workers."
        )
    if tally.failed or tally.disturbed:
        raise SystemExit(1)
