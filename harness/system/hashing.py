"""Short, stable names for values and for the contents of files."""

import hashlib
import os
import stat
from functools import cache

Signature = tuple[int, int, int, int]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def signature(path: str | os.PathLike[str]) -> Signature | None:
    """What changes whenever a file does. None if there is no regular file at the path."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(status.st_mode):
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def content_hash(path: str | os.PathLike[str]) -> str | None:
    """None if there is no file to read. A file that has not changed is read once."""
    if (current := signature(path)) is None:
        return None
    try:
        return _hash_file(os.fspath(path), current)
    except OSError:
        return None


@cache
def _hash_file(path: str, _: Signature) -> str:
    with open(path, "rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:20]
