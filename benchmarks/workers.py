"""How `auto` would scale, from one core: `python benchmarks/workers.py Flanders1 32 16`.

The first run has one worker for that many seconds. The second shares the same core-seconds among
that many workers, which take turns here. Its clock counts all the work of the main process, with
pickling, and of each round only the slowest worker. Ray's own delays are not in it.
"""

import pickle
import sys
import time

import routelab
from routelab.harness.registry.resolve import resolve
from routelab.solvers.run import Run

MEGABYTE = 1e6


class Workers:
    """A `map`, and the clock of a machine on which its items would run at once."""

    def __init__(self):
        self.overlap = 0.0
        self.parallel = 0.0
        self.rounds = []

    def clock(self):
        return time.perf_counter() - self.overlap

    def map(self, function, items):
        sent = [pickle.dumps(item) for item in items]
        answers = []
        durations = []
        for task in sent:
            began = time.perf_counter()
            answers.append(pickle.dumps(function(pickle.loads(task))))
            durations.append(time.perf_counter() - began)
        self.overlap += sum(durations) - max(durations)
        self.parallel += max(durations)
        self.rounds.append(sum(map(len, sent + answers)))
        return [pickle.loads(answer) for answer in answers]


(instance,) = routelab.read_instances(sys.argv[1])
seconds = float(sys.argv[2])
count = int(sys.argv[3])
alone = routelab.solve(instance, time=seconds)
print(f"1 worker, {seconds:g} s: {alone.cost:,.0f}")

workers = Workers()
run = Run(1, seconds / count, map=workers.map, workers=count, clock=workers.clock)
routes = resolve("auto").solve(instance, run)
serial = run.elapsed() - workers.parallel
print(f"{count} workers, {run.time_limit:g} s: {routelab.check(instance, routes).cost:,.0f}")
print(f"Serial: {serial:.2f} s, of which {run.trace[0].seconds:.2f} s for the first solution")
print(f"{len(workers.rounds)} rounds, of at most {max(workers.rounds) / MEGABYTE:.2f} MB")
