"""A user's Python function as a solver."""

import ast
import inspect
import os
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

from routelab.harness.registry.reported import BestReported
from routelab.harness.registry.solver import Solver
from routelab.harness.registry.user_code import UserFunction
from routelab.harness.system.workspace import Workspace, open_named_files
from routelab.solvers.errors import InputError, require, unknown
from routelab.solvers.instance import Instance
from routelab.solvers.run import Run

_OFFERED = ("seed", "time_limit", "iterations", "initial", "report")


@dataclass(frozen=True)
class Plugin(Solver):
    function: UserFunction
    settings: dict[str, str]

    def version(self) -> str:
        return self.function.version()

    def workspace(self) -> Workspace:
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
        self.function.warm_up()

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

    def _parameters(self) -> list[inspect.Parameter]:
        """Those after the instance."""
        return list(self.function.signature().parameters.values())[1:]

    def _parameter_names(self) -> list[str]:
        starred = inspect.Parameter.VAR_KEYWORD, inspect.Parameter.VAR_POSITIONAL
        return [parameter.name for parameter in self._parameters() if parameter.kind not in starred]

    def _takes(self, name: str) -> bool:
        takes_any = any(parameter.kind == parameter.VAR_KEYWORD for parameter in self._parameters())
        return takes_any or name in self._parameter_names()

    def _arguments(self, run: Run, report: BestReported | None) -> dict[str, Any]:
        values = run.seed, run.time_limit, run.iteration_limit, run.initial, report
        offered = dict(zip(_OFFERED, values, strict=True))
        taken = {name: value for name, value in offered.items() if self._takes(name)}
        return taken | {key: _literal(value) for key, value in self.settings.items()}


def _literal(text: str) -> Any:
    """`3`, `0.5`, `true` and `1,2` as what they look like; anything else as text."""
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    return text
