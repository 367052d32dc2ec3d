"""A home folder of its own for a local Ray, while tasks get the user's.

Ray asks cloud metadata addresses where it runs, and has no setting against that. It does not ask if
its home holds ray_bootstrap_config.yaml, which we will not put into the user's home. This rests on
Ray's source, not on its documentation: pyproject.toml bounds its version, and a test checks it.
"""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from routelab.harness.system.files import write_atomically
from routelab.solvers.sources import cache_folder

BOOTSTRAP_FILE = "ray_bootstrap_config.yaml"
_REAL_HOME = "ROUTELAB_REAL_HOME"
_OWNER_ONLY = 0o700


@contextmanager
def private_home() -> Iterator[None]:
    """Processes that start in here keep it."""
    home = cache_folder() / "ray-home"
    home.mkdir(mode=_OWNER_ONLY, parents=True, exist_ok=True)
    (home / BOOTSTRAP_FILE).write_text("{}\n")
    token = home / ".ray" / "auth_token"
    if not token.exists():  # Ray would make one, and announce it
        token.parent.mkdir(exist_ok=True)
        write_atomically(token, secrets.token_hex())
    os.environ[_REAL_HOME] = str(Path.home())
    os.environ["HOME"] = str(home)
    try:
        yield
    finally:
        os.environ["HOME"] = os.environ.pop(_REAL_HOME)


def users_environment() -> dict[str, str]:
    """That of this process, with the user's home in place of Ray's."""
    environment = dict(os.environ)
    if home := environment.pop(_REAL_HOME, None):
        environment["HOME"] = home
    return environment
