"""Any program as a solver: an argument list with placeholders, run without a shell."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from routelab.harness.instances.drawing import flat_places
from routelab.harness.instances.vrp import format_number, write_instance
from routelab.harness.registry.following import follow
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.settings import format_spec
from routelab.harness.system.hashing import content_hash, digest
from routelab.harness.system.workspace import Workspace, open_named_files
from routelab.solvers.errors import require, unknown
from routelab.solvers.instance import GREAT_CIRCLE, MAX_MATRIX_NODES, MAX_VALUE, Instance
from routelab.solvers.run import Run

_PLACEHOLDER = re.compile(r"\{([a-z_]\w*)\}")
_OFFERED = ("instance", "solution", "seed", "time", "iterations", "distances")


@dataclass(frozen=True)
class Executable(Solver):
    command: tuple[str, ...]
    settings: dict[str, str]
    #: Its `home` is where the program runs, and where relative paths in the command start.
    place: Workspace

    def version(self) -> str:
        return digest(self.command, content_hash(self._program()))[:10]

    def about(self) -> dict[str, Any]:
        return {"parameters": self.settings, "command": self.command}

    def workspace(self) -> Workspace:
        return self.place

    def admit(self, instance: Instance, run: Run) -> None:
        program = self._program()
        require(
            program.is_file() and os.access(program, os.X_OK),
            f"{self.command[0]} is not a program that can be run",
        )
        require(
            instance.distances != GREAT_CIRCLE or instance.customers < MAX_MATRIX_NODES,
            "a program gets great-circle distances as a matrix, so it takes up to "
            f"{MAX_MATRIX_NODES - 1:,} customers; auto takes more",
        )
        used = _placeholders(self.command)
        require(run.time_limit or "time" not in used, "its command needs a time limit")
        require(
            run.iteration_limit or "iterations" not in used, "its command needs an iteration limit"
        )

    def solve(self, instance: Instance, run: Run) -> Any:
        with tempfile.TemporaryDirectory(prefix="routelab-") as scratch:
            problem = Path(scratch, "instance.vrp")
            solution = Path(scratch, "solution.sol")
            portable = _portable(instance)
            write_instance(problem, portable)
            values = self.settings | {
                "instance": str(problem),
                "solution": str(solution),
                "seed": str(run.seed),
                "time": format_number(round((run.time_limit or 0) * self.stretch, 6)),
                "iterations": str(run.iteration_limit),
                "distances": portable.distances,
            }
            arguments = [_filled(word, values) for word in self.command[1:]]
            open_named_files(arguments, self.place.home)
            command = [str(self._program()), *arguments]
            return follow(command, self.place.home, solution, instance, run)

    def _program(self) -> Path:
        first = self.command[0]
        on_path = None if "/" in first else shutil.which(first)
        return Path(on_path).absolute() if on_path else Path(self.place.home, first)


def executable(name: str, command: list[str], settings: dict[str, str], folder: Path) -> Executable:
    require(command, "the command is empty")
    used = _placeholders(command)
    for placeholder in used:
        if placeholder not in (*_OFFERED, *settings):
            raise unknown("placeholder", placeholder, [*_OFFERED, *settings])
    for key in ("instance", *settings):
        require(key in used, f"the command does not use {{{key}}}")
    home = str(folder.resolve())
    place = Workspace(command[0], home, home, is_python=False)
    return Executable(format_spec(name, settings), tuple(command), settings, place)


def _portable(instance: Instance) -> Instance:
    """In the terms that every reader of VRPLIB knows, which include no globe and no infinity."""
    if instance.distances != GREAT_CIRCLE and instance.has_all_roads:
        return instance
    matrix = instance.distance_matrix()
    is_missing = np.isinf(matrix)
    longest_out = matrix.max(axis=1, where=~is_missing, initial=0)
    dearest_solution = longest_out[1:].sum() + instance.customers * longest_out[0]
    matrix[is_missing] = min(np.floor(dearest_solution) + 1, MAX_VALUE)
    return replace(instance, matrix=matrix, coordinates=flat_places(instance))


def _placeholders(command: list[str] | tuple[str, ...]) -> list[str]:
    return [name for word in command for name in _PLACEHOLDER.findall(word)]


def _filled(word: str, values: dict[str, str]) -> str:
    return _PLACEHOLDER.sub(lambda match: values[match[1]], word)
