"""Results from elsewhere, and the table that papers on learned routing print."""

import os
import pickle
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import routelab
from routelab import Cluster, Experiment, InputError, import_results
from tests.harness.made_up import column, row, store, table
from tests.support import ROOT, ROUTELAB, cli, needs

SET = "uniform:customers=20[:6]"


def good_tours(source=SET):
    """Padded, as a model gives them, and their costs."""
    solved = [routelab.solve(instance, "savings") for instance in routelab.read_instances(source)]
    tours = np.zeros((len(solved), 40), int)
    for padded, result in zip(tours, solved, strict=True):
        flat = [node for route in result.routes for node in (*route, 0)]
        padded[: len(flat)] = flat
    return tours, [result.cost for result in solved]


def lone_tours(count):
    return [[[customer] for customer in range(1, 21)]] * count


def select(sql, folder):
    return routelab.query(sql, folder).fetchall()


def files(folder):
    return sorted(folder.rglob("*.parquet"))


def sheet(folder, text):
    (folder / "costs.csv").write_text(text)
    return folder / "costs.csv"


def test_every_form_of_tours_is_the_same_import(tmp_path):
    tours, costs = good_tours()
    np.save(tmp_path / "t.npy", tours.astype("f4"))
    np.savez(tmp_path / "t.npz", tours=tours, rewards=np.zeros(6))
    (tmp_path / "t.pkl").write_bytes(pickle.dumps([np.trim_zeros(tour) for tour in tours]))
    assert import_results(tours, "ours", SET, tmp_path) == (["ours"], 6, 6, 0)
    before = files(tmp_path)
    routelab.export(tmp_path / "sols", tmp_path)
    for source in ("t.npy", "t.npz", "t.pkl", "sols"):
        assert import_results(tmp_path / source, "ours", SET, tmp_path).added == 0
    assert files(tmp_path) == before
    stored = select("select cost, origin from runs order by instance", tmp_path)
    assert stored == [(cost, "imported") for cost in costs]


def test_a_pickle_of_tours_names_no_code(tmp_path):
    (tmp_path / "t.pkl").write_bytes(pickle.dumps([os.getcwd]))
    with pytest.raises(InputError, match="getcwd"):
        import_results(tmp_path / "t.pkl", "ours", SET, tmp_path)


@pytest.mark.parametrize(
    ("order", "message"),
    [
        ([0, 1, 2, 3, 4], "5 tours for 6 instances"),
        ([0, 1, 2, 3, 5, 4], "tour 4 solves uniform20.*/00005, not uniform20.*/00004"),
        ([1, 2, 3, 4, 5, 0], "not in the order"),
    ],
)
@pytest.mark.parametrize("source", [SET, "uniform:customers=20,capacity=200[:6]"])
def test_a_wrong_count_or_order_stores_nothing(order, message, source, tmp_path):
    """With the larger capacity, any tour is feasible on any instance."""
    with pytest.raises(InputError, match=message):
        import_results(good_tours(source)[0][order], "ours", source, tmp_path)
    assert not files(tmp_path)


def test_tours_of_another_set_are_refused_but_a_failure_is_kept(tmp_path):
    tours, _ = good_tours()
    with pytest.raises(InputError, match="solutions fail"):
        import_results(tours, "ours", "uniform:customers=20[6:12]", tmp_path)
    tours[2] = np.pad(np.arange(1, 21), (0, 20))
    assert import_results(tours, "ours", SET, tmp_path).failed == 1
    assert column("failures", tmp_path, "status") == {"ours": "infeasible"}
    objective = table("objective", tmp_path, "solver")
    assert objective["ours"]["uniform20_cost"] is None


def test_random_tours_are_no_mix_up(tmp_path):
    rng = np.random.default_rng(0)
    tours = [rng.permutation(20) + 1 for _ in range(300)]
    source = "uniform:customers=20,capacity=200[:300]"
    assert import_results(tours, "untrained", source, tmp_path).added == 300


