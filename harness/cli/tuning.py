"""The command that tunes solvers."""

from typing import TYPE_CHECKING, Any

import click

import routelab
from routelab.harness.cli import options

if TYPE_CHECKING:
    from routelab import Comparison, TunedSolver


@click.command()
@click.argument("experiment", metavar="EXPERIMENT.toml")
@click.option(
    "--trials",
    type=click.IntRange(1),
    required=True,
    metavar="N",
    help="Settings to try for each solver, those already stored included.",
)
@options.seed
@options.cluster
@options.results
@options.retry_failed
def tune(
    experiment: str, trials: int, seed: int, cluster: Any, results: str, retry_failed: bool
) -> None:
    """Search each solver's space, and test the best on other instances."""
    from routelab.harness.system.console import say

    tuning = routelab.tune(
        experiment, trials, results, cluster, seed=seed, retry_failed=retry_failed
    )
    options.show(tuning.trials)
    for solver in tuning.solvers:
        _show_solver(solver)
    if tuning.test:
        _echo("", "The best of each solver, on the test instances:")
        _show_comparison(tuning.test)
    say(f"What mattered is plotted in {tuning.plot}.")
    if tuning.disturbed:
        say(
            f"{tuning.disturbed} trials did not get a core of their own, and are not judged. The "
            "same command goes on with them; close other programs first, or lower --workers."
        )
    options.conclude(tuning.tally, "runs", results)
    if tuning.disturbed or not all(solver.best for solver in tuning.solvers):
        raise SystemExit(1)


def _show_solver(solver: "TunedSolver") -> None:
    if solver.best is None:
        _echo("", f"No trial of {solver.name} ended well.")
    elif not solver.settings:
        _echo("", f"No trial beat the defaults of {solver.name}.")
    else:
        _echo("", f"The best trial of {solver.name} is:", f"  {solver.best}")
        if solver.toml.startswith("{"):
            _echo("In an experiment file, that is:", f"  {solver.toml}")
    if solver.importances:
        shares = ", ".join(f"{name} {share:.0%}" for name, share in solver.importances.items())
        _echo(f"Importance: {shares}.")
    if solver.test:
        _echo("", "Against its defaults, on the test instances:")
        _show_comparison(solver.test)


def _show_comparison(comparison: "Comparison") -> None:
    options.show(comparison.pairs)
    _echo(comparison.verdict)


def _echo(*lines: str) -> None:
    from routelab.harness.system.console import printable

    click.echo("\n".join(map(printable, lines)))
