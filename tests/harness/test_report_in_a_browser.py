"""The report in Chromium, opened as a file with the network off."""

import csv
import os
import re
import shutil
import subprocess
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

import routelab
from routelab.harness.reporting import runs
from routelab.harness.system.console import printable
from tests.harness.made_up import NASTY, row, store

pytestmark = pytest.mark.slow

MARKUP = "<img src=x onerror=alert(1)>&amp;"
NAMES = [*NASTY, MARKUP]
SOLVERS = [f"mine:alpha={k},removed=15" for k in range(16)]
INSTANCES = "Mean cost, best cost"
SUMMARY = "Mean and best gap"


def program(name):
    if not (path := shutil.which(name)):
        assert not os.environ.get("CI")
        pytest.skip(f"{name} is not on the path")
    return path


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=flags)


@contextmanager
def opened(browser, report, width=1100):
    """Fails on any error or warning of a script, any dialog, and any request."""
    faults = []
    with browser.new_context(offline=True, viewport={"width": width, "height": 800}) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", faults.append)
        page.on("dialog", faults.append)
        page.on("request", lambda r: r.url.startswith(("file:", "blob:")) or faults.append(r))
        page.goto(report.as_uri())
        settle(page)
        yield page
    assert not faults


def settle(page):
    page.wait_for_selector("body[aria-busy=false]", timeout=120_000)


def section(page, title):
    return page.locator("section", has=page.locator("h3", has_text=title))


def column(table, number):
    return table.locator(f".on-screen tbody td:nth-child({number})").all_text_contents()


def saved(page, place, label):
    with page.expect_download() as download:
        place.get_by_role("button", name=label, exact=True).first.click()
    return download.value.path().read_bytes()


def switch_off(page, solver):
    page.get_by_role("checkbox", name=solver, exact=True).uncheck()
    settle(page)


