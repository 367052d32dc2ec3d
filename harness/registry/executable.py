"""Any program as a solver: an argument list with placeholders, run without a shell."""

import hashlib
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from routelab.harness.instances.sol import parse_route, read_solution
from routelab.harness.instances.vrp import format_number, write_instance
from routelab.harness.registry.plugin import BestReported
from routelab.harness.registry.solver import Solver
from routelab.harness.specs.budget import allowance
from routelab.harness.specs.settings import format_spec
from routelab.harness.system.hashing import digest
from routelab.harness.system.processes import ProcessTree, describe_exit
from routelab.solvers.errors import require, unknown
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

_PLACEHOLDER = re.compile(r"\{([a-z_]\w*)\}")
_OFFERED = ("instance", "solution", "seed", "time", "iterations", "distances")
_SECONDS_TO_EXIT = 1.0  # between SIGTERM and SIGKILL


@dataclass(frozen=True)
class Executable(Solver):
    command: tuple[str, ...]
    #: Relative paths in the command start here.
    folder: Path
    settings: dict[str, str]

    def version(self) -> str:
        """Covers the arguments and every file that one names, the program included."""
        files = [self._program(), *(self.folder / word for word in self.command[1:])]
        return digest(self.command, [_content_hash(file) for file in files])[:10]

    def _program(self) -> Path:
        first = self.command[0]
        return (
            self.folder / first
            if "/" in first
            else Path(shutil.which(first) or self.folder / first)
        )

    def admit(self, instance: Instance, run: Run) -> None:
        program = self._program()
        require(
            program.is_file() and os.access(program, os.X_OK),
            f"{self.command[0]} is not a program that can be run",
        )
        used = {name for word in self.command for name in _PLACEHOLDER.findall(word)}
        require(run.time_limit or "time" not in used, "its command needs a time limit")
        require(
            run.iteration_limit or "iterations" not in used, "its command needs an iteration limit"
        )

    def solve(self, instance: Instance, run: Run) -> Any:
        with tempfile.TemporaryDirectory(prefix="routelab-") as scratch:
            problem, solution = Path(scratch, "instance.vrp"), Path(scratch, "solution.sol")
            write_instance(problem, instance)
            values = self.settings | {
                "instance": str(problem),
                "solution": str(solution),
                "seed": str(run.seed),
                "time": format_number(round(run.time_limit or 0, 6)),
                "iterations": str(run.iteration_limit),
                "distances": instance.distances,
            }
            words = [_PLACEHOLDER.sub(lambda m: values[m[1]], word) for word in self.command[1:]]
            run.restart_clock()  # writing the instance is our work, not the solver's
            best = BestReported(instance, run)
            tree = ProcessTree(
                [str(self._program()), *words], cwd=self.folder, stdout=subprocess.PIPE
            )
            try:
                stopped = _follow(tree, run, best)
            finally:
                run.other_cpu_seconds += tree.kill()
            if not stopped and tree.process.returncode:
                raise RuntimeError(f"the program {describe_exit(tree.process.returncode)}")
            if solution.exists():
                return best.better_of(read_solution(solution).routes)
            if stopped and not best.routes:
                raise TimeoutError("the program gave no solution within its limit")
            return best.routes


def _follow(tree: ProcessTree, run: Run, best: BestReported) -> bool:
    """Reads solutions as they are printed. True if the program had to be stopped."""
    routes: Routes = []
    asked_at = None
    for line in _lines(tree):
        if line is not None:
            print(line, file=sys.stderr)
            if (route := parse_route(line.strip())) is not None:
                routes.append(route)
            elif routes and line.lstrip().lower().startswith("cost"):
                if asked_at is None or not best.routes:
                    best(routes)
                routes = []
        # One that has printed nothing may be about to write its file, and gets the allowance.
        limit = run.time_limit if best.routes else allowance(run.time_limit)
        if asked_at is None and limit is not None and run.elapsed() > limit:
            tree.terminate()
            asked_at = run.elapsed()
        if asked_at is not None and run.elapsed() > asked_at + _SECONDS_TO_EXIT:
            break
    if routes and asked_at is None:
        best(routes)
    return asked_at is not None


def _lines(tree: ProcessTree) -> Iterator[str | None]:
    """Its output until it exits, with None every few milliseconds."""
    assert tree.process.stdout
    with tree.process.stdout as pipe:
        pending, is_open, ticks = b"", True, 0
        while True:
            exited = tree.process.poll() is not None
            if select.select([pipe] * is_open, [], [], 0 if exited else 0.005)[0]:
                chunk = os.read(pipe.fileno(), 1 << 16)
                is_open = bool(chunk)
                *whole, pending = (pending + chunk).split(b"\n")
                yield from (line.decode(errors="replace") for line in whole)
            elif exited:
                break
            if (ticks := ticks + 1) % 40 == 0:
                tree.members()
            yield None
    if pending:
        yield pending.decode(errors="replace")


def executable(name: str, command: list[str], settings: dict[str, str], folder: Path) -> Executable:
    require(command, "the command is empty")
    used = [found for word in command for found in _PLACEHOLDER.findall(word)]
    for placeholder in used:
        if placeholder not in (*_OFFERED, *settings):
            raise unknown("placeholder", placeholder, [*_OFFERED, *settings])
    for key in ("instance", *settings):
        require(key in used, f"the command does not use {{{key}}}")
    return Executable(format_spec(name, settings), tuple(command), folder.absolute(), settings)


def _content_hash(file: Path) -> str | None:
    if not os.path.isfile(file):
        return None
    return _hash_of_state(file, file.stat().st_mtime_ns, file.stat().st_size)


@cache
def _hash_of_state(file: Path, *state: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
