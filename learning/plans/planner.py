"""The model: a plan that is linear in the features."""

import numpy as np

from routelab.learning.model import Model
from routelab.learning.plans.features import FEATURES, describe
from routelab.learning.plans.knobs import KNOBS, plan_at
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.auto.control import tuned_plan
from routelab.solvers.instance import Floats, Instance, Routes

_DURATION = FEATURES.index("has_duration_limit")


class LinearPlanner:
    def __init__(self, model: Model) -> None:
        self._slopes = model.array("slopes", len(KNOBS), len(FEATURES))
        self._intercepts = model.array("intercepts", len(KNOBS))
        self._range = model.array("range", 2, len(FEATURES))

    def __call__(self, instance: Instance, start: Routes, steps: float) -> Plan:
        """A duration limit changes the search too much for a model that has never seen one."""
        features = describe(instance, start, steps)
        if features[_DURATION] > self._range[1, _DURATION]:
            return tuned_plan(instance, start, steps)
        return self.plan_for(features)

    def plan_for(self, features: Floats) -> Plan:
        """It never extrapolates: a feature outside the range of its training counts as the edge."""
        within: Floats = np.clip(features, *self._range)
        point: Floats = within @ self._slopes.T + self._intercepts
        return plan_at(point)
