"""Commands that read stored results."""

import click

import routelab
from routelab.harness.cli import options

many_results = click.option(
    "--results",
    default=["results"],
    multiple=True,
    metavar="DIR",
    help="The results folder (results). Repeat it to read several together.",
)
all_versions = click.option(
    "--all-versions", is_flag=True, help="Also each solver's older versions."
)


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
@options.form
@click.option("--sql", is_flag=True, help="Print the table's SQL, to read or adapt.")
@all_versions
def table(
    name: str | None, results: tuple[str, ...], form: str, sql: bool, all_versions: bool
) -> None:
    """Print a table, or one from your own .sql file. Without NAME, list them."""
    from routelab.harness.results.tables import table_names, table_sql, title_of

    if name is None:
        for each in table_names():
            click.echo(f"{each:24} {title_of(table_sql(each))}")
    elif sql:
        click.echo(table_sql(name), nl=False)
    else:
        options.show(routelab.table(name, results, all_versions=all_versions), form)


@click.command()
@many_results
@click.option("--out", default="report.html", show_default=True, metavar="FILE")
@click.option("--figures", metavar="DIR", help="Also write each figure there as PDF, SVG and PNG.")
@all_versions
def report(results: tuple[str, ...], out: str, figures: str | None, all_versions: bool) -> None:
    """Write the results as one HTML file that opens offline."""
    click.echo(routelab.report(results, out, figures, all_versions=all_versions))


@click.command()
@click.argument("folder")
@many_results
@click.option("--records", is_flag=True, help="Only solutions that beat the best known.")
@all_versions
def export(folder: str, results: tuple[str, ...], records: bool, all_versions: bool) -> None:
    """Write the best solution of each instance as a .sol file."""
    for path in routelab.export(folder, results, records, all_versions=all_versions):
        click.echo(path)


@click.command()
@options.results
def repair(results: str) -> None:
    """Set damaged result files aside, so that their runs can be done again."""
    from routelab.harness.system.console import say

    damaged = routelab.repair(results)
    for path in damaged:
        click.echo(path)
    say("Run the experiment again to redo their runs." if damaged else "No file is damaged.")
