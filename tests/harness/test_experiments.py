import json
import shutil
import subprocess
import sys

import pytest

import routelab
from routelab import Cluster, Experiment, InputError
from routelab.harness.execution.tasks import UnfitNodeError
from routelab.harness.registry.resolve import resolve
from routelab.harness.specs.budget import Budget
from routelab.harness.specs.settings import parse_spec
from routelab.harness.system.machine import cpu_model
from tests.support import INPUTS, cli

ONE = Cluster(workers=1)
SMALL = "generated:customers=20,30,count=2"


def rows(sql, folder):
    return routelab.query(sql, folder).fetchall()


def test_the_main_job_through_ray_equals_one_process(tmp_path):
    for name in ("solvers.py", "learning.py"):  # a user's own files must not break the workers
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    solvers = ("savings", "hgs", "hgs-exhaustive:population=4", "auto")
    flags = [
        "--instances",
        SMALL,
        "--seeds",
        2,
        "--iterations",
        8,
        *(x for s in solvers for x in ("--solver", s)),
    ]
    assert cli("run", *flags, "--workers", 2, cwd=tmp_path).stdout == ""
    cli("run", *flags, "--workers", 1, "--results", "alone", cwd=tmp_path)
    sql = "select run_id, cost, routes, iterations, local_searches from runs order by 1"
    assert len(found := rows(sql, tmp_path / "results")) == 32
    assert found == rows(sql, tmp_path / "alone")
    assert len(rows(sql, [tmp_path / "results", tmp_path / "alone"])) == 32

    again = cli("run", *flags, cwd=tmp_path)
    assert "0 new" in again.stderr
    assert "Ray" not in again.stderr
    summary = json.loads(cli("table", "summary", "--format", "json", cwd=tmp_path).stdout)
    assert [(row["runs"], row["gap_to"]) for row in summary] == [(8, "best found")] * 4
    assert summary[-1]["solver"] == "savings"
    ends = "select count(*) from runs join (select run_id, min(cost) as cost from traces group by 1) using (run_id, cost)"
    assert cli("query", ends, "--format", "csv", cwd=tmp_path).stdout.split()[-1] == "32"


def test_only_what_is_missing_runs(tmp_path):
    def computed(**settings):
        return routelab.run(
            Experiment(**{"instances": SMALL, "solvers": "savings"} | settings), tmp_path, ONE
        ).computed

    assert computed() == 4
    assert computed(seeds=2) == 4
    assert computed(seeds=2, solvers=["savings", "sublists:scorer=random,l=3"]) == 8
    assert computed(solvers="sublists: l=3, scorer=random") == 0
    assert computed(distances="exact") == 4


def test_a_toml_file_expands_grids_and_limits_from_its_own_folder(tmp_path):
    (folder := tmp_path / "a [b]").mkdir()
    shutil.copy(INPUTS / "plain.vrp", folder)
    (folder / "x.toml").write_text(
        'instances = "*.vrp"\nseeds = [4, 9]\niterations = [5, 10]\n'
        'solvers = ["savings", {spec = "hgs:elite=1", grid = {population = [2, 3]}, iterations = 7}]'
    )
    assert cli("run", folder / "x.toml", "--dry-run", cwd=tmp_path).stdout.startswith(
        "8 runs, 8 still to do"
    )
    assert not (tmp_path / "results").exists()
    routelab.run(folder / "x.toml", folder, ONE)
    assert rows("select distinct solver, budget from runs order by all", folder) == [
        ("hgs:elite=1,population=2", "7it"), ("hgs:elite=1,population=3", "7it"), ("savings", "10it"), ("savings", "5it"),
    ]  # fmt: skip
    assert [row["value"] for row in routelab.table("parameters", folder).to_dicts()] == ["2", "3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("seed = 3", "did you mean 'seeds'"),
        ("seeds = 0", "seeds"),
        ('seeds = "2"', "without quotes"),
        ("seeds = 9999999999", "seeds"),
        ("time = '5 min'", "neither seconds"),
        ("time = -1", "time"),
        ("time = ", "line 1"),
        ("solvers = 'hsg'", "did you mean 'hgs'"),
        ("solvers = 'hgs:populaton=3'", "did you mean 'population'"),
        ("solvers = 'hgs:population=many'", "integer"),
        ("solvers = 'hgs:population=0'", "from 1"),
        ("solvers = 'sublists:scorer=mpl'", "did you mean 'mlp'"),
        ("solvers = 'sublists:model=x.toml'", "not a routelab model"),
        ("solvers = [{spec = 'hgs', gird = {}}]", "did you mean 'grid'"),
        ("solvers = [{name = 'x', command = ['true', '{instanse}']}]", "did you mean 'instance'"),
        ("solvers = [{name = 'x', command = ['./absent', '{instance}']}]", "not a program"),
        ("instances = 'nowhere/*.vrp'", "no instance file"),
        ("instances = 'X:pannel'", "did you mean 'panel'"),
        ("instances = 'Li'", "routelab fetch Li"),
        ("instances = 'generated:customers=3000000'", "2,000,000"),
    ],
)
def test_a_bad_experiment_is_refused_before_anything_runs(text, message, tmp_path):
    defaults = [
        line for line in (f"instances = '{SMALL}'", "solvers = 'savings'") if line[:7] != text[:7]
    ]
    (tmp_path / "x.toml").write_text("\n".join([text, *defaults]))
    with pytest.raises(InputError, match=message):
        routelab.run(tmp_path / "x.toml", tmp_path / "results", ONE)
    assert not list(tmp_path.rglob("*.parquet"))


