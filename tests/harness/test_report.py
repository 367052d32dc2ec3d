import html
import os
import re
import shutil
import subprocess

import pytest

import routelab
from tests.harness.made_up import NASTY, row, store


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
    assert (
        text.index("=1+1 has the lowest mean gap, 1.550%")
        < text.index("significantly ahead")
        < text.index("<table")
    )
    assert not re.search(r"""(src|href)=["'](?!data:|#)""", text)
    assert text.count("<script>") == 1
    assert {path.name for path in page.parent.glob("figures/profile-1.*")} == {
        f"profile-1.{x}" for x in ("pdf", "svg", "png")
    }


@pytest.mark.slow
def test_in_a_browser_images_load_names_are_text_and_tables_sort(page):
    if not (chromium := shutil.which("chromium")):
        assert not os.environ.get("CI")
        pytest.skip("chromium is not on the path")
    probe = """<script>onload = () => {
        const table = document.querySelector("table"), gap = [...table.rows[0].cells].find(c => c.textContent == "Mean gap (%)");
        gap.firstChild.click(); gap.firstChild.click();
        document.title = [...table.tBodies[0].rows].map(r => r.cells[0].textContent).slice(1).join("~")
            + "~" + [...document.images].filter(image => image.naturalWidth).length;
    }</script>"""
    (copy := page.with_name("probed.html")).write_text(page.read_text() + probe)
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update --disable-sync"
    command = [
        chromium,
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={page.parent / 'profile'}",
    ]
    dom = subprocess.run(
        [*command, *["--no-sandbox"] * (os.geteuid() == 0), "--dump-dom", copy.as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert html.unescape(re.search("<title>(.*)</title>", dom)[1]).split("~") == [
        *NASTY[-2::-1],
        "3",
    ]


def test_experiments_in_subfolders_each_get_a_chapter_with_its_figures(tmp_path):
    for name, cost in [("early", 1010), ("late", 1020)]:
        store(tmp_path / "study" / name, [row("hgs-gnn", "p", cost, trace=[(1, cost)])])
    text = routelab.report(tmp_path, tmp_path / "report.html", tmp_path / "figures").read_text()
    places = [text.index(words) for words in ("study/early", "1.000%", "study/late", "2.000%")]
    assert places == sorted(places)
    drawn = {path.name for path in tmp_path.glob("figures/*effort*.pdf")}
    assert drawn == {"study-early-effort-1.pdf", "study-late-effort-1.pdf"}
