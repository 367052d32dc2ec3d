"""What a result records about where it was computed."""

import hashlib
import os
import platform
import subprocess
import sys
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

import psutil

from routelab.harness.system import cgroups

#: The folder of the package `routelab`.
ROOT = Path(__file__).parents[2]
WITH_GPU = " with "
_MEBIBYTE = 2**20


@cache
def cpu_model() -> str:
    if sys.platform == "darwin":
        return subprocess.check_output(
            ["sysctl", "-n", "machdep.cpu.brand_string"], text=True
        ).strip()
    lines = Path("/proc/cpuinfo").read_text().split("\n\n")[0].splitlines()
    fields = {key.strip(): value.strip() for key, _, value in (x.partition(":") for x in lines)}
    # Virtual machines give several generations one name, such as "AMD EPYC".
    numbers = [fields[key] for key in ("cpu family", "model", "CPU part") if key in fields]
    return f"{fields.get('model name', platform.machine())} ({'/'.join(numbers)})"


def processors(uses_gpu: bool) -> str:
    """The CPU's model, and that of the GPU which this process is given."""
    return cpu_model() + WITH_GPU + _gpu_model(visible_gpus()) if uses_gpu else cpu_model()


def visible_gpus() -> str | None:
    """Ray sets this for each task."""
    return os.environ.get("CUDA_VISIBLE_DEVICES")


@cache
def _gpu_model(visible: str | None) -> str:
    command = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", f"--id={visible or 0}"]
    try:
        return subprocess.check_output(command, text=True).partition("\n")[0].strip()
    except (OSError, subprocess.CalledProcessError):
        return "an unknown GPU"


@cache
def machine() -> str:
    """The operating system, the cores and the memory."""
    system = f"{platform.system()} {platform.release()}"
    with suppress(OSError):
        system = f"{platform.freedesktop_os_release()['PRETTY_NAME']} on {system}"
    physical = psutil.cpu_count(logical=False)
    threads = f" with {os.cpu_count()} threads" if physical != os.cpu_count() else ""
    gibibytes = psutil.virtual_memory().total / 2**30
    return f"{physical} cores{threads}, {gibibytes:.0f} GiB, {system}"


@cache
def software() -> str:
    packages = ", ".join(
        f"{name} {version(name)}" for name in ("routelab", "numpy", "numba", "scipy")
    )
    return f"{packages}, Python {platform.python_version()}"


@cache
def code_hash() -> str:
    """Of every source file of the three packages, to compare one node's copy with another's."""
    digest = hashlib.sha256()
    for package in ("harness", "learning", "solvers"):
        for file in sorted((ROOT / package).rglob("*.py")):
            digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def cores() -> int:
    """The whole cores that this process may use: by its affinity, its cgroups and its Slurm job."""
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # Not every Slurm cluster enforces what it allocates.
    allocated = _from_slurm("CPUS_ON_NODE") or allowed
    return max(int(min([allowed, allocated, *cgroups.cpu_quotas()])), 1)


def memory() -> int:
    """The bytes that this process and its like may use: by the machine, cgroups and Slurm job."""
    by_cpus = _from_slurm("MEM_PER_CPU") * _from_slurm("CPUS_ON_NODE")
    allocated = (_from_slurm("MEM_PER_NODE") or by_cpus) * _MEBIBYTE
    limits = [limit.size for limit in cgroups.memory_limits()]
    return min(filter(None, [psutil.virtual_memory().total, allocated, *limits]))


def memory_in_use() -> float:
    """From 0 to 1: of the machine's or of a cgroup's, whichever is fullest."""
    shares = [limit.used / limit.size for limit in cgroups.memory_limits() if limit.size]
    return max([psutil.virtual_memory().percent / 100, *shares])


def _from_slurm(name: str) -> int:
    """0 if it sets no limit."""
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
