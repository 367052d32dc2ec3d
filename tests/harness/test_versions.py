import re
import shutil

import routelab
from tests.harness.made_up import ask_for, row, store, table
from tests.support import ROOT, cli


def gaps(folder, **selection):
    summary = routelab.table("summary", folder, **selection)
    return {found["solver"]: found["mean_gap"] for found in summary.to_dicts()}


def test_tables_show_the_version_that_was_asked_for_last(tmp_path):
    store(tmp_path, [row("a", "p", 1010), row("b", "p", 1050)])
    store(tmp_path, [row("a", "p", 1020, version="v2")])
    assert gaps(tmp_path) == {"a": 2, "b": 5}
    assert "--all-versions" in " ".join(routelab.table("summary", tmp_path).notes)

    ask_for(tmp_path, "a", "v1")
    ask_for(tmp_path, "a", "never ran")
    assert gaps(tmp_path) == {"a": 1, "b": 5}
    assert gaps(tmp_path, all_versions=True) == {"a #v1": 1, "a #v2": 2, "b": 5}
    assert routelab.query("select count(*) from runs", tmp_path).fetchall() == [(3,)]


def test_format_1_has_the_newer_columns_as_null_alone_or_mixed(tmp_path):
    folder = shutil.copytree(ROOT / "tests/formats/1", tmp_path / "1")
    sql = "select count(*), count(waited_seconds), count(trace_from), count(timeout) from runs"
    assert routelab.query(sql, folder).fetchall() == [(4, 0, 0, 0)]
    store(folder, [row("a", "p", 1010, waited_seconds=0.5)])
    assert routelab.query(sql, folder).fetchall() == [(5, 1, 0, 0)]
    assert set(gaps(folder)) == {"a", "hgs", "savings"}


def test_the_report_and_the_export_hide_older_versions_too(tmp_path):
    store(tmp_path, [row("a", "p", 1010), row("a", "q", None)])
    store(tmp_path, [row("a", "p", 1020, version="v2")])
    assert not routelab.table("failures", tmp_path).rows
    assert "Hidden: 1 older version of a" in routelab.table("failures", tmp_path).notes[0]
    for flags, cost in [([], 1020), (["--all-versions"], 1010)]:
        cli("export", tmp_path / str(cost), "--results", tmp_path, *flags)
        assert routelab.read_solution(tmp_path / str(cost) / "p.sol").stated_cost == cost
    page = routelab.report(tmp_path, tmp_path / "report.html").read_text()
    assert "a has a mean gap of 2.000%" in page
    assert "v1" not in re.sub(r"<script.*?</script>", "", page, flags=re.DOTALL)


def test_the_sweep_shows_the_model_that_was_asked_for_last(tmp_path):
    def reductions(**selection):
        found = table("sublists-by-l", tmp_path, "model", "l", **selection)
        return {model: r["mean_reduction"] for (model, length), r in found.items() if length == 5}

    for version, cost in [("v1", 990), ("v2", 980)]:
        rows = [
            row("m", "p", found, seed=length, model="m", l=length, version=version)
            for length, found in [(1, 1000), (5, cost)]
        ]
        store(tmp_path, rows, "sublists")
    assert reductions() == {"m": 2}
    ask_for(tmp_path, "m", "v1")
    assert reductions() == {"m": 1}
    assert reductions(all_versions=True) == {"m #v1": 1, "m #v2": 2}
