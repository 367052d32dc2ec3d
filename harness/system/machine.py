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

#: The folder of the package `routelab`.
ROOT = Path(__file__).parents[2]
WITH_GPU = " with "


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
    memory = psutil.virtual_memory().total / 2**30
    return f"{physical} cores{threads}, {memory:.0f} GiB, {system}"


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
    """The cores that this process may run on."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def cpu_seconds() -> float:
    """Of this process, and of the children that it has waited for."""
    times = os.times()
    return time.process_time() + times.children_user + times.children_system
