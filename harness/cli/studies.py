"""Commands for the learned solvers, and the demo."""

import shlex
from typing import Any

import click

import routelab
from routelab.harness.cli import options


@click.command()
@click.option("--results", default="demo-results", show_default=True, metavar="DIR")
@options.cluster
def demo(results: str, cluster: Any) -> None:
    """Compare the solvers on generated instances, and write a report. Takes about two minutes."""
    summary, page = routelab.demo(results, cluster)
    options.show(summary)
    click.echo(f"\nThe report is {page}")
    if any(row["failed"] for row in summary.to_dicts()):
        raise SystemExit(1)


@click.group()
def label() -> None:
    """Make training labels."""


@label.command("edges")
@options.instances("X:train")
@click.option(
    "--p",
    "shares",
    type=float,
    multiple=True,
    default=[0.005, 0.01, 0.02, 0.05],
    show_default=True,
    help="The share of bad edges to keep. Repeatable.",
)
@click.option(
    "--teacher-iterations",
    type=click.IntRange(1),
    default=2000,
    show_default=True,
    metavar="N",
    help="Of `auto`, where there is no .sol file.",
)
@options.seed
@options.cluster
@options.results
@options.retry_failed
def label_edges(**settings: Any) -> None:
    """Good and bad edges, from perturbed best-known solutions."""
    options.conclude(routelab.label_edges(**settings), "label sets", settings["results"])


@label.command("cuts")
@options.instances("generated:customers=100,150,count=10")
@click.option(
    "--at",
    type=int,
    multiple=True,
    default=[1, 30, 100, 300, 1000, 3000],
    show_default=True,
    metavar="ITERATION",
    help="Where in the search to label. Repeatable.",
)
@click.option(
    "--cuts", type=click.IntRange(1), metavar="N", help="Sample N cuts instead of trying all."
)
@click.option(
    "--criterion",
    default="paper",
    show_default=True,
    help="paper, cost, fitness or my_file.py:function.",
)
@click.option("--seeds", type=click.IntRange(1), default=1, metavar="N")
@click.option("--twice", is_flag=True, help="Score each cut again, to see how much is chance.")
@options.cluster
@options.results
@options.retry_failed
def label_cuts(**settings: Any) -> None:
    """Each customer's best crossover score as a cut point."""
    options.conclude(routelab.label_cuts(**settings), "label sets", settings["results"])


@click.group()
def train() -> None:
    """Train a model on stored labels."""


@train.command("edges")
@click.option("--out", required=True, metavar="MODEL.safetensors")
@click.option("--scorer", type=click.Choice(["mlp", "gnn"]), default="mlp", show_default=True)
@click.option(
    "--p",
    "share",
    type=float,
    default=0.02,
    show_default=True,
    help="Which labels the MLP trains on.",
)
@click.option("--epochs", type=click.IntRange(1), metavar="N")
@options.seed
@options.results
def train_edges(**settings: Any) -> None:
    """An edge scorer: the paper's MLP, or a graph network (needs the extra `gnn`)."""
    options.show(routelab.train_edges(**settings))


@train.command("cuts")
@click.option("--out", required=True, metavar="MODEL.safetensors")
@click.option("--epochs", type=click.IntRange(1), default=20, show_default=True, metavar="N")
@click.option(
    "--target",
    type=click.Choice(["best", "mean"]),
    default="best",
    show_default=True,
    help="Of the cuts at a node.",
)
@options.seed
@options.results
def train_cuts(**settings: Any) -> None:
    """The graph network that scores crossover cuts (needs the extra `gnn`)."""
    options.show(routelab.train_cuts(**settings))


@train.command("plans")
@click.option("--out", required=True, metavar="MODEL.safetensors")
@click.option(
    "--instances",
    multiple=True,
    metavar="SOURCE",
    help="Repeatable; by default generated ones, of many sizes and route lengths.",
)
@click.option("--rounds", type=int, default=10, show_default=True, metavar="N")
@click.option(
    "--count",
    type=int,
    default=36,
    show_default=True,
    metavar="N",
    help="Instances in each round. Each gets six runs.",
)
@click.option("--seconds", default=0.7, show_default=True, help="Of a typical run.")
@options.seed
@options.cluster
@options.results
@options.retry_failed
def train_plans(**settings: Any) -> None:
    """The model that plans auto's annealing. It makes its own labels, in about 30 core-minutes."""
    options.show(routelab.train_plans(**settings))


@click.command()
@options.instances("X:unseen")
@click.option(
    "--scorer",
    "scorers",
    multiple=True,
    default=["mlp", "shortest", "random"],
    show_default=True,
    help="A scorer, or a model file. Repeatable.",
)
@click.option(
    "--l",
    "lengths",
    type=click.IntRange(1),
    multiple=True,
    metavar="L",
    help="Repeatable; by default those of best-sublists.",
)
@options.cluster
@options.results
@options.retry_failed
def sweep(**settings: Any) -> None:
    """Best SubLists, with one row for each instance, scorer and l."""
    options.conclude(routelab.sweep_sublists(**settings), "constructions", settings["results"])


@click.command()
@click.argument("paper", type=click.Choice(["sublists", "crossover"]))
@click.option("--scale", type=click.Choice(["quick", "full"]), default="quick", show_default=True)
@click.option("--results", metavar="DIR", help="By default results/PAPER-SCALE.")
@options.cluster
def reproduce(paper: str, scale: str, results: str | None, cluster: Any) -> None:
    """Label, train, run and tabulate one of the two papers, beside its claims."""
    study = routelab.reproduce_sublists if paper == "sublists" else routelab.reproduce_crossover
    folder = results or f"results/{paper}-{scale}"
    for table in study(scale, folder, cluster):
        options.show(table, titled=True)
    click.echo(f"\nFor the figures: routelab report --results {shlex.quote(folder)}", err=True)
