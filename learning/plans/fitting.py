"""An evolution strategy whose mean depends on the instance.

Runs in opposite directions from a plan give a noisy slope of the final cost, and a Newton step
against that gives a noisy guess of the best plan for that instance. Ridge regression over the
guesses of all rounds averages the noise out, and lets each knob follow the features only as far as
leave-one-out validation bears out.
"""

import numpy as np
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler

from routelab.learning.model import Weights
from routelab.learning.plans.knobs import point_of
from routelab.learning.plans.labels import PlanLabels
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.instance import Floats

#: The second derivative of the cost along a knob that we assume, in spreads for a squared step.
_CURVATURE = 0.08
#: Of the logarithms of an instance's costs. It is added to theirs, so that ties count for little.
_LEAST_SPREAD = 5e-4
#: Few labels are mostly noise. So the hand rules count as this many, and no ridge is weak.
_PRIOR_LABELS = 20
_RIDGES = np.geomspace(400, 100_000, 9)
_RANGE = 0.02, 0.98  # the quantiles of a feature beyond which the plan stays as it is


def fit_planner(labels: list[PlanLabels]) -> Weights:
    features = np.array([label.features for label in labels])
    guesses = np.array([label.centre - _slope(label) / _CURVATURE for label in labels])
    trust = len(labels) / (len(labels) + _PRIOR_LABELS)
    guesses = trust * guesses + (1 - trust) * point_of(Plan())
    scaler = StandardScaler().fit(features)
    ridge = RidgeCV(_RIDGES, alpha_per_target=True)
    ridge.fit(scaler.transform(features), guesses)
    slopes = ridge.coef_ / scaler.scale_
    weights = {
        "slopes": slopes,
        "intercepts": ridge.intercept_ - slopes @ scaler.mean_,
        "range": np.quantile(features, _RANGE, axis=0),
    }
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _slope(label: PlanLabels) -> Floats:
    """Along each knob, in spreads of this instance's costs: so every instance counts alike."""
    logs = np.log(np.maximum(label.costs, np.finfo(float).tiny))
    forwards, backwards = logs.T / (logs.std() + _LEAST_SPREAD)
    return (forwards - backwards) / 2 @ label.steps / len(label.steps)
