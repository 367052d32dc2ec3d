"""The peers get the same problem as our solvers, and all of their time."""

import csv
import itertools
import math
import os
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import routelab
from routelab import InputError, Instance
from routelab.harness.experiments.attempt import timed_run
from routelab.harness.peers import ails2, filo2, ref_hgs
from routelab.harness.peers.java import find_java
from routelab.harness.peers.listing import PEERS
from routelab.harness.peers.timing import would_count
from routelab.harness.peers.whole_numbers import whole_distances, whole_durations, whole_loads
from routelab.harness.registry.peer import installation
from routelab.harness.registry.resolve import resolve
from routelab.harness.system.processes import KilledError
from routelab.solvers import Run
from tests.support import INPUTS, excess, needs_peer, on_the_real_clock, random_instance

#: Enough for the optimum of a tiny instance.
SHORT = {
    "ref-hgs": ("ref-hgs:patience=100", None),
    "pyvrp": ("pyvrp", 200),
    "ails2": ("ails2", 200),
    "ortools": ("ortools", 30),
    "filo2": ("filo2:routemin=20", 200),
}
TAKE_MATRICES = ["ref-hgs", "pyvrp", "ortools"]


def solve_briefly(instance, name, **options):
    needs_peer(name)
    spec, iterations = SHORT[name]
    result = routelab.solve(instance, spec, iterations=iterations, **options)
    assert result.status == "ok", result.error
    return result


def run_on_clock(spec, instance, run):
    needs_peer(spec.partition(":")[0])
    solver = resolve(spec)
    solver.warm_up(instance)
    return timed_run(solver, instance, run)


def scaled(instance, length=1, load=1, distances="exact"):
    points = instance.coordinates * length
    return Instance(
        instance.demands * load, instance.capacity * load, coordinates=points, distances=distances
    )


# Whole numbers


@given(st.lists(st.integers(1, 10**5), min_size=2, max_size=6), st.sampled_from([1, 0.1, math.pi]))
def test_demands_that_share_a_unit_fit_exactly_as_before(demands, factor):
    capacity = max(*demands, sum(demands[:2]))
    shares = np.array([0, *demands]) / capacity * factor
    loads = whole_loads(Instance(shares, factor, coordinates=np.zeros((len(shares), 2))))
    assert loads.exact
    for chosen in itertools.product([0, 1], repeat=len(demands)):
        fits = np.dot(chosen, demands) <= capacity
        assert (np.dot(chosen, loads.each[1:]) <= loads.limit) == fits


def test_other_demands_are_rounded_against_the_peer_and_a_full_load_still_fits():
    demands = np.array([0, math.e, math.sqrt(2), math.e - math.sqrt(2) + 1e-9, math.pi / 10])
    loads = whole_loads(Instance(demands, math.e, coordinates=np.zeros((5, 2))))
    assert not loads.exact
    assert loads.each[1] == loads.limit
    assert loads.each[2] + loads.each[3] > loads.limit


@pytest.mark.parametrize("seed", range(10))
def test_rounded_durations_judge_routes_as_the_true_ones_do(seed):
    points = np.random.default_rng(seed).random((6, 2))
    limit = 2 * np.hypot(*(points - points[0]).T).max() + 0.1  # one customer is exactly at it
    instance = Instance([0] * 6, 1, coordinates=points, duration_limit=limit, service_times=0.1)
    durations = whole_durations(instance, instance.distance_matrix())
    for size in (1, 2, 3):
        for route in itertools.permutations(range(1, 6), size):
            total = durations.each[[0, *route], [*route, 0]].sum()
            assert (total <= durations.limit) == (not any(excess(instance, route))), route


@pytest.mark.parametrize("missing", [999_999, 1e12])
def test_missing_roads_flatten_no_other_distance(missing):
    matrix = np.array([[0, 0.4111, missing], [0.4111, 0, 0.2617], [missing, 0.2617, 0]])
    distances = whole_distances(Instance([0, 1, 1], 2, matrix=matrix), matrix)
    assert distances.matrix[1].tolist() == [4111, 0, 2617]
    assert distances.matrix[0, 2] > 10**9


def files_for_peers():
    with (INPUTS / "expected.csv").open() as listing:
        rows = [row for row in csv.DictReader(listing) if "--solver" in row["flags"]]
    return sorted({(row["file"], float(row["optimal_cost"])) for row in rows})


@pytest.mark.parametrize(("file", "optimum"), files_for_peers())
@pytest.mark.parametrize("name", TAKE_MATRICES)
def test_awkward_numbers_do_not_cost_the_optimum(name, file, optimum):
    assert solve_briefly(INPUTS / file, name).cost == pytest.approx(optimum)


@pytest.mark.parametrize("name", TAKE_MATRICES)
def test_a_customer_exactly_at_both_limits_is_served(name):
    instance = Instance(
        [0, math.e, math.sqrt(2), math.pi / 10],
        math.e,
        coordinates=[[0, 0], [7, 3], [1, 2], [2, 1]],
        distances="exact",
        duration_limit=2 * math.sqrt(58),
    )
    assert sorted(map(sorted, solve_briefly(instance, name).routes)) == [[1], [2, 3]]


