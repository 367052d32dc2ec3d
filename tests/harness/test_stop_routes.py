"""Routes by the ids of their stops: files, commands and experiments."""

import json
from pathlib import Path

import numpy as np
import pytest

import routelab
from routelab import InputError
from tests.harness import users
from tests.harness.four_stops import BARE, LABELLED, ROUTES, STOPS, read, rows_of
from tests.harness.four_stops import folder as folder
from tests.support import INPUTS, cli


def test_the_routes_have_ids_order_load_and_distance():
    routelab.save_solution("r.csv", read(matrix=BARE), ROUTES)
    assert [list(row.values())[:6] for row in rows_of("r.csv")[:4]] == [
        ["1", "0", "Köln", "0", "0", "0"],
        ["1", "1", "'=A1", "2.5", "2.5", "20"],
        ["1", "2", "007", "1200", "1202.5", "42"],
        ["1", "3", "Köln", "0", "1202.5", "53"],
    ]
    assert ',"007",' in Path("r.csv").read_text()


@pytest.mark.parametrize("name", ["r.csv", "r.geojson", "r.sol"])
@pytest.mark.parametrize("matrix", [None, BARE])
def test_what_is_written_checks_out_and_starts_a_search(name, matrix):
    stops = read(matrix=matrix)
    routelab.save_solution(name, stops, ROUTES)
    verdict = routelab.check(stops, name)
    assert (verdict.routes, verdict.faults) == (ROUTES, ())
    assert routelab.solve(stops, lambda _, initial: initial, initial=name).routes == ROUTES


def test_routes_come_back_from_a_spreadsheet_and_faults_name_the_stops():
    stops = read(matrix=BARE)
    Path("r.csv").write_text("Plan\nid;order;route;driver\n7;2;1;Al\n#4;1;2;Bo\n=A1;1;1;Al\n")
    assert routelab.check(stops, "r.csv").routes == ROUTES
    Path("r.csv").write_text("route,id\n2,007\n2,=A1\n3,#4\n")
    (fault,) = routelab.check(stops, "r.csv").faults
    assert fault == "route 2 goes from stop '007' to stop '=A1', where there is no road"
    Path("r.csv").write_text("route,id\n1,007\n1,B2\n")
    with pytest.raises(InputError, match=r"r\.csv: line 3: 'B2' is not one of the stops"):
        routelab.check(stops, "r.csv")


@pytest.mark.parametrize("matrix", [None, "0,1,1\n1,0,1\n1,1,0"])
def test_the_date_line_tears_neither_the_geojson_nor_the_plot(matrix):
    stops = read("id,lat,lon,demand\nD,-17,179.5,0\nA,-16,-179.5,1\nB,-18,179,1\n", matrix)
    routelab.save_solution("r.geojson", stops, [[1, 2]])
    parts = json.loads(Path("r.geojson").read_text())["features"][0]["geometry"]["coordinates"]
    assert parts[0] == [[179.5, -17], [180, -16.5]]
    assert [np.ptp(part, axis=0)[0] for part in parts] == [0.5, 0.5, 1]
    east, north = routelab.plot(stops, [[1, 2]]).axes[0].lines[0].get_xydata()[0]
    assert (east, north) == pytest.approx([107_000, 111_000], rel=0.01)


def test_only_routes_that_are_no_better_and_hold_nothing_else_are_replaced():
    stops = read(matrix=BARE)
    alone = [[1], [2], [3]]
    for name in ("r.csv", "r.geojson"):
        routelab.save_solution(name, stops, alone)
        assert routelab.save_solution(name, stops, ROUTES).name == name
        assert routelab.save_solution(name, stops, alone).name == name.replace(".", ".1586.5.")
    noted = Path("r.1586.5.csv").read_text().replace("\n", ",driver\n")
    Path("noted.csv").write_text(noted)
    assert routelab.save_solution("noted.csv", stops, ROUTES).name == "noted.96.csv"
    assert Path("noted.csv").read_text() == noted


SOLVE = ("solve", "stops.csv", "--capacity", 1500, "--solver", "my.py:solve")


