import csv

import pytest

import routelab
from routelab import InputError
from routelab.harness.instances.sources import load_cases
from routelab.harness.reporting.verdict import verdicts
from routelab.harness.results.scores import Scores
from tests.harness.made_up import NASTY, column, row, store, table
from tests.support import cli

BASES = {"hgs": 1010, "hgs:a=[1]": 1020, "savings": 1050}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """On instance k, a solver's first seed costs its base plus k, and its second 10 more."""
    rows = [
        row(solver, f"i{k}", base + k + 10 * (seed - 1), seed)
        for solver, base in BASES.items()
        for k in range(7)
        for seed in (1, 2)
    ]
    return store(tmp_path_factory.mktemp("selection"), rows)


@pytest.mark.parametrize(
    ("selection", "gaps"),
    [
        ({"solvers": "hgs"}, {"hgs": 1.8}),
        ({"solvers": "hgs*"}, {"hgs": 1.8, "hgs:a=[1]": 2.8}),
        ({"solvers": ["hgs:a=[1]", "sav*"]}, {"hgs:a=[1]": 2.8, "savings": 5.8}),
        ({"solvers": "hgs", "instances": ["i0", "i[12]"]}, {"hgs": 1.6}),
        ({"solvers": "hgs", "where": "seed = 1 or seed = 9 -- the first"}, {"hgs": 1.3}),
        ({"solvers": "hgs", "baseline": "savings"}, {"hgs": 1.8, "savings": 5.8}),
    ],
)
def test_statistics_are_of_what_is_selected(selection, gaps, folder):
    assert column("summary", folder, "mean_gap", **selection) == gaps


def test_with_a_baseline_the_tests_are_against_it_alone(folder):
    p = 2 / 2**7
    everyone = table("pairs", folder, "solver", "against")
    assert [r["p_holm"] for r in everyone.values()] == pytest.approx([3 * p] * 3, rel=2e-3)
    found = table("pairs", folder, "solver", "against", baseline="savings")
    assert list(found) == [("hgs", "savings"), ("hgs:a=[1]", "savings")]
    assert [r["p_holm"] for r in found.values()] == pytest.approx([2 * p] * 2, rel=2e-3)
    speedups = table("speedup", folder, "solver", "against", baseline="savings")
    assert len(speedups) == 4
    assert column("reduction", folder, "reduction", baseline="hgs")["hgs"] == 0
    (text,) = verdicts(Scores(folder, baseline="savings"))
    assert "savings is significantly behind hgs (1.800%; better on 0, worse on 7) and hgs:a" in text


def test_a_baseline_may_name_one_limit(tmp_path):
    store(tmp_path, [row("a", "p", 1010), row("a", "p", 1005, budget="20s"), row("b", "p", 1020)])
    found = table("pairs", tmp_path, "solver", "against", baseline="a @ 10s")
    assert set(found) == {("a @ 20s", "a @ 10s"), ("a @ 10s", "b")}


def test_a_source_selects_by_data_under_any_convention_and_fleet(tmp_path):
    source = "generated:customers=10,20,count=1"
    (small, large), (exact, _) = load_cases([source]), load_cases([source], "exact", 9)
    rows = [
        row("a", "small", 1010, instance_id=small.id),
        row("a", "exact", 1020, instance_id=exact.id, distances="exact"),
        row("a", small.name, 1030, instance_id=large.id),
    ]
    store(tmp_path, rows)
    found = table("instances", tmp_path, "instance", instances="generated:customers=10")
    assert set(found) == {"small", "exact"}


def test_a_set_is_selected_by_size(data, tmp_path):
    cases = load_cases(["X-n101-k25", "X-n106-k14", "X-n110-k13"])
    store(tmp_path, [row("a", case.name, 30_000, instance_id=case.id) for case in cases])
    found = table("instances", tmp_path, "instance", instances="X:customers=101-105")
    assert set(found) == {"X-n106-k14"}
    assert len(routelab.table("instances", tmp_path, where="\"set\" = 'X'").rows) == 3


