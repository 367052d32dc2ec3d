import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

import routelab
from routelab import InputError
from routelab.harness.cli.single import solve
from routelab.harness.instances.sol import SolutionFile
from routelab.harness.instances.verify import verify
from tests.support import INPUTS, needs

SIX = INPUTS / "six.vrp"
OPTIMUM = [[2, 1, 6], [3, 4, 5]]
ALONE = [[1], [2], [3], [4], [5], [6]]  # costs 508


@pytest.mark.parametrize("file", sorted((INPUTS / "solutions").iterdir()), ids=lambda f: f.name)
def test_solutions_as_other_programs_write_them(file):
    verdict = routelab.check(SIX, file)
    assert (verdict.status, verdict.cost, verdict.routes) == ("ok", 316, OPTIMUM)
    faults = {
        "total-cost.sol": ["the file states 300, but the routes cost 316"],
        "unrounded-cost.sol": [
            "the file states 315.39, but the routes cost 316; "
            "the stated cost fits exact distances (--distances exact)"
        ],
    }
    assert list(verdict.faults) == faults.get(file.name, [])


def test_a_rounded_cost_is_recognised_under_exact_distances():
    verdict = routelab.check(routelab.read_instance(SIX, "exact"), INPUTS / "solutions/answer.sol")
    assert "fits round distances" in verdict.faults[0]


def test_solutions_as_people_save_them(tmp_path):
    text = "Résultat\r\nroute 1 : 0 1 2 0\r\nROUTE #2:\t3, 4\r\n\r\ncost: 12.50\r\nTime 3"
    (tmp_path / "x.sol").write_bytes(text.encode("utf-8-sig"))
    assert routelab.read_solution(tmp_path / "x.sol") == SolutionFile([[1, 2], [3, 4]], 12.5, 2)


def test_a_tour_file_starts_at_the_depot_wherever_that_is_numbered(tmp_path):
    path = tmp_path / "x.tour"
    path.write_text("COMMENT : Cost = 0_77\nTOUR_SECTION\n3\n1\n4\n5\n2\n-1\nEOF\n")
    assert routelab.read_solution(path, customers=3) == SolutionFile([[1, 3], [2]], 77)
    with pytest.raises(InputError, match="number of customers"):
        routelab.read_solution(path)


PIECES = ["Route #1:", "Cost ", "TOUR_SECTION\n", " 1 2 3", " 7", "\r\n", "-1", "0", "1e999", "٣"]


@given(st.lists(st.sampled_from([*PIECES, "9" * 30, "nan", ".", "->", "é", "\0"]), max_size=9))
def test_mangled_solutions_are_refused_or_judged(tmp_path_factory, pieces):
    path = tmp_path_factory.mktemp("fuzz") / "x.sol"
    path.write_text("".join(pieces))
    try:
        assert routelab.check(INPUTS / "plain.vrp", path).status in ("invalid", "infeasible")
    except InputError as error:
        assert "x.sol" in str(error)


@pytest.mark.parametrize(
    ("answer", "status", "fault"),
    [
        ([[1, 2], [3, 4], [5, 6], [7], []], "ok", ""),
        ([[], [1, 2, 3], [4], [5, 6], [7]], "infeasible", "route 2 has load 19"),
        ([4, 0, 1, 2, 3, 0, 5, 6, 0, 7], "infeasible", "route 2 has load 19"),
        ([[1, 2], [3, 4], [5, 6]], "invalid", "customer 7 is not visited"),
        ([[0, 1], [2, 3], [4, 5], [6]], "invalid", "customer 7 is not visited"),
        ([[1, 2], [3, 4], [5, 6], [7, 1]], "invalid", "more than once"),
        ([[-1, 1, 2]], "invalid", "-1 is not a customer"),
        ([[1, 10**30]], "invalid", "not a customer"),
        ([[1.5]], "invalid", "expected lists"),
        (([[1, 2]], 86.0), "invalid", "expected lists"),
        ({1: [1, 2]}, "invalid", "expected lists"),
        (np.int64(3), "invalid", "expected lists"),
        (None, "invalid", "expected lists"),
        ("nonsense", "invalid", "expected lists"),
        ([], "infeasible", "no feasible"),
    ],
)
def test_the_verifier_names_each_fault(answer, status, fault):
    verdict = verify(routelab.read_instance(INPUTS / "plain.vrp"), answer)
    assert verdict.status == status
    assert fault in "".join(verdict.faults)


def test_the_verifier_knows_duration_and_fleet():
    too_long = routelab.check(INPUTS / "duration-limit.vrp", [[1, 4], [2], [3], [5, 6], [7]])
    assert "route 1 has duration" in too_long.faults[0]
    assert "vehicles" in routelab.check(INPUTS / "fleet-limit.vrp", [[1], [2], [3, 4]]).faults[0]