def test_specs_and_times_parse():
    assert resolve("hgs:patience=none").params.patience is None
    assert parse_spec("my.py:f:l=1,5,20,scorer=s.py:g") == (
        "my.py:f",
        {"l": "1,5,20", "scorer": "s.py:g"},
    )
    assert [Budget.parse(t).time_limit(100) for t in (10, "10s", "0.024n", " 2.4 n")] == [
        10,
        10,
        2.4,
        240,
    ]


def test_passmark_scales_limits_and_an_unknown_cpu_stops_the_run(tmp_path):
    def run(cpu):
        passmark = {"reference": 1000, "scores": {cpu: 4000}}
        routelab.run(
            Experiment(instances=SMALL, solvers="savings", time=2, passmark=passmark), tmp_path, ONE
        )

    with pytest.raises(UnfitNodeError, match="no PassMark score"):
        run("another CPU")
    run(cpu_model())
    assert rows("select distinct time_limit, budget from runs", tmp_path) == [(0.5, "2s@1000")]


def test_a_node_with_other_code_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("routelab.harness.execution.pools.code_hash", lambda: "edited")
    with pytest.raises(UnfitNodeError, match="not the driver's"):
        routelab.run(Experiment(instances=SMALL, solvers="savings"), tmp_path, ONE)


def test_gaps_follow_the_catalogue_and_a_newer_best_known_cost(data, tmp_path):
    (tmp_path / "A-n32-k5.vrp").write_text((INPUTS / "plain.vrp").read_text())
    sources = [shutil.copy(data / "X/X-n101-k25.vrp", tmp_path), str(tmp_path / "A-n32-k5.vrp")]
    routelab.run(Experiment(instances=sources, solvers=["savings", "sublists"]), tmp_path, ONE)
    sql = "select best_known, gap, cost from runs where solver = 'savings' order by instance"
    borrowed, (known, gap, cost) = rows(sql, tmp_path)
    assert borrowed[:2] == (None, None)
    assert (known, gap) == (27591, pytest.approx(100 * (cost - 27591) / 27591))
    (tmp_path / "best_known.csv").write_text("instance,cost\nX-n101-k25,30000\n")
    assert rows(sql, tmp_path)[1][0] == 30000
    (path,) = routelab.export(tmp_path / "records", tmp_path, records=True)
    assert routelab.check(data / "X/X-n101-k25.vrp", path).cost <= cost


def test_training_instances_are_marked(data, tmp_path):
    routelab.run(
        Experiment(instances=["X-n101-k25", "X-n106-k14"], solvers=["savings", "sublists"]),
        tmp_path,
        ONE,
    )
    assert [row[0] for row in routelab.table("instances", tmp_path).rows] == [
        "X-n101-k25",
        "X-n106-k14 *",
    ]
    assert any(
        "sublists was trained on" in note for note in routelab.table("summary", tmp_path).notes
    )


def test_solve_and_check_through_the_cli(tmp_path):
    (path,) = cli("generate", "--customers", 25, "--demands", "1-10", cwd=tmp_path).stdout.split()
    found = json.loads(
        cli(
            "solve",
            path,
            "--iterations",
            50,
            "--out",
            "x.sol",
            "--plot",
            "x.png",
            "--json",
            cwd=tmp_path,
        ).stdout
    )
    assert found.keys() >= {"cost", "feasible", "routes", "seconds", "iterations", "distances"}
    assert (
        json.loads(cli("check", path, "x.sol", "--json", cwd=tmp_path).stdout)["cost"]
        == found["cost"]
    )
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "vehicles"
        in cli(
            "check", INPUTS / "fleet-limit.vrp", "--vehicles", 1, "x.sol", code=2, cwd=tmp_path
        ).stderr
    )
    assert (
        "not a customer" in cli("check", INPUTS / "plain.vrp", "x.sol", code=1, cwd=tmp_path).stdout
    )
    assert "overwrite" in cli("solve", path, "--out", path, code=2, cwd=tmp_path).stderr
    assert (
        "no feasible"
        in cli("solve", INPUTS / "fleet-limit.vrp", "--solver", "savings", code=1).stderr
    )
    assert "no such results" in cli("table", "summary", code=2, cwd=tmp_path).stderr
    assert "population=25" in cli("solvers").stdout


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "ray"}),
        (["solve", str(INPUTS / "plain.vrp"), "--solver", "learned-savings"], {"ray", "torch"}),
    ],
)
def test_commands_import_only_what_they_need(arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "routelab", *arguments],
        capture_output=True,
        text=True,
        check=True,
    )
    assert not {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & unwanted


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setattr("routelab.harness.system.extras.is_installed", lambda module: False)
    with pytest.raises(InputError, match="pip install 'hygese"):
        routelab.solve(INPUTS / "plain.vrp", "ref-hgs")


def test_a_search_that_can_stop_by_itself_is_planned_for_its_time_limit(tmp_path):
    """Solvers only take turns with those whose runs are expected to last as long."""

    def planned_seconds(spec):
        experiment = Experiment(instances="generated:customers=50", solvers=spec, time=30)
        return routelab.run(experiment, tmp_path, ONE, dry_run=True).work

    assert planned_seconds("hgs:patience=20000") == planned_seconds("hgs") >= 30
    assert planned_seconds("savings") < 1
