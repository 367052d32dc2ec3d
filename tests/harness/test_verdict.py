"""What the report claims, and how failures and disturbed runs enter it."""

import shutil

import pytest

import routelab
from routelab.harness.reporting.verdict import verdicts
from routelab.harness.results.scores import Scores
from tests.harness.made_up import column, row, store, table


def verdict(folder, **selection):
    (paragraph,) = verdicts(Scores(folder, **selection))
    return paragraph


def runs(solver, costs, **columns):
    return [row(solver, f"i{k}", cost, **columns) for k, cost in enumerate(costs)]


def test_a_claim_points_the_way_of_its_test_and_names_the_failures(tmp_path):
    mine = [1030 + k for k in range(18)] + [1051, None]
    store(tmp_path, runs("savings", [1050] * 20) + runs("mine", mine))
    (pair,) = routelab.table("pairs", tmp_path).to_dicts()
    assert (pair["solver"], pair["wins"], pair["losses"]) == ("mine", 18, 2)
    assert pair["gap_difference"] > 0
    text = verdict(tmp_path)
    assert "mine is significantly ahead of savings (5.000%; better on 18, worse on 2)" in text
    assert "savings has the lowest mean gap" in text
    assert "mine failed in 1 of 20; savings in none" in text


def test_the_failures_of_the_loser_are_named_too(tmp_path):
    store(tmp_path, runs("a", [1010] * 9 + [None]) + runs("b", [None] * 3 + [1020] * 7))
    assert "a failed in 1 of 10 and b failed in 3 of 10." in verdict(tmp_path)


@pytest.mark.parametrize(("solvers", "needed"), [(2, 6), (3, 7), (4, 8), (6, 10)])
def test_it_says_how_many_instances_significance_takes(solvers, needed, tmp_path):
    def clean_sweep(instances):
        costs = [[1000 + s * (k + 1) for k in range(instances)] for s in range(solvers)]
        rows = [r for s in range(solvers) for r in runs(f"s{s}", costs[s])]
        return store(tmp_path / str(instances), rows)

    too_few = clean_sweep(needed - 1)
    assert f"cannot be reached on {needed - 1} instances" in verdict(too_few)
    assert f"at least {needed}." in verdict(too_few)
    assert f"at least {needed}." in " ".join(routelab.table("pairs", too_few).notes)
    assert min(column("pairs", too_few, "p_holm").values()) >= 0.05
    enough = verdict(clean_sweep(needed))
    assert "s0 is significantly ahead of s1" in enough
    assert "cannot be reached" not in enough


@pytest.mark.parametrize(
    ("rival", "words"),
    [
        ([1010] * 10, "ties on every instance"),
        ([1010] * 7 + [1020] * 3, "differs on too few instances"),
        ([1000, 1021] * 5, "does not tell a from b"),
    ],
)
def test_ties_and_noise_are_told_apart(rival, words, tmp_path):
    text = verdict(store(tmp_path, runs("a", [1010] * 10) + runs("b", rival)))
    assert words in text
    assert "significantly" not in text


def test_older_versions_do_not_dilute_the_test(tmp_path):
    store(tmp_path, runs("savings", range(1050, 1058)))
    for version in "1234":
        store(tmp_path, runs("mine", [1010] * 8, version=version))
    assert column("pairs", tmp_path, "p_holm") == {"mine": pytest.approx(2 / 2**8, rel=1e-3)}


def test_one_solver_without_a_reference_has_no_gap_to_boast_of(tmp_path):
    assert "0.000" not in verdict(store(tmp_path, runs("a", [1010], reference_cost=None)))


def test_unequal_limits_and_runs_that_never_searched_are_named(tmp_path):
    store(tmp_path, runs("a", [1010] * 3, budget="20s") + runs("b", [1020] * 3, iterations=0))
    assert "3 runs of b ended before the first iteration" in verdict(tmp_path)
    assert "The limits differ: 10s and 20s." in verdict(tmp_path)


def test_a_crash_scores_what_it_had_and_still_counts_as_failed(tmp_path):
    crash = row("a", "p", 1020, trace=[(1, 1020)], status="error", seconds=None, iterations=None)
    store(tmp_path, [crash, row("b", "p", 1030)])
    assert column("summary", tmp_path, "mean_gap") == {"a": 2, "b": 3}
    assert column("summary", tmp_path, "failed") == {"a": 1, "b": 0}
    assert column("convergence", tmp_path, "50%") == {"a": 2, "b": 100}
    assert "a failed in 1 of 1" in verdict(tmp_path)
    (path,) = routelab.export(tmp_path / "out", tmp_path)
    assert routelab.read_solution(path).stated_cost == 1020


