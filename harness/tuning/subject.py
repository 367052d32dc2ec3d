"""A solver that is to be tuned, with its space and its defaults."""

from contextlib import suppress
from itertools import islice

from routelab.harness.execution.cluster import Cluster
from routelab.harness.execution.pools import Pool
from routelab.harness.experiments.config import Experiment, SolverEntry
from routelab.harness.experiments.contenders import Contender, Family, contenders_of
from routelab.harness.experiments.jobs import inspect
from routelab.harness.experiments.versions import Versions
from routelab.harness.instances.loading import Case
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.harness.tuning.sampling import random_draws
from routelab.harness.tuning.space import Settings, Space
from routelab.solvers.errors import InputError, require

#: After so many refusals in a row, a space counts as holding nothing that the solver takes.
MOST_REFUSALS = 200


class Subject:
    """One point of an entry's grid. It is refused at once if no trial of it could run."""

    def __init__(
        self,
        entry: SolverEntry,
        point: Settings,
        experiment: Experiment,
        cases: list[Case],
        versions: Versions,
        pool: Pool,
    ) -> None:
        self._entry = entry
        self._point = point
        self._family = Family(entry, experiment)
        self._cases = cases
        self._versions = versions
        with blame(f"solver {entry.title()}"):
            self.space = Space(entry.space)
        self._check_space(pool)
        self._point = point | self._lacking_defaults(pool)
        self.defaults = self._default_contender(experiment)
        for case in cases:
            self.defaults.admit(case)
        self.name = self.defaults.version.solver
        #: The defaults as a point of the space, if they are one.
        self.default_settings = self.space.holding(
            inspect(self.defaults.solver, pool).get("parameters", {})
        )

    def contender(self, settings: Settings) -> Contender:
        """Raises an input error if the solver refuses these values."""
        name, solver = self._family.member(self._point | settings)
        contender = self.defaults.with_solver(name, solver, self._versions)
        for case in self._cases:
            contender.admit(case)
        return contender

    def entry(self, settings: Settings | None = None) -> SolverEntry:
        """For an ordinary experiment. Without settings, that of the defaults."""
        return self._entry.fixing(self._point | (settings or {}))

    def _check_space(self, pool: Pool) -> None:
        """A misspelt parameter would otherwise show as one refused trial after another."""
        refusals = []
        for settings in islice(random_draws(self.space, seed=0), MOST_REFUSALS):
            try:
                _, solver = self._family.member(self._point | settings)
            except InputError as error:
                refusals.append(error)
            else:
                inspect(solver, pool)
                return
        raise refusals[0]

    def _lacking_defaults(self, pool: Pool) -> Settings:
        """A program has no defaults, and a function need not. The middle of the space stands in."""
        if self._can_run({}, pool):
            return {}
        lacking = {key: text for key, text in self.space.middle().items() if key not in self._point}
        for key in list(lacking):
            others = {other: text for other, text in lacking.items() if other != key}
            if self._can_run(others, pool):
                lacking = others
        for key, text in lacking.items():
            say(f"{self._entry.title()} has no default for {key}, so {text} stands in for one.")
        return lacking

    def _can_run(self, settings: Settings, pool: Pool) -> bool:
        with suppress(InputError):
            inspect(self._family.member(self._point | settings)[1], pool)
            return True
        return False

    def _default_contender(self, experiment: Experiment) -> Contender:
        alone = experiment.model_copy(update={"solvers": [self.entry()]})
        first, *others = contenders_of(alone, Cluster(), self._versions, may_spread=False)
        require(not others, f"{first.version.solver} has several limits; tune it under one")
        # From this family, whose function its trials share, and with it their processes.
        return first.with_solver(*self._family.member(self._point), self._versions)
