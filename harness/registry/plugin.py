"""A user's Python function as a solver."""

import ast
import inspect
import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from types import NoneType
from typing import Any

from routelab.harness.registry.batch import InstanceBatch
from routelab.harness.registry.reported import BestReported
from routelab.harness.registry.solver import Solver
from routelab.harness.registry.user_code import UserFunction, takes
from routelab.harness.specs.settings import as_text, format_spec
from routelab.harness.system.workspace import Workspace, open_named_files
from routelab.solvers.errors import InputError, require, unknown
from routelab.solvers.instance import Instance
from routelab.solvers.run import Run

_OFFERED = ("seed", "time_limit", "iterations", "initial", "report")
_PLAIN_VALUES = (int, float, str, tuple, list, NoneType)


@dataclass(frozen=True)
class Plugin(Solver):
    function: UserFunction
    settings: dict[str, str]

    def version(self) -> str:
        return self.function.version()

    def about(self) -> dict[str, Any]:
        defaults = {
            name: as_text(parameter.default)
            for name, parameter in self.function.signature().parameters.items()
            if name not in _OFFERED and isinstance(parameter.default, _PLAIN_VALUES)
        }
        return {"parameters": defaults | self.settings}

    def workspace(self) -> Workspace:
        if self.settings and self.function.warms_up_by_parameters():
            return replace(self.function.workspace, variant=format_spec("", self.settings))
        return self.function.workspace

    def loaded(self) -> AbstractContextManager[None]:
        return self.function.loaded()

    def check_call(self, run: Run) -> None:
        named = self._parameter_names()
        for key in self.settings:
            if key in _OFFERED or not self._takes(key):
                raise unknown("parameter", key, [name for name in named if name not in _OFFERED])
        require(run.initial is None or self._takes("initial"), "it takes no `initial`")
        try:
            self.function.signature().bind("instance", **self._arguments(run, None))
        except TypeError as error:
            raise InputError(
                f"{error}; routelab passes the instance, then by name {', '.join(_OFFERED)}"
            ) from None

    def warm_up(self, instance: Instance) -> None:
        self.function.warm_up(**self._parameter_values())

    def solve(self, instance: Instance, run: Run) -> Any:
        open_named_files(self.settings.values(), os.getcwd())
        best = BestReported(instance, run)
        function = self.function.function()
        arguments = self._arguments(run, best)
        own_copy = instance.copy()  # so that it cannot change what its reports are checked against
        run.restart_clock()
        try:
            answer = function(own_copy, **arguments)
        except KeyboardInterrupt:
            if not run.stopped:
                raise
            return best.routes
        return best.better_of(answer, run.elapsed())

    def solve_batch(self, instances: Sequence[Instance], run: Run) -> Sequence[Any]:
        """An answer for each instance. The run's time limit is for them all."""
        open_named_files(self.settings.values(), os.getcwd())
        batch = InstanceBatch([instance.copy() for instance in instances])
        arguments = self._arguments(run, _refuse_reports)
        run.restart_clock()
        answers = self.function.function()(batch, **arguments)
        if hasattr(answers, "cpu"):  # a tensor, which a GPU may still be working on
            answers = answers.cpu()
        count = len(answers) if hasattr(answers, "__len__") else 0
        if count != len(instances):
            raise ValueError(f"it returned {count} solutions for {len(instances)} instances")
        return answers

    def _parameter_names(self) -> list[str]:
        """Those after the instance."""
        parameters = list(self.function.signature().parameters.values())[1:]
        starred = inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL
        return [parameter.name for parameter in parameters if parameter.kind not in starred]

    def _takes(self, name: str) -> bool:
        return takes(self.function.signature(), name)

    def _arguments(self, run: Run, report: Callable[..., None] | None) -> dict[str, Any]:
        time_limit = run.time_limit and run.time_limit * self.stretch
        values = run.seed, time_limit, run.iteration_limit, run.initial, report
        offered = dict(zip(_OFFERED, values, strict=True))
        taken = {name: value for name, value in offered.items() if self._takes(name)}
        return taken | self._parameter_values()

    def _parameter_values(self) -> dict[str, Any]:
        return {key: _literal(value) for key, value in self.settings.items()}


def _refuse_reports(*_: Any) -> None:
    raise TypeError("a function that takes a batch returns its solutions, and cannot report")


def _literal(text: str) -> Any:
    """`3`, `0.5`, `true` and `1,2` as what they look like; anything else as text."""
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    return text
