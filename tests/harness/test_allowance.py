"""The cores and the memory that a process may use."""

import os
from functools import partial

import psutil
import pytest

import routelab
from routelab.harness.execution.slurm.allocation import cpu_counts
from routelab.harness.system import cgroups, machine
from tests.harness.users import write
from tests.support import cli

GIB = 2**30
V2 = "30 24 0:26 {root} {folder} rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
V1 = "31 24 0:27 {root} {folder}/{name} rw - cgroup cgroup rw,{name}\n"


@pytest.fixture
def system(tmp_path, monkeypatch):
    """Makes up a machine of 64 cores and 256 GiB, with the given groups."""
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(64)))
    memory = psutil.virtual_memory()._replace(total=256 * GIB, percent=10)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: memory)
    for name in ("cpu_quotas", "memory_limits"):
        monkeypatch.setattr(cgroups, name, partial(getattr(cgroups, name), tmp_path))

    def make(membership, files, root="/"):
        place = {"root": root, "folder": str(tmp_path / "control groups").replace(" ", r"\040")}
        old = [V1.format(name=name, **place) for name in ("cpuset", "cpu,cpuacct", "memory")]
        write(tmp_path / "mountinfo", "".join([*old, V2.format(**place)]))
        write(tmp_path / "cgroup", membership)
        for name, text in files.items():
            write(tmp_path / "control groups" / name, text)

    return make


def test_without_cgroups_the_affinity_and_the_machine_count(system):
    assert (machine.cores(), machine.memory(), machine.memory_in_use()) == (64, 256 * GIB, 0.1)


def test_the_tightest_ancestor_counts_in_v2(system):
    files = {
        "slurm/cpu.max": "1600000 100000",
        "slurm/job/cpu.max": "450000 100000",
        "slurm/job/step/cpu.max": "max 100000",
        "slurm/job/memory.max": str(8 * GIB),
        "slurm/job/memory.high": "max",
        "slurm/job/memory.stat": f"anon {5 * GIB}\nfile {3 * GIB}\nshmem {GIB}\n",
        "slurm/job/step/memory.max": "max",
        "slurm/other/cpu.max": "100000 100000",
    }
    system("0::/slurm/job/step\n", files)
    assert (machine.cores(), machine.memory(), machine.memory_in_use()) == (4, 8 * GIB, 0.75)


def test_each_controller_has_its_own_groups_in_v1(system):
    files = {
        "cpu,cpuacct/a/cpu.cfs_quota_us": "150000",
        "cpu,cpuacct/a/cpu.cfs_period_us": "50000",
        "cpu,cpuacct/a/b/cpu.cfs_quota_us": "-1",
        "cpu,cpuacct/a/b/cpu.cfs_period_us": "100000",
        "memory/m/memory.limit_in_bytes": str(2 * GIB),
        "memory/m/memory.stat": f"shmem 7\ntotal_rss {GIB}\ntotal_shmem 0\n",
        "memory/m/n/memory.limit_in_bytes": "9223372036854771712",
        "memory/a/memory.limit_in_bytes": str(GIB),
    }
    system("4:memory:/m/n\n3:cpuset:/\n2:cpu,cpuacct:/a/b\n1:name=systemd:/a\n0::/\n", files)
    assert (machine.cores(), machine.memory(), machine.memory_in_use()) == (3, 2 * GIB, 0.5)


def test_a_container_has_its_own_group_at_the_top_of_the_mount(system):
    system("0::/docker/abc\n", {"cpu.max": "50000 100000", "memory.max": str(GIB)}, "/docker/abc")
    assert (machine.cores(), machine.memory()) == (1, GIB)


@pytest.mark.parametrize(
    ("variables", "cores", "gibibytes"),
    [
        ({"CPUS_ON_NODE": "6", "MEM_PER_CPU": "2048"}, 6, 12),
        ({"CPUS_ON_NODE": "128", "MEM_PER_NODE": "4096"}, 64, 4),
        ({"CPUS_ON_NODE": "", "MEM_PER_NODE": "0"}, 64, 256),
    ],
)
def test_a_slurm_job_counts_where_nothing_enforces_it(
    system, monkeypatch, variables, cores, gibibytes
):
    for name, value in variables.items():
        monkeypatch.setenv(f"SLURM_{name}", value)
    assert (machine.cores(), machine.memory()) == (cores, gibibytes * GIB)


def test_nodes_of_a_slurm_job_may_differ_in_size():
    assert cpu_counts("32(x2),4,16(x3)") == [32, 32, 4, 16, 16, 16]


def test_outside_a_job_slurm_points_to_the_script(monkeypatch):
    monkeypatch.delenv("SLURMD_NODENAME", raising=False)
    assert "`routelab sbatch`" in cli("slurm", "run", "--help", code=2).stderr


def test_srun_must_not_start_several_heads(monkeypatch):
    for name, value in {"D_NODENAME": "a", "_JOB_NODELIST": "a,b", "_STEP_NUM_TASKS": "2"}.items():
        monkeypatch.setenv(f"SLURM{name}", value)
    with pytest.raises(routelab.InputError, match="leave srun out"), routelab.slurm_cluster():
        pass
