"""Commands on single files."""

import json
from typing import Any

import click

import routelab
from routelab.harness.cli import options


@click.command()
@click.argument("file")
@click.option(
    "--solver", default="auto", show_default=True, metavar="SPEC", help="name or name:key=value,..."
)
@options.time
@options.iterations
@options.seed
@click.option(
    "--workers", type=click.IntRange(1), default=1, metavar="N", help="Cores for this one run (1)."
)
@options.distances
@options.vehicles
@click.option("--initial", metavar="X.sol", help="Start from this solution.")
@click.option("--out", metavar="X.sol", help="Write the solution here.")
@click.option("--plot", metavar="X.png", help="Draw the routes (.png, .svg or .pdf).")
@options.as_json
def solve(
    file: str, distances: str, vehicles: int, out: str, plot: str, as_json: bool, **settings: Any
) -> None:
    """Solve one instance. The default limit is 0.024n; Ctrl-C keeps the best so far."""
    from routelab.harness.instances.sol import format_solution
    from routelab.harness.system.console import say
    from routelab.harness.system.files import check_writable

    instance = routelab.read_instance(file, distances, vehicles)
    if out:
        check_writable(out, file)
    if plot:
        from routelab.harness.reporting.maps import check_plottable

        check_writable(plot, file)
        check_plottable(instance, plot)
    result = routelab.solve(instance, **settings)
    if as_json:
        fields = (
            "cost",
            "feasible",
            "status",
            "routes",
            "seconds",
            "iterations",
            "distances",
            "error",
        )
        click.echo(json.dumps({name: getattr(result, name) for name in fields}))
    if not result.feasible or result.cost is None:
        say(f"{file}: {settings['solver']} found no feasible solution ({result.error}).")
        raise SystemExit(1)
    if not as_json:
        click.echo(format_solution(result.routes, result.cost), nl=False)
    say(
        f"Cost {result.cost:.12g} with {result.distances} distances: {len(result.routes)} routes, "
        f"{result.iterations:,} iterations, {result.seconds:.2f} s."
    )
    if out:
        routelab.write_solution(out, result.routes, result.cost)
    if plot:
        routelab.plot(instance, result.routes, plot)


@click.command()
@click.argument("file")
@click.argument("solution")
@options.distances
@options.vehicles
@options.as_json
def check(file: str, solution: str, distances: str, vehicles: int, as_json: bool) -> None:
    """Recompute the cost and feasibility of a .sol file."""
    instance = routelab.read_instance(file, distances, vehicles)
    verdict = routelab.check(instance, solution)
    if as_json:
        fields = {name: getattr(verdict, name) for name in ("cost", "feasible", "status", "faults")}
        click.echo(json.dumps(fields | {"distances": instance.distances}))
    else:
        cost = "" if verdict.cost is None else f", cost {verdict.cost:.12g}"
        word = "feasible" if verdict.feasible else verdict.status
        click.echo(f"{word}{cost} ({instance.distances} distances)")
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
@click.option("--positions", help="random, clustered or random-clustered.")
@click.option("--demands", help="unit, 1-10, 5-10, 1-100, 50-100, quadrant or many-small.")
@click.option("--route-length", type=float, metavar="R", help="Customers per route, on average.")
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
        options.show(
            routelab.Table(list(vars(found[0])), [tuple(vars(info).values()) for info in found]),
            form,
        )
        return
    for info in found:
        click.echo(f"{info.name:16} {info.summary}\n{'':16} installed: {info.installed}")
        if info.parameters:
            click.echo(f"{'':16} parameters: {info.parameters}")
