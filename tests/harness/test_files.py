import csv
import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import routelab
from routelab import InputError
from routelab.harness.instances.catalogue import catalogue
from tests.support import INPUTS, KINDS, cli, random_instance

with (INPUTS / "expected.csv").open() as listing:
    EXPECTED = list(csv.DictReader(listing))
PLAIN = (INPUTS / "plain.vrp").read_text()
FINGERPRINT = routelab.read_instance(INPUTS / "plain.vrp").fingerprint


def read(tmp_path, content):
    path = tmp_path / "x.vrp"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return routelab.read_instance(path)


def slow_if_one_way(case):
    """For the time that its kernels take to compile."""
    return pytest.param(case, marks=pytest.mark.slow if "one-way" in case["file"] else ())


@pytest.mark.parametrize(
    "case", list(map(slow_if_one_way, EXPECTED)), ids=lambda case: case["file"]
)
def test_each_kind_of_file_gives_its_optimum_or_its_refusal(case, tmp_path):
    """With the default solver, whichever the row names."""
    path = INPUTS / case["file"]
    if word := case["error_mentions"]:
        with pytest.raises(InputError, match=f"(?i){path.name}: .*{word}"):
            routelab.solve(path)
        for command in (["solve", path], ["run", "--instances", path, "--solver", "auto"]):
            (line,) = cli(*command, code=2, cwd=tmp_path).stderr.splitlines()
            assert word in line.replace(path.name, "").lower()
    else:
        distances = case["flags"].partition("--distances ")[2] or None
        result = routelab.solve(routelab.read_instance(path, distances), iterations=200)
        assert result.cost == pytest.approx(float(case["optimal_cost"]), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [c for c in EXPECTED if c["optimal_cost"] and "--solver" not in c["flags"]],
    ids=lambda case: case["file"],
)
def test_the_commands_give_each_optimum_with_default_settings(case, tmp_path):
    path = INPUTS / case["file"]
    flags = case["flags"].split()
    optimum = pytest.approx(float(case["optimal_cost"]), abs=1e-6)
    assert json.loads(cli("solve", path, "--json", *flags).stdout)["cost"] == optimum
    flags += ["--solver", "auto", "--iterations", 200, "--workers", 1]
    cli("run", "--instances", path, *flags, cwd=tmp_path)
    assert routelab.query("select cost from runs", tmp_path / "results").fetchall() == [(optimum,)]


@pytest.mark.parametrize(
    "content",
    [
        ("COMMENT : tournée à Liège\n" + PLAIN).encode("cp1252"),
        ("COMMENT : 配送\n" + PLAIN).encode(),
        ("COMMENT : Łódź\n" + PLAIN).encode("cp1250"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("\n", "\r"),
        PLAIN.replace(" : ", " "),
        PLAIN.replace(" ", "\N{NO-BREAK SPACE}"),
        "Monday: the northern round\n2027-01-02\n# a remark\n" + PLAIN + "\nThanks!\n",
        PLAIN.replace("CAPACITY : 15", "CAPACITY : 1.5e1\nDISTANCE : 0"),
        PLAIN.replace("DEPOT_SECTION\n1\n-1\n", ""),
    ],
    ids=range(10),
)
def test_files_as_people_save_them_read_the_same(content, tmp_path):
    assert read(tmp_path, content).fingerprint == FINGERPRINT


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("CAPACITY", "CAPACTY", "line 5: .*did you mean CAPACITY"),
        ("NAME", "MAX_STOPS : 3\nNAME", "line 1: MAX_STOPS is not supported"),
        ("EUC_2D", "GEO", "GEO is not supported"),
        ("CVRP", "VRPB", "VRPB is not supported"),
        ("3 33 94", "3 33,5 94", "line 9: .*with a point"),
        ("3 33 94", "3 33 94 7", "line 9: a row"),
        ("3 33 94", "2 33 94", "line 9: .*once"),
        ("CAPACITY : 15", "CAPACITY : 15\nCAPACITY : 16", "twice"),
        ("CAPACITY : 15", "CAPACITY : 15 000", "one number"),
        ("EOF", "EOF\nVEHICLES : 3", "after EOF"),
    ],
)
def test_mistakes_are_named_with_their_line(old, new, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, PLAIN.replace(old, new))


@pytest.mark.parametrize("entry", ["-5", "nan", "n/a", "1e13"])
@pytest.mark.parametrize("depot", [1, 7])
def test_a_bad_distance_is_named_by_its_row_and_column_in_the_file(entry, depot, tmp_path):
    text = (INPUTS / "acvrp-symmetric.vrp").read_text().replace(" 39 70 82 ", f" 39 {entry} 82 ")
    with pytest.raises(InputError, match="row 3, column 5"):
        read(tmp_path, text.replace("DEPOT_SECTION\n1", f"DEPOT_SECTION\n{depot}"))


