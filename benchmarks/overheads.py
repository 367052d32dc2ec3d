"""What the harness itself costs: `python benchmarks/overheads.py [NAME ...]`.

Each measurement is a function below. The tables and the report are timed on copies of real rows.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pyarrow as pa

import routelab
from routelab import Cluster, Experiment
from routelab.harness.execution.fan_out import PoolMap
from routelab.harness.execution.pools import keep_open, open_pool
from routelab.harness.results.schema import SCHEMAS
from routelab.harness.results.store import open_writer

TINY = "generated:customers=10,count=100"
ROUTELAB = [sys.executable, "-m", "routelab"]


def timed(*arguments):
    began = time.perf_counter()
    subprocess.run([*ROUTELAB, *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began


def busy(folder):
    with keep_open(Cluster(2)) as cluster:
        routelab.run(Experiment(instances=TINY, solvers="hgs", time=0.03), folder / "warm", cluster)
        runs = Experiment(instances="generated:count=100", solvers="hgs", time=1, seeds=2)
        began = time.perf_counter()
        routelab.run(runs, folder, cluster)
        wall = time.perf_counter() - began
    ((solving, cpu),) = routelab.query(
        "select sum(seconds), sum(cpu_seconds) from runs", folder
    ).fetchall()
    return f"two workers {50 * solving / wall:.1f}% busy ({50 * cpu / wall:.1f}% by CPU time)"


def tiny(folder):
    flags = ["run", "--instances", TINY, "--solver", "savings", "--seeds", 100, "--workers", 2]
    first, again = (timed(*flags, "--results", folder) for _ in range(2))
    return f"10,000 runs in {first:.1f} s, Ray's start included; with nothing to do {again:.2f} s"


def plugins(folder):
    """One that keeps something between runs needs a new fork for each."""
    alone = "[[c] for c in range(1, instance.customers + 1)]"
    bodies = {"plain": f"return {alone}", "stateful": f"KEPT.append(0); return {alone}"}
    seconds = {}
    for name, body in bodies.items():
        (folder / f"{name}.py").write_text(f"KEPT = []\ndef solve(instance):\n    {body}\n")
        flags = ["--solver", f"{folder / name}.py:solve", "--seeds", 100, "--workers", 2]
        seconds[name] = timed("run", "--instances", TINY, *flags, "--results", folder / name)
    return ", ".join(f"10,000 {name} runs in {took:.1f} s" for name, took in seconds.items())


def ceiling(folder):
    with keep_open(Cluster(2)) as cluster:
        began = time.process_time()
        routelab.run(
            Experiment(instances="generated:count=50", solvers="savings", seeds=100),
            folder,
            cluster,
        )
        per_run = (time.process_time() - began) / 5000
        with open_pool(cluster) as pool:
            chunk = np.zeros((100, 3, 101), np.uint32)  # the population that a chunk carries
            began = time.process_time()
            PoolMap(pool)(len, [chunk] * 2000)
            per_chunk = (time.process_time() - began) / 2000
    return (
        f"one driver core serves {1 / per_run:,.0f} runs, or {1 / per_chunk:,.0f} chunks, a second"
    )


def copies(folder, instances, solvers, seeds):
    """A results folder in which 20 real runs stand for many."""
    routelab.run(
        Experiment(instances="generated:count=20", solvers="hgs", time=0.1),
        folder / "real",
        Cluster(1),
    )
    real = routelab.query("from all_runs", folder / "real").to_arrow_table().cast(SCHEMAS["runs"])
    with open_writer(folder, "runs") as writer:
        for start in range(0, total := instances * solvers * seeds, 20_000):
            k = np.arange(start, min(start + 20_000, total))
            table = real.take(k % instances % 20)
            ids = [os.urandom(10).hex() for _ in k]
            names = [f"{i:020}" for i in k % instances]
            changed = {"run_id": ids, "task_id": ids, "instance": names, "instance_id": names}
            changed |= {
                "solver": [f"s{s}" for s in k // instances % solvers],
                "seed": k // instances // solvers,
            }
            writer._write(
                pa.table({n: changed.get(n, table[n]) for n in table.column_names}, table.schema)
            )


def summary(folder):
    copies(folder, 1000, 10, 100)
    return f"a million runs: {timed('table', 'summary', '--results', folder):.2f} s"


def report(folder):
    copies(folder, 100, 5, 10)
    seconds = timed("report", "--results", folder, "--out", folder / "report.html")
    size = (folder / "report.html").stat().st_size
    return f"100 x 5 x 10 runs: {seconds:.1f} s, {size / 1e6:.1f} MB"


def memory(folder):
    flags = ["run", "--instances", TINY, "--solver", "savings", "--seeds", 10_000, "--workers", 2]
    driver = psutil.Popen(
        [*ROUTELAB, *map(str, flags), "--results", folder], stderr=subprocess.DEVNULL
    )
    peak = 0
    end = time.monotonic() + 45
    while time.monotonic() < end:
        peak = max(peak, driver.memory_info().rss)
        time.sleep(0.2)
    driver.send_signal(signal.SIGINT)
    driver.wait()
    ((done,),) = routelab.query("select count(*) from runs", folder).fetchall()
    return f"the driver of a million runs peaks at {peak / 1e6:.0f} MB over the first {done:,}"


if __name__ == "__main__":
    for name in sys.argv[1:] or [
        "busy",
        "tiny",
        "plugins",
        "ceiling",
        "summary",
        "report",
        "memory",
    ]:
        with tempfile.TemporaryDirectory() as scratch:
            print(f"{name}: {globals()[name](Path(scratch))}", flush=True)
