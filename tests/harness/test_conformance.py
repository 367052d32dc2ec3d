"""What every solver must do, ours and the peers alike."""

import csv

import pytest
from numba.core import event

import routelab
from routelab import InputError
from routelab.harness.experiments.judging import timed_run
from routelab.harness.peers.listing import PEERS
from routelab.harness.registry.listing import LISTINGS
from routelab.harness.registry.resolve import resolve
from routelab.solvers import Run
from tests.support import INPUTS, KINDS, ROOT, cost, is_feasible, needs_peer, random_instance

PLUGIN = f"{ROOT}/examples/my_solver.py:solve"
SPECS = [*LISTINGS, *PEERS, PLUGIN]
OURS = list(LISTINGS)
#: What a solver may refuse, by the word in its refusal.
REFUSES = {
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


@pytest.mark.parametrize("spec", SPECS)
def test_it_copes_with_every_kind_of_file(spec):
    with (INPUTS / "expected.csv").open() as listing:
        cases = [case for case in csv.DictReader(listing) if case["optimal_cost"]]
    for case in cases[10:]:  # the first ten hold one instance in other spellings
        instance = routelab.read_instance(INPUTS / case["file"], "round" if case["flags"] else None)
        if result := solve_or_refuse(instance, spec):
            assert result.feasible or (result.status, case["file"]) == (
                "infeasible",
                "fleet-limit.vrp",
            ), case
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


@pytest.mark.parametrize("kind", ["duration", "fleet"])
@pytest.mark.parametrize("spec", OURS)
def test_nothing_is_compiled_or_loaded_once_the_clock_runs(spec, kind):
    instance, solver = random_instance(2, 60, kind), resolve(spec)
    solver.warm_up(instance)
    with event.install_recorder("numba:compiler_lock") as compilations:
        assert timed_run(
            solver, instance, Run(1, None, 3 if spec == "hgs-exhaustive" else 500)
        ).feasible
    assert not compilations.buffer


@pytest.mark.parametrize("spec", ["hgs-exhaustive", "ref-hgs", "pyvrp", "ortools"])
def test_a_size_that_is_too_large_is_refused_with_an_alternative(spec):
    limits(spec)
    with pytest.raises(InputError, match="auto"):
        routelab.solve(random_instance(0, 12_000), spec)
