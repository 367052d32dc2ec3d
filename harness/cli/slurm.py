"""The commands for clusters that Slurm runs."""

import click

import routelab


@click.command()
def sbatch() -> None:
    """Print the script that runs a routelab command as a Slurm job."""
    click.echo(routelab.sbatch_script(), nl=False)


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("command", nargs=-1, required=True, metavar="COMMAND [ARGS]...")
@click.pass_context
def slurm(context: click.Context, command: tuple[str, ...]) -> None:
    """Within a Slurm job, run another command on all its nodes."""
    root = context.find_root()
    with routelab.slurm_cluster():
        root.command.main(command, prog_name=root.info_name, standalone_mode=False)