@pytest.mark.parametrize("name", TAKE_MATRICES)
def test_a_customer_that_needs_a_detour_is_served(name):
    assert solve_briefly(INPUTS / "detour-is-shorter.vrp", name).cost == 316


@pytest.mark.parametrize("name", PEERS)
def test_units_change_no_peers_result(name):
    instance = random_instance(3, 24, "round")
    usual = solve_briefly(scaled(instance, 10), name).cost / 10
    tiny = solve_briefly(scaled(instance, 1e-4, 1 / instance.capacity), name).cost / 1e-4
    huge = solve_briefly(scaled(instance, 1e8, distances="round"), name).cost / 1e8
    assert [tiny, huge] == pytest.approx([usual, usual], rel=0.01)


# Time


def test_a_late_solution_does_not_replace_a_punctual_one():
    now = 0.0
    run = Run(time_limit=1.0, clock=lambda: now)
    run.report(10)
    assert would_count(run, 9)
    now = 1.2
    assert not would_count(run, 9)


@pytest.mark.parametrize("name", ["pyvrp", "ails2", "ortools"])
@on_the_real_clock
def test_it_searches_until_the_runs_clock_says_so(name):
    """The clock of a core that is shared with one other program."""
    run = Run(time_limit=0.4, clock=lambda: time.perf_counter() / 2)
    result = run_on_clock(name, random_instance(0, 60, "round"), run)
    assert result.status == "ok", result.error
    assert result.seconds >= 0.4
    assert result.iterations > 0


# ref-hgs


@on_the_real_clock
def test_ref_hgs_says_from_when_its_trace_is_known():
    run = Run(time_limit=0.5)
    result = run_on_clock("ref-hgs", random_instance(0, 40, "exact"), run)
    assert 0 < run.trace_from <= result.trace[0].seconds <= result.trace[-1].seconds <= 0.5


def test_ref_hgs_is_dated_by_the_iteration_that_improved_and_may_finish_its_last():
    printed = (
        "It      0      2 | T(s) 2.00 | Feas 9 120.00 130.00 | Inf\n"
        "It     25     16 | T(s) 7.00 | Feas 9 110.00 130.00 | Inf\n"
    )
    run = Run(time_limit=10)
    ref_hgs._make_trace(run, [*ref_hgs._progress(printed), ref_hgs._Line(40, 40, 11.0, 100)], 1)
    assert [point[:3] for point in run.trace] == [(2, 0, 120), (4, 10, 110), (10, 40, 100)]
    assert run.trace_from == 2


def test_ref_hgs_stops_when_its_patience_ends_and_takes_parameters():
    needs_peer("ref-hgs")
    instance = random_instance(0, 30, "round")
    result = routelab.solve(instance, "ref-hgs:patience=200")
    assert result.iterations == pytest.approx(result.trace[-1].iteration + 200, abs=1)
    other = routelab.solve(instance, "ref-hgs:patience=200,population=4,neighbours=2")
    assert other.trace[0].cost != result.trace[0].cost
    with pytest.raises(InputError, match="not both"):
        routelab.solve(instance, "ref-hgs:patience=200", time=1)


# ails2


@pytest.mark.parametrize("name", ["ails2", "filo2"])
def test_the_seed_decides_the_routes(name):
    instance = random_instance(1, 90, "round")
    first, other, again = (solve_briefly(instance, name, seed=seed).routes for seed in (1, 2, 1))
    assert first == again != other


def test_ails2_keeps_one_java_that_sleeps_between_runs():
    instance = random_instance(0, 30, "round")
    solve_briefly(instance, "ails2")
    java = ails2._server._process
    assert solve_briefly(instance, "ails2").cpu_seconds > 0
    assert ails2._server._process == java
    time.sleep(0.1)
    assert java.status() == psutil.STATUS_STOPPED


COOLING = """
import sys, threading, time
from pathlib import Path
from routelab.harness.peers import ails2, ails2_server
from routelab.solvers import Run
from routelab.solvers.generate import Recipe, generate

ails2_server._start_java()
request = ails2._request(generate(Recipe(25)), Run(time_limit=300), Path(sys.argv[1]))
search = ails2_server._Search(request)
thread = threading.Thread(target=search.run)
thread.start()
while (iterations := search.progress(False).iterations) < 300:
    search.follow_clock(iterations)  # a clock on which an iteration takes a second
    time.sleep(0.002)
search.stop()
thread.join()
print(search._schedules[1].getEta())
"""


def test_ails2_cools_over_the_runs_clock_and_not_its_own(tmp_path):
    needs_peer("ails2")
    command = [sys.executable, "-c", COOLING, tmp_path / "instance.vrp"]
    environment = os.environ | {"JAVA_HOME": find_java().home}
    printed = subprocess.check_output(command, env=environment)
    assert float(printed.split()[-1]) < 0.1  # it goes from 1 to 0.01


