"""Reading lists of numbers and arrays from a pickle, without running anything that it names.

NumPy's own constructors never see the pickle's arguments, since they can be made to read any
memory. And as a few bytes of pickle can ask for any amount of memory, it is read in a process
that has a limit.
"""

import pickle
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from routelab.solvers.errors import InputError, require

MAX_UNPACKED_BYTES = 2_000_000_000
TOO_LARGE = "the file unpacks to more than the limit of 2 GB"
_ALLOWED = "only lists, numbers and NumPy arrays are read"


def read_pickled_arrays(path: Path) -> list[list[np.ndarray]]:
    """A pickled list of tuples, with each part of a tuple as an array of floats."""
    return _read_apart(path, "instances")


def read_pickled_tours(path: Path) -> Any:
    """Pickled lists and arrays, to any depth, as plain lists of numbers."""
    return _read_apart(path, "tours")


def _read_apart(path: Path, kind: str) -> Any:
    command = [sys.executable, "-P", "-m", __name__, str(path), kind, str(MAX_UNPACKED_BYTES)]
    reader = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, check=False)
    require(reader.returncode == 0, f"the pickle cannot be read (exit code {reader.returncode})")
    answer = pickle.loads(reader.stdout)  # written by `_main`
    if isinstance(answer, str):
        raise InputError(answer)
    return answer


class _Dtype:
    """Stands in for `numpy.dtype`."""

    def __init__(self, code: str, *_: object) -> None:
        self.dtype = np.dtype(str(code))
        require(self.dtype.kind in "iuf", f"the pickle holds an array of {self.dtype}; {_ALLOWED}")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    """Stands in for `numpy.ndarray`, which is pickled empty and filled afterwards."""

    def __init__(self, *_: object) -> None:
        self.array = np.empty(0)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        _version, shape, dtype, by_columns, data = state
        self.array = _from_buffer(data, dtype, shape, "F" if by_columns else "C").array

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        return np.asarray(self.array, dtype)


def _from_buffer(data: bytes, dtype: _Dtype, shape: tuple[int, ...], order: Any) -> _Array:
    filled = _Array()
    filled.array = np.frombuffer(data, dtype.dtype).reshape(shape, order=order)
    return filled


def _scalar(dtype: _Dtype, data: bytes) -> float:
    return float(np.frombuffer(data, dtype.dtype)[0])


def _bytes(text: str, _encoding: str) -> bytes:
    """How protocols below 3 spell bytes."""
    return text.encode("latin-1")


_STAND_INS = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": _bytes,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        known_as = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        require(known_as in _STAND_INS, f"the pickle holds {module:.60}.{name:.60}; {_ALLOWED}")
        return _STAND_INS[known_as]


def _read(path: str, kind: str) -> Any:
    with open(path, "rb") as file:
        items = _Unpickler(file).load()
    if kind == "tours":
        return _plain(items.get("tours", items) if isinstance(items, dict) else items)
    return [
        [_floats(part, index) for part in _list(item)] for index, item in enumerate(_list(items))
    ]


def _plain(value: Any) -> Any:
    if isinstance(value, int | float):
        return value
    if isinstance(value, _Array):
        return value.array.tolist()
    if not isinstance(value, list | tuple):
        raise InputError(f"the pickle holds a {type(value).__name__}; {_ALLOWED}")
    return list(map(_plain, value))


def _list(value: Any) -> Any:
    kind = "an array" if isinstance(value, _Array) else f"a {type(value).__name__}"
    require(isinstance(value, list | tuple), f"expected a list of tuples, but found {kind}")
    return value


def _floats(part: Any, index: int) -> np.ndarray:
    if not isinstance(part, list | tuple | int | float | _Array):
        raise InputError(f"instance {index} holds a {type(part).__name__}; {_ALLOWED}")
    try:
        return np.asarray(part, np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"instance {index} holds no array of numbers: {error!s:.200}") from None


def _main(path: str, kind: str, most_bytes: str) -> None:
    """Prints the arrays, or the cause of the refusal, as a pickle."""
    limit = psutil.Process().memory_info().vms + int(most_bytes)
    with suppress(ValueError):  # a lower limit is in force already
        resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
    try:
        answer = pickle.dumps(_read(path, kind))
    except MemoryError:
        answer = pickle.dumps(TOO_LARGE)
    except InputError as error:
        answer = pickle.dumps(str(error))
    except OSError as error:
        answer = pickle.dumps(f"cannot be read: {error.strerror}")
    except Exception as error:  # a damaged pickle can raise anything
        answer = pickle.dumps(f"this is not a sound pickle: {error!s:.200}")
    sys.stdout.buffer.write(answer)


if __name__ == "__main__":
    _main(*sys.argv[1:])
