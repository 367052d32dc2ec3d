import pytest

import routelab
from routelab import Cluster, InputError
from routelab.harness.instances.sources import load_cases
from routelab.learning.model import Model
from tests.support import cli, needs

ONE, SMALL = Cluster(workers=1), "generated:customers=40,count=5"


def test_edges_from_labels_to_a_solver_with_the_users_model(tmp_path):
    assert (
        routelab.label_edges(SMALL, tmp_path, ONE, shares=[0.05], teacher_iterations=100).computed
        == 10
    )
    assert (
        routelab.label_edges(
            SMALL, tmp_path, ONE, shares=[0.05, 0.5], teacher_iterations=100
        ).computed
        == 5
    )
    sql = "select count(*) filter (weight between 0.2 and 0.5), min(len(features)), bool_and(i < j) from edge_labels where p > 0"
    assert routelab.query(sql, tmp_path).fetchall() == [(0, 10, True)]
    (quality,) = routelab.train_edges(
        model := tmp_path / "m.safetensors", tmp_path, share=0.5, epochs=200
    ).to_dicts()
    assert quality["accuracy"] > 0.85
    assert len(Model.from_bytes(model.read_bytes()).trained_on) == 4
    instance = load_cases([SMALL])[0].instance
    assert (
        routelab.solve(instance, f"best-sublists:model={model}").cost
        <= routelab.solve(instance, "savings").cost
    )
    with pytest.raises(InputError, match="cannot serve as a chooser"):
        routelab.solve(instance, f"hgs-gnn:model={model}")
    with pytest.raises(InputError, match="no such labels"):
        routelab.train_edges(model, tmp_path, share=0.3)


def test_the_sweep_has_a_row_for_each_l_and_agrees_with_the_solver(tmp_path):
    assert (
        routelab.sweep_sublists(
            SMALL, tmp_path, ONE, scorers=["mlp", "random"], lengths=[5, 50]
        ).total
        == 5 * 2 * 3
    )
    best = {
        (r["model"], r["instance"]): r
        for r in routelab.table("sublists-best-l", tmp_path).to_dicts()
    }
    reductions = []
    for case in load_cases([SMALL]):
        base, found = (
            routelab.solve(case.instance, spec).cost
            for spec in ("savings", "best-sublists:l=1,5,50")
        )
        reductions.append(100 * (base - found) / base)
        assert best["mlp", case.name]["reduction"] == pytest.approx(reductions[-1], abs=1e-3)
    lengths = {
        (r["model"], r["length"]): r["mean_reduction"]
        for r in routelab.table("sublists-list-length", tmp_path).to_dicts()
    }
    assert lengths["mlp", 3] == pytest.approx(sum(reductions) / 5, abs=1e-3)
    assert len(routelab.table("sublists-by-l", tmp_path).rows) == 6


def test_cut_labels_resume(tmp_path):
    assert routelab.label_cuts(SMALL, tmp_path, ONE, at=[1], cuts=30).computed == 5
    assert routelab.label_cuts(SMALL, tmp_path, ONE, at=[1, 20], cuts=30).computed == 5
    assert routelab.query(
        "select count(*), min(len(features)) from cut_labels", tmp_path
    ).fetchall() == [(400, 15)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("paper", "claim"), [("sublists", "almost 1.5% better"), ("crossover", "It loses on time")]
)
def test_each_paper_reproduces_without_any_download(paper, claim, tmp_path, monkeypatch):
    needs("torch_geometric")
    monkeypatch.setenv("ROUTELAB_DATA", str(tmp_path / "empty"))
    assert claim in cli("reproduce", paper, "--results", tmp_path).stdout
    page = routelab.report(
        tmp_path / ("time" if paper == "crossover" else ""), tmp_path / "r.html"
    ).read_text()
    assert claim in page
    assert f"Learned {'savings' if paper == 'sublists' else paper}" in page
    if paper == "sublists":
        assert (
            routelab.train_edges(
                tmp_path / "g.safetensors", tmp_path, scorer="gnn", epochs=5
            ).to_dicts()[0]["accuracy"]
            > 0.85
        )
