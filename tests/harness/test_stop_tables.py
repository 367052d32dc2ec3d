"""Tables of stops, as spreadsheets save them."""

import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import routelab
from routelab import InputError
from routelab.harness.instances.numerals import Numerals
from tests.harness.four_stops import IDS, STOPS, read, rows_of
from tests.harness.four_stops import folder as folder
from tests.support import ROOT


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
