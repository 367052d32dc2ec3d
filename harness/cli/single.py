"""Commands on single files."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import routelab
from routelab.harness.cli import options

if TYPE_CHECKING:
    from routelab import Instance, Result, Stops

_JSON_FIELDS = (
    "cost",
    "feasible",
    "status",
    "routes",
    "seconds",
    "iterations",
    "distances",
    "error",
)
#: The options that say what the instance is.
_READING = ("capacity", "matrix", "duration_limit", "distances", "vehicles")


@click.command()
@click.argument("file")
@click.option(
    "--solver",
    default="auto",
    show_default=True,
    metavar="SPEC",
    help="name:key=value,..., my_solver.py:solve, or experiment.toml:NAME.",
)
@options.time
@options.iterations
@options.seed
@click.option(
    "--workers", type=click.IntRange(1), default=1, metavar="N", help="Cores for this one run (1)."
)
@options.distances
@options.vehicles
@options.table_of_stops
@click.option(
    "--initial", metavar="X.sol", help="Start from this solution (.sol, .csv or .geojson)."
)
@click.option(
    "--out",
    metavar="X.sol|X.csv|X.geojson",
    help="Write the solution here; beside it if a better one is there.",
)
@click.option("--plot", metavar="X.png", help="Draw the routes (.png, .svg or .pdf).")
@options.as_json
def solve(file: str, out: str, plot: str, as_json: bool, **settings: Any) -> None:
    """Solve a .vrp file, a table of stops (.csv), or a published instance such as X-n101-k25.

    The default limit is 0.024n; Ctrl-C keeps the best so far.
    """
    from routelab.harness.system.console import say

    stops = routelab.read_stops(file, **{key: settings.pop(key) for key in _READING})
    _check_outputs(stops, out, plot)
    result = routelab.solve(stops, **settings)
    if not result.feasible:
        if as_json:
            _show(stops, result, as_json)
        say(f"{file}: {settings['solver']} found no feasible solution ({result.error}).")
        raise SystemExit(1)
    saved_beside = False
    try:
        if out:
            saved_beside = routelab.save_solution(out, stops, result.routes) != Path(out)
    finally:  # neither a full disk nor a closed pipe loses the solution
        _show(stops, result, as_json)
    say(
        f"Cost {result.cost:.12g} with {_in_words(result.distances)}: {len(result.routes)} routes, "
        f"{result.iterations:,} iterations, {result.seconds:.2f} s."
    )
    if plot:
        _draw(stops.instance, result, Path(plot), keep_old=saved_beside)


def _in_words(distances: str) -> str:
    return f"{distances} distances" + (" in metres" if distances == "great-circle" else "")


def _check_outputs(stops: "Stops", out: str | None, plot: str | None) -> None:
    from routelab.harness.instances.saving import check_replaceable
    from routelab.harness.system.files import check_writable

    if out:
        check_writable(out, *stops.files)
        check_replaceable(out, stops)
    if plot:
        from routelab.harness.reporting.maps import check_plottable

        check_writable(plot, *stops.files)
        check_plottable(stops.instance, plot)
    if out and plot and Path(out).resolve() == Path(plot).resolve():
        raise click.UsageError(f"{out}: --out and --plot name the same file")


def _show(stops: "Stops", result: "Result", as_json: bool) -> None:
    from routelab.harness.instances.routes_csv import format_csv
    from routelab.harness.instances.sol import format_solution

    if as_json:
        fields = {name: getattr(result, name) for name in _JSON_FIELDS}
        ids = {"ids": stops.ids_of(result.routes)} if stops.own_ids else {}
        click.echo(json.dumps(fields | ids))
    elif stops.own_ids:
        click.echo(format_csv(stops, result.routes), nl=False)
    elif result.cost is not None:
        click.echo(format_solution(result.routes, result.cost), nl=False)


def _draw(instance: "Instance", result: "Result", plot: Path, keep_old: bool) -> None:
    """The plot of a solution that was kept stays too."""
    from routelab.harness.instances.saving import names_beside
    from routelab.harness.system.console import say

    if keep_old and plot.exists() and result.cost is not None:
        plot = next(name for name in names_beside(plot, result.cost) if not name.exists())
        say(f"Its plot is in {plot}.")
    routelab.plot(instance, result.routes, plot)


@click.command()
@click.argument("file")
@click.argument("solution")
@options.distances
@options.vehicles
@options.table_of_stops
@options.as_json
def check(file: str, solution: str, as_json: bool, **reading: Any) -> None:
    """Recompute the cost and feasibility of a .sol, .csv or .geojson file, or of a tour of LKH."""
    stops = routelab.read_stops(file, **reading)
    instance = stops.instance
    verdict = routelab.check(stops, solution)
    if as_json:
        fields = {name: getattr(verdict, name) for name in ("cost", "feasible", "status", "faults")}
        click.echo(json.dumps(fields | {"distances": instance.distances}))
    else:
        cost = "" if verdict.cost is None else f", cost {verdict.cost:.12g}"
        word = "feasible" if verdict.feasible else verdict.status
        click.echo(f"{word}{cost} ({_in_words(instance.distances)})")
        for fault in verdict.faults:
            click.echo(fault)
    if not verdict.feasible:
        raise SystemExit(1)


@click.command()
@click.option(
    "--customers", type=int, multiple=True, default=[100], metavar="N", help="Repeatable (100)."
)
@click.option(
    "--count",
    type=int,
    default=1,
    metavar="N",
    help="Instances of each size, with consecutive seeds (1).",
)
@options.seed
@click.option("--depot", help="central, eccentric or random.")
@click.option("--positions", help="random, clustered, random-clustered or towns.")
@click.option("--demands", help="unit, 1-10, 5-10, 1-100, 50-100, quadrant or many-small.")
@click.option("--route-length", type=float, metavar="R", help="Customers per route, on average.")
@click.option("--roads", is_flag=True, help="With travel times on a grid of one-way streets.")
@click.option("--out", default="instances", show_default=True, metavar="DIR")
def generate(out: str, customers: tuple[int, ...], **recipe: Any) -> None:
    """Write instances by the scheme of Uchoa et al. Attributes left out are drawn at random."""
    for path in routelab.generate(out, list(customers), **recipe):
        click.echo(path)


@click.command()
@click.argument("sets", nargs=-1, required=True)
def fetch(sets: tuple[str, ...]) -> None:
    """Download sets: X XXL XL XML100 A B E F M P CMT Golden Li Taillard DIMACS."""
    for name in sets:
        click.echo(routelab.fetch(name))


@click.command()
@options.form
def solvers(form: str) -> None:
    """List the solvers, their parameters, and whether each is installed."""
    found = routelab.list_solvers()
    if form != "table":
        columns = list(vars(found[0]))
        rows = [tuple(vars(info).values()) for info in found]
        options.show(routelab.Table(columns, rows), form)
        return
    for info in found:
        click.echo(f"{info.name:16} {info.summary}\n{'':16} installed: {info.installed}")
        if info.parameters:
            click.echo(f"{'':16} parameters: {info.parameters}")
