"""A small table of stops with awkward ids, its matrix, and a folder that holds both."""

import csv
import math
from pathlib import Path

import pytest

import routelab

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


def rows_of(path):
    with open(path, encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
