"""Tables as people see them: words, groups of columns, digits and pages."""

import os
import re
import shutil
import subprocess

import pytest

import routelab
from routelab import InputError
from routelab.harness.results.tables import table_names
from tests.harness.made_up import NASTY, row, store
from tests.support import cli


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    costs = {"mine:alpha=0.5": {"p": (1010, 1021), "q": (1040, 1040)}}
    costs["theirs"] = {"p": (1000, 1040), "q": (1020, 1020)}
    rows = [
        row(solver, instance, cost, seed)
        for solver, by_instance in costs.items()
        for instance, by_seed in by_instance.items()
        for seed, cost in enumerate(by_seed, 1)
    ]
    return store(tmp_path_factory.mktemp("printing"), rows)


def test_the_main_table_has_a_group_for_each_solver_and_a_row_of_means(folder):
    assert routelab.render(routelab.table("instances", folder)).splitlines() == [
        "                               mine:alpha=0.5             theirs",
        "Instance    n  Best known    Mean  Best  Gap (%)    Mean  Best  Gap (%)",
        "--------  ---  ----------  ------  ----  -------  ------  ----  -------",
        "p         100        1000  1015.5  1010    1.550  1020.0  1000    2.000",
        "q         100        1000  1040.0  1040    4.000  1020.0  1020    2.000",
        "--------  ---  ----------  ------  ----  -------  ------  ----  -------",
        "Mean                 1000  1027.8  1025    2.775  1020.0  1010    2.000",
    ]


def test_csv_keeps_its_names_and_has_no_closing_row(folder):
    header, *rows = routelab.render(routelab.table("instances", folder), "csv").splitlines()
    assert header.startswith("instance,customers,reference,gap_to,mine:alpha=0.5_mean,")
    assert header.endswith(",theirs_mean,theirs_best,theirs_gap")
    assert len(rows) == 2


def test_columns_and_digits_are_chosen_and_the_best_is_bold(folder):
    flags = ["--columns", "instance,gap,seconds", "--digits", 1, "--format", "latex"]
    latex = cli("table", "instances", "--results", folder, *flags).stdout
    assert r"\multicolumn{2}{c}{mine:alpha=0.5} & \multicolumn{2}{c}{theirs} \\" in latex
    assert r"\cmidrule(lr){2-3} \cmidrule(lr){4-5}" in latex
    assert r"q & 4.0 & 10.0 & \textbf{2.0} & 10.0 \\" in latex
    assert r"Mean & 2.8 & 10.0 & \textbf{2.0} & 10.0 \\" in latex
    chosen = routelab.table("summary", folder, columns=["mean_gap", "solver"], digits=5)
    assert routelab.render(chosen).splitlines()[2].split() == ["2.00000", "theirs"]
    with pytest.raises(InputError, match="did you mean 'seconds'"):
        routelab.table("instances", folder, columns="gap,second")
    with pytest.raises(InputError, match="0 to 6 digits"):
        routelab.table("instances", folder, digits=-1)


def test_costs_on_the_unit_square_keep_their_digits(tmp_path):
    costs = {"a": 15.56341, "b": 15.56402}
    store(tmp_path, [row(name, "p", cost, reference_cost=None) for name, cost in costs.items()])
    (found,) = routelab.table("instances", tmp_path).to_dicts()
    assert (found["a_mean"], found["b_best"]) == (15.5634, 15.564)
    text = routelab.render(routelab.table("instances", tmp_path, cost_digits=5))
    assert re.search(r"Best found.*\n.*\np +100 +15.56341 .* 15.56402 ", text)


def test_no_mean_hides_a_failure_or_mixes_blocks(tmp_path):
    store(tmp_path, [row("a", "p", 1010), row("a", "q", None)])
    table = routelab.table("instances", tmp_path, columns="instance,mean,gap")
    assert table.closing == ("Mean", None, 50.5)
    store(tmp_path, [row("b", "p", 1020)])
    assert routelab.table("instances", tmp_path).closing is None
    assert routelab.table("summary", tmp_path, columns="solver").columns == ["block", "solver"]


def test_a_wide_table_comes_in_parts_that_each_name_the_instances(folder):
    parts = routelab.render(routelab.table("instances", folder), width=60).split("\n\n")
    assert [part.split()[:2] for part in parts] == [
        ["mine:alpha=0.5", "Instance"],
        ["theirs", "Instance"],
    ]


def test_our_headings_are_words_and_a_users_stay_as_they_are(folder, tmp_path):
    for name in table_names():
        table = routelab.table(name, folder)
        assert not any("_" in heading.words for heading in table.headings.values())
    assert routelab.render(routelab.table("pairs", folder)).split("\n")[0].endswith("Corrected p")
    (path := tmp_path / "mine.sql").write_text("select 1 as gap, 2 as my_name")
    assert routelab.render(routelab.table(path, folder)).split()[:2] == ["gap", "my_name"]


@pytest.mark.slow
def test_pdflatex_sets_every_table_and_the_main_one_fits_its_pages(tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        assert not os.environ.get("CI")
        pytest.skip("pdflatex or pdftotext is not on the path")
    solvers = [*NASTY, "[1]:a_long_parameter=0.001,another_one=weights/run-17.safetensors"]
    rows = [
        row(solver, f"[*]X-n{100 + i}", 55539 + 7 * k + i - 3, reference_cost=55539.0)
        for k, solver in enumerate(solvers)
        for i in range(90)
    ]
    store(tmp_path, [*rows, row("=1+1", "[*]X-n100", None, finished=rows[0]["finished"].min)])

    def compiled(*names):
        tables = [routelab.render(routelab.table(name, tmp_path), "latex") for name in names]
        preamble = r"""\documentclass[a4paper]{article}
            \usepackage[textwidth=16cm]{geometry}\usepackage{booktabs,longtable}
            \setlength{\parindent}{0pt}\begin{document}"""
        (tmp_path / "t.tex").write_text("\n\n".join([preamble, *tables, r"\end{document}"]))
        for _ in range(2):  # longtable settles its widths in the second pass
            command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "t.tex"]
            done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
            assert done.returncode == 0, done.stdout[-2000:]
        return done.stdout

    compiled(*table_names())
    assert "Overfull" not in compiled("instances")
    text = subprocess.check_output(["pdftotext", "-layout", tmp_path / "t.pdf", "-"], text=True)
    pages = [page for page in text.split("\f") if "X-n" in page]
    assert len(pages) > 3
    assert all("Best known" in page for page in pages)
    assert len(re.findall(r"X-n189 .*", text)) == len(re.findall(r"^ *Mean ", text, re.MULTILINE))
    assert str(55539 + 7 * 6 + 89 - 3) in text
