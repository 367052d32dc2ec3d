"""A solver of your own, to copy: randomised nearest neighbour, restarted until time is up."""

import random
import time


def solve(instance, seed, time_limit, report, noise=0.2):
    """Returns nothing: routelab keeps the best of the solutions that it reports."""
    deadline = time.perf_counter() + time_limit
    rng = random.Random(seed)
    distance = instance.distance_matrix().tolist()
    report(build(instance, distance, rng, 0))
    while time.perf_counter() < deadline:
        report(build(instance, distance, rng, noise))


def build(instance, distance, rng, noise):
    demand = instance.demands.tolist()
    service = instance.service_times.tolist()
    longest = instance.duration_limit or float("inf")
    left = set(range(1, instance.customers + 1))
    routes = []
    while left:
        route = []
        here = 0
        load = 0
        clock = 0
        while fitting := [
            c
            for c in sorted(left)
            if load + demand[c] <= instance.capacity
            and clock + distance[here][c] + service[c] + distance[c][0] <= longest
        ]:
            near = distance[here]
            here = min(fitting, key=lambda c: near[c] * (1 + noise * rng.random()))
            route.append(here)
            left.remove(here)
            load += demand[here]
            clock += near[here] + service[here]
        routes.append(route or [left.pop()])  # if nobody fits, the solution is infeasible
    return routes
