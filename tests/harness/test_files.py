import csv
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import routelab
from routelab import InputError
from routelab.harness.instances.catalogue import catalogue
from routelab.harness.instances.sources import load_cases
from routelab.harness.instances.verify import verify
from tests.support import INPUTS, KINDS, cli, random_instance

with (INPUTS / "expected.csv").open() as listing:
    EXPECTED = list(csv.DictReader(listing))
PLAIN = (INPUTS / "plain.vrp").read_text()
FINGERPRINT = routelab.read_instance(INPUTS / "plain.vrp").fingerprint


def read(tmp_path, content):
    (path := tmp_path / "x.vrp").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return routelab.read_instance(path)


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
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
    path, flags, optimum = INPUTS / case["file"], case["flags"].split(), float(case["optimal_cost"])
    assert json.loads(cli("solve", path, "--json", *flags).stdout)["cost"] == pytest.approx(
        optimum, abs=1e-6
    )
    cli(
        "run",
        "--instances",
        path,
        "--solver",
        "auto",
        "--iterations",
        200,
        "--workers",
        1,
        *flags,
        cwd=tmp_path,
    )
    assert routelab.query("select cost from runs", tmp_path / "results").fetchall() == [
        (pytest.approx(optimum, abs=1e-6),)
    ]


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


@pytest.mark.parametrize("entry", ["-5", "nan", "inf", "n/a", "1e13", "7"])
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


@given(
    st.lists(
        st.one_of(JUNK, st.sampled_from(["Route #1:", "Cost ", " 1 2 3", " 7", "\r\n"])), max_size=9
    )
)
def test_mangled_solutions_are_refused_or_judged(tmp_path_factory, pieces):
    (path := tmp_path_factory.mktemp("fuzz") / "x.sol").write_text("".join(pieces))
    try:
        assert routelab.check(INPUTS / "plain.vrp", path).status in ("invalid", "infeasible")
    except InputError as error:
        assert "x.sol" in str(error)


def test_solutions_as_people_save_them(tmp_path):
    (path := tmp_path / "x.sol").write_bytes(
        "Résultat\r\nroute 1 : 0 1 2 0\r\nROUTE #2:\t3, 4\r\n\r\ncost: 12.50\r\nTime 3".encode(
            "utf-8-sig"
        )
    )
    assert routelab.read_solution(path) == type(routelab.read_solution(path))(
        [[1, 2], [3, 4]], 12.5, 2
    )


@pytest.mark.parametrize(
    ("answer", "status", "fault"),
    [
        ([[1, 2], [3, 4], [5, 6], [7], []], "ok", ""),
        ([[1, 2, 3], [4], [5, 6], [7]], "infeasible", "route 1 has load 19"),
        ([[1, 2], [3, 4], [5, 6]], "invalid", "customer 7 is not visited"),
        ([[1, 2], [3, 4], [5, 6], [7, 1]], "invalid", "more than once"),
        ([[0, 1, 2]], "invalid", "0 is not a customer"),
        ([[1, 10**30]], "invalid", "not a customer"),
        ([[1.5]], "invalid", "expected lists"),
        ("nonsense", "invalid", "expected lists"),
        (None, "invalid", "expected lists"),
        ([], "infeasible", "no feasible"),
    ],
)
def test_the_verifier_names_each_fault(answer, status, fault):
    verdict = verify(routelab.read_instance(INPUTS / "plain.vrp"), answer)
    assert verdict.status == status
    assert fault in "".join(verdict.faults)


def test_the_verifier_knows_duration_and_fleet():
    assert (
        "duration"
        in routelab.check(
            INPUTS / "duration-limit.vrp", [[1, 4], [2], [3], [5, 2 + 4], [7]]
        ).faults[0]
    )
    assert "vehicles" in routelab.check(INPUTS / "fleet-limit.vrp", [[1], [2], [3, 4]]).faults[0]


def test_every_published_solution_checks_out_but_the_three_known_faults(data):
    faults = {
        path.stem: routelab.check(path.with_suffix(".vrp"), path).faults
        for path in data.glob("*/*.sol")
    }
    assert len(faults) > 100
    found = {name: " ".join(texts) for name, texts in faults.items() if texts}
    expected = {
        "B-n50-k8": "more than once",
        "B-n57-k7": "routes cost 1155",
        "E-n30-k3": "routes cost 537",
    }
    assert found.keys() == expected.keys()
    assert all(expected[name] in found[name] for name in found)


def test_the_catalogue_goes_by_name_and_data(data, tmp_path):
    assert routelab.read_instance(data / "CMT/CMT1.vrp").distances == "exact"
    assert routelab.read_instance(data / "E/E-n51-k5.vrp").distances == "round"
    assert routelab.read_instance(data / "F/F-n45-k4.vrp").distances == "round"
    assert (
        routelab.read_instance(shutil.copy(data / "CMT/CMT1.vrp", tmp_path / "copy.vrp")).distances
        == "exact"
    )
    (tmp_path / "CMT1.vrp").write_text((data / "CMT/CMT1.vrp").read_text().replace("160", "161"))
    borrowed = routelab.read_instance(tmp_path / "CMT1.vrp")
    assert borrowed.distances == "round"
    assert borrowed.fingerprint not in {known.fingerprint for known in catalogue().values()}


def test_sources_name_sets_splits_and_single_instances(data):
    assert [len(load_cases([s])) for s in ("X:panel", "F", "X-n101-k25", f"{data}/X/X-n10?-*")] == [
        10,
        3,
        1,
        2,
    ]
    assert load_cases(["B-n50-k8"])[0].reference is None  # its solution file is invalid
