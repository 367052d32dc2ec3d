"""Whether `auto` loses to our other searches on some family: `python benchmarks/families.py`.

Each figure is how much longer a solver's routes are than those of `auto`, in percent, as a mean
over the sizes and seeds. About eight core-minutes a seed. Name families to run only those.
"""

import argparse
import math
from functools import partial

import numpy as np
from crowded import crowded

import routelab
from routelab.solvers.generate import DEMANDS, DEPOTS, POSITIONS, TOWNS, Recipe, generate

SIZES = 150, 400, 1200
TIME = "0.004n"
SEED = 900
RIVALS = "sisr", "hgs"


def generated(n, number, **attributes):
    return generate(Recipe(n, SEED + number, **attributes))


def with_fleet(n, number):
    """2% more vehicles than the demand needs."""
    plain = generated(n, number, demands="1-100", route_length=12)
    vehicles = math.ceil(1.02 * plain.demands.sum() / plain.capacity)
    return routelab.Instance(
        plain.demands, plain.capacity, coordinates=plain.coordinates, vehicles=vehicles
    )


def with_duration(n, number):
    plain = generated(n, number, route_length=30)
    farthest = plain.distance(0, np.arange(n + 1)).max()
    return routelab.Instance(
        plain.demands,
        plain.capacity,
        coordinates=plain.coordinates,
        duration_limit=2.4 * farthest,
        service_times=10,
    )


def on_roads(n, number):
    return routelab.read_instances(f"roads:customers={n},seed={SEED + number}")[0]


def at_addresses(n, number, orders_each, capacity):
    return crowded(n, math.ceil(n / orders_each), capacity)


CHOICES = {
    "depot": DEPOTS,
    "positions": (*POSITIONS, TOWNS),
    "demands": DEMANDS,
    "route_length": (1.5, 3, 50, 200, 2000),
}
FAMILIES = {
    f"{name}={value}": partial(generated, **{name: value})
    for name, values in CHOICES.items()
    for value in values
} | {
    "fleet limit": with_fleet,
    "duration limit": with_duration,
    "one-way roads": on_roads,
    "5 orders an address": partial(at_addresses, orders_each=5, capacity=14),
    "30 orders an address": partial(at_addresses, orders_each=30, capacity=50),
    "100 orders an address": partial(at_addresses, orders_each=100, capacity=20),
}


def excess(instance, seed):
    """Of each rival. It is infinite if that found no solution."""
    solve = partial(routelab.solve, instance, time=TIME, seed=seed)
    own, *others = (solve(spec).cost for spec in ("auto", *RIVALS))
    return [100 * ((cost or math.inf) / own - 1) for cost in others]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=FAMILIES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1])
    options = parser.parse_args()
    print(f"{'Family':28}", *(f"{spec:>6}" for spec in RIVALS), " worst run")
    for family in options.families:
        number = list(FAMILIES).index(family)
        instances = [FAMILIES[family](n, number) for n in SIZES]
        figures = np.array([excess(one, seed) for one in instances for seed in options.seeds])
        means = (f"{mean:6.2f}" for mean in figures.mean(axis=0))
        print(f"{family:28}", *means, f"{figures.min():6.2f}", flush=True)
