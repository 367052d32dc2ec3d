"""`solve --solver experiment.toml:NAME`."""

import pytest

import routelab
from routelab import InputError
from tests.harness.users import write
from tests.support import INPUTS

SIX = INPUTS / "six.vrp"


@pytest.fixture
def experiment(tmp_path):
    script = '#!/bin/sh\nprintf "Route #1: $2 1 6\\nRoute #2: 3 4 5\\nCost 1\\n"\n'
    write(tmp_path / "mine.sh", script, executable=True)
    entry = 'name = "mine"\ncommand = ["./mine.sh", "{instance}", "{first}"]\ngrid.first = [2, 3]'
    write(tmp_path / "e.toml", f"[[solvers]]\n{entry}")
    return tmp_path / "e.toml"


def test_a_program_runs_from_the_folder_of_its_file_at_one_point_of_its_grid(experiment, capsys):
    assert routelab.solve(SIX, f"{experiment}:mine", time=5).cost == 316
    assert "mine:first=2, the first of the 2 points" in capsys.readouterr().err
    with pytest.raises(ChildProcessError, match=r"failed: .*customer 4 is visited more than once"):
        routelab.solve(SIX, f"{experiment}:mine:first=4", time=5)


@pytest.mark.parametrize(("ending", "cause"), [("", "e.toml:mine"), (":mien", "did you mean")])
def test_the_solver_must_be_named(experiment, ending, cause):
    with pytest.raises(InputError, match=cause):
        routelab.solve(SIX, f"{experiment}{ending}")


def test_a_program_with_a_space_says_how_to_try_it(experiment):
    write(experiment, experiment.read_text().replace("grid.", "space."))
    with pytest.raises(InputError, match=r"ask for mine:first=\.\.\."):
        routelab.solve(SIX, f"{experiment}:mine")
    with pytest.raises(InputError, match=r"ask for mine:first=\.\.\."):
        routelab.read_experiment(experiment, solvers=["mine"])
    assert routelab.solve(SIX, f"{experiment}:mine:first=2", time=5).cost == 316
