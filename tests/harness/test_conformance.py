"""What every solver must do, ours and the peers alike."""

import csv
import subprocess
import sys

import numpy as np
import pytest

import routelab
from routelab import InputError
from routelab.harness.peers.listing import PEERS
from routelab.harness.registry import builtin
from routelab.harness.registry.listing import LISTINGS
from routelab.harness.registry.resolve import resolve
from routelab.solvers import Instance, Run
from tests.support import (
    INPUTS,
    KINDS,
    ROOT,
    cost,
    is_feasible,
    needs_peer,
    optimum,
    random_instance,
)

PLUGIN = f"{ROOT}/examples/my_solver.py:solve"
SPECS = [*LISTINGS, *PEERS, PLUGIN]
OURS = list(LISTINGS)
#: What a solver may refuse, by the word in its refusal.
REFUSES = {
    "sublists": ("asymmetric",),
    "best-sublists": ("asymmetric",),
    "learned-savings": ("asymmetric",),
    "hgs-gnn": ("asymmetric",),
    "ref-hgs": ("asymmetric",),
    "ails2": ("matrix", "duration", "vehicles", "above zero", "20 customers"),
    "filo2": ("matrix", "duration", "vehicles"),
}


def limits(spec):
    if spec in PEERS:
        needs_peer(spec)
    return (
        {"time": 0.15}
        if spec in ("ref-hgs", PLUGIN)
        else {"iterations": {"hgs-exhaustive": 3, "ortools": 10}.get(spec, 150)}
    )


def solve_or_refuse(instance, spec):
    try:
        return routelab.solve(instance, spec, **limits(spec))
    except InputError as error:
        assert any(word in str(error) for word in REFUSES.get(spec, ())), error
        return None


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "computed"])
@pytest.mark.parametrize("spec", SPECS)
def test_it_honours_every_constraint_or_refuses_first(spec, kind):
    instance = random_instance(5, 30, kind)
    before = instance.copy().fingerprint
    if result := solve_or_refuse(instance, spec):
        assert result.feasible or (kind == "fleet" and spec == PLUGIN), result.error
        if result.feasible:
            assert is_feasible(instance, result.routes)
            assert result.cost == pytest.approx(cost(instance, result.routes))
            costs, seconds = [p.cost for p in result.trace], [p.seconds for p in result.trace]
            assert costs == sorted(costs, reverse=True)
            assert seconds == sorted(seconds)
            assert costs[-1] == result.cost
    assert instance.fingerprint == before


