"""A home folder of its own for a Ray that we start, while tasks get the user's.

Ray asks cloud metadata addresses where it runs, and has no setting against that. It does not ask if
its home holds ray_bootstrap_config.yaml, which we will not put into the user's home. This rests on
Ray's source, not on its documentation: pyproject.toml bounds its version, and a test checks it.
"""

import os
import secrets
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from routelab.harness.system.files import has_content
from routelab.solvers.sources import cache_folder

BOOTSTRAP_FILE = "ray_bootstrap_config.yaml"
_TOKEN_FILE = Path(".ray/auth_token")
_REAL_HOME = "ROUTELAB_REAL_HOME"
_OWNER_ONLY = 0o700
_OWNER_READS_AND_WRITES = 0o600


@contextmanager
def private_home(parent: Path | None = None, token: str | None = None) -> Iterator[None]:
    """Processes that start in here keep it. By default it lasts, with a token of its own."""
    home = (parent or cache_folder()) / "ray-home"
    home.mkdir(mode=_OWNER_ONLY, parents=True, exist_ok=True)
    if not has_content(home / BOOTSTRAP_FILE):
        (home / BOOTSTRAP_FILE).write_text("{}\n")
    if not (home / _TOKEN_FILE).exists():  # Ray would make one, and announce it
        _put_token(home, token or secrets.token_hex())
    os.environ["PYTHONUSERBASE"] = site.getuserbase()  # where `pip install --user` puts Ray
    os.environ[_REAL_HOME] = str(Path.home())
    os.environ["HOME"] = str(home)
    try:
        yield
    finally:
        os.environ["HOME"] = os.environ.pop(_REAL_HOME)


def _put_token(home: Path, token: str) -> None:
    """Of jobs that start at once, the first wins: a folder cannot replace one that holds a file."""
    with tempfile.TemporaryDirectory(dir=home) as staging:
        staged = staging / _TOKEN_FILE
        staged.parent.mkdir(_OWNER_ONLY)
        staged.touch(_OWNER_READS_AND_WRITES)
        staged.write_text(token)
        with suppress(OSError):
            staged.parent.rename(home / _TOKEN_FILE.parent)


def users_environment() -> dict[str, str]:
    """That of this process, with the user's home in place of Ray's."""
    environment = dict(os.environ)
    if home := environment.pop(_REAL_HOME, None):
        environment["HOME"] = home
    return environment
