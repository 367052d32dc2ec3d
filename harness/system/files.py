"""Reading users' text files, and writing files so that they are whole or absent."""

import fcntl
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from routelab.solvers.errors import InputError, require

StrPath = str | os.PathLike[str]
MAX_FILE_BYTES = 1_000_000_000
#: The first that fits counts. The likeliest by its letters can be cp1252 for a table in UTF-8.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252", "latin_1"]


@contextmanager
def blame(place: object) -> Iterator[None]:
    """Puts `place` in front of the message of any input error from inside."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise


def read_bytes(path: StrPath) -> bytes:
    try:
        require(os.path.getsize(path) <= MAX_FILE_BYTES, "the file is above the limit of 1 GB")
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def read_text(path: StrPath) -> str:
    """The file's text, with plain line ends."""
    readings = from_bytes(read_bytes(path), threshold=1e9, cp_isolation=_ENCODINGS)
    text = str(min(readings, key=lambda reading: _ENCODINGS.index(reading.encoding), default=""))
    require(text.strip(), "the file is empty")
    require("\0" not in text, "this is not a plain text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").strip("\ufeff\x1a")


def read_json(path: StrPath) -> Any:
    try:
        return json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not JSON ({error.msg})") from None


def check_writable(path: StrPath, *inputs: StrPath) -> None:
    """Refuses, before any work is done, an output that cannot be written or would replace input."""
    target = Path(path)
    require(not target.is_dir(), f"{path}: this is a folder; give a file name")
    require(target.parent.is_dir(), f"{path}: the folder {target.parent} does not exist")
    require(
        os.access(target if target.exists() else target.parent, os.W_OK),
        f"{path}: no permission to write",
    )
    for source in inputs:
        same = target.exists() and os.path.exists(source) and target.samefile(source)
        require(not same, f"{path}: writing there would overwrite the input")


def has_content(path: StrPath) -> bool:
    """Whether writing there would destroy anything."""
    return os.path.isfile(path) and os.path.getsize(path) > 0


@contextmanager
def locked_folder(folder: Path) -> Iterator[None]:
    """Lets one process at a time look at a file and then replace it."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # network file systems may not lock folders
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def write_atomically(path: StrPath, data: bytes | str) -> None:
    """After a crash or a full disk, `path` holds either all of `data` or what it held before."""
    content = data.encode() if isinstance(data, str) else data
    if Path(path).exists() and not Path(path).is_file():  # such as /dev/stdout
        Path(path).write_bytes(content)
        return
    target = Path(path).resolve()
    partial = target.with_name(f"{target.name}.{os.getpid()}.tmp")
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        partial.unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