def test_a_selection_brings_back_no_older_version_nor_hides_a_retry(tmp_path):
    store(tmp_path, [row("a", "p", 1010), row("a", "q", 1010), row("b", "p", None)])
    store(tmp_path, [row("a", "p", 1020, version="v2"), row("b", "p", 1030)])
    with pytest.raises(InputError, match="--all-versions"):
        routelab.table("summary", tmp_path, instances="q")
    assert column("summary", tmp_path, "failed", solvers="b") == {"b": 1}
    assert "Hidden" not in " ".join(routelab.table("summary", tmp_path, solvers="b").notes)


def test_a_users_own_sql_is_selected_too(folder, tmp_path):
    (path := tmp_path / "mine.sql").write_text(
        "select count(*) from runs join traces using (run_id)"
    )
    mine = routelab.table(path, folder, solvers="savings", where="seed = 1")
    assert mine.rows == [(7,)]
    assert mine.notes == ["Selected: solvers savings; where seed = 1."]


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        ({"solvers": ["hgs", "saving"]}, "did you mean 'savings'"),
        ({"baseline": "hsg"}, "unknown baseline 'hsg'"),
        ({"baseline": "hgs", "where": "solver <> 'hgs'"}, "unknown baseline 'hgs'"),
        ({"instances": "generated:customers=10"}, "hold none of those instances"),
        ({"where": "sed = 1"}, "where sed = 1: .*sed"),
        ({"where": "seed ="}, "where seed =: .*syntax"),
        ({"where": "solver = 1"}, "where solver = 1: .*onver"),
        ({"where": "seed = 3"}, "no run fits"),
    ],
)
def test_a_selection_that_misses_is_refused(selection, message, folder):
    with pytest.raises(InputError, match=message):
        routelab.table("summary", folder, **selection)


def test_the_commands_take_a_selection_and_a_pattern_of_folders(tmp_path):
    for name, cost in [("one", 1010), ("two", 1020), ("three", 1030)]:
        store(tmp_path / "results" / name, [row(name, "p", cost)])
    (tmp_path / "results/report.html").touch()
    flags = ["--results", "results/*", "--solver", "t*", "--instances", "p", "--where", "seed = 1"]
    printed = cli("table", "summary", "--format", "csv", *flags, cwd=tmp_path).stdout
    assert [r["solver"] for r in csv.DictReader(printed.splitlines())] == ["two", "three"]
    cli("report", *flags, "--baseline", "three", cwd=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "2 runs of 2 solvers" in page
    assert "The baseline, three, has a mean gap of 3.000%" in page


def exported(folder):
    """Each listed file's solver, after checking that the file holds the listed cost."""
    listed = list(csv.DictReader((folder / "solutions.csv").read_text().splitlines()))
    for entry in listed:
        stated = routelab.read_solution(folder / entry["file"]).stated_cost
        assert stated == float(entry["cost"])
    assert len(listed) == len(list(folder.rglob("*.sol")))
    return {entry["file"]: entry["solver"] for entry in listed}


def test_an_export_holds_the_chosen_solvers_solutions_and_says_whose(folder, tmp_path):
    (path,) = routelab.export(tmp_path, folder, solvers="savings", instances="i0")
    assert routelab.read_solution(path).stated_cost == 1050
    routelab.export(tmp_path, folder, instances="i1")
    assert exported(tmp_path) == {"i0.sol": "savings", "i1.sol": "hgs"}
    with pytest.raises(InputError, match="exists, with another solution"):
        routelab.export(tmp_path, folder)
    assert len(exported(tmp_path)) == 2

    routelab.export(tmp_path / "all", folder, every_run=True, solvers="hgs", instances="i0")
    assert exported(tmp_path / "all") == {"hgs/i0.seed1.sol": "hgs", "hgs/i0.seed2.sol": "hgs"}


def test_an_export_keeps_a_list_that_is_not_its_own(folder, tmp_path):
    (tmp_path / "solutions.csv").write_text("my,notes\n")
    with pytest.raises(InputError, match="not an export's"):
        routelab.export(tmp_path, folder)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["my,notes\n"]


def test_odd_names_neither_collide_nor_leave_the_folder(tmp_path):
    solvers = [*NASTY, "..", "../up", "a:b", "a/b", "x" * 300]
    rows = [
        row(name, place, 1010 + k) for k, name in enumerate(solvers) for place in ("t/1", "t_1")
    ]
    paths = routelab.export(tmp_path / "out", store(tmp_path, rows), every_run=True)
    assert len(exported(tmp_path / "out")) == len(paths) == len(rows)
