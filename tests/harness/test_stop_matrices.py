"""The road matrix of a table of stops."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import routelab
from routelab import InputError
from tests.harness.four_stops import BARE, LABELLED, MATRIX, read
from tests.harness.four_stops import folder as folder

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
