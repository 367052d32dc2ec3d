import html
import re

import numpy as np
import pytest

import routelab
from routelab import Cluster, InputError
from routelab.harness.instances.sources import load_cases
from routelab.harness.studies.crossover_claims import at_equal_time, effort_to_optimum, gaps_at
from routelab.harness.studies.cut_training import cut_quality
from routelab.harness.studies.edge_training import classification_rates
from routelab.harness.studies.measured import Entry, Measured
from routelab.harness.studies.training import read_labels
from routelab.learning.model import Model, shipped_model
from tests.harness.made_up import row, store
from tests.support import cli, needs

ONE = Cluster(workers=1)
SMALL = "generated:customers=40,count=5"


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
    instances = [case.instance for case in load_cases([SMALL])]
    # With one long sublist, the model alone orders the pairs.
    costs = [
        sum(routelab.solve(instance, f"sublists:l=500{spec}").cost for instance in instances)
        for spec in (f",model={model}", "", ",scorer=random")
    ]
    assert len(set(costs)) == 3
    assert costs[0] < 0.9 * costs[2]
    with pytest.raises(InputError, match="cannot serve as a chooser"):
        routelab.solve(instances[0], f"hgs-gnn:model={model}")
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


def test_training_takes_the_labels_that_were_asked_for_last(tmp_path):
    instances = "generated:customers=40,count=2"
    for criterion in ("cost", "paper", "cost"):
        routelab.label_cuts(instances, tmp_path, ONE, at=[1], cuts=5, criterion=criterion)
    train, held_out = read_labels(tmp_path, "cut_labels")
    assert {labels["settings"] for labels in train + held_out} == {"criterion=cost,cuts=5"}


def test_labels_that_were_scored_twice_give_the_ceiling_a_row(tmp_path):
    for twice in (False, True):
        routelab.label_cuts(SMALL, tmp_path, ONE, at=[1], cuts=30, twice=twice)
        quality = cut_quality(shipped_model("cuts-gnn"), read_labels(tmp_path, "cut_labels").train)
        assert ("second scoring" in quality.values(0)) == twice


def test_classification_rates_by_hand():
    good = np.array([1, 1, 1, 1, 0, 0, 0, 0, 0, 0], bool)
    guess = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 0], bool)
    assert classification_rates(good, guess) == [0.7, 0.6, 0.75, 0.8, 0.6667]


@pytest.mark.parametrize(
    ("crossovers", "networks_cost", "answer"),
    [
        (0, 1020, "not tested: 8 of 16 runs made fewer than 100 crossovers"),
        (500, 1020, "yes: the network's gap is 2.000%, that of hgs 1.000%"),
        (500, 1005, "no, it wins"),
        (500, 1010, "not shown"),
    ],
)
def test_losing_on_time_takes_crossovers_and_a_test(crossovers, networks_cost, answer, tmp_path):
    network = Entry("hgs-gnn", time="10")
    plain = Entry("hgs", time="10")
    for k in range(8):
        ours = row("hgs-gnn", f"i{k}", networks_cost, iterations=crossovers)
        other_limit = row("hgs", f"i{k}", 1000, budget="99s")
        store(tmp_path, [ours, other_limit, row("hgs", f"i{k}", 1010, iterations=500)])
    measured = Measured(tmp_path, [network, plain], tmp_path)
    assert at_equal_time(measured, network, plain).startswith(answer)


def test_an_optimum_in_the_first_population_says_nothing_of_crossovers(tmp_path):
    entry = Entry("hgs", time="10")
    store(tmp_path, [row("hgs", "p", 1000, trace=[(1, 1000, 0)])])
    measured = Measured(tmp_path, [entry], tmp_path)
    assert effort_to_optimum(measured, entry).startswith("not tested")
    assert gaps_at(measured, entry, entry, 1000).startswith("not tested")


def reproduce(paper, folder, monkeypatch):
    """What the command prints beside each claim, and the report on its folder."""
    needs("torch_geometric")
    monkeypatch.setenv("ROUTELAB_DATA", str(folder / "empty"))
    lines = cli("reproduce", paper, "--results", folder).stdout.splitlines()
    claims = dict(re.split(r"\s{2,}", line.strip(), maxsplit=1) for line in lines[5:10])
    return claims, routelab.report(folder, folder / "r.html", folder / "figures").read_text()


def stored_mean(value, folder, solver):
    sql = f"""
        with found as (select *, min(cost) over (partition by instance_id) as best,
            min(cost) filter (solver = 'savings') over (partition by instance_id) as savings from runs)
        select avg({value}) from found where solver = '{solver}'
    """
    return routelab.query(sql, folder).fetchall()[0][0]


@pytest.mark.slow
def test_the_savings_paper_reproduces_without_any_download(tmp_path, monkeypatch):
    claims, page = reproduce("sublists", tmp_path, monkeypatch)
    here = claims["Best SubLists is almost 1.5% better"]
    solver = "best-sublists:model=mlp-p0.02.safetensors"
    reduction = stored_mean("100 * (savings - cost) / savings", tmp_path, solver)
    assert reduction > 0.3
    assert float(here.partition("%")[0]) == pytest.approx(reduction, abs=0.006)
    assert here in page
    assert (tmp_path / "figures/sublists.pdf").exists()
    quality = routelab.train_edges(tmp_path / "g.safetensors", tmp_path, scorer="gnn", epochs=5)
    (rates,) = quality.to_dicts()
    # About one edge in seven is good, and a blind guess has that precision.
    assert rates["good_precision"] > 0.5
    assert rates["good_recall"] > 0.25


@pytest.mark.slow
def test_the_crossover_paper_reproduces_without_any_download(tmp_path, monkeypatch):
    claims, page = reproduce("crossover", tmp_path, monkeypatch)
    gap = stored_mean("100 * (cost - best) / best", tmp_path / "iterations", "hgs")
    assert claims["and then sticks"].endswith(f"that of hgs {gap:.3f}%")
    assert all(text in html.unescape(page) for text in claims.values())
    for experiment in ("exhaustive", "iterations"):
        assert (tmp_path / f"figures/{experiment}-effort-1.pdf").exists()
    assert any(tmp_path.glob("figures/time-*.pdf"))  # which ones depends on the machine's speed
