"""Learning from Linux which files a process tree opens, whatever language it is written in.

A seccomp filter holds each system call that names a file until a listener has looked at it; see
seccomp_unotify(2). It needs Linux 5.5 and no privileges, and it refuses nothing.
"""

import ctypes
import fcntl
import os
import platform
import struct
import sys
from contextlib import suppress
from enum import Enum
from typing import NamedTuple

from routelab.harness.system.libc import libc
from routelab.harness.system.procfs import UNTRACED


class Use(Enum):
    READ = "read"
    WRITE = "write"
    UPDATE = "read and write"
    PROBE = "ask whether it exists"

    @classmethod
    def of_flags(cls, flags: int) -> "Use":
        """Of a call of `open`."""
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            return cls.WRITE
        return cls.UPDATE if flags & os.O_RDWR else cls.READ


class Access(NamedTuple):
    #: Absolute, with links left as they are.
    path: str
    use: Use
    #: Whether the process gave a relative path.
    relative: bool


class _Call(NamedTuple):
    """A system call. `path`, `folder` and `flags` are positions among its arguments."""

    numbers: dict[str, int]
    #: None if its flags decide.
    use: Use | None
    path: int
    folder: int | None = None
    flags: int | None = None
    #: With this flag, the call passes unseen.
    unless: int = 0


_X86 = "x86_64"
_ARM = "aarch64"
_AT_EMPTY_PATH = 0x1000  # the call is about an open file
_CALLS = {
    "open": _Call({_X86: 2}, None, 0, flags=1, unless=UNTRACED),
    "openat": _Call({_X86: 257, _ARM: 56}, None, 1, folder=0, flags=2, unless=UNTRACED),
    "creat": _Call({_X86: 85}, Use.WRITE, 0),
    "execve": _Call({_X86: 59, _ARM: 221}, Use.READ, 0),
    "rename": _Call({_X86: 82}, Use.WRITE, 1),
    "renameat": _Call({_X86: 264, _ARM: 38}, Use.WRITE, 3, folder=2),
    "renameat2": _Call({_X86: 316, _ARM: 276}, Use.WRITE, 3, folder=2),
    "stat": _Call({_X86: 4}, Use.PROBE, 0),
    "access": _Call({_X86: 21}, Use.PROBE, 0),
    "faccessat": _Call({_X86: 269, _ARM: 48}, Use.PROBE, 1, folder=0),
    "newfstatat": _Call({_X86: 262, _ARM: 79}, Use.PROBE, 1, 0, flags=3, unless=_AT_EMPTY_PATH),
}
_MACHINE = platform.machine()
_BY_NUMBER = {call.numbers[_MACHINE]: call for call in _CALLS.values() if _MACHINE in call.numbers}
_SECCOMP = {_X86: 317, _ARM: 277}
_ARCHITECTURE = {_X86: 0xC000003E, _ARM: 0xC00000B7}
_FIRST_KERNEL = (5, 5)

# From linux/filter.h, linux/seccomp.h, linux/prctl.h and linux/fcntl.h.
_LOAD = 0x20
_IF_EQUAL = 0x15
_IF_ANY_BIT = 0x45
_RETURN = 0x06
_NUMBER_AT = 0
_ARCHITECTURE_AT = 4
_ARGUMENTS_AT = 16
_ALLOW = 0x7FFF0000
_NOTIFY = 0x7FC00000
_SET_MODE_FILTER = 1
_KEEP_SPECULATION = 4  # or kernels before 5.16 slow the process down
_NEW_LISTENER = 8
_SET_NO_NEW_PRIVILEGES = 38
_RECEIVE = 0xC0502100
_SEND = 0xC0182101
_SET_FLAGS = 0x40082104
_CONTINUE = _WAKE_ON_SAME_CORE = 1
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_RESPONSE = struct.Struct("QqiI")
_CURRENT_FOLDER = -100
_LONGEST_PATH = 4096


