import numpy as np
import pytest

import routelab
from routelab.harness.reporting.figures import Block, pens_of
from routelab.harness.results.scores import Scores
from tests.harness.made_up import column, row, store, table

QUICK = [(0.5, 1200), (1, 1050), (2.5, 1020), (5, 1000)]


@pytest.fixture
def traced(tmp_path):
    slow = row("slow", "p", 1020, trace=[(4, 1080), (8, 1020)])
    return store(tmp_path, [row("quick", "p", 1000, trace=QUICK), slow])


def curves(folder):
    """Each solver's line in the figure over time, as shares of the limit and gaps."""
    scores = Scores(folder)
    (figure,) = Block(scores, 1, pens_of(scores)).convergence()
    lines = {}
    for point in figure.spec["data"]["values"]:
        lines.setdefault(point["solver"], []).append((point["moment"] / 100, point["gap"]))
    return {solver: np.array(line) for solver, line in lines.items()}


def test_the_primal_integral_by_hand(traced):
    areas = {
        "quick": 1100 * 1 + 1050 * 1.5 + 1020 * 2.5 + 1000 * 5,
        "slow": 1100 * 4 + 1080 * 4 + 1020 * 2,
    }
    expected = {name: 100 * (area / (10 * 1000) - 1) for name, area in areas.items()}
    assert column("primal-integral", traced, "primal_integral") == pytest.approx(expected)
    assert "while_all_known" not in routelab.table("primal-integral", traced).columns


def test_tables_over_time_by_hand(traced):
    _, *gaps = table("convergence", traced, "solver")["quick"].values()
    assert gaps == [100, 100, 20, 5, 5, 5, 2, 0, 0, 0]
    times = table("time-to-target", traced, "solver", "target_gap")
    assert times["quick", 2]["expected_seconds"] == 2.5
    assert times["slow", 2]["expected_seconds"] == 8
    assert times["slow", 1]["expected_seconds"] is None
    assert column("speedup", traced, "times_faster") == {"quick": 8 / 2.5, "slow": None}
    efforts = table("effort", traced, "solver", "axis", "at")
    assert efforts["quick", "iteration", 30]["mean_gap"] == 2
    assert column("optimum", traced, "reached") == {"quick": 1, "slow": 0}
    assert column("optimum", traced, "iterations") == {"quick": 50, "slow": None}


@pytest.mark.parametrize("limit", [{}, {"budget": "none", "time_limit": None}])
def test_speedup_charges_no_limit_that_was_not_used(limit, tmp_path):
    savings = row("savings", "p", 1050, trace=[(0.002, 1050)], seconds=0.002, **limit)
    learned = row("learned", "p", 1020, trace=[(0.02, 1040), (9, 1020)])
    store(tmp_path, [savings, learned])
    assert column("speedup", tmp_path, "times_faster") == {"learned": 0.1, "savings": None}


def test_two_solvers_are_never_both_faster_than_the_other(tmp_path):
    store(tmp_path, [row(name, "p", 1000, trace=[(at, 1000)]) for name, at in [("a", 1), ("b", 2)]])
    assert column("speedup", tmp_path, "times_faster") == {"a": 2, "b": 0.5}


def test_a_quick_miss_does_not_make_the_expected_time_short(tmp_path):
    def greedy(instance, cost):
        return row("greedy", instance, cost, trace=[(0.01, cost)], seconds=0.01, time_limit=None)

    lucky = [row("lucky", instance, 1010, trace=[(2, 1010)]) for instance in "pq"]
    unlucky = [row("lucky", "p", 1100, seed=2), row("lucky", "q", None, seed=2, seconds=0.1)]
    store(tmp_path, [greedy("p", 1010), greedy("q", 1100), *lucky, *unlucky])
    times = table("time-to-target", tmp_path, "solver", "target_gap")
    assert times["lucky", 2]["expected_seconds"] == 2 + 10
    assert times["greedy", 2]["expected_seconds"] is None
    assert times["greedy", 2]["seconds_if_reached"] == 0.01
    assert times["greedy", 2]["percent_reached"] == 50