TOURS = [
    [2, 1, 6, 0, 3, 4, 5],
    [0, 2, 1, 6, 0, 0, 3, 4, 5, 0, 0, 0],
    [[0, 2, 1, 6, 0, 3, 4, 5, 0]],
    [[0, 2, 1, 6, 0], [0, 0, 0, 0, 0], [3, 4, 5, 0, 0]],
]


def assert_every_form_counts(convert, tmp_path):
    for tour in TOURS:
        for answer in (convert(tour), [convert(part) for part in tour]):
            verdict = routelab.check(SIX, answer)
            assert (verdict.status, verdict.cost, verdict.routes) == ("ok", 316, OPTIMUM)
            routelab.write_solution(tmp_path / "x.sol", answer, 316)
            assert routelab.read_solution(tmp_path / "x.sol").routes == OPTIMUM


@pytest.mark.parametrize("convert", [lambda tour: tour, np.array, np.uint8, np.float32])
def test_tours_count_as_lists_and_arrays(convert, tmp_path):
    assert_every_form_counts(convert, tmp_path)


@pytest.mark.slow
def test_tours_count_as_tensors(tmp_path):
    needs("torch")
    import torch

    assert_every_form_counts(torch.tensor, tmp_path)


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


@pytest.fixture
def solve_with(tmp_path, monkeypatch):
    """Runs `routelab solve` on six.vrp, in an empty folder, with a solver that gives `routes`."""
    monkeypatch.chdir(tmp_path)

    def run(routes, *flags, meanwhile="pass"):
        plugin = tmp_path / f"solver{len(list(tmp_path.glob('*.py')))}.py"
        plugin.write_text(f"def solve(instance):\n    {meanwhile}\n    return {routes}\n")
        arguments = [str(SIX), "--solver", f"{plugin}:solve", *flags]
        return CliRunner().invoke(solve, arguments, catch_exceptions=False)

    return run


def test_a_plugin_may_return_a_tour(solve_with):
    done = solve_with("np.array([2, 1, 6, 0, 3, 4, 5, 0, 0])", meanwhile="import numpy as np")
    assert done.stdout == (INPUTS / "solutions/answer.sol").read_text()


def test_a_better_solution_and_its_plot_are_kept_and_so_are_the_new_ones(solve_with, tmp_path):
    flags = ["--out", "a.sol", "--plot", "a.png"]
    solve_with(ALONE, *flags)
    first_plot = (tmp_path / "a.png").read_bytes()
    solve_with(OPTIMUM, *flags)
    best_plot = (tmp_path / "a.png").read_bytes()
    assert best_plot != first_plot
    done = solve_with(ALONE, *flags)
    assert "better solution (cost 316). The new solution is in a.508.sol" in done.stderr
    assert routelab.read_solution("a.sol").routes == OPTIMUM
    assert routelab.read_solution("a.508.sol").routes == ALONE
    assert (tmp_path / "a.png").read_bytes() == best_plot
    assert (tmp_path / "a.508.png").read_bytes() == first_plot
    assert routelab.save_solution("a.sol", SIX, ALONE).name == "a.508.sol"
    assert routelab.save_solution("a.sol", SIX, ALONE[::-1]).name == "a.508-2.sol"


@pytest.mark.parametrize(
    ("flag", "name", "content"),
    [
        ("--out", "notes.txt", "My notes"),
        ("--out", "other.sol", "Route #1: 1 2\nCost 9999"),
        ("--plot", "paper.pdf", "%PDF-1.5"),
    ],
)
def test_any_other_file_is_refused_before_the_search(flag, name, content, solve_with, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: this file exists"):
        solve_with(OPTIMUM, flag, name, meanwhile="open('searched', 'w').close()")
    assert (tmp_path / name).read_text() == content
    assert not (tmp_path / "searched").exists()


@pytest.mark.parametrize("name", ["a.svg", "a.pdf"])
def test_a_plot_replaces_an_earlier_plot(name, tmp_path):
    routelab.plot(SIX, ALONE, tmp_path / name)
    before = (tmp_path / name).read_bytes()
    routelab.plot(SIX, OPTIMUM, tmp_path / name)
    assert (tmp_path / name).read_bytes() != before


def test_a_file_that_appears_during_the_search_is_kept(solve_with, tmp_path):
    solve_with(OPTIMUM, "--out", "a.sol", meanwhile="print('notes', file=open('a.sol', 'w'))")
    assert (tmp_path / "a.sol").read_text() == "notes\n"
    assert routelab.read_solution("a.316.sol").routes == OPTIMUM


def test_a_solution_for_other_distances_is_kept_and_an_infeasible_one_is_not(tmp_path):
    path = shutil.copy(INPUTS / "solutions/unrounded-cost.sol", tmp_path / "a.sol")
    assert routelab.save_solution(path, SIX, OPTIMUM).name == "a.316.sol"
    path.write_text("Route #1: 1 2 3 4 5 6\n")
    assert routelab.save_solution(path, SIX, OPTIMUM) == path
    assert routelab.read_solution(path).routes == OPTIMUM
