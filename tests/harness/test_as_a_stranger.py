"""Installing, and the examples of the docs."""

import ast
import doctest
import importlib
import inspect
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

import routelab
from tests.support import ROOT, ROUTELAB

#: Other tests keep the cores busy, and the manual says to repeat the command then.
AGAIN_IF_DISTURBED = """
routelab() {
    for attempt in $(seq 20); do
        command routelab "$@" 2> messages && return
        grep -q "did not get a core" messages || break
    done
    cat messages >&2 && return 1
}
"""


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)


def sh(script, folder, **environment):
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=1500,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.parametrize(
    "module",
    [
        "routelab.harness.experiments.solving",
        "routelab.harness.instances.checking",
        "routelab.harness.experiments.config",
    ],
)
def test_docstring_examples(module):
    outcome = doctest.testmod(importlib.import_module(module))
    assert outcome.attempted
    assert not outcome.failed


def test_every_public_name_has_its_own_docstring_and_stands_in_the_manual():
    manual = (ROOT / "docs/python.md").read_text()
    for name in routelab.__all__:
        definition = ast.parse(inspect.getsource(getattr(routelab, name))).body[0]
        assert ast.get_docstring(definition), name
        assert f"`{name}`" in manual or f"routelab.{name}" in manual, name


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (path := page.parent / target if target else page).exists(), (page, target)
            if anchor:
                assert re.search(f"(?im)^#+ {anchor.replace('-', '.')}$", path.read_text()), (
                    page,
                    anchor,
                )


def test_cluster_files_fit_rays_schema_and_experiment_files_ours(tmp_path):
    from ray.autoscaler._private.util import fillout_defaults, validate_config

    ours = yaml.safe_load((ROOT / "cluster.yaml").read_text())
    validate_config(fillout_defaults(ours | yaml.safe_load(examples("cluster.md", "yaml")[0])))
    written = [
        *examples("experiments.md", "toml"),
        *examples("cluster.md", "toml"),
        examples("own-solver.md", "toml")[1],
    ]
    for text in [*written, *(path.read_text() for path in ROOT.glob("benchmarks/*.toml"))]:
        (tmp_path / "x.toml").write_text(text)
        experiment = routelab.read_experiment(tmp_path / "x.toml")
        assert experiment.solvers or experiment.passmark


@pytest.mark.slow
def test_the_tutorial_and_the_queries(tmp_path, monkeypatch):
    shutil.copy(ROOT / "examples/my_solver.py", tmp_path)
    printed = sh(
        AGAIN_IF_DISTURBED + examples("own-solver.md", "sh")[0],
        tmp_path,
        PATH=f"{Path(ROUTELAB).parent}:{os.environ['PATH']}",
    )
    assert r"auto & my\_solver.py:solve & 8 & 8" in printed
    assert "auto has the lowest mean gap" in (tmp_path / "report.html").read_text()
    monkeypatch.chdir(tmp_path)
    for database, script in zip(
        (routelab.connect(), duckdb.connect()), examples("results.md", "sql"), strict=True
    ):
        for statement in script.split(";")[:-1]:
            assert database.execute(statement).fetchall() or "create view" in statement


@pytest.mark.slow
@pytest.mark.parametrize("own_ray", [False, True])
def test_the_python_page(own_ray, tmp_path):
    script = examples("python.md", "python")[0]
    if own_ray:
        start = "from routelab.harness.execution.ray_session import ray_session\nsession = ray_session(2, None)\nsession.__enter__()\n"
        script = f"{start}{script}\nimport ray\nassert ray.is_initialized()"
    (tmp_path / "example.py").write_text(script)
    assert "| hgs:population=10" in sh(f"{sys.executable} example.py", tmp_path)


@pytest.mark.slow
def test_a_wheel_from_the_sdist_and_a_git_install_run_the_demo_without_torch_and_write_nothing_there(
    tmp_path,
):
    script = f"""
        unset NUMBA_BOUNDSCHECK
        mkdir source && git -C {ROOT} ls-files -co --exclude-standard -z | tar -C {ROOT} --null -T - -c | tar -C source -x
        git -C source init -q && git -C source add -A && git -C source -c user.name=t -c user.email=t@example.org commit -qm t
        {sys.executable} -m venv env
        (cd source && {sys.executable} -m hatchling build -t sdist -d ..)
        env/bin/pip wheel -q --no-deps routelab-*.tar.gz
        env/bin/pip install -q --no-compile -c {ROOT}/constraints.txt routelab-*.whl
        ! env/bin/python -c 'import torch' 2> /dev/null || exit 1
        ! env/bin/python -c 'import solvers' 2> /dev/null || exit 1
        chmod -R a-w env && touch before
        env/bin/routelab demo --results from-wheel
        test -z "$(find env -newer before -type f -not -name '*.pyc')"
        chmod -R u+w env && env/bin/pip uninstall -qy routelab
        env/bin/pip install -q git+file://{tmp_path}/source
        env/bin/routelab demo --results from-wheel && env/bin/routelab solve "$(env/bin/routelab generate)" --solver hgs-gnn --time 0.2
    """
    assert (
        sh(script, tmp_path, ROUTELAB_CACHE=str(tmp_path / "cache")).count("learned-savings") == 2
    )
    assert (tmp_path / "from-wheel/report.html").stat().st_size > 50_000
