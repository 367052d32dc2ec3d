import pytest

import routelab
from routelab import Cluster, InputError
from routelab.harness.instances.sources import load_cases
from routelab.harness.studies.plan_training import training_recipes
from routelab.learning.model import Model, shipped_model

SMALL = "generated:customers=60,count=5"
QUICK = {"count": 4, "seconds": 0.005, "cluster": Cluster(workers=1)}


@pytest.fixture
def instance():
    return load_cases(["generated:customers=300"])[0].instance


def test_from_rounds_of_labels_to_auto_with_the_users_planner(tmp_path, instance):
    model = tmp_path / "my.safetensors"
    labels = "select round, costs from plan_labels order by all"
    routelab.train_plans(model, SMALL, tmp_path, rounds=1, **QUICK)
    first = routelab.query(labels, tmp_path).fetchall()
    choices = routelab.train_plans(model, SMALL, tmp_path, rounds=2, **QUICK).to_dicts()
    both = routelab.query(labels, tmp_path).fetchall()
    assert (both[:4], len(both)) == (first, 8)
    assert all(row["least"] <= row["median"] <= row["most"] for row in choices)
    assert len(Model.from_bytes(model.read_bytes()).trained_on) == 5
    specs = "auto", "auto:learned=false", f"auto:planner={model}"
    assert len({routelab.solve(instance, spec, iterations=50).cost for spec in specs}) == 3


def test_a_planner_can_be_a_function_but_not_another_kind_of_model(tmp_path, instance):
    code = tmp_path / "mine.py"
    code.write_text(
        "from routelab.solvers.annealing.plan import Plan\n"
        "def plan(instance, start, steps):\n"
        "    return Plan()\n"
    )
    planned = routelab.solve(instance, f"auto:planner={code}:plan", iterations=50)
    assert planned.routes == routelab.solve(instance, "sisr", iterations=50).routes
    with pytest.raises(InputError, match="only one of scorer and planner"):
        routelab.solve(instance, f"auto:planner={code}:plan,scorer={code}:plan", iterations=5)
    (other := tmp_path / "edges.safetensors").write_bytes(shipped_model("edges-mlp").to_bytes())
    with pytest.raises(InputError, match="cannot serve as a planner"):
        routelab.solve(instance, f"auto:planner={other}", iterations=5)


def test_the_shipped_planner_was_trained_on_the_default_recipes():
    cases = load_cases(training_recipes(5, 1))
    assert {case.instance.fingerprint for case in cases} < shipped_model("plans-linear").trained_on


@pytest.mark.parametrize("settings", [{"rounds": 0}, {"count": 1}, {"seconds": float("nan")}])
def test_a_training_that_cannot_work_is_refused(tmp_path, settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        routelab.train_plans(tmp_path / "my.safetensors", results=tmp_path, **settings)