def test_other_solutions_are_a_new_version_and_further_instances_are_not(tmp_path):
    tours, _ = good_tours()

    def shown():
        (only,) = table("summary", tmp_path, "solver").values()
        return only["instances"], only["runs"]

    import_results(tours[:4], "ours", "uniform:customers=20[:4]", tmp_path)
    import_results(tours[4:], "ours", "uniform:customers=20[4:6]", tmp_path)
    import_results(tours, "ours", SET, tmp_path, seed=2)
    assert shown() == (6, 12)
    import_results(lone_tours(6), "ours", SET, tmp_path)
    assert shown() == (6, 6)
    assert len(table("summary", tmp_path, "solver", all_versions=True)) == 2
    assert import_results(tours, "ours", SET, tmp_path).added == 0
    assert shown() == (6, 12)


def test_a_run_neither_reuses_nor_hides_an_import_of_its_name(tmp_path):
    import_results(lone_tours(6), "savings", SET, tmp_path)
    experiment = Experiment(instances=SET, solvers="savings")
    assert routelab.run(experiment, tmp_path, Cluster(1)).computed == 6
    gaps = {key: r["mean_gap"] for key, r in table("summary", tmp_path, "limit").items()}
    assert gaps["none"] == 0 < gaps["imported"]


def test_files_find_their_published_instances_and_seeds(data, tmp_path):
    for name in ("x-n101-k25.sol", "X-n101-k25.vrp_seed-7.vrp.sol"):
        shutil.copy(data / "X/X-n101-k25.sol", tmp_path / name)
    done = cli("import", ".", "--name", "best", "--total-seconds", 9, cwd=tmp_path)
    assert "2 runs of best in results: 2 new, 0 failed" in done.stderr
    stored = select("select seed, gap, seconds, budget from runs order by 1", tmp_path / "results")
    assert stored == [(seed, 0, 4.5, "imported, on unknown hardware") for seed in (1, 7)]
    with pytest.raises(InputError, match="nothing for 1 of the 2 instances, such as X-n106-k14"):
        import_results(tmp_path, "best", ["X-n101-k25", "X-n106-k14"], tmp_path)


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("instance,cost\nX-n101-k25,27600\nMean,27600", "a", [("a", 1, 27600, None)]),
        ("Instance;Seed;Cost;Seconds\nX-n101-k25.vrp;3;27600,5;2,5", "a", [("a", 3, 27600.5, 2.5)]),
        ("instance,solver,cost\nX-n101-k25,b,27600", None, [("b", 1, 27600, None)]),
        ("instance,n,BKS,A,A gap,B\nX-n101-k25,100,27591,27600,0.03,ok", None, [("A", 1, 27600, None)]),
        ("instance,A,B\nX-n101-k25,27600,27700", "b", [("b", 1, 27700, None)]),
        (
            "instance,A,B\nX-n101-k25,27600,27700",
            "paper",
            [("paper/A", 1, 27600, None), ("paper/B", 1, 27700, None)],
        ),
        (
            "ID,z0,t0,z1,t1\nX-n101-k25.txt,27600,4,27700,5",
            "a",
            [("a", 0, 27600, 4), ("a", 1, 27700, 5)],
        ),
    ],
)  # fmt: skip
def test_each_layout_of_costs(text, name, expected, tmp_path):
    import_results(sheet(tmp_path, text), name, results=tmp_path)
    assert select("select solver, seed, cost, seconds from runs order by all", tmp_path) == expected
    assert select("select distinct best_known from runs", tmp_path) == [(27591,)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("X-n101-k52,27600", "line 3: no published .* did you mean 'X-n101-k25'"),
        ("X-n101-k25,27.600", "line 3: 27.6 cannot be a cost"),
        ("X-n106-k14,26500", "line 3: X-n106-k14 has a second result"),
    ],
)
def test_a_doubtful_row_stores_nothing(rows, message, tmp_path):
    path = sheet(tmp_path, f"instance,cost\nX-n106-k14,26400\n{rows}")
    with pytest.raises(InputError, match=message):
        import_results(path, "a", results=tmp_path)
    assert not files(tmp_path)