def test_the_commands_speak_in_ids():
    users.write(Path("my.py"), f"def solve(instance): return {ROUTES}")
    done = cli(*SOLVE, "--out", "r.csv")
    assert done.stdout == Path("r.csv").read_text(encoding="utf-8-sig")
    assert "great-circle distances in metres" in done.stderr
    result = json.loads(cli(*SOLVE, "--matrix", "road.csv", "--json").stdout)
    assert (result["cost"], result["ids"]) == (96, [["=A1", "007"], ["#4"]])
    checked = cli("check", "stops.csv", "r.csv", "--capacity", 1200, code=1)
    assert "route 1 has load 1202.5" in checked.stdout


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("r.xlsx", "is a .sol, .csv or .geojson file"),
        ("stops.csv", "overwrite the input"),
        ("road.csv", "overwrite the input"),
        ("other.csv", "this file exists"),
    ],
)
def test_a_bad_output_is_refused_before_the_search(out, cause):
    users.write(Path("my.py"), "open('searched', 'w')")
    Path("other.csv").write_text(STOPS)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in cli(*SOLVE, "--matrix", "road.csv", "--out", out, code=2).stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_settings_are_never_ignored_or_guessed():
    with pytest.raises(InputError, match="needs --capacity"):
        routelab.read_stops("stops.csv")
    with pytest.raises(InputError, match="--capacity is only for a table"):
        routelab.read_stops(INPUTS / "plain.vrp", 5)
    with pytest.raises(InputError, match="capacity is given twice"):
        routelab.read_stops("stops.csv:capacity=1500", 1600)
    with pytest.raises(InputError, match="did you mean 'capacity'"):
        routelab.read_stops("stops.csv:capacty=1500")
    with pytest.raises(InputError, match=r"for tables of stops, write '\*\.csv'"):
        routelab.read_instances(".")
    with pytest.raises(InputError, match="GeoJSON needs"):
        routelab.save_solution("r.geojson", INPUTS / "six.vrp", [[2, 1, 6], [3, 4, 5]])


def test_a_source_of_one_instance_goes_wherever_a_file_does(data):
    assert routelab.check("X-n101-k25", data / "X" / "X-n101-k25.sol").cost == 27591
    assert routelab.check("stops.csv:capacity=1500,matrix=road.csv", ROUTES).cost == 96
    assert routelab.read_instance("roads:customers=5").customers == 5
    with pytest.raises(InputError, match="these are 10 instances"):
        routelab.solve("X:panel")


@pytest.mark.parametrize(
    "keys",
    [
        'instances = ["stops.csv"]\ncapacity = 1500\nmatrix = "../road.csv"',
        'instances = ["*.csv:capacity=1500,matrix=../road.csv,customers=3[:1]"]',
    ],
)
def test_an_experiment_finds_its_tables_and_reruns_on_an_edited_matrix(keys):
    users.write(Path("study/stops.csv"), STOPS)
    users.write(Path("study/my.py"), f"def solve(instance): return {ROUTES}")
    users.write(Path("study/e.toml"), f'{keys}\nsolvers = ["my.py:solve"]')

    def computed(path="study/e.toml"):
        return routelab.run(routelab.read_experiment(path), "results", routelab.Cluster(1)).computed

    assert computed() == 1
    Path("again.toml").write_text(routelab.experiment_file("results"))
    assert computed("again.toml") == 0
    Path("road.csv").write_text(LABELLED.replace("22", "25"))
    assert computed() == 1
    assert [row["cost"] for row in users.stored(Path())] == [96, 99]


def run_on_the_table(**settings):
    users.write(Path("my.py"), f"def solve(instance): return {ROUTES}")
    users.run(Path(), ["my.py:solve"], instances="stops.csv", capacity=1500, **settings)


def test_a_table_alone_selects_its_runs():
    run_on_the_table(matrix="road.csv")
    Path("other.csv").write_text(STOPS)
    for source in ("stops.csv", "./st*.csv", "stops.csv:capacity=1500,matrix=road.csv"):
        assert len(routelab.table("summary", instances=source).rows) == 1
    with pytest.raises(InputError, match="hold none of those"):
        routelab.table("summary", instances="other.csv")


def test_an_export_has_the_ids_that_the_table_last_had():
    for attempt, name in enumerate(["007", "Bonn", "007"]):
        Path("stops.csv").write_text(STOPS.replace("007", name))
        run_on_the_table()
        _, listed = routelab.export(f"best{attempt}")
        assert [row["id"] for row in rows_of(listed)[:4]] == ["Köln", "'=A1", name, "Köln"]
    assert routelab.check(read(), listed).routes == ROUTES


@pytest.mark.parametrize("source", ["plan.csv", "plan.geojson", "best"])
def test_routes_by_id_are_imported(source):
    run_on_the_table(matrix="road.csv")
    routelab.export("best")
    for name in ("plan.csv", "plan.geojson"):
        routelab.save_solution(name, read(matrix=BARE), ROUTES)
    routelab.import_results(source, "planner", "stops.csv", capacity=1500, matrix="road.csv")
    summary = "select count(*), count(distinct instance_id), max(cost) from runs"
    assert routelab.query(summary).fetchall() == [(2, 1, 96)]
