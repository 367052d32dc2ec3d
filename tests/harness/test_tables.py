import csv
import io
import itertools
import json
import statistics

import pytest

import routelab
from routelab.harness.results.tables import table_names
from tests.harness.made_up import NASTY, row, store, table


def test_the_summary_averages_instance_means_with_a_t_interval(tmp_path):
    store(
        tmp_path,
        [
            row("a", "p", 1010),
            row("a", "p", 1030, 2),
            row("a", "q", 1000),
            row("a", "q", 1020, 2),
            row("a", "r", 1060),
            row("a", "r", 1060, 2),
        ],
    )
    found = table("summary", tmp_path, "solver")["a"]
    assert (found["instances"], found["runs"], found["mean_gap"], found["best_gap"]) == (
        3,
        6,
        3.0,
        2.333,
    )
    assert found["ci95"] == pytest.approx(4.3027 * statistics.stdev([2, 1, 6]) / 3**0.5, abs=1e-3)
    on_p = table("instances", tmp_path, "instance")["p"]
    assert (on_p["a_mean"], on_p["a_best"], on_p["a_gap"]) == (1020, 1010, 2)
    assert (
        table("sizes", tmp_path, "size")["100-199"]["mean_gap"]
        == table("route-lengths", tmp_path, "length")["5-10"]["mean_gap"]
        == 3
    )


def test_failing_skipping_or_overrunning_never_helps(tmp_path):
    honest = [row("honest", "easy", 1010), row("honest", "hard", 1500)]
    failing = [row("failing", "easy", 1000), row("failing", "hard", None, cpu=None)]
    late = [
        row(
            "late", name, 1000, trace=[(1, 1600), (30, 1000)], status="timeout", cost_in_time=1600.0
        )
        for name in ("easy", "hard")
    ]
    store(tmp_path, honest + failing + late)
    assert {name: r["mean_gap"] for name, r in table("summary", tmp_path, "solver").items()} == {
        "honest": 25.5,
        "failing": 50,
        "late": 60,
    }
    assert table("convergence", tmp_path, "solver")["late"]["100%"] == 60
    assert (
        table("time-to-target", tmp_path, "solver", "target_gap")["late", 5]["percent_reached"] == 0
    )
    assert len(routelab.table("failures", tmp_path).rows) == 3

    store(tmp_path, [row("skipping", "easy", 1020)])
    blocks = table("summary", tmp_path, "block", "solver")
    (block,) = (b for b, solver in blocks if solver == "skipping")
    assert (blocks[block, "honest"]["mean_gap"], blocks[block, "skipping"]["mean_gap"]) == (1, 2)


def test_limits_versions_cpus_and_missing_seeds_are_never_mixed(tmp_path):
    store(
        tmp_path,
        [row("a", "p", 1010), row("a", "p", 1020, budget="20s"), row("a", "p", 1030, version="v2")],
    )
    other = store(tmp_path / "other", [row("a", "p", 1040, cpu="faster")])
    summary = routelab.table("summary", [tmp_path, other], all_versions=True).to_dicts()
    assert [(r["solver"], r["limit"], r["mean_gap"]) for r in summary] == [
        ("a #v1 on cpu", "10s", 1), ("a #v1 on cpu", "20s", 2), ("a #v2 on cpu", "10s", 3), ("a #v1 on faster", "10s", 4),
    ]  # fmt: skip
    uneven = store(
        tmp_path / "uneven", [row("a", "p", 1010), row("a", "p", 1010, 2), row("a", "q", 1010)]
    )
    assert len(routelab.table("summary", uneven).rows) == 2


