"""How much faster `hgs` is than `ref-hgs`: `python benchmarks/hgs_speed.py RESULTS`.

For each timed run of `ref-hgs` in that folder, `hgs` makes as many iterations. Both times
include the initial population, and both searches are equally far along.
"""

import statistics
import sys

import routelab

RUNS = """
select instance, seed, iterations, seconds from runs
where solver = 'ref-hgs' and budget = '0.024n' and status = 'ok' and iterations > 0
order by customers, seed
"""

ratios = []
for name, seed, iterations, seconds in routelab.query(RUNS, sys.argv[1]).fetchall():
    (instance,) = routelab.read_instances(name)
    ours = routelab.solve(instance, "hgs", iterations=iterations, seed=seed)
    ratios.append(seconds / (ours.seconds - ours.waited_seconds))
    print(f"{name}, seed {seed}: {iterations:,} iterations, {ratios[-1]:.1f} times as fast")
print(f"Geometric mean: {statistics.geometric_mean(ratios):.1f}")
