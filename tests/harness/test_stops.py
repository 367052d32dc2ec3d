"""Tables of stops, their matrices, and the routes that are written for them."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import routelab
from routelab import InputError
from routelab.harness.instances.numerals import Numerals
from tests.harness import users
from tests.support import INPUTS, ROOT, cli

STOPS = """\
id,lat,lon,demand
Köln,50.938,6.960,0
007,50.733,7.1,1200
=A1,51.225,6.776,2.5
#4,50.776,6.084,800
"""
IDS = ["Köln", "007", "=A1", "#4"]
MATRIX = [[0, 1500.5, 20, 30], [11, 0, math.inf, 31], [12, 22, 0, math.inf], [13, 23, 33, 0]]
BARE = "0,1500.5,20,30\n11,0,,31\n12,22,0,\n13,23,33,0\n"
LABELLED = ",Köln,007,=A1,#4\nKöln,0,1500.5,20,30\n007,11,0,,31\n=A1,12,22,0,\n#4,13,23,33,0\n"
ROUTES = [[2, 1], [3]]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("stops.csv").write_text(STOPS)
    Path("road.csv").write_text(LABELLED)


def read(text=STOPS, matrix=None, name="m.csv", encoding="utf-8", **settings):
    Path("t.csv").write_text(text, encoding=encoding)
    if matrix is not None:
        Path(name.partition(":")[0]).write_text(matrix)
    return routelab.read_stops("t.csv", 1500, matrix and name, **settings)


def test_degrees_give_great_circle_metres_across_the_date_line():
    stops = read("id,lat,lon,demand\nD,0,179.5,0\nA,0,-179.5,1\nB,1,179.5,1\n")
    assert stops.instance.distances == "great-circle"
    assert stops.instance.distance(0, [1, 2]) == pytest.approx(6_371_008.8 * math.pi / 180)
    with pytest.raises(InputError, match="never rounded"):
        read(distances="round")


SPREADSHEETS = {
    "decimal commas": STOPS.replace(",", ";").replace(".", ","),
    "thousands": STOPS.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
    "english thousands": STOPS.replace("1200", '"1,200"'),
    "tabs": STOPS.replace(",", "\t"),
    "title": "Monday's stops,,,\n,,,\n" + STOPS.replace("\n=", "\n,,,\n\n# later\n="),
    "spellings": STOPS.replace("id,lat,lon,demand", "Stop ID, Latitude ,lng,Demand (kg)"),
    "extra columns": STOPS.replace("\n", ',"a, b",\n').replace('"a, b",', "Notes,time_window", 1),
    "empty depot demand": STOPS.replace("6.960,0", "6.960,"),
    "dash for the depot": STOPS.replace("6.960,0", "6.960,-"),
    "wrapped headings": STOPS.replace("id,lat,lon,demand", '"Stop\nID",lat,lon,"Demand\n(kg)"'),
    "units and totals": STOPS.replace("demand\n", "demand\n,°,°,kg\n") + "Total,,,2002.5\n",
    "degree signs": STOPS.replace("7.1", "7.1°"),
}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("form", SPREADSHEETS)
def test_a_table_as_a_spreadsheet_saves_it_equals_the_clean_one(form, encoding):
    stops = read(SPREADSHEETS[form].replace("\n", "\r\n"), encoding=encoding)
    assert stops.ids == IDS
    assert stops.instance.demands.tolist() == [0, 1200, 2.5, 800]
    assert stops.instance.fingerprint == read().instance.fingerprint


def test_utf_8_is_never_taken_for_another_encoding():
    stops = read("id,x,y,demand\nD,1200.5,10.125,0\nMüller,\N{MINUS SIGN}15.25,2400.75,1250\n")
    assert (stops.ids[1], stops.instance.coordinates[1, 0]) == ("Müller", -15.25)


def test_a_stop_may_be_called_total():
    assert read(STOPS + "Total,50.9,6.9,5\n").ids[-1] == "Total"


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1), st.booleans(), st.booleans())
def test_numbers_are_read_as_their_file_writes_them(thousandths, german, grouped):
    values = [number / 1000 for number in thousandths]
    texts = [f"{value:{',' * grouped}.3f}".removesuffix(".000") for value in [0.5, *values]]
    if german:
        texts = [text.translate(str.maketrans(".,", ",.")) for text in texts]
    numerals = Numerals.shown_by(["\t".join(texts)], "\t")
    assert [numerals.number(text, "") for text in texts[1:]] == values
    quick = numerals.all_at_once(texts[1:])
    assert quick is None or quick.tolist() == values


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("50.733,7.1", "7.1,50.733", "line 3: lat 7.1 and lon 50.733 seem to be swapped"),
        ("50.938,6.960", "6.960,50.938", "line 2: .* swapped"),
        ("50.733,7.1", "151.2,-33.9", "line 3: .* swapped"),
        ("50.733,7.1", "50.733,710", "line 3: .* impossible"),
        ("50.733,7.1", "0,0", "line 3: .* unknown place"),
        ("50.733,7.1", "50,733,7,1", "line 3: there are more cells"),
        ("50.733", "", "line 3: the lat is empty"),
        ("50.733", "50°44'N", "line 3: the lat must be a number of degrees"),
        ("#4", "007", "line 5: the id '007' is already on line 3"),
        ("#4", "", "line 5: the id is empty"),
        ("800", "", "line 5: the demand is empty"),
        ("800", "-1", "not -1 .stop '#4' on line 5"),
        ("800", "1501", "stop '#4' on line 5 has demand 1501, above the capacity 1500"),
        ("6.960,0", "6.960,3", "line 2: the first row is the depot"),
        ("demand", "weight", "line 1: there is no column demand among id, lat, lon, weight"),
        ("id,", "id,latitude,", "lat and latitude both"),
    ],
)
def test_a_bad_table_is_refused_with_its_row(old, new, cause):
    with pytest.raises(InputError, match=f"t.csv: .*{cause}"):
        read(STOPS.replace(old, new))


def test_new_york_swapped_throughout_is_refused_and_the_pole_is_not():
    with pytest.raises(InputError, match=r"line 2: .* swapped"):
        read("id,lat,lon,demand\nD,-74.0,40.7,0\nA,-73.9,40.8,1\n")
    pole = read("id,lat,lon,demand\nD,-89.5,0,0\nA,-89.5,180,1\n").instance
    assert pole.distance(0, 1) == pytest.approx(111_195, abs=1)


def test_the_routes_in_the_manual_check_out():
    page = (ROOT / "docs/roads.md").read_text()
    Path("r.csv").write_text(page[page.index("route,order,id") : page.index("Cost 24700")])
    stops = routelab.read_stops(ROOT / "examples/stops.csv", 50, ROOT / "examples/road.csv")
    verdict = routelab.check(stops, "r.csv")
    assert (verdict.cost, verdict.faults) == (24700, ())


def test_a_number_with_two_readings_is_refused():
    with pytest.raises(InputError, match=r"line 3: the demand 1\.200 can be read in two ways"):
        read("id;x;y;demand\nD;0;0;0\nA;3;4;1.200\n")


def with_column(heading, value="9"):
    return STOPS.replace("\n", f",{value}\n").replace(value, heading, 1)


@pytest.mark.parametrize(
    "heading",
    [
        "tw_start",
        "TimeWindow",
        "Ready time",
        "due_date",
        "latest",
        "Open until",
        "pickup",
        "capacity",
    ],
)
def test_a_constraint_that_is_not_modelled_is_refused_by_name(heading):
    with pytest.raises(InputError, match=f"line 1: the column '{heading}'"):
        read(with_column(heading))


@pytest.mark.parametrize(
    ("headings", "cells"),
    [("Zeitfenster", "08:00 - 12:00"), ("Hours", "9am to 5pm"), ("von,bis", "8:00:00,12:00:00")],
)
def test_times_of_day_give_a_time_window_away_under_any_heading(headings, cells):
    with pytest.raises(InputError, match=f"'{headings[:3]}.* states a time window"):
        read(with_column(headings, cells))
    assert read(with_column("Ordered at", "10:15:30")).ids == IDS


def test_degrees_that_are_called_x_and_y_are_pointed_out(capsys):
    read("id,x,y,demand\nD,0.5,0.5,0\nA,0.1,0.9,1\nB,0.8,0.2,1\n")
    assert not capsys.readouterr().err
    read(STOPS.replace("lat,lon", "Y,X"))
    assert "If they are degrees, name them lon and lat" in capsys.readouterr().err


@pytest.mark.parametrize("heading", ["name", "Address", "Twitter", "weekend", "type", "Postcode"])
def test_another_column_is_only_mentioned(heading, capsys):
    assert read(with_column(heading)).ids == IDS
    assert f"not used: {heading}" in capsys.readouterr().err


def test_a_second_depot_is_refused():
    with pytest.raises(InputError, match="line 3: the column type says 'depot'"):
        read(with_column("type", "depot"))


def test_service_times_count_towards_the_duration_limit(capsys):
    text = "id,x,y,demand,service time (min)\nD,0,0,0,\nA,3,4,1,2\nB,3,4,1,\n"
    stops = read(text, duration_limit=12)
    routelab.save_solution("r.csv", stops, [[1, 2]])
    assert [row["duration"] for row in rows_of("r.csv")] == ["0", "7", "7", "12"]
    with pytest.raises(InputError, match="stop 'A' on line 3 takes 12"):
        read(text, duration_limit=11)
    read(text)
    assert "only count towards a duration limit" in capsys.readouterr().err


MATRICES = {
    "bare": BARE,
    "labelled": LABELLED,
    "title": "Metres,by car,,,\n\n" + LABELLED + ",,,,\nFrom OSRM\n",
    "named corner": "from/to" + LABELLED,
    "no corner": LABELLED[1:],
    "top only": "Köln,007,=A1,#4\n" + BARE,
    "left only": LABELLED.partition("\n")[2],
    "other order": ",#4,=A1,007,Köln\n=A1,,0,22,12\n#4,0,33,23,13\nKöln,30,20,1500.5,0\n007,31,,0,11\n",
    "saved again": LABELLED.replace("007", "7").replace("=A1", "'=A1").replace("Köln", "KÖLN"),
    "remarks": LABELLED.replace("\n", ",checked\n"),
    "positions": ",0,1,2,3\n" + "".join(f"{k},{row}\n" for k, row in enumerate(BARE.split())),
    "decimal commas": LABELLED.replace(",", ";").replace("1500.5", "1.500,5"),
    "any diagonal": ",1500.5,20,30\n11,-,null,31\n12,22,x,NA\n13,23,33,9e99\n",
    "spaces": "0 1.5005e+03  20 30\n11 0 inf 31\n12 22 0 inf\n13 23 33 0\n",
}


@pytest.mark.parametrize("form", MATRICES)
def test_every_form_of_a_matrix(form):
    assert read(matrix=MATRICES[form]).instance.matrix.tolist() == MATRIX


@given(st.permutations(range(4)), st.permutations(range(4)), st.integers(0, 1), st.data())
def test_ids_that_are_numbers_are_told_from_distances(rows, columns, first_id, data):
    cells = data.draw(st.lists(st.integers(1, 5), min_size=16, max_size=16))
    matrix = np.reshape(cells, (4, 4)) * (1 - np.eye(4, dtype=int))
    table = "id,demand\n" + "".join(f"{first_id + k},{min(k, 1)}\n" for k in range(4))
    labelled = [["", *(first_id + j for j in columns)]]
    labelled += [[first_id + i, *matrix[i, list(columns)]] for i in rows]
    for grid in (labelled, matrix):
        text = "\n".join(",".join(map(str, row)) for row in grid)
        assert np.array_equal(read(table, text).instance.matrix, matrix)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        (BARE + "1,2,3,4\n", "line 5: the matrix has 5 rows for 4 stops"),
        ("0,1,2\n1,0,2\n1,2,0\n", "line 3: the matrix has 3 rows for 4 stops"),
        (BARE.replace("12,22,0,", "12,22,0"), "line 3: this row has 3 distances"),
        (BARE.replace("\n", ",9\n"), "line 1: this row has 5 distances"),
        (BARE.replace("31", "-1"), "line 2: the distance to '#4' must be .* not '-1'"),
        (BARE.replace("31", "31 km"), "line 2: the distance to '#4' must be .* not '31 km'"),
        (LABELLED.replace("#4", "#5"), "line 1: the column '#5' is not one of the stops"),
        (LABELLED.replace("\n#4", "\n007"), "line 5: there is a second row for '007'"),
        ("from,to,m\n" + "007,#4,31\n" * 12, "this seems to list pairs of stops"),
        (LABELLED.rpartition("#4")[0], "line 4: the rows end without the stop '#4'"),
    ],
)
def test_a_matrix_that_does_not_fit_is_refused_with_its_row(matrix, cause):
    with pytest.raises(InputError, match=f"m.csv: {cause}"):
        read(matrix=matrix)


def test_the_positions_that_pandas_writes_are_not_taken_for_ids_from_one():
    stops = read("id,demand\n1,0\n2,1\n3,1\n4,1\n", MATRICES["positions"])
    assert stops.instance.matrix.tolist() == MATRIX
    with pytest.raises(InputError, match="the column '3' is not one of the stops"):
        read("id,demand\n0,0\n1,1\n2,1\n4,1\n", MATRICES["positions"])


def test_a_matrix_of_more_stops_is_refused_with_the_one_too_many():
    with pytest.raises(InputError, match="line 4: the row '3' is not one of the stops"):
        read("id,demand\n1,0\n2,1\n", ",1,2,3\n1,0,5,5\n2,6,0,6\n3,7,7,0\n")


def test_an_id_that_a_spreadsheet_has_made_a_number_is_found():
    stops = read("id,x,y,demand\nD,0,0,0\n1e3,1,1,1\n1.50,2,2,1\n")
    Path("r.csv").write_text("route;id\n1;1,5\n1;1,00E+03\n")
    assert routelab.check(stops, "r.csv").routes == [[2, 1]]


def test_the_numbered_edges_of_too_small_a_matrix_are_not_taken_for_distances():
    with pytest.raises(InputError, match="without the stop '3'"):
        read("id,demand\n1,0\n2,1\n3,1\n", ",1,2\n1,0,5\n2,6,0\n")


def osrm(order=range(4), **members):
    rows = [[None if math.isinf(entry) else entry for entry in row] for row in MATRIX]
    places = [{"location": read().degrees[k].tolist(), "distance": 4.2} for k in order]
    return json.dumps({"code": "Ok", "durations": rows, "sources": places} | members)


def test_osrm_says_which_table_it_takes(capsys):
    assert read(matrix=osrm(), name="o.json").instance.matrix.tolist() == MATRIX
    assert "durations, in seconds" in capsys.readouterr().err
    both = osrm(distances=(1 - np.eye(4)).tolist())
    assert read(matrix=both, name="o.json").instance.matrix.max() == 1
    assert "distances, in metres; o.json:durations takes" in capsys.readouterr().err
    assert read(matrix=both, name="o.json:durations").instance.matrix.tolist() == MATRIX
    with pytest.raises(InputError, match="say which"):
        read(matrix=both, name="o.json", duration_limit=9999)


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"order": [0, 2, 1, 3]}, "row 2 of its sources is 59.* km from the stop '007'"),
        ({"code": "TooBig", "message": "Too many"}, "TooBig: Too many"),
        ({"durations": [[0, 1, 2, 3]]}, "1 rows for 4 stops"),
        ({"durations": [[0, 1, 2]] * 4}, "row 1, from 'Köln', has 3 entries"),
        ({"durations": [[0, 1, -2, 3]] * 4}, "row 1, column 3"),
    ],
)
def test_an_answer_of_osrm_that_does_not_fit_is_refused(members, cause):
    with pytest.raises(InputError, match=cause):
        read(matrix=osrm(**members), name="o.json")


def rows_of(path):
    with open(path, encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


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
