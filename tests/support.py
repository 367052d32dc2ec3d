"""Plain references that kernels are compared with, and ways to run the product."""

import itertools
import math
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from routelab.harness.registry.peer import installation
from routelab.harness.system.extras import is_installed
from routelab.learning.plans.knobs import KNOBS, plan_at, point_of
from routelab.solvers import Instance
from routelab.solvers.annealing.plan import Plan

ROOT = Path(__file__).resolve().parents[1]
INPUTS = ROOT / "tests" / "inputs"
ROUTELAB = str(Path(sys.executable).with_name("routelab"))
#: For a test of a real time limit, which a stall of the machine can spoil.
on_the_real_clock = pytest.mark.flaky(reruns=2)


def cli(*args, code=0, **options):
    done = subprocess.run(
        [ROUTELAB, *map(str, args)], capture_output=True, text=True, timeout=900, **options
    )
    assert done.returncode == code, done.stderr
    assert "Traceback" not in done.stderr
    return done


def needs(module):
    """Skips without an extra, except in CI."""
    if not is_installed(module):
        assert not os.environ.get("CI"), f"CI needs {module}"
        pytest.skip(f"{module} is not installed")


def needs_peer(name):
    """Skips without its package or its program, except in CI."""
    if (state := installation(name)) != "yes":
        assert not os.environ.get("CI"), f"CI needs {name}"
        pytest.skip(f"{name} is not installed: {state.removeprefix('no: ')}")


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


def random_instance(seed, n, kind=None):
    """Cycles through what solvers must handle: see KINDS."""
    rng = np.random.default_rng(seed)
    kind = kind or KINDS[seed % len(KINDS)]
    points = rng.integers(0, 4 if kind == "duplicates" else 100, (n + 1, 2)).astype(float)
    demands = np.append(0, rng.integers(0 if kind == "duplicates" else 1, 10, n))
    capacity = int(rng.integers(12, 40))
    options = {"coordinates": points}
    if kind == "exact":
        options["coordinates"] = rng.random((n + 1, 2))
        demands = demands / 10
        capacity /= 10
    elif kind == "matrix":  # breaks the triangle inequality
        upper = np.triu(rng.integers(1, 100, (n + 1, n + 1)), 1)
        options = {"matrix": upper + upper.T}
    elif kind == "duration":
        far = np.hypot(*(points - points[0]).T).max()
        options |= {
            "duration_limit": 2.2 * far + 12,
            "service_times": np.append(0, rng.integers(0, 10, n)),
        }
    elif kind == "fleet":
        options["vehicles"] = math.ceil(demands.sum() / capacity * 1.15)
    elif kind == "computed":
        options["tabulate"] = False
    return Instance(demands, capacity, **options)


KINDS = ("round", "exact", "matrix", "duration", "fleet", "duplicates", "computed")


def length(instance, route):
    return float(instance.distance([0, *route], [*route, 0]).sum())


def cost(instance, routes):
    return sum(length(instance, route) for route in routes)


def excess(instance, route):
    """Of load and of duration."""
    duration = length(instance, route) + instance.service_times[list(route)].sum()
    over = (
        instance.demands[list(route)].sum() - instance.capacity,
        duration - instance.duration_limit if instance.duration_limit else 0.0,
    )
    return tuple(x if x > 1e-10 else 0.0 for x in over)


def penalised(instance, routes, penalties):
    return sum(
        length(instance, r) + np.dot(penalties, excess(instance, r)) for r in routes if len(r)
    )


def is_feasible(instance, routes):
    return (
        sorted(itertools.chain(*routes)) == list(range(1, instance.customers + 1))
        and not any(any(excess(instance, route)) for route in routes)
        and len(routes) <= (instance.vehicles or math.inf)
    )


def optimum(instance):
    """By enumeration: the best order of every subset, then the best partition."""
    customers = range(1, instance.customers + 1)
    alone = {}
    for size in customers:
        for subset in itertools.combinations(customers, size):
            if not excess(instance, subset)[0]:
                best = min(
                    itertools.permutations(subset), key=lambda order: length(instance, order)
                )
                if not any(excess(instance, best)):
                    alone[frozenset(subset)] = length(instance, best)

    def partition(left, vehicles):
        if not left or not vehicles:
            return math.inf if left else 0.0
        totals = (
            c + partition(left - s, vehicles - 1)
            for s, c in alone.items()
            if min(left) in s and s <= left
        )
        return min(totals, default=math.inf)

    return partition(frozenset(customers), instance.vehicles or instance.customers)


def random_plan(seed):
    """Far from the hand rules, in every choice."""
    return plan_at(point_of(Plan()) + np.random.default_rng(seed).normal(1, 2, len(KNOBS)))
