"""A results folder keeps each experiment that was run into it, as a file that runs again."""

import os
import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.ledger import now
from routelab.harness.experiments.config import Experiment, read_experiment
from routelab.harness.instances.sources import moved_matrix, with_paths
from routelab.harness.registry.callables import name_of
from routelab.harness.results.database import connect
from routelab.harness.results.solver_notes import SolverNote, solver_notes
from routelab.harness.system.console import printable
from routelab.harness.system.files import StrPath, read_text, write_atomically
from routelab.solvers.errors import require

_FOLDER = "experiments"
_RUN_COMMENT = "# Run "


def record(experiment: Experiment, results: Path, cluster: Cluster) -> None:
    """Adds the next numbered file, unless an earlier one says the same."""
    folder = results / _FOLDER
    folder.mkdir(exist_ok=True)
    body = _as_toml(experiment, folder)
    files = _files(results)
    if any(read_text(file).partition("\n")[2] == body for file in files):
        return
    command = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
    memory = f", with {cluster.memory:g} GB for each run" if cluster.memory else ""
    heading = printable(f"{_RUN_COMMENT}on {now():%Y-%m-%d at %H:%M} UTC{memory}, by: {command}")
    number = 1 + max((int(file.stem) for file in files), default=0)
    write_atomically(folder / f"{number:03}.toml", f"{heading}\n{body}")


def experiment_file(results: StrPath = "results", number: int | None = None) -> str:
    """An experiment of this folder, by default the last, as TOML to save in the current folder."""
    files = {int(file.stem): file for file in _files(Path(results))}
    require(files, f"{results}: this folder has no record of its experiments")
    number = number or max(files)
    require(
        number in files, f"{results}: there is no experiment {number}; the last is {max(files)}"
    )
    comments = [line for line in read_text(files[number]).split("\n") if line.startswith("#")]
    comments.insert(0, f"# Experiment {number} of {len(files)} in this results folder.")
    experiment = read_experiment(files[number])
    notes = solver_notes(connect(results)).values()
    latest = {note.solver: note for note in sorted(notes, key=lambda note: note.finished)}
    details = [_comment(note) for note in latest.values()]
    ending = "\n".join(["", "# The folder's solvers, as last run:", *details, ""])
    return "\n".join([*comments, _as_toml(experiment, Path())]) + ending


def _files(results: Path) -> list[Path]:
    return sorted(file for file in (results / _FOLDER).glob("*.toml") if file.stem.isdecimal())


def _comment(note: SolverNote) -> str:
    return printable(f"# {note.solver}, version {note.version}: {note.details()}").rstrip(": ")


def _as_toml(experiment: Experiment, folder: Path) -> str:
    """With paths that count from `folder`. What exists only in a Python session is left out."""

    def rebased(path: StrPath) -> str:
        return os.path.relpath(_real(path), folder.resolve())

    def listed(sources: list[Any]) -> list[str]:
        named = [source for source in sources if isinstance(source, str)]
        return [with_paths(each, rebased, Path()) for each in named]

    entries = [entry for entry in experiment.solvers if not callable(entry.spec)]
    settings: dict[str, Any] = experiment.model_dump(
        exclude={"instances", "test", "solvers", "folder"}, exclude_none=True
    )
    settings["instances"] = listed(experiment.instances)
    if experiment.test:
        settings["test"] = listed(experiment.test)
    if experiment.matrix:
        settings["matrix"] = moved_matrix(experiment.matrix, rebased)
    settings["folder"] = rebased(experiment.folder)
    settings["solvers"] = [entry.model_dump(exclude_defaults=True) for entry in entries]
    functions = [entry.spec for entry in experiment.solvers if callable(entry.spec)]
    objects = sum(not isinstance(each, str) for each in experiment.instances + experiment.test)
    return _left_out(objects, functions) + tomlkit.dumps(settings)


def _real(path: StrPath) -> str:
    """The folder is resolved, and the name is not: it names the instance, and may be a link."""
    head, tail = os.path.split(os.path.expanduser(path))
    return os.path.normpath(os.path.join(os.path.realpath(head), tail))


def _left_out(instances: int, functions: list[Callable[..., Any]]) -> str:
    parts = [f"the function {name_of(function)}" for function in functions]
    if instances:
        parts.append(f"{instances} Instance objects")
    return (
        printable(f"# Given from Python, and not in this file: {', '.join(parts)}.") + "\n"
        if parts
        else ""
    )
