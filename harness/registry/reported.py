"""The solutions that a user's function or program hands over while it runs."""

import math
from typing import Any

from routelab.harness.instances.verify import Verdict, verify
from routelab.harness.specs.budget import allowance
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run


class BestReported:
    """Verifies each, and keeps the best that came in time."""

    def __init__(self, instance: Instance, run: Run) -> None:
        self.instance = instance
        self._run = run
        self._deadline = allowance(run.time_limit) or math.inf
        self._cost = math.inf
        self._has_reported = False
        self.routes: Routes = []

    def __call__(self, routes: Any, iteration: int | None = None) -> None:
        """The `report` that a function is given."""
        seconds = self._run.elapsed()
        if self._run.stopped:
            raise KeyboardInterrupt
        if iteration is not None:
            self._run.iterations = int(iteration)
        self._has_reported = True
        self.insist(routes, seconds)

    def insist(self, routes: Any, seconds: float) -> None:
        """Like `offer`, but nonsense is an error."""
        verdict = self.offer(routes, seconds)
        if verdict.status == "invalid":
            raise ValueError(f"the reported routes are invalid: {verdict.faults[0]}")

    def offer(self, routes: Any, seconds: float) -> Verdict:
        """A late solution is only kept for want of any other, to show how late it was."""
        verdict = verify(self.instance, routes)
        if seconds <= self._deadline or not self.routes:
            self._keep_if_best(verdict, seconds)
        return verdict

    def better_of(self, answer: Any, seconds: float) -> Any:
        """The final answer, unless a reported one beats it. Nonsense is not covered up."""
        if answer is None and self._has_reported:
            return self.routes
        verdict = verify(self.instance, answer)
        if verdict.status == "invalid":
            return verdict.routes or answer
        self._keep_if_best(verdict, seconds, is_final=True)
        return self.routes or verdict.routes

    def _keep_if_best(self, verdict: Verdict, seconds: float, is_final: bool = False) -> None:
        if not verdict.feasible or verdict.cost is None or verdict.cost >= self._cost:
            return
        self.routes = verdict.routes
        self._cost = verdict.cost
        self._run.report(verdict.cost, seconds)
        if self._run.save and not is_final:
            self._run.save(self._run.trace[-1], self.routes)