@pytest.mark.parametrize("directed", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("spec", SPECS)
def test_it_copes_with_every_kind_of_file(spec, directed):
    """The directed ones are slow for the time that their kernels take to compile."""
    with (INPUTS / "expected.csv").open() as listing:
        cases = [case for case in csv.DictReader(listing) if case["optimal_cost"]]
    for case in cases[10:]:  # the first ten hold one instance in other spellings
        distances = case["flags"].partition("--distances ")[2] or None
        instance = routelab.read_instance(INPUTS / case["file"], distances)
        if instance.is_directed == directed and (result := solve_or_refuse(instance, spec)):
            may_fail = case["file"] == "fleet-limit.vrp"
            if case["file"] == "detour-is-shorter.vrp":
                may_fail = spec not in OURS
            assert result.feasible or may_fail, case
            assert not result.feasible or result.cost >= float(case["optimal_cost"]) - 1e-6


@pytest.mark.parametrize("spec", [*OURS, "pyvrp", "ortools"])
def test_a_seed_and_an_iteration_limit_fix_the_routes(spec):
    first, again = (
        routelab.solve(random_instance(1, 40), spec, seed=7, **limits(spec)) for _ in range(2)
    )
    assert first.routes == again.routes
    assert first.iterations == again.iterations <= limits(spec)["iterations"]


@pytest.mark.parametrize(
    "spec", [name for name, listing in (LISTINGS | PEERS).items() if listing.warm_starts]
)
def test_a_warm_start_is_not_lost(spec):
    limits(spec)
    instance = random_instance(0, 60)
    good = routelab.solve(instance, iterations=2000)
    assert routelab.solve(instance, spec, iterations=1, initial=good.routes).cost <= good.cost


#: Each solver gets a process of its own, so that none profits from another's warm-up.
IN_A_FRESH_PROCESS = """
import os, sys
from numba.core import event
from routelab.harness.registry.resolve import resolve
from routelab.solvers import Run
from tests.support import random_instance

def check(spec, kinds):
    solver = resolve(spec)
    solver.warm_up(random_instance(0, 5, kinds[0]))
    modules = set(sys.modules)
    with event.install_recorder("numba:compiler_lock") as compilations:
        for kind in kinds:
            instance = random_instance(2, 30, kind)
            solver.solve(instance, Run(1, None, 2 if solver.fans_out() else 300))
            solver.solve(instance, Run(1, 0.1, workers=2))
            solver.solve(random_instance(2, 300, kind), Run(1, 0.02))
    assert not compilations.buffer, f"{spec} compiled or loaded a kernel"
    assert set(sys.modules) == modules, f"{spec} imported {set(sys.modules) - modules}"

from numba.core.registry import cpu_target
cpu_target.target_context.refresh()  # once for all, since it takes long
for spec in sys.argv[2:]:
    if os.fork() == 0:
        check(spec, sys.argv[1].split(","))
        sys.exit()
    assert os.wait()[1] == 0
"""


@pytest.mark.parametrize(
    "kinds", ["duration,fleet,matrix", pytest.param("computed", marks=pytest.mark.slow)]
)
def test_nothing_is_compiled_loaded_or_imported_once_the_clock_runs(kinds):
    command = [sys.executable, "-c", IN_A_FRESH_PROCESS, kinds, *OURS, "auto:scorer=mlp"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def with_a_detour(seed):
    """Customer 1 is too far from the depot for a round trip, but near the other customers."""
    instance = random_instance(seed, 6, "round")
    matrix = instance.distance_matrix()
    matrix[0, 1] = matrix[1, 0] = 1000
    return Instance(instance.demands, 30, matrix=matrix, duration_limit=400)


@pytest.mark.parametrize("spec", OURS)
def test_a_customer_that_needs_a_detour_never_makes_it_report_an_infeasible_cost(spec):
    solver = resolve(spec)
    for seed in range(10):
        instance = with_a_detour(seed)
        routes = solver.solve(instance, run := Run(1, None, 100))
        if solver.listing.constructs and not is_feasible(instance, routes):
            assert not run.trace
        else:
            assert is_feasible(instance, routes)
            assert run.trace[-1].cost == pytest.approx(cost(instance, routes))
        if spec == "auto":
            assert cost(instance, routes) == optimum(instance)


@pytest.mark.parametrize("spec", OURS)
def test_it_reports_nothing_if_no_detour_has_room(spec):
    far = with_a_detour(0)
    demands = np.array([0, 10, 5, 5, 5, 5, 5])
    instance = Instance(demands, 15, matrix=far.matrix, duration_limit=far.duration_limit)
    resolve(spec).solve(instance, run := Run(1, None, 30))
    assert not run.trace


@pytest.mark.parametrize(
    ("spec", "library", "matters"),
    [
        ("savings", "numpy", True),
        ("hgs", "numba", True),
        ("sisr", "scipy", True),
        ("hgs-gnn", "onnxruntime", True),
        ("sublists", "onnxruntime", False),
    ],
)
def test_a_solver_changes_version_with_the_libraries_that_it_rests_on(
    spec, library, matters, monkeypatch
):
    before = resolve(spec).version()
    installed = builtin._library_version
    monkeypatch.setattr(
        builtin, "_library_version", lambda name: "0" if name == library else installed(name)
    )
    assert (resolve(spec).version() != before) == matters


@pytest.mark.parametrize("spec", ["hgs-exhaustive", "ref-hgs", "pyvrp", "ortools"])
def test_a_size_that_is_too_large_is_refused_with_an_alternative(spec):
    limits(spec)
    with pytest.raises(InputError, match="auto"):
        routelab.solve(random_instance(0, 12_000), spec)