def test_a_failure_of_ails2_names_its_cause_and_spoils_no_later_run(monkeypatch):
    monkeypatch.setattr(ails2, "_WARM_UP_ROUNDS", 0)
    monkeypatch.setattr(ails2, "_server", None)
    instance = random_instance(0, 30, "round")
    before = solve_briefly(instance, "ails2").routes
    no_demand = Instance(np.zeros(31), 1, coordinates=instance.coordinates)
    with pytest.raises(RuntimeError, match="AILS-II exited with status 1"):
        ails2.solve(no_demand, Run(iteration_limit=5))
    assert solve_briefly(instance, "ails2").routes == before

    def clock():
        ails2._server._tree.process.kill()
        return 0.0

    run = Run(time_limit=1)
    run.clock = clock
    with pytest.raises(KilledError):
        ails2.solve(instance, run)


@pytest.mark.parametrize("name", ["ails2", "filo2"])
def test_demands_that_pack_badly_or_all_fit_one_vehicle(name):
    points = random_instance(0, 60, "round").coordinates
    for demand, capacity, routes in ((51, 100, 60), (1, 10**12, 1)):
        instance = Instance([0] + [demand] * 60, capacity, coordinates=points)
        assert len(solve_briefly(instance, name).routes) == routes


@pytest.mark.parametrize(
    ("name", "demands", "cause"),
    [
        ("ails2", np.zeros(30), "above zero"),
        ("ails2", np.ones(50_000), "up to 30,000 customers"),
        ("ails2", np.sqrt(np.arange(30)), "whole demands"),
        ("filo2", np.sqrt(np.arange(30)), "whole demands"),
        ("filo2", np.ones(2000), "filo2:neighbours=2001"),
    ],
)
def test_what_it_would_misread_or_crash_on_is_refused(name, demands, cause):
    needs_peer(name)
    instance = Instance([0, *demands], 10, coordinates=np.zeros((len(demands) + 1, 2)))
    with pytest.raises(InputError, match=cause):
        routelab.solve(instance, name, iterations=1)


# filo2


def test_filo2_fits_customers_without_demand_into_full_routes():
    points = [[0, 0], [100, 0], [101, 0], [102, 0], [0, 50], [0, 51]]
    instance = Instance([0, 0, 5, 0, 0, 1], 5, coordinates=points)
    assert sorted(map(sorted, solve_briefly(instance, "filo2").routes)) == [[1, 2, 3], [4, 5]]


class MadeUpProgram:
    """Its iterations get slower as there are more of them, and its times are noisy."""

    def __init__(self, set_up, seed):
        self.set_up = set_up
        self.noise = np.random.default_rng(seed)
        self.tries = []

    def try_with(self, routemin, iterations):
        self.tries.append((routemin, iterations))
        seconds = self.set_up + routemin / 500 + iterations**1.05 / 1500
        return seconds * self.noise.normal(1, 0.03)


@pytest.mark.parametrize(("set_up", "limit"), [(0.01, 0.5), (0.01, 3), (10, 25), (10, 600)])
def test_filo2_gets_its_limit_on_average_and_is_never_late(set_up, limit):
    shares = []
    for seed in range(100):
        program = MadeUpProgram(set_up, seed)
        shares.append(filo2._fill_the_time(program, Run(time_limit=limit), limit, 1000) / limit)
        assert len(program.tries) <= filo2.MOST_TRIES
        assert (program.tries[-1][0] == 1000) == (limit > 3)
    assert 0.8 <= min(shares) <= max(shares) <= 1.05
    assert np.mean(shares) == pytest.approx(1, abs=0.015)


def test_filo2_stops_at_an_iteration_limit_that_comes_first():
    program = MadeUpProgram(1, seed=0)
    filo2._fill_the_time(program, Run(time_limit=100, iteration_limit=300), 100, 1000)
    assert program.tries == [(1000, 0), (1000, 300)]


@on_the_real_clock
def test_only_the_last_try_of_filo2_is_counted():
    def childrens_cpu():
        return os.times().children_user + os.times().children_system

    run = Run(time_limit=0.5, clock=childrens_cpu)  # which a busy machine does not disturb
    result = run_on_clock("filo2:routemin=50", random_instance(0, 60, "round"), run)
    assert result.status == "ok", result.error
    assert run.trace_from == result.trace[0].seconds <= 0.5
    assert result.cpu_seconds == pytest.approx(result.seconds, abs=0.06)


def test_filo2_is_known_by_its_programs_content(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "on PATH" in installation("filo2")
    program = tmp_path / "filo2"
    program.touch(mode=0o755)
    before = resolve("filo2").version()
    program.write_text("Probably running in DEBUG mode")
    assert resolve("filo2").version() != before
    assert "Release" in installation("filo2")
    assert resolve("filo2").stops_by_itself()
