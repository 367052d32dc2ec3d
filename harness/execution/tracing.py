"""In a worker: letting the supervisor see what the user's code reads."""

import glob
import os
import sys
from multiprocessing.reduction import send_handle
from types import FrameType
from typing import Any

from routelab.harness.execution.messages import SUPERVISOR, Globbed, Listening
from routelab.harness.system.procfs import UNTRACED
from routelab.harness.system.seccomp import Access, Use, install_filter
from routelab.harness.system.workspace import Workspace, is_library

#: Set to 0, it turns the kernel's tracing off, under which no program can gain privileges.
_SWITCH = "ROUTELAB_SECCOMP"
#: Functions of the standard library that list a folder for their caller.
_LISTERS = ("iterdir", "walk", "_walk", "glob", "iglob", "rglob")


def start_tracing(workspace: Workspace) -> None:
    """The kernel reports every file. Where it cannot, Python reports those that it opens."""
    listener = None
    if os.environ.get(_SWITCH) != "0":
        # A program starts on its clock, and asks after many more files than it opens.
        listener = install_filter(probes=workspace.is_python)
    if listener is None:
        sys.addaudithook(_report_opens)
    else:
        SUPERVISOR.tell(Listening())
        send_handle(SUPERVISOR.connection, listener, os.getppid())
        os.close(listener)
    if workspace.is_python:
        sys.addaudithook(_report_listings)


def _report_opens(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open":
        path, _, flags = arguments
    elif event in ("os.listdir", "os.scandir"):
        path, flags = arguments[0] or ".", os.O_RDONLY
    elif event == "os.rename":
        path, flags = arguments[1], os.O_WRONLY
    else:
        return
    if not isinstance(path, int) and not flags & UNTRACED:
        path = os.fsdecode(path)
        relative = not os.path.isabs(path)
        SUPERVISOR.tell(Access(os.path.abspath(path), Use.of_flags(flags), relative))


def _report_listings(event: str, arguments: tuple[Any, ...]) -> None:
    """Code that takes the newest of `*.pt` depends on which files match."""
    if event in ("os.listdir", "os.scandir"):
        folder, pattern = arguments[0], "*"
    elif event == "glob.glob/2":
        folder, pattern = arguments[2], arguments[0]
    elif event == "pathlib.Path.glob":
        folder, pattern = arguments
    elif event == "pathlib.Path.rglob":
        folder, pattern = arguments[0], f"**/{arguments[1]}"
    else:
        return
    if not isinstance(folder, int) and _is_users_call(sys._getframe().f_back):
        base = glob.escape(os.path.abspath(os.fsdecode(folder or ".")))
        SUPERVISOR.tell(Globbed(os.path.join(base, os.fsdecode(pattern))))


def _is_users_call(frame: FrameType | None) -> bool:
    """Imports list folders too, and a new file beside a module changes nothing for them."""
    while frame and frame.f_code.co_name in _LISTERS and is_library(frame.f_code.co_filename):
        frame = frame.f_back
    return frame is not None and not is_library(frame.f_code.co_filename)