def test_reported_costs_are_marked_everywhere_and_make_no_record(data, tmp_path):
    experiment = Experiment(instances="X-n101-k25", solvers="savings", time=1)
    routelab.run(experiment, tmp_path, Cluster(1))
    path = sheet(tmp_path, "instance,cost,seconds\nX-n101-k25,27000,10")
    import_results(path, "claim", results=tmp_path, hardware="Xeon", passmark=3000)
    claim = table("summary", tmp_path, "solver")["claim (reported)"]
    assert (claim["seconds"], claim["instances"]) == (15, 1)
    assert claim["limit"] == "reported, on Xeon, scaled from PassMark 3000 to 2000"
    assert any("equal effort" in note for note in routelab.table("pairs", tmp_path).notes)
    assert not routelab.table("records", tmp_path).rows
    (exported,) = routelab.export(tmp_path / "best", tmp_path)
    assert routelab.read_solution(exported).stated_cost > 27591
    for name in ("convergence", "primal-integral", "time-to-target", "optimum", "throughput"):
        assert list(table(name, tmp_path, "solver")) == ["savings"]
    page = routelab.report(tmp_path, tmp_path / "report.html", baseline="claim").read_text()
    assert "claim (reported)" in page


def test_objective_has_a_group_for_each_set_by_size(tmp_path):
    def runs(solver, costs, **columns):
        places = [("u500/00000", 500), ("u500/00001", 500), ("u1000/00000", 1000)]
        return [
            row(solver, name, cost + seed, seed, customers=n, reference_cost=None, **columns)
            for (name, n), cost in zip(places, costs, strict=False)
            for seed in (1, 3)
        ]

    store(
        tmp_path,
        runs("ref:patience=9", [8, 28, 48]) + runs("net", [9, 31], seconds=0.5, cpu="A100"),
    )
    built = routelab.table("objective", tmp_path, baseline="ref")
    assert built.columns[2:5] == ["u500_cost", "u500_gap", "u500_time"]
    assert [values[2:] for values in built.rows] == [
        (20, 0, 20, 50, 0, 10),
        (22, 10, 1, None, None, None),
    ]
    assert {(0, 2), (0, 3)} <= built.best
    assert "Hardware of net on A100: A100." in built.notes


def test_objective_never_compares_means_over_different_instances(tmp_path):
    rows = [row("ref", "u/00000", 1000), row("net", "u/00000", 1100), row("net", "u/00001", 5000)]
    net = table("objective", store(tmp_path, rows), "solver", baseline="ref")["net"]
    found = {(net[f"u, block {k}_cost"], net[f"u, block {k}_gap"]) for k in (1, 2)}
    assert found == {(1100, 10), (5000, None)}


@pytest.mark.slow
def test_the_page_on_learned_routing(tmp_path):
    needs("torch")
    shutil.copy(ROOT / "examples/policy.py", tmp_path)
    page = (ROOT / "docs/learned-routing.md").read_text()
    saved_as = {"toml": "learned.toml", "csv": "paper.csv", "python": "cell.py"}
    path = f"{Path(ROUTELAB).parent}:{os.environ['PATH']}"
    printed = ""
    for language, text in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language in saved_as:
            (tmp_path / saved_as[language]).write_text(text)
        commands = ["python cell.py"] if language == "python" else re.findall(r"(?m)^\$ (.*)", text)
        for command in commands:
            printed += subprocess.check_output(
                command, shell=True, cwd=tmp_path, env=os.environ | {"PATH": path}, text=True
            )
    gaps = column("objective", tmp_path / "results", "uniform20_gap", baseline="savings")
    assert gaps["auto"] < 0 < gaps["policy"] < 15 < gaps["untrained"]
    assert r"\multicolumn{3}{c}{uniform50}" in printed
    assert "200 computed\n0 computed\n100 computed" in printed
    assert "imported, on a cluster" in printed
    assert "FILO2 (reported)" in printed
