"""What a report holds. test_report_in_a_browser.py tests how it behaves."""

import json
import re
from xml.etree import ElementTree

import pytest

import routelab
from routelab.harness.reporting import runs, shortcuts
from routelab.harness.reporting.chapters import read_chapters
from routelab.harness.reporting.ranks import alike
from routelab.harness.results.table import Table
from tests.harness.made_up import NASTY, row, store


def chapter_of(folder, rows, **selection):
    (chapter,) = read_chapters(store(folder, rows), selection)
    return chapter


def figure(chapter, name):
    return next(each for each in chapter.figures() if each.name == name)


def points(chapter, name, *fields):
    values = figure(chapter, name).spec["data"]["values"]
    return [tuple(point[field] for field in fields) for point in values]


def tables(chapter, section):
    return [item for item in chapter.sections[section] if isinstance(item, Table)]


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    rows = [
        row(name, f"{NASTY[1]}{i}", 1010 + 10 * k + i, trace=[(0.05, 1200), (3, 1010 + 10 * k + i)])
        for k, name in enumerate(NASTY)
        for i in range(12)
    ]
    return routelab.report(store(folder, rows), folder / "report.html", folder / "figures")


def test_the_report_stands_alone_and_leads_with_the_verdict(page):
    text = page.read_text()
    landmarks = ["=1+1 has the lowest mean gap, 1.550%", "significantly ahead", "<table>"]
    places = [text.index(words) for words in landmarks]
    assert places == sorted(places)
    assert not re.search(r"""(src|href)=["'](?!#)""", text)
    assert NASTY[1] not in text


def test_each_figure_is_saved_in_three_forms_with_names_as_text(page):
    names = ("ranks", "profile", "convergence", "sizes")
    expected = {f"{name}-1.{form}" for name in names for form in ("pdf", "svg", "png")}
    assert {path.name for path in page.parent.glob("figures/*")} == expected
    assert (page.parent / "figures/ranks-1.pdf").read_bytes().startswith(b"%PDF")
    for name in names:
        words = set(ElementTree.parse(page.parent / f"figures/{name}-1.svg").getroot().itertext())
        assert words >= set(NASTY[:-1])


def test_experiments_in_subfolders_each_get_a_chapter_with_its_figures(tmp_path):
    for name, cost in [("early", 1010), ("late", 1020)]:
        store(tmp_path / "study" / name, [row("hgs-gnn", "p", cost, trace=[(1, cost)])])
    text = routelab.report(tmp_path, tmp_path / "report.html", tmp_path / "figures").read_text()
    places = [text.index(words) for words in ("study/early", "1.000%", "study/late", "2.000%")]
    assert places == sorted(places)
    drawn = {path.name for path in tmp_path.glob("figures/*effort-1.pdf")}
    assert drawn == {"study-early-effort-1.pdf", "study-late-effort-1.pdf"}


def test_ranks_share_ties_and_bars_join_what_the_test_does_not_tell_apart(tmp_path):
    costs = {"a": [1000] * 8, "b": [1000] * 6 + [1001] * 2, "c": [1050] * 8}
    rows = [row(name, f"p{i}", cost) for name in costs for i, cost in enumerate(costs[name])]
    chapter = chapter_of(tmp_path, rows)
    assert points(chapter, "ranks-1", "solver", "rank") == [("a", 1.375), ("b", 1.625), ("c", 3)]
    bars = figure(chapter, "ranks-1").spec["layer"][-1]["data"]["values"]
    assert [point["solver"] for point in bars] == ["a", "b"]


@pytest.mark.parametrize(
    ("undecided", "groups"),
    [
        ([], []),
        (["ab", "cb", "ac"], ["abc"]),
        (["ab", "bc", "cd", "bd"], ["ab", "bcd"]),
        (["ad", "bc"], ["bc", "ad"]),
    ],
)
def test_a_bar_never_joins_two_that_differ_or_were_not_tested(undecided, groups):
    assert ["".join(group) for group in alike(list("abcd"), undecided)] == groups


