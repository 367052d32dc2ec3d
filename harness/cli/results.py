"""Commands that read stored results, or bring in those of others."""

from typing import Any

import click

import routelab
from routelab.harness.cli import options

many_results = click.option(
    "--results",
    default=["results"],
    multiple=True,
    metavar="DIR",
    help="The results folder (results). Repeat it, or give 'results/*', to read several together.",
)
baseline = click.option(
    "--baseline", metavar="SOLVER", help="Test the others against this solver alone."
)
_SELECTION = [
    click.option(
        "--solver",
        "solvers",
        multiple=True,
        metavar="GLOB",
        help="Only these solvers, such as savings or 'hgs*'. Repeatable.",
    ),
    click.option(
        "--instances",
        multiple=True,
        metavar="SOURCE",
        help="Only these instances: as for run (X:customers=100-300), or by name ('X-n1*').",
    ),
    click.option("--where", metavar="SQL", help="Only runs that meet this condition: 'seed <= 3'."),
    click.option("--all-versions", is_flag=True, help="Also each solver's older versions."),
]


def selection(command: options.Command) -> options.Command:
    for option in reversed(_SELECTION):
        command = option(command)
    return command


@click.command()
@click.argument("sql")
@many_results
@options.form
def query(sql: str, results: tuple[str, ...], form: str) -> None:
    """Run SQL on the views `runs` and `traces`."""
    options.show(routelab.Table.of(routelab.query(sql, results)), form)


@click.command()
@click.argument("name", required=False)
@many_results
@selection
@baseline
@options.form
@click.option(
    "--columns",
    metavar="A,B",
    default="",
    help="Those to show, by their names in CSV. In instances: mean,best,gap,seconds.",
)
@click.option("--digits", type=int, metavar="N", help="Decimals of gaps, times and other figures.")
@click.option("--cost-digits", type=int, metavar="N", help="Decimals of costs.")
@click.option(
    "--width",
    type=click.IntRange(1),
    metavar="N",
    help="Split the table instances to fit N characters (the terminal, or a page of LaTeX).",
)
@click.option("--sql", is_flag=True, help="Print the table's SQL, to read or adapt.")
def table(name: str | None, form: str, width: int | None, sql: bool, **settings: Any) -> None:
    """Print a table, or one from your own .sql file. Without NAME, list them."""
    from routelab.harness.results.tables import table_names, table_sql, title_of

    if name is None:
        for each in table_names():
            click.echo(f"{each:24} {title_of(table_sql(each))}")
    elif sql:
        click.echo(table_sql(name), nl=False)
    else:
        options.show(routelab.table(name, **settings), form, width=width)


@click.command()
@many_results
@selection
@baseline
@click.option("--out", default="report.html", show_default=True, metavar="FILE")
@click.option("--figures", metavar="DIR", help="Also write each figure there as PDF, SVG and PNG.")
def report(**settings: Any) -> None:
    """Write the results as one HTML file that opens offline."""
    click.echo(routelab.report(**settings))


@click.command()
@click.argument("folder")
@many_results
@selection
@click.option("--records", is_flag=True, help="Only solutions that beat the best known.")
@click.option("--all", "every_run", is_flag=True, help="Every run's solution, not just the best.")
def export(**settings: Any) -> None:
    """Write the best solution of each instance as a .sol file, and list who found it."""
    for path in routelab.export(**settings):
        click.echo(path)


@click.command("import")
@click.argument("source")
@click.option("--name", help="What tables call the solver. A CSV may name its own.")
@options.instances()
@click.option("--seconds", type=float, metavar="S", help="The time of one run, on one instance.")
@click.option("--total-seconds", type=float, metavar="S", help="Or that of all runs together.")
@click.option("--hardware", metavar="TEXT", help="What they ran on: 'A100, batches of 512'.")
@click.option("--passmark", type=float, metavar="SCORE", help="Of that CPU, to scale the times.")
@click.option(
    "--reference-passmark",
    type=float,
    default=2000,
    show_default=True,
    metavar="SCORE",
    help="The score to scale them to.",
)
@options.seed
@options.distances
@options.vehicles
@options.table_of_stops
@options.results
def import_results(**settings: Any) -> None:
    """Store results from elsewhere: a folder of .sol files, an array of tours or a CSV of costs."""
    from routelab.harness.system.console import say

    done = routelab.import_results(**settings)
    say(
        f"{done.total} runs of {', '.join(done.solvers)} in {settings['results']}: "
        f"{done.added} new, {done.failed} failed."
    )
    if done.failed:
        say("`routelab table failures` lists them.")
        raise SystemExit(1)


@click.command()
@options.results
def repair(results: str) -> None:
    """Set damaged result files aside, so that their runs can be done again."""
    from routelab.harness.system.console import say

    damaged = routelab.repair(results)
    for path in damaged:
        click.echo(path)
    say("Run the experiment again to redo their runs." if damaged else "No file is damaged.")