def test_a_disturbed_run_is_neither_a_result_nor_a_failure(tmp_path):
    rows = [row(solver, name, 1010, seed) for solver in "ab" for name in "pq" for seed in (1, 2)]
    rows[0] = row("a", "p", 900, status="disturbed")
    rows[-1] = row("b", "q", None, 2, status="disturbed", cpu=None)
    store(tmp_path, rows)
    summary = routelab.table("summary", tmp_path)
    assert [(r["runs"], r["failed"], r["mean_gap"], r["best_gap"]) for r in summary.to_dicts()] == [
        (3, 0, 1, 1)
    ] * 2
    assert "2 disturbed runs of a, b" in " ".join(summary.notes)
    assert column("convergence", tmp_path, "100%") == {"a": 1, "b": 1}
    assert column("failures", tmp_path, "status") == {"a": "disturbed", "b": "disturbed"}
    assert not routelab.table("records", tmp_path).rows
    assert "failed" not in verdict(tmp_path)

    store(tmp_path, [row("a", "p", 1010), row("b", "q", 1010, 2)])
    assert not routelab.table("failures", tmp_path).rows
    assert not routelab.table("summary", tmp_path).notes


def test_a_folder_of_disturbed_runs_alone_has_no_verdict(tmp_path):
    store(tmp_path, [row("a", "p", 1010, status="disturbed")])
    page = routelab.report(tmp_path, tmp_path / "report.html").read_text()
    assert "1 disturbed run of a" in page
    assert "mean gap" not in page


def test_of_two_folders_the_undisturbed_run_counts(tmp_path):
    store(tmp_path / "busy", [row("a", "p", 1050, status="disturbed")])
    store(tmp_path / "quiet", [row("a", "p", 1010)])
    assert column("summary", [tmp_path / "busy", tmp_path / "quiet"], "mean_gap") == {"a": 1}


def test_retrying_does_not_make_a_flaky_solver_look_sound(tmp_path):
    folder = tmp_path / "results"
    store(folder, runs("flaky", [None] * 4 + [1010] * 6) + runs("sound", [1020] * 10))
    store(folder, runs("flaky", [None, None], cpu=None))
    store(folder, runs("flaky", [1010] * 4))
    copy = shutil.copytree(folder, tmp_path / "copy")
    for results in (folder, [folder, copy]):
        assert column("summary", results, "failed") == {"flaky": 6, "sound": 0}
        assert column("summary", results, "runs") == {"flaky": 10, "sound": 10}
        assert [r["retried"] for r in routelab.table("failures", results).to_dicts()] == [True] * 6
        assert "flaky failed in 6 of 16; sound in none" in verdict(results)


def test_a_failure_in_two_files_counts_once(tmp_path):
    failure = row("a", "p", None)
    store(store(tmp_path, [failure]), [failure])
    assert column("summary", tmp_path, "failed") == {"a": 1}


TIMED_OUT = {"status": "timeout", "timeout": 5, "stopped_by": "timeout"}
OUT_OF_MEMORY = {"status": "error", "memory_limit": 1, "stopped_by": "memory"}


@pytest.mark.parametrize(
    ("first", "second", "failed"),
    [
        ({"status": "disturbed"}, {}, 0),
        (TIMED_OUT, {"timeout": 8}, 0),
        (TIMED_OUT, {}, 0),
        (TIMED_OUT, {"timeout": 5}, 1),
        (TIMED_OUT, TIMED_OUT | {"timeout": 9}, 1),
        (TIMED_OUT, TIMED_OUT, 2),
        ({"timeout": 5}, {"timeout": 8}, 1),  # a crash
        (OUT_OF_MEMORY, {"memory_limit": 2}, 0),
        (OUT_OF_MEMORY, {"memory_limit": 1}, 1),
        (OUT_OF_MEMORY, OUT_OF_MEMORY, 2),
    ],
)
def test_an_attempt_that_only_lacked_a_higher_limit_is_forgiven(first, second, failed, tmp_path):
    store(tmp_path, [row("a", "p", None, **first)])
    store(tmp_path, [row("a", "p", 1010, **second)])
    assert table("summary", tmp_path, "solver")["a"]["failed"] == failed
    assert len(routelab.table("failures", tmp_path).rows) == failed