def test_gap_against_time_has_a_point_for_each_limit_and_names_who_has_no_time(tmp_path):
    rows = [
        row("a", "p", 1020, budget="1s", time_limit=1.0, seconds=1.0),
        row("a", "p", 1010),
        row("paper", "p", 1005, budget="none", time_limit=None, seconds=None),
    ]
    chapter = chapter_of(tmp_path, rows)
    assert sorted(points(chapter, "budgets-1", "solver", "seconds", "gap")) == [
        ("a", 1, 2),
        ("a", 10, 1),
    ]
    assert figure(chapter, "budgets-1").caption.endswith("the time is not known: paper.")
    assert figure(chapter, "convergence-1").caption.endswith("or a trace: paper.")


def test_the_profile_never_counts_an_instance_with_a_failure(tmp_path):
    rows = [row("a", "p", 1000), row("a", "q", 1000), row("b", "p", 1010), row("b", "q", None)]
    steps = points(chapter_of(tmp_path, rows), "profile-1", "solver", "margin", "share")
    assert [step[1:] for step in steps if step[0] == "b"] == [(0, 0), (1, 50), (1.3, 50)]


def test_the_report_says_which_instances_each_block_holds(tmp_path):
    rows = [row("a", name, 1010) for name in "pqr"] + [row("b", "q", 1020, trained_on=True)]
    chapter = chapter_of(tmp_path, rows)
    blocks = tables(chapter, "Comparison")[1].to_dicts()
    assert [(each["names"], each["solvers"]) for each in blocks] == [("p, r", "a"), ("q", "a, b")]
    instances = tables(chapter, "By instance")[-1]
    assert [each[:2] for each in instances.rows] == [("p", 1), ("q *", 2), ("r", 1)]
    assert {instances.rows[r][c] for r, c in instances.best} == {1010, 1}


def test_of_very_many_runs_only_the_traces_are_sampled_and_each_item_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(shortcuts, "MOST_TRACED_RUNS", 10)
    monkeypatch.setattr(shortcuts, "_SAMPLED_RUNS", 10)
    monkeypatch.setattr(shortcuts, "LEAST_INSTANCES", 2)
    fast = [row("fast", f"p{i}", 1010, trace=[(1, 1010)]) for i in range(20)]
    slow = [row("slow", f"p{i}", 1010, trace=[(4, 1010)]) for i in range(20)]
    chapter = chapter_of(tmp_path, fast + slow)
    assert [each["instances"] for each in tables(chapter, "Comparison")[0].to_dicts()] == [20, 20]
    assert len(tables(chapter, "By instance")[-1].rows) == 20
    sample = "On a random 5 of the 20 instances"
    assert figure(chapter, "convergence-1").spec["title"] == sample
    assert {table.notes[0] for table in tables(chapter, "Over time")} == {f"{sample}."}
    speedup = tables(chapter, "Over time")[2].to_dicts()[0]
    assert (speedup["their_final_gap"], speedup["times_faster"]) == (1, 4)


def test_without_room_for_all_runs_the_worst_instances_and_best_seeds_stay(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "ROOM", 1600)
    rows = [row("a", f"p{i}", 1010 + i - seed, seed) for i in range(10) for seed in (1, 2)]
    (held,) = chapter_of(tmp_path, rows).sections["Routes"]
    assert [name for name, _ in held.instances] == ["p7", "p8", "p9"]
    kept = json.loads(held.instances[0][1])["runs"]
    assert [(run["seed"], run["routes"]) for run in kept] == [("2", [[1]]), ("1", None)]
    assert "3 of the 10 instances" in held.note
    assert "best 1 run" in held.note


def test_a_long_trace_keeps_both_ends_and_nothing_that_came_too_late(tmp_path):
    trace = [(k / 10, 1100 - k) for k in range(101)] + [(12, 900)]
    (held,) = chapter_of(tmp_path, [row("a", "p", 1000, trace=trace)]).sections["Routes"]
    (run,) = json.loads(held.instances[0][1])["runs"]
    assert len(run["gaps"]) == 40
    assert (run["gaps"][0], run["gaps"][-1]) == (10, 0)
