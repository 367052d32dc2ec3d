import os
import subprocess
import sys

import numpy as np
import pytest

from routelab.harness.instances.catalogue import catalogue
from routelab.learning import model as model_module
from routelab.learning.cuts.evaluation import judge, judge_second_scoring
from routelab.learning.cuts.labels import label_search, parents_graph
from routelab.learning.edges.gnn import GnnScorer
from routelab.learning.edges.mlp import MlpScorer
from routelab.learning.inference import Network
from routelab.learning.model import Model, shipped_model
from routelab.solvers import InputError
from routelab.solvers.genetic.criteria import cost_times_diversity
from routelab.solvers.genetic.cut_scores import flat_scores
from tests.support import needs, random_instance


@pytest.mark.parametrize("kind", ["edges-mlp", "edges-gnn", "cuts-gnn", "plans-linear"])
def test_shipped_models_say_how_they_were_made_and_saw_no_reporting_instance(kind):
    model = shipped_model(kind)
    assert model.note.startswith("routelab train")
    assert model.trained_on
    assert all(
        known.split == "train"
        for known in catalogue().values()
        if known.fingerprint in model.trained_on
    )


def test_damaged_mismatched_and_newer_models_are_refused(monkeypatch):
    model = shipped_model("edges-mlp")
    data = model.to_bytes()
    flipped = bytearray(data)
    flipped[data.index(model.weights["matrix1"].tobytes()) + 9] ^= 1
    for damaged in (b"", data[:-10], b"not a model", bytes(flipped)):
        with pytest.raises(InputError, match="damaged"):
            Model.from_bytes(damaged)
    with pytest.raises(InputError, match="shape"):
        MlpScorer(Model("edges-mlp", model.weights | {"matrix0": np.zeros((9, 16), np.float32)}))
    with pytest.raises(InputError, match="does not fit"):
        GnnScorer(shipped_model("cuts-gnn"))
    monkeypatch.setattr(model_module, "FORMAT_VERSION", 0)
    with pytest.raises(InputError, match="newer"):
        Model.from_bytes(data)


def test_cut_labels_do_not_depend_on_which_others_are_made():
    instance = random_instance(0, 25)
    early, late = label_search(instance, 1, [1, 40], cost_times_diversity, None)
    assert np.array_equal(
        late.cut_scores, label_search(instance, 1, [40], cost_times_diversity, None)[0].cut_scores
    )
    for node, score in enumerate(early.node_scores()):
        assert score == early.cut_scores[(early.cuts == node).any(axis=1)].max()
    assert np.array_equal(
        parents_graph(early.first, early.second, None).neighbours, early.parents.neighbours
    )
    assert judge(flat_scores, [early]) == pytest.approx((0, 0, early.cut_scores.mean()))
    assert judge(lambda _: early.node_scores(), [early])[0] == pytest.approx(1)
    assert len(label_search(instance, 1, [1], cost_times_diversity, 17)[0].cuts) == 17


def test_a_second_scoring_differs_and_changes_nothing_else():
    instance = random_instance(0, 40)
    once = label_search(instance, 1, [1, 10], cost_times_diversity, 200)
    twice = label_search(instance, 1, [1, 10], cost_times_diversity, 200, twice=True)
    for plain, mating in zip(once, twice, strict=True):
        assert np.array_equal(plain.cut_scores, mating.cut_scores)
        assert not np.array_equal(mating.cut_scores, mating.second_scores)
    mating = twice[0]
    quality = judge_second_scoring([mating])
    assert 0 < quality.cut_correlation < 1
    favourites = mating.second_scores == mating.second_scores.max()
    assert quality.picked_score == mating.cut_scores[favourites].mean() < mating.cut_scores.max()
    same = mating._replace(second_scores=mating.cut_scores)
    assert judge_second_scoring([same]) == pytest.approx((1, 1, mating.cut_scores.max()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "shape", "degree"), [("CutNetwork", (15,), 4), ("EdgeNetwork", (12, 18), 12)]
)
def test_networks_learn_from_neighbours_and_export_faithfully(name, shape, degree):
    needs("torch_geometric")
    import torch

    from routelab.learning import networks

    def sample(n):
        features, neighbours = (
            rng.random((n, *shape), np.float32),
            rng.integers(n, size=(n, degree)),
        )
        features[..., 0] = (rng.random(n) > 0.5).reshape(n, *[1] * (len(shape) - 1))
        mark = features[..., 0].reshape(n, -1)[:, 0]
        return networks.Sample(
            features, neighbours, mark[neighbours if len(shape) > 1 else neighbours[:, 2]]
        )

    rng = np.random.default_rng(0)
    samples, unseen = [sample(20 + k) for k in range(24)], sample(77)
    network = networks.fit(getattr(networks, name), samples, 25, 1, 3)
    exported = Network(Model("any", networks.export(network, samples[0])), shape, degree)(
        *unseen[:2]
    )
    assert exported == pytest.approx(
        network(*map(torch.tensor, unseen[:2])).detach().numpy(), abs=1e-3
    )
    assert np.corrcoef(exported.ravel(), unseen.target.ravel())[0, 1] > 0.9


def test_running_a_network_starts_no_telemetry(tmp_path):
    """It would keep an id of the machine in the home folder, and send events some seconds later."""
    code = (
        "from routelab.learning.inference import _session; from routelab.learning.model import shipped_model;"
        "_session(shipped_model('edges-gnn').weights['onnx'].tobytes())"
    )
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run(
        [sys.executable, "-c", code], env=environment | {"HOME": str(tmp_path)}, check=True
    )
    assert not list(tmp_path.rglob("*onnxruntime*"))