def test_wilcoxon_and_holm_against_enumeration(tmp_path):
    costs = {
        "a": [1000] * 8,
        "b": [1001, 1002, 1003, 1004, 1005, 1006, 1007, 1000],
        "c": [1011, 1023, 1035, 990, 1047, 1059, 1071, 1083],
    }
    store(
        tmp_path, [row(name, f"i{k}", cost) for name in costs for k, cost in enumerate(costs[name])]
    )

    def exact_p(x, y):
        differences = sorted(
            (u - v for u, v in zip(costs[x], costs[y], strict=True) if u != v), key=abs
        )
        ranks = range(1, len(differences) + 1)
        observed = sum(r if d > 0 else -r for r, d in zip(ranks, differences, strict=True))
        signs = list(itertools.product((-1, 1), repeat=len(ranks)))
        return sum(abs(sum(map(int.__mul__, s, ranks))) >= abs(observed) for s in signs) / len(
            signs
        )

    found, floor = table("pairs", tmp_path, "solver", "against"), 0
    assert [found["a", "b"][k] for k in ("wins", "ties", "losses")] == [7, 1, 0]
    for rank, pair in enumerate(sorted(found, key=lambda pair: exact_p(*pair))):
        floor = max(floor, (3 - rank) * exact_p(*pair))
        assert (found[pair]["p"], found[pair]["p_holm"]) == pytest.approx(
            (exact_p(*pair), floor), rel=5e-3
        )


@pytest.fixture
def traced(tmp_path):
    quick = row("quick", "p", 1000, trace=[(0.5, 1200), (5, 1000)])
    slow = row("slow", "p", 1020, trace=[(4, 1080), (8, 1020)])
    return store(tmp_path, [quick, slow])


def test_parameters_vary_one_at_a_time_even_if_one_setting_begins_like_another(tmp_path):
    costs = {"s:a=1,aa=1": 1010, "s:a=2,aa=1": 1020, "s:a=1,aa=10": 1030}
    store(tmp_path, [row(spec, "p", cost) for spec, cost in costs.items()])
    found = table("parameters", tmp_path, "solver", "value")
    assert {key: r["mean_gap"] for key, r in found.items()} == {
        ("s:a=*,aa=1", "1"): 1,
        ("s:a=*,aa=1", "2"): 2,
        ("s:a=1,aa=*", "1"): 1,
        ("s:a=1,aa=*", "10"): 3,
    }


def test_every_table_renders_in_every_format(traced):
    for name in table_names():
        built = routelab.table(name, traced)
        assert (
            len(json.loads(routelab.render(built, "json")))
            == len(built.rows)
            == built.to_arrow().num_rows
        )
        for form in ("table", "csv", "markdown", "latex"):
            assert len(routelab.render(built, form).splitlines()) > len(built.rows)


def test_names_stay_text_and_the_best_is_bold(tmp_path):
    folder = store(
        tmp_path / "it's [a]=1",
        [row(name, name, 1010 + k, instance_id="x") for k, name in enumerate(NASTY)],
    )
    summary = routelab.table("summary", folder)
    assert [r["solver"] for r in json.loads(routelab.render(summary, "json"))] == NASTY
    assert [line[0] for line in csv.reader(io.StringIO(routelab.render(summary, "csv")))][1:3] == [
        "'=1+1",
        NASTY[1],
    ]
    latex = routelab.render(summary, "latex")
    assert r"50\%\_a\&b\textbar{}c\$d\$" in latex
    assert r"\textbackslash{}input\{x\}" in latex
    assert (latex.count(r"\textbf{1.0}"), latex.count(r"\textbf"), latex.count(r"\toprule")) == (
        2,
        2,
        1,
    )
    assert "<script>" not in routelab.render(summary, "markdown")
    assert "\x1b" not in routelab.render(summary)
    assert "=1+1_gap" in routelab.table("instances", folder).columns


def test_a_users_own_sql_file_is_a_table(traced):
    (path := traced / "mine.sql").write_text("-- Mine\nselect max(mean_gap) as worst from cells")
    assert routelab.table(path, traced).rows == [(2,)]
    with pytest.raises(routelab.InputError, match="SQL"):
        routelab.query("select nothing from runs", traced)


def test_times_that_are_shares_of_a_batch_are_marked(tmp_path):
    store(tmp_path, [row("gpu", "p", 1010, batch=64), row("cpu", "p", 1010, batch=1)])
    (note,) = routelab.table("summary", tmp_path).notes
    assert note.startswith("gpu solved up to 64 instances in one call")