@pytest.fixture(scope="module")
def nasty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nasty")
    rows = [
        row(name, f"{MARKUP}{i}", 1010 + 10 * k + i, trace=[(0.05, 1200), (3, 1010 + 10 * k + i)])
        for k, name in enumerate(NAMES)
        for i in range(12)
    ]
    return routelab.report(store(folder, rows), folder / "report.html")


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Sixteen solvers. The last is poor, and the one before it failed once."""
    folder = tmp_path_factory.mktemp("crowded")
    costs = {(k, i): 55539 + 100 * k + i for k in range(16) for i in range(70)}
    costs |= {(15, i): 200_000 for i in range(70)} | {(14, 3): None}
    rows = [
        row(SOLVERS[k], f"X-n{i}", cost, trace=cost and [(0.05, cost)], reference_cost=55539.0)
        for (k, i), cost in costs.items()
    ]
    return routelab.report(store(folder, rows), folder / "report.html")


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    """On q, a and b differ in two edges. A paper gives a cost with no routes, trace or time."""
    folder = tmp_path_factory.mktemp("mapped")
    bare = {"routes": None, "trace": None, "seconds": None, "time_limit": None, "budget": "none"}
    rows = []
    for name in "pq":
        rows += [
            row("a", name, 1010, 1, [(1, 1100), (2, 1010)], routes=[[1, 2, 3, 4]]),
            row("a", name, 1040, 2, routes=[[4, 3, 2, 1]]),
            row("b", name, 1020, 1, [(5, 1020)], routes=[[1, 3, 2, 4]], trace_from=5.0),
            row("b", name, None, 2, routes=None),
            row("paper", name, 1005) | bare,
        ]
    places = {"x": [0, 0, 1, 2, 2], "y": [0, 1, 2, 2, 0], "reference_routes": [[1, 2], [3, 4]]}
    store(folder, [row("a", "q", 1000) | places], "places")
    return routelab.report(store(folder, rows), folder / "report.html")


def test_names_stay_text_in_tables_figures_searches_and_files(browser, nasty):
    names = list(map(printable, NAMES))
    with opened(browser, nasty) as page:
        assert column(section(page, SUMMARY), 1) == names
        legend = section(page, "Performance profile").locator(".role-legend-label text")
        assert legend.all_text_contents() == names
        table = section(page, INSTANCES)
        assert set(table.locator("th.group").all_text_contents()) == set(names)
        table.get_by_role("searchbox").fill("&amp;11")
        assert column(table, 1) == [f"{MARKUP}11"]
        section(page, "Gap against size").locator(".mark-symbol.role-mark path").last.hover()
        assert MARKUP in page.locator("#vg-tooltip-element").inner_text()
        assert page.locator("img").count() == 0
        rows = list(csv.reader(saved(page, section(page, SUMMARY), "CSV").decode().splitlines()))
        assert [each[0] for each in rows[1:]] == ["'=1+1", *names[1:]]
        assert float(rows[1][2]) == 1.55


def test_a_switch_hides_a_solver_everywhere_and_says_what_still_counts_it(browser, crowded):
    with opened(browser, crowded) as page:
        results = page.locator("section", has_not=page.locator("h3:text-is('Instances')"))
        places = results.locator(".on-screen, .chart, .side select")
        before = places.all_text_contents()
        switch_off(page, SOLVERS[0])
        assert sum(SOLVERS[0] in text for text in before) > 10
        assert not any(SOLVERS[0] in text for text in places.all_text_contents())
        assert column(section(page, "For each parameter"), 4) == list(map(str, range(1, 16)))
        assert "still count all 16 solvers" in page.get_by_role("status").first.inner_text()
        table = section(page, INSTANCES)
        assert SOLVERS[0].encode() not in saved(page, table, "CSV")
        assert table.locator("tbody tr").first.locator("td").count() == 3 + 15 * 3
        page.get_by_role("checkbox", name=SOLVERS[0]).check()
        settle(page)
        assert places.all_text_contents()[:5] == before[:5]


def test_sorting_and_searching_reach_every_row_and_missing_values_come_last(
    browser, tmp_path, monkeypatch
):
    monkeypatch.setattr(runs, "ROOM", 8000)
    costs = {f"p{i:04}": 1010 for i in range(1200)} | {"p1150": 1900, "p1100": 999, "p0005": None}
    store(tmp_path, [row("a", name, cost) for name, cost in costs.items()])
    with opened(browser, routelab.report(tmp_path, tmp_path / "report.html")) as page:
        table = section(page, INSTANCES)
        assert "Rows 1 to 25 of 1,200" in table.inner_text()
        for first in ("p1100", "p1150"):
            table.locator("th").get_by_text("Mean", exact=True).click()
            table.locator("tbody tr").first.get_by_text(first).wait_for()
        assert saved(page, table, "CSV").decode().splitlines()[-1].startswith('"p0005"')
        table.locator("tbody button").first.click()
        settle(page)
        assert page.locator(".facts").first.inner_text().startswith("Cost 1900")
        table.get_by_role("searchbox").fill("p1199")
        assert column(table, 1) == ["p1199"]
        table.locator("tbody button").first.click()
        settle(page)
        assert "The runs on p1199 are left out" in page.locator(".missing").inner_text()
        assert not page.locator(".opened").is_visible()


def test_a_cell_opens_its_run_beside_another_with_the_differing_edges_marked(browser, mapped):
    with opened(browser, mapped) as page:
        section(page, INSTANCES).locator("tbody tr").nth(1).get_by_text("1020").click()
        settle(page)
        first, second = page.locator(".side").all()
        assert page.locator(".instance").input_value() == "q"
        assert "Cost 1020, gap 2.000%" in first.inner_text()
        assert "does not say what it had before 5 s" in first.inner_text()
        assert "share 3 edges" in page.locator(".difference").inner_text()
        assert first.locator('line[stroke="#0072B2"]').count() == 2
        assert second.locator('line[stroke="#D55E00"]').count() == 2
        assert page.locator(".trace .mark-line path").count() == 2
        assert saved(page, first, ".sol") == b"Route #1: 1 3 2 4\nCost 1020\n"
        assert saved(page, first, "PNG").startswith(b"\x89PNG")

        for choice, words in [
            ("a, seed 2: 1040", "share 5 edges"),  # the same route, driven backwards
            ("The instance's .sol file: 1000", "Only the first has 2, and only the second 1"),
            ("b, seed 2: no solution", "No feasible solution in time"),
            ("paper, seed 1: 1005", "No routes are stored"),
        ]:
            first.locator("select").select_option(label=choice)
            settle(page)
            assert words in page.locator(".opened").inner_text()
        assert first.locator("svg").count() == 0
        assert page.locator(".trace .role-legend-label").all_text_contents() == ["a, seed 1"]


def test_on_asymmetric_distances_edges_have_arrows_and_differ_when_reversed(browser, tmp_path):
    rows = [row("a", "q", 1010, routes=[[1, 2, 3]]), row("b", "q", 1020, routes=[[3, 2, 1]])]
    places = {"x": [0, 0, 1, 1], "y": [0, 1, 1, 0], "directed": True}
    store(tmp_path, [row("a", "q", 1000) | places], "places")
    with opened(browser, routelab.report(store(tmp_path, rows), tmp_path / "r.html")) as page:
        section(page, INSTANCES).get_by_text("1010").first.click()
        settle(page)
        assert "share 0 edges" in page.locator(".difference").inner_text()
        arrows = page.locator(".side").first.locator('path[fill="#0072B2"]').all()
        turns = [
            re.findall(r"rotate\((.*)\)", arrow.get_attribute("transform")) for arrow in arrows
        ]
        assert turns == [[], ["90"], ["180"], ["-90"]]  # north, east, south, west


def test_figures_and_tables_can_be_taken_away(browser, mapped):
    with opened(browser, mapped) as page:
        switch_off(page, "paper")
        figure = saved(page, section(page, "Critical-difference"), "SVG").decode()
        assert ">a</text>" in figure
        assert "paper" not in figure
        assert rb"\begin{tabular}" in saved(page, section(page, SUMMARY), "LaTeX")


def test_chapters_of_odd_results_draw_and_switch_by_themselves(browser, tmp_path):
    sweep = [row("m", "p", 1020 - n, model="m", l=n, task_id=f"t{n}") for n in (1, 2, 5)]
    store(tmp_path, sweep, "sublists")
    store(tmp_path / "failed", [row("a", "p", None, reference_cost=None), row("b", "q", None)])
    limits = {"budget": "1s", "time_limit": 1.0, "seconds": 1.0, "trace": [(0.5, 990)]}
    store(tmp_path / "limits", [row("a", "p", 990, **limits), row("a", "p", 980)])
    store(tmp_path / "limits", [row("hgs-gnn", "p", 1000, trace=[(1, 1000)])])
    with opened(browser, routelab.report(tmp_path, tmp_path / "report.html")) as page:
        _, failed, limits = page.locator("article").all()
        assert page.locator("figure svg").count() == page.locator("figure").count()
        assert section(page, "SubLists with").locator(".mark-line path").count() == 1
        limits.get_by_role("checkbox", name="a", exact=True).uncheck()
        settle(page)
        assert column(limits.locator("section").first, 1) == ["hgs-gnn"]
        assert column(failed.locator("section").first, 2) == ["a", "b"]
        assert limits.get_by_role("checkbox", name="hgs-gnn").is_disabled()


def test_a_narrow_screen_shows_the_gap_readable_figures_and_the_instance(browser, crowded):
    with opened(browser, crowded, width=400) as page:
        assert page.evaluate("document.documentElement.scrollWidth") == 400
        gap = section(page, SUMMARY).locator("tbody td:nth-child(3)").first.bounding_box()
        assert gap["x"] + gap["width"] < 400

        figure = section(page, "Mean gap over time")
        assert figure.locator(".role-axis-label text").first.bounding_box()["height"] >= 11
        plot = figure.locator("path.background").first.bounding_box()
        assert plot["width"] > 280
        assert plot["height"] > 280
        lines = [line.bounding_box() for line in figure.locator(".mark-line path").all()]
        assert len(lines) == 16
        assert min(line["y"] + line["height"] for line in lines) > plot["y"]

        table = section(page, INSTANCES)
        assert table.get_by_text("Scroll sideways").is_visible()
        table.locator(".scroller").evaluate("scroller => { scroller.scrollLeft = 2000; }")
        assert 0 <= table.locator("tbody td").first.bounding_box()["x"] < 20


def test_on_paper_every_solver_and_digit_is_there_under_its_header(browser, crowded, tmp_path):
    with opened(browser, crowded) as page:
        page.pdf(path=tmp_path / "report.pdf", format="A4")
    command = [program("pdftotext"), "-layout", tmp_path / "report.pdf", "-"]
    sheets = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split("\f")
    row_start = re.compile(r"^ *X-n(\d+) +100 +55539 (.*)", re.MULTILINE)
    printed = {}
    for sheet in filter(row_start.search, sheets):
        assert "Gap (%)" in sheet[: row_start.search(sheet).start()]
        for number, rest in row_start.findall(sheet):
            printed.setdefault(int(number), []).extend(rest.split())
    assert {number: len(cells) for number, cells in printed.items()} == dict.fromkeys(range(70), 48)
    costs = [55539 + 100 * k + 69 for k in range(15)] + [200_000]
    assert sorted(map(float, printed[69][1::3])) == costs