def test_the_keys_of_other_programs_set_their_limits():
    assert routelab.read_instance(INPUTS / "salesmen-key.vrp").vehicles == 3
    assert routelab.read_instance(INPUTS / "max-distance-key.vrp").duration_limit == 140


@pytest.mark.parametrize("order", ["ROW", "COL"])
@pytest.mark.parametrize("part", ["UPPER", "LOWER", "UPPER_DIAG", "LOWER_DIAG"])
def test_every_matrix_layout(part, order, tmp_path):
    matrix = random_instance(0, 4, "matrix").matrix / 4
    cells = [(a, b) if order == "ROW" else (b, a) for a in range(5) for b in range(5)]
    kept = [
        matrix[i, j]
        for i, j in cells
        if ("DIAG" in part if i == j else (i < j) == ("UPPER" in part))
    ]
    text = f"DIMENSION: 5\nCAPACITY: 2\nEDGE_WEIGHT_TYPE: EXPLICIT\nEDGE_WEIGHT_FORMAT: {part}_{order}\n"
    text += f"EDGE_WEIGHT_SECTION\n{' '.join(map(str, kept))}\nDEMAND_SECTION\n1 1\n2 1\n3 0\n4 1\n5 0.5\nDEPOT_SECTION\n3\n-1"
    depot_first = [2, 0, 1, 3, 4]
    assert np.array_equal(read(tmp_path, text).matrix, matrix[np.ix_(depot_first, depot_first)])


@pytest.mark.parametrize("kind", [*KINDS, "ceil", "unrounded"])
def test_a_written_instance_reads_back_the_same(kind, tmp_path):
    instance = random_instance(0, 12, kind)
    if convention := {"ceil": "ceil", "unrounded": "exact"}.get(kind):
        instance = routelab.Instance(
            instance.demands,
            instance.capacity,
            coordinates=instance.coordinates,
            distances=convention,
        )
    routelab.write_instance(tmp_path / "x.vrp", instance)
    again = routelab.read_instance(tmp_path / "x.vrp")
    assert (again.fingerprint, again.vehicles) == (instance.fingerprint, instance.vehicles)


JUNK = st.sampled_from(
    [
        "",
        "\n",
        " ",
        "-1",
        "0",
        "1e999",
        "1e11",
        "nan",
        ".",
        ":",
        "#",
        "é",
        "\0",
        "EOF",
        "٣",
        "9" * 30,
        "VEHICLES 1",
    ]
)


@given(
    st.sampled_from(["plain.vrp", "upper-row.vrp", "duration-limit.vrp"]),
    st.lists(st.tuples(st.integers(0, 300), st.integers(0, 12), JUNK), max_size=3),
)
def test_mangled_instances_are_refused_or_solved(tmp_path_factory, name, edits):
    text = (INPUTS / name).read_text()
    for at, size, junk in edits:
        text = text[:at] + junk + text[at + size :]
    try:
        instance = read(tmp_path_factory.mktemp("fuzz"), text)
    except InputError as error:
        assert "x.vrp" in str(error)
    else:
        assert routelab.solve(instance, iterations=30).status in ("ok", "infeasible")


def copy_of(source, path, name="mine"):
    path.write_text(re.sub(r"NAME.*", f"NAME : {name}", source.read_text(), count=1))
    return routelab.read_instance(path)


def test_the_catalogue_knows_every_published_file_by_its_data(data):
    paths = [path for path in data.glob("*/*.vrp") if path.stem.lower() in catalogue()]
    assert len(paths) > 100
    for path in paths:
        assert (
            routelab.read_instance(path).fingerprint == catalogue()[path.stem.lower()].fingerprint
        )
    assert all(known.fingerprint for known in catalogue().values())


@pytest.mark.parametrize(("file", "distances"), [("CMT/CMT6", "exact"), ("F/F-n45-k4", "round")])
def test_a_renamed_copy_keeps_its_convention(file, distances, data, tmp_path):
    assert copy_of(data / f"{file}.vrp", tmp_path / "mine.vrp").distances == distances


def test_data_that_is_published_under_both_conventions_goes_by_its_name(data, tmp_path):
    source = data / "CMT/CMT1.vrp"
    assert copy_of(source, tmp_path / "CMT1.vrp").distances == "exact"
    assert copy_of(source, tmp_path / "mine.vrp", name="CMT1").distances == "exact"
    assert copy_of(source, tmp_path / "mine.vrp").fingerprint == catalogue()["e-n51-k5"].fingerprint


def test_a_published_name_on_other_data_means_nothing(data, tmp_path):
    (tmp_path / "CMT1.vrp").write_text((data / "CMT/CMT1.vrp").read_text().replace("160", "161"))
    assert routelab.read_instance(tmp_path / "CMT1.vrp").distances == "round"
