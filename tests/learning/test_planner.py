from dataclasses import asdict, fields

import numpy as np
import pytest

from routelab.learning.model import Model, shipped_model
from routelab.learning.plans.features import FEATURES, describe
from routelab.learning.plans.fitting import fit_planner
from routelab.learning.plans.knobs import KNOBS, plan_at, point_of
from routelab.learning.plans.labels import PAIRS, PlanLabels
from routelab.learning.plans.planner import LinearPlanner
from routelab.solvers import Instance, Run
from routelab.solvers.annealing.plan import Plan
from routelab.solvers.auto.control import tuned_plan
from routelab.solvers.savings.construction import savings
from tests.support import KINDS, random_instance


def test_every_number_of_a_plan_is_a_knob_and_any_point_is_a_plan():
    assert {field.name for field in fields(Plan)} == {*KNOBS, "filling", "leniency"}
    assert asdict(plan_at(point_of(Plan()))) == pytest.approx(asdict(Plan()))
    rng = np.random.default_rng(0)
    for _ in range(50):
        plan = plan_at(rng.normal(0, 1e4, len(KNOBS)))
        assert all(knob.low <= getattr(plan, name) <= knob.high for name, knob in KNOBS.items())


def test_rounds_of_labels_find_the_best_plan_of_a_made_up_cost():
    """One knob should move by two steps everywhere, one with a feature, and the others stay."""
    rng = np.random.default_rng(0)
    always, sometimes = list(KNOBS).index("order_radius"), list(KNOBS).index("hot")

    def best(features):
        point = point_of(Plan())
        point[always] += 2
        point[sometimes] += features[0]
        return point

    def label(planner):
        features = rng.uniform(-2, 2, len(FEATURES))
        centre = point_of(planner.plan_for(features) if planner else Plan())
        steps = rng.choice([-1.0, 1.0], (PAIRS, len(KNOBS)))
        points = np.stack([centre + steps, centre - steps], axis=1)
        excess = 0.05 * ((points - best(features)) ** 2).sum(axis=2) + rng.normal(size=(PAIRS, 2))
        return PlanLabels(features, centre, steps, 1000 * np.exp(0.003 * excess))

    labels = []
    planner = None
    for _ in range(8):
        labels += [label(planner) for _ in range(80)]
        planner = LinearPlanner(Model("plans-linear", fit_planner(labels)))
    low, high = (point_of(planner.plan_for(np.eye(len(FEATURES))[0] * x)) for x in (-1.5, 1.5))
    assert (low + high) / 2 == pytest.approx(best([0]), abs=0.7)
    rise = high - low
    assert 1 < rise[sometimes] < 3  # the ridge holds it back
    assert abs(np.delete(rise, sometimes)).max() < 0.7


@pytest.mark.parametrize("kind", KINDS)
def test_features_are_finite_on_any_instance(kind):
    for customers in (1, 2, 30):
        instance = random_instance(0, customers, kind)
        assert np.isfinite(describe(instance, savings(instance, Run()), 0.0)).all()


def test_the_plan_does_not_depend_on_units_and_does_not_extrapolate():
    planner = LinearPlanner(shipped_model("plans-linear"))
    points = np.random.default_rng(0).random((101, 2))
    demands = np.arange(101) % 7
    plain = Instance(demands, 30, coordinates=points, distances="exact")
    scaled = Instance(demands * 50, 1500, coordinates=points * 1e4, distances="exact")
    start = savings(plain, Run())
    assert asdict(planner(plain, start, 500)) == pytest.approx(asdict(planner(scaled, start, 500)))
    assert planner(plain, start, 500) != planner(plain, start, 1e6) == planner(plain, start, 1e12)
    nothing = Instance([0, 0, 0], 1, coordinates=np.zeros((3, 2)))
    assert isinstance(planner(nothing, [[1, 2]], 10), Plan)


@pytest.mark.parametrize("kind", ["round", "duration"])
def test_the_shipped_model_leaves_duration_limits_to_the_control(kind):
    instance = random_instance(0, 30, kind)
    situation = instance, savings(instance, Run()), 100
    plan = LinearPlanner(shipped_model("plans-linear"))(*situation)
    assert (plan == tuned_plan(*situation)) == (kind == "duration")
