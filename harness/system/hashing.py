"""Short, stable names for values and for the contents of files."""

import hashlib
import os
import stat
from functools import cache
from typing import NamedTuple

#: A larger file is known by its size and time, since reading it would hold up every command.
_MOST_BYTES_HASHED = 2_000_000_000


class Signature(NamedTuple):
    inode: int
    size: int
    modified: int
    changed: int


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
    return Signature(status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def content_hash(path: str | os.PathLike[str]) -> str | None:
    """None if there is no file to read. A file that has not changed is read once."""
    if (current := signature(path)) is None:
        return None
    if current.size > _MOST_BYTES_HASHED:
        return digest(current.size, current.modified)
    try:
        return _hash_file(os.fspath(path), current)
    except OSError:
        return None


@cache
def _hash_file(path: str, _: Signature) -> str:
    with open(path, "rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:20]
