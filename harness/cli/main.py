"""The command group, and what each kind of failure prints and exits with."""

import os
import signal
import sys
from typing import NoReturn

import click

from routelab.harness.cli import experiments, results, single, slurm, studies, tuning
from routelab.harness.cli.downloads import OfferingDownloads


@click.group(
    cls=OfferingDownloads,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="routelab")
def commands() -> None:
    """Benchmark solvers for the capacitated vehicle routing problem."""


for _command in (
    single.solve,
    single.check,
    single.generate,
    single.fetch,
    single.solvers,
    experiments.run,
    tuning.tune,
    experiments.describe,
    results.query,
    results.table,
    results.report,
    results.import_results,
    results.export,
    results.repair,
    slurm.sbatch,
    slurm.slurm,
    studies.demo,
    studies.label,
    studies.train,
    studies.sweep,
    studies.reproduce,
):
    commands.add_command(_command)

#: They store their work as they go.
_RESUMABLE = "run", "tune", "slurm", "demo", "label", "train", "sweep", "reproduce"


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sys.exit(commands(prog_name="routelab", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        _fail(error.format_message(), 2)
    except click.Abort:
        advice = "; what was finished is stored, and the same command does the rest"
        _fail("interrupted" + (advice if sys.argv[1] in _RESUMABLE else ""), 130)
    except Exception as error:
        from routelab.harness.execution.tasks import UnfitNodeError
        from routelab.solvers.errors import InputError

        if isinstance(error, InputError):
            _fail(str(error), 2)
        if isinstance(error, OSError) and error.filename:
            _fail(f"{os.fsdecode(error.filename)}: {error.strerror}", 1)
        if isinstance(error, OSError | UnfitNodeError):
            _fail(str(error), 1)
        raise


def _fail(message: str, code: int) -> NoReturn:
    from routelab.harness.system.console import say

    say(f"routelab: {message}")
    sys.exit(code)