def install_filter(probes: bool) -> int | None:
    """Puts this thread and all that it starts under a listener, and returns its descriptor.

    Another process must listen from then on. None where the system cannot do this.
    """
    if sys.platform != "linux" or _MACHINE not in _SECCOMP or _kernel() < _FIRST_KERNEL:
        return None
    instructions = _program(probes)
    code = ctypes.create_string_buffer(b"".join(instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    libc().prctl(_SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    flags = _NEW_LISTENER | _KEEP_SPECULATION
    descriptor = libc().syscall(_SECCOMP[_MACHINE], _SET_MODE_FILTER, flags, program)
    return descriptor if descriptor >= 0 else None


def _kernel() -> tuple[int, int]:
    major, minor, *_ = platform.release().replace("-", ".").split(".")
    return int(major), int(minor)


def _program(probes: bool) -> list[bytes]:
    def step(operation: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
        return struct.pack("HBBI", operation, skip_if_true, skip_if_false, value)

    steps = [
        step(_LOAD, _ARCHITECTURE_AT),
        step(_IF_EQUAL, _ARCHITECTURE[_MACHINE], skip_if_true=1),
        step(_RETURN, _ALLOW),
        step(_LOAD, _NUMBER_AT),
    ]
    for number, call in _BY_NUMBER.items():
        if call.use is Use.PROBE and not probes:
            continue
        body = [step(_RETURN, _NOTIFY)]
        if call.flags is not None:
            body = [
                step(_LOAD, _ARGUMENTS_AT + 8 * call.flags),
                step(_IF_ANY_BIT, call.unless, skip_if_true=1),
                step(_RETURN, _NOTIFY),
                step(_RETURN, _ALLOW),
            ]
        steps += [step(_IF_EQUAL, number, skip_if_false=len(body)), *body]
    return [*steps, step(_RETURN, _ALLOW)]


class Listener:
    """The other end of a filter. Its descriptor is readable while a call is held."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._held: int | None = None
        with suppress(OSError):  # only a matter of speed, and new in Linux 6.6
            fcntl.ioctl(descriptor, _SET_FLAGS, _WAKE_ON_SAME_CORE)

    def receive(self) -> Access | None:
        """The call stays held until `resume`. None if its process has ended meanwhile."""
        notification = bytearray(_NOTIFICATION.size)
        try:
            fcntl.ioctl(self.descriptor, _RECEIVE, notification)
            self._held, thread, _, number, _, _, *arguments = _NOTIFICATION.unpack(notification)
            call = _BY_NUMBER[number]
            given = _text_at(thread, arguments[call.path])
            relative = not os.path.isabs(given)
            path = os.path.join(_base(thread, call, arguments), given) if relative else given
        except (OSError, OverflowError):
            return None
        flags = 0 if call.flags is None else arguments[call.flags]
        return Access(path, call.use or Use.of_flags(flags), relative)

    def resume(self) -> None:
        if self._held is not None:
            with suppress(OSError):
                fcntl.ioctl(self.descriptor, _SEND, _RESPONSE.pack(self._held, 0, 0, _CONTINUE))
            self._held = None

    def close(self) -> None:
        os.close(self.descriptor)


def _text_at(thread: int, address: int) -> str:
    memory = os.open(f"/proc/{thread}/mem", os.O_RDONLY)
    try:
        text = os.pread(memory, _LONGEST_PATH, address)
    finally:
        os.close(memory)
    return os.fsdecode(text.partition(b"\0")[0])


def _base(thread: int, call: _Call, arguments: list[int]) -> str:
    """The folder that a relative path counts from."""
    folder = _CURRENT_FOLDER if call.folder is None else ctypes.c_int(arguments[call.folder]).value
    link = "cwd" if folder == _CURRENT_FOLDER else f"fd/{folder}"
    return os.readlink(f"/proc/{thread}/{link}")
