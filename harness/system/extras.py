"""Optional packages, and the command that installs each."""

import importlib.metadata
import importlib.util
import re
import shlex

from routelab.solvers.errors import require


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def install_command(extra: str) -> str:
    """Names the packages themselves, which works however routelab was installed."""
    marker = re.compile(rf"""\s*;\s*extra == ["']{re.escape(extra)}["']""")
    wanted = [line for line in importlib.metadata.requires("routelab") or [] if marker.search(line)]
    return shlex.join(["pip", "install", *(marker.sub("", line) for line in wanted)])


def need_extra(module: str, extra: str) -> None:
    if not is_installed(module):
        require(False, f"{module} is not installed; install it with: {install_command(extra)}")
