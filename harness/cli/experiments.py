"""The commands that run experiments, and say how they were run."""

from typing import Any

import click

import routelab
from routelab.harness.cli import options
from routelab.harness.cli.results import many_results, selection


@click.command()
@click.argument("experiment", required=False, metavar="[EXPERIMENT.toml]")
@options.instances()
@click.option(
    "--solver",
    "solvers",
    multiple=True,
    metavar="SPEC",
    help="name:key=value,..., my_solver.py:solve, or a solver of the file. Repeatable.",
)
@click.option("--seeds", type=click.IntRange(1), metavar="N", help="Run the seeds 1 to N (1).")
@options.time
@options.iterations
@options.distances
@options.vehicles
@options.table_of_stops
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="Stop any run by force after this long."
)
@options.cluster
@options.results
@options.retry_failed
@click.option(
    "--redo",
    multiple=True,
    metavar="SOLVER",
    help="Run it anew, after a change that routelab cannot see. Repeatable.",
)
@click.option(
    "--shard",
    metavar="K/N",
    help="Do only the K-th of N equal parts (K from 1), into a subfolder of the results.",
)
@click.option("--dry-run", is_flag=True, help="Count the runs and estimate their cost.")
def run(
    experiment: str | None,
    results: str,
    cluster: Any,
    retry_failed: bool,
    redo: tuple[str, ...],
    shard: str | None,
    dry_run: bool,
    **flags: Any,
) -> None:
    """Do the runs that the results folder lacks. Flags replace the keys of the file."""
    from routelab.harness.experiments.shards import Shard
    from routelab.harness.system.console import duration

    given = {key: value for key, value in flags.items() if value not in (None, ())}
    planned = (
        routelab.read_experiment(experiment, **given)
        if experiment
        else routelab.Experiment(**given)
    )
    tally = routelab.run(
        planned,
        results,
        cluster,
        retry_failed=retry_failed,
        redo=redo,
        dry_run=dry_run,
        shard=shard,
    )
    if dry_run:
        click.echo(
            f"{tally.total} runs, {tally.computed} still to do: about {duration(tally.work)} "
            f"on one core ({tally.work / 3600:.3g} core-hours)."
        )
    else:
        folder = str(Shard.parse(shard).folder(results)) if shard else results
        options.conclude(tally, "runs", folder)


@click.command()
@many_results
@selection
@click.option("--toml", is_flag=True, help="Print an experiment file that runs it again.")
@click.option("--number", type=click.IntRange(1), metavar="K", help="Which experiment (the last).")
def describe(results: tuple[str, ...], toml: bool, number: int | None, **chosen: Any) -> None:
    """Print the set-up of the stored runs, as a paragraph for a paper."""
    if not toml and number is None:
        click.echo(routelab.describe(results, **chosen))
    elif len(results) > 1 or any(chosen.values()):
        raise click.UsageError("an experiment file is of one results folder, without a selection")
    else:
        click.echo(routelab.experiment_file(results[0], number), nl=False)