@pytest.mark.parametrize("trace_from", [4.0, None], ids=["format 2", "format 1"])
def test_the_time_before_a_peer_speaks_is_not_scored(trace_from, tmp_path):
    peer = row("ref-hgs", "p", 1010, trace=[(4, 1020), (6, 1010)], trace_from=trace_from)
    slow = row("slow", "p", 1030, trace=[(8, 1030)])
    store(tmp_path, [peer, slow, row("quick", "p", 1000, trace=QUICK)])

    _, *gaps = table("convergence", tmp_path, "solver")["ref-hgs"].values()
    assert gaps == [None] * 7 + [2, 1, 1]
    assert "up to 4 s" in " ".join(routelab.table("convergence", tmp_path).notes)
    efforts = table("effort", tmp_path, "solver", "axis", "at")
    assert [efforts["ref-hgs", "seconds", at]["mean_gap"] for at in (3, 10)] == [None, 1]
    assert [efforts["ref-hgs", "iteration", at]["mean_gap"] for at in (30, 100)] == [None, 1]

    integrals = table("primal-integral", tmp_path, "solver")
    assert integrals["ref-hgs"]["primal_integral"] is None
    assert integrals["quick"]["primal_integral"] == 2.25
    from_4_to_10 = {
        "quick": 2 * 1 / 6,
        "ref-hgs": (2 * 2 + 1 * 4) / 6,
        "slow": (10 * 4 + 3 * 2) / 6,
    }
    found = {name: r["while_all_known"] for name, r in integrals.items()}
    assert found == pytest.approx(from_4_to_10, abs=1e-4)

    times = table("time-to-target", tmp_path, "solver", "target_gap")
    assert times["ref-hgs", 2]["expected_seconds"] is None
    assert times["ref-hgs", 2]["at_most_seconds"] == 4
    assert times["ref-hgs", 1]["expected_seconds"] == 6

    speedups = table("speedup", tmp_path, "solver", "against")
    assert speedups["ref-hgs", "slow"]["times_faster"] is None
    assert speedups["ref-hgs", "slow"]["at_least"] == 8 / 4
    assert speedups["quick", "ref-hgs"]["times_faster"] == 6 / 5

    line = curves(tmp_path)["ref-hgs"]
    assert line[:, 0].min() >= 0.4
    assert line[:, 1].max() == 2


def test_a_peer_that_spoke_only_at_the_end_makes_nobody_faster(tmp_path):
    peer = row("peer", "p", 1000, trace_from=10.0)
    store(tmp_path, [peer, row("quick", "p", 1000, trace=QUICK)])
    speedup = table("speedup", tmp_path, "solver")["quick"]
    assert (speedup["times_faster"], speedup["at_most"]) == (None, 2)
    assert column("optimum", tmp_path, "seconds") == {"peer": None, "quick": 5}
    assert column("primal-integral", tmp_path, "while_all_known") == {"peer": 0, "quick": 0}


def test_throughput_compares_on_the_same_instances_and_without_the_start(tmp_path):
    def searching(solver, instance, start, rate):
        trace = [(start, 1100, 0), (start + 1, 1010, rate)]
        return row(solver, instance, 1010, trace=trace, iterations=rate * (10 - start))

    ours = [searching("ours", "small", 0, 200), searching("ours", "large", 0, 2)]
    never_began = row("peer", "large", 1100, trace=[(10, 1100, 0)], iterations=0)
    store(tmp_path, [*ours, searching("peer", "small", 5, 100), never_began])
    assert column("throughput", tmp_path, "iterations_per_second") == {"ours": 200, "peer": 50}
    assert column("throughput", tmp_path, "once_under_way") == {"ours": 200, "peer": 100}


def test_the_figure_keeps_a_poor_solver_and_one_with_a_failed_run(tmp_path):
    good = [row("good", name, 1000, trace=QUICK) for name in "pq"]
    poor = [row("poor", name, 4000, trace=[(1, 4000)]) for name in "pq"]
    flaky = [row("flaky", "p", 1000, trace=QUICK), row("flaky", "q", None, iterations=None)]
    lines = curves(store(tmp_path, good + poor + flaky))
    ends = {solver: line[-1, 1] for solver, line in lines.items()}
    assert ends == {"good": 0, "flaky": 150, "poor": 300}
