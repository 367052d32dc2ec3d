"""What the harness needs of a solver, whoever wrote it."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from routelab.harness.system.console import say
from routelab.harness.system.workspace import Workspace
from routelab.solvers.instance import Instance
from routelab.solvers.run import Run


@cache
def announce_compiling() -> None:
    """Once in a process, however many solvers follow."""
    say("Compiling solvers for this CPU. That takes up to a minute, and is kept for next time.")


@dataclass(frozen=True)
class Solver:
    """A solver with its parameters. It pickles with all that it needs on another node."""

    #: The name in tables.
    spec: str
    #: On a busy core, a user's solver is told a limit this many times as long. If it watches the
    #: wall clock, it then has the core for the true limit.
    stretch: float = field(default=1.0, kw_only=True)

    def version(self) -> str:
        """A hash of the code and the weights on this node, as far as known without running it."""
        raise NotImplementedError

    def about(self) -> dict[str, Any]:
        """Those of `parameters`, `upstream` and `command` that apply. A user's code is loaded."""
        return {}

    def workspace(self) -> Workspace | None:
        """If it runs a user's code, where. Its runs are then isolated, and their inputs noted."""
        return None

    def loaded(self) -> AbstractContextManager[None]:
        """Has the user's code imported for a while, in a process that is not there for it alone."""
        return nullcontext()

    def check_call(self, run: Run) -> None:
        """Raises an input error if the user's code, which is loaded, cannot be called like this."""

    def may_watch_the_wall_clock(self) -> bool:
        """False if it only stops by the run's clock, and so gets its full limit on a busy core."""
        return True

    def admit(self, instance: Instance, run: Run) -> None:
        """Raises an input error if the solver cannot honour this instance or these limits."""

    def warm_up(self, instance: Instance) -> None:
        """Loads and compiles what it will need for instances like this one."""

    def is_compiled(self, instances: list[Instance]) -> bool:
        """False if `warm_up` will take long."""
        return True

    def solve(self, instance: Instance, run: Run) -> Any:
        """Should return routes; the caller verifies whatever comes."""
        raise NotImplementedError

    def fans_out(self) -> bool:
        """Whether one run of an experiment spreads over all the workers."""
        return False

    def uses_workers(self) -> bool:
        """Whether more than one worker is of any use to a single run."""
        return False

    def stops_by_itself(self) -> bool:
        """Whether it should get no time limit when none is given."""
        return False

    def constructs(self) -> bool:
        """Whether it is done long before any time limit."""
        return False

    def most_tries(self) -> int:
        """How often a timed run may start its clock anew, and so how long it may take in all."""
        return 1

    def seconds_per_iteration(self, customers: int) -> float:
        """A rough figure, to order and estimate runs that have no time limit."""
        return 1e-5 * customers

    def trained_on(self) -> frozenset[str]:
        """The fingerprints of the instances that its model has seen."""
        return frozenset()
