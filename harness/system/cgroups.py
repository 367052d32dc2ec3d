"""The limits that containers, systemd and Slurm set through Linux's control groups, v1 and v2.

A group is bound by its ancestors too. Slurm, for one, limits the job and puts us two levels below.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

OWN_PROCESS = Path("/proc/self")
_MEMORY_LIMITS = ("memory.max", "memory.high", "memory.limit_in_bytes")
#: The lines of memory.stat for what cannot simply be dropped, as cached files can.
_HELD_V1 = ("total_rss", "total_shmem")
_HELD_V2 = ("anon", "shmem")


class MemoryLimit(NamedTuple):
    size: int
    #: By all the processes that are under this limit.
    used: int


def cpu_quotas(process: Path = OWN_PROCESS) -> Iterator[float]:
    """In cores."""
    for group in _groups("cpu", process):
        v1 = _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        match _words(group / "cpu.max") or v1:
            case [quota, period] if quota.isdecimal():  # no limit is "max" or -1
                yield int(quota) / int(period)


def memory_limits(process: Path = OWN_PROCESS) -> Iterator[MemoryLimit]:
    """In bytes."""
    for group in _groups("memory", process):
        sizes = [size for name in _MEMORY_LIMITS for size in _words(group / name)]
        if limits := [int(size) for size in sizes if size.isdecimal()]:
            yield MemoryLimit(min(limits), _held(group))


def _held(group: Path) -> int:
    words = _words(group / "memory.stat")
    counts = dict(zip(words[::2], words[1::2], strict=False))
    names = _HELD_V1 if _HELD_V1[0] in counts else _HELD_V2
    return sum(int(counts.get(name, 0)) for name in names)


def _groups(controller: str, process: Path) -> Iterator[Path]:
    """The folders of the process's group and of its ancestors, as far as they are mounted."""
    for line in _text(process / "cgroup").splitlines():
        _, controllers, name = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        group = PurePosixPath(name)
        for root, folder in _mounts(controller if controllers else None, process):
            for each in (group, *group.parents):
                if each.is_relative_to(root):
                    yield folder / each.relative_to(root)


def _mounts(v1_controller: str | None, process: Path) -> Iterator[tuple[str, Path]]:
    """The group at the top of each mount, which in a container is its own, and its folder."""
    for line in _text(process / "mountinfo").splitlines():
        mount, _, file_system = line.partition(" - ")
        kind, *_, options = file_system.split()
        is_v1 = kind == "cgroup" and v1_controller in options.split(",")
        if is_v1 if v1_controller else kind == "cgroup2":
            root, folder = map(_unescaped, mount.split()[3:5])
            yield root, Path(folder)


def _unescaped(field: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda octal: chr(int(octal[1], 8)), field)


def _words(file: Path) -> list[str]:
    return _text(file).split()


def _text(file: Path) -> str:
    with suppress(OSError):  # not Linux, or not a controller of this group
        return file.read_text(errors="surrogateescape")
    return ""
