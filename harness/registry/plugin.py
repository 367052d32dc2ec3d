"""A user's Python function as a solver."""

import ast
import inspect
import math
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from routelab.harness.instances.verify import verify
from routelab.harness.registry.solver import Solver
from routelab.harness.registry.user_code import UserFunction
from routelab.solvers.errors import InputError, require, unknown
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

_OFFERED = ("seed", "time_limit", "iterations", "initial", "report")
_WARM: set[UserFunction] = set()


class BestReported:
    """Verifies the solutions that a stranger's solver reports, and keeps the best."""

    def __init__(self, instance: Instance, run: Run) -> None:
        self._instance, self._run, self._cost = instance, run, math.inf
        self.routes: Routes = []

    def __call__(self, routes: Any, iteration: int | None = None) -> None:
        if self._run.stopped:
            raise KeyboardInterrupt
        if iteration is not None:
            self._run.iterations = int(iteration)
        verdict = verify(self._instance, routes)
        if verdict.status == "invalid":
            raise ValueError(f"the reported routes are invalid: {verdict.faults[0]}")
        if verdict.feasible and verdict.cost is not None and verdict.cost < self._cost:
            self.routes, self._cost = verdict.routes, verdict.cost
            self._run.report(verdict.cost)

    def better_of(self, answer: Any) -> Any:
        """The final answer, unless a reported one beats it. Nonsense is not covered up."""
        verdict = verify(self._instance, [] if answer is None and self.routes else answer)
        if verdict.status == "invalid":
            return verdict.routes or answer
        wins = verdict.feasible and verdict.cost is not None and verdict.cost < self._cost
        return verdict.routes if wins or not self.routes else self.routes


@dataclass(frozen=True)
class Plugin(Solver):
    function: UserFunction
    settings: dict[str, str]

    def version(self) -> str:
        return self.function.version()

    def _accepted(self) -> tuple[list[str], bool]:
        """The names of its parameters after the instance, and whether it takes any other."""
        parameters = list(inspect.signature(self.function.function()).parameters.values())[1:]
        named = [p.name for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
        return named, any(p.kind == p.VAR_KEYWORD for p in parameters)

    def admit(self, instance: Instance, run: Run) -> None:
        try:
            named, takes_any = self._accepted()
        except Exception as error:
            raise InputError(f"it cannot be loaded: {type(error).__name__}: {error}") from error
        for key in self.settings:
            if key in _OFFERED or (key not in named and not takes_any):
                raise unknown("parameter", key, [name for name in named if name not in _OFFERED])
        require(run.initial is None or takes_any or "initial" in named, "it takes no `initial`")
        try:
            inspect.signature(self.function.function()).bind(instance, **self._arguments(run, None))
        except TypeError as error:
            raise InputError(
                f"{error}; routelab passes the instance, then by name {', '.join(_OFFERED)}"
            ) from None

    def warm_up(self, instance: Instance) -> None:
        if self.function not in _WARM:
            getattr(self.function.module(), "warm_up", lambda: None)()
            _WARM.add(self.function)

    def solve(self, instance: Instance, run: Run) -> Any:
        best = BestReported(instance, run)
        try:
            # A copy, so that the function cannot change what its reports are checked against.
            return best.better_of(self.function(instance.copy(), **self._arguments(run, best)))
        except KeyboardInterrupt:
            if not run.stopped:
                raise
            return best.routes

    def _arguments(self, run: Run, report: BestReported | None) -> dict[str, Any]:
        named, takes_any = self._accepted()
        values = run.seed, run.time_limit, run.iteration_limit, run.initial, report
        offered = {k: v for k, v in zip(_OFFERED, values, strict=True) if takes_any or k in named}
        return offered | {key: _literal(value) for key, value in self.settings.items()}


def _literal(text: str) -> Any:
    """`3`, `0.5`, `true` and `1,2` as what they look like; anything else as text."""
    with suppress(ValueError, SyntaxError):
        return ast.literal_eval(text.capitalize() if text in ("true", "false") else text)
    return text
