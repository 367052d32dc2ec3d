"""Commands that run experiments and read their results."""

from typing import Any

import click

import harness
from harness.cli import options


@click.command()
@click.argument("experiment", required=False, metavar="[EXPERIMENT.toml]")
@options.instances()
@click.option(
    "--solver",
    "solvers",
    multiple=True,
    metavar="SPEC",
    help="name:key=value,... or my_solver.py:solve. Repeatable.",
)
@click.option("--seeds", type=click.IntRange(1), metavar="N", help="Run the seeds 1 to N (1).")
@options.time
@options.iterations
@options.distances
@options.vehicles
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="Stop any run by force after this long."
)
@options.cluster
@options.results
@options.retry_failed
@click.option("--dry-run", is_flag=True, help="Count the runs and estimate their cost.")
def run(
    experiment: str | None,
    results: str,
    cluster: Any,
    retry_failed: bool,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Do the runs that the results folder lacks. Flags replace the keys of the file."""
    from harness.console import duration

    given = {key: value for key, value in flags.items() if value not in (None, ())}
    planned = (
        harness.read_experiment(experiment, **given) if experiment else harness.Experiment(**given)
    )
    tally = harness.run(planned, results, cluster, retry_failed=retry_failed, dry_run=dry_run)
    if dry_run:
        click.echo(
            f"{tally.total} runs, {tally.computed} still to do: about {duration(tally.work)} "
            f"on one core ({tally.work / 3600:.3g} core-hours)."
        )
    else:
        options.conclude(tally, "runs", results)


@click.command()
@click.argument("sql")
@options.many_results
@options.form
def query(sql: str, results: tuple[str, ...], form: str) -> None:
    """Run SQL on the views `runs` and `traces`."""
    options.show(harness.Table.of(harness.query(sql, results)), form)


@click.command()
@click.argument("name", required=False)
@options.many_results
@options.form
@click.option("--sql", is_flag=True, help="Print the table's SQL, to read or adapt.")
def table(name: str | None, results: tuple[str, ...], form: str, sql: bool) -> None:
    """Print a table, or one from your own .sql file. Without NAME, list them."""
    from harness.results.tables import table_names, table_sql

    if name is None:
        for each in table_names():
            click.echo(f"{each:24} {table_sql(each).splitlines()[0].removeprefix('-- ')}")
    elif sql:
        click.echo(table_sql(name), nl=False)
    else:
        options.show(harness.table(name, results), form)


@click.command()
@options.many_results
@click.option("--out", default="report.html", show_default=True, metavar="FILE")
@click.option("--figures", metavar="DIR", help="Also write each figure there as PDF, SVG and PNG.")
def report(results: tuple[str, ...], out: str, figures: str | None) -> None:
    """Write the results as one HTML file that opens offline."""
    click.echo(harness.report(results, out, figures))


@click.command()
@click.argument("folder")
@options.many_results
@click.option("--records", is_flag=True, help="Only solutions that beat the best known.")
def export(folder: str, results: tuple[str, ...], records: bool) -> None:
    """Write the best solution of each instance as a .sol file."""
    for path in harness.export(folder, results, records):
        click.echo(path)


@click.command()
@options.results
def repair(results: str) -> None:
    """Set damaged result files aside, so that their runs can be done again."""
    from harness.console import say

    damaged = harness.repair(results)
    for path in damaged:
        click.echo(path)
    say("Run the experiment again to redo their runs." if damaged else "No file is damaged.")
