"""Files of many instances, as learned routing keeps its test sets: .npz and .pkl."""

import io
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from routelab.harness.instances.pickles import (
    MAX_UNPACKED_BYTES,
    TOO_LARGE,
    read_pickled_arrays,
    read_pickled_tours,
)
from routelab.harness.system.files import read_bytes
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Instance

SUFFIXES = (".npz", ".pkl")
MAX_INSTANCES = 1_000_000
#: In all instances of one set together.
MAX_SET_CUSTOMERS = 20_000_000

_KEYS = ("depot", "locs", "demand", "capacity")
#: Labels and results. Any other key may be a constraint, and must not be dropped in silence.
_IGNORED_KEYS = ("tours", "actions", "solutions", "cost", "costs", "name", "names", "seed")


class Arrays(NamedTuple):
    """One instance. Its parts are named as the keys of an .npz file."""

    depot: np.ndarray  # (2,)
    locs: np.ndarray  # (n, 2)
    demand: np.ndarray  # (n,)
    capacity: np.ndarray  # ()

    def instance(self, distances: str | None, vehicles: int | None) -> Instance:
        instance = Instance(
            np.append(0.0, self.demand),
            float(self.capacity),
            coordinates=np.vstack([self.depot, self.locs]),
            distances=distances,
            vehicles=vehicles,
        )
        _refuse_half_normalised(instance)
        return instance


def require_size(instances: int, customers: int) -> None:
    require(instances <= MAX_INSTANCES, f"a set may hold {MAX_INSTANCES:,} instances at most")
    require(
        customers <= MAX_SET_CUSTOMERS,
        f"a set may hold {MAX_SET_CUSTOMERS:,} customers in all, and this has {customers:,}",
    )


def read_arrays(path: Path) -> list[Arrays]:
    if path.suffix.lower() == ".npz":
        found = split_arrays(*_load_npz(path, _KEYS, _IGNORED_KEYS))
    else:
        found = _read_pickle(path)
    require(found, "the file holds no instances")
    return found


def read_tours(path: Path) -> Any:
    """What a .npy or .pkl file holds, or an .npz file under `tours`."""
    match path.suffix.lower():
        case ".npz":
            return _load_npz(path, ["tours"], ignored=None)[0]
        case ".npy":
            return _load_array(io.BytesIO(read_bytes(path)), "the content")
    return read_pickled_tours(path)


def split_arrays(
    depot: np.ndarray, locs: np.ndarray, demand: np.ndarray, capacity: np.ndarray
) -> list[Arrays]:
    """From arrays whose first axis runs over the instances."""
    require(
        locs.ndim == 3 and locs.shape[2] == 2,
        f"locs must have shape (instances, customers, 2), not {locs.shape}",
    )
    count, customers, _ = locs.shape
    require_size(count, count * customers)
    if capacity.size == 1:
        capacity = np.full(count, capacity.item())
    depot = _shaped("depot", depot, (count, 2))
    demand = _shaped("demand", demand, (count, customers))
    capacity = _shaped("capacity", capacity, (count,))
    return list(map(Arrays, depot, locs, demand, capacity))


def _load_npz(path: Path, keys: Sequence[str], ignored: Sequence[str] | None) -> list[np.ndarray]:
    """The arrays under `keys`. Other keys must be among the `ignored`, unless that is None."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {info.filename.removesuffix(".npy"): info for info in archive.infolist()}
            _require_keys(list(members), keys, ignored)
            require(sum(members[key].file_size for key in keys) <= MAX_UNPACKED_BYTES, TOO_LARGE)
            return [_load_array(archive.open(members[key]), key) for key in keys]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(f"this is not a sound .npz file: {error}") from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None


def _require_keys(found: list[str], keys: Sequence[str], ignored: Sequence[str] | None) -> None:
    for key in keys:
        require(key in found, f"the key {key} is missing; the file has {', '.join(found):.200}")
    for key in found:
        require(
            ignored is None or key in (*keys, *ignored),
            f"the key {key:.60} is not supported, only {', '.join(keys)}",
        )


def _load_array(file: IO[bytes], key: str) -> np.ndarray:
    try:
        with file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except (ValueError, MemoryError) as error:
        raise InputError(f"{key} is not an array of numbers: {error}") from None
    require(array.dtype.kind in "iuf", f"{key} must hold numbers, not {array.dtype}")
    return array


def _read_pickle(path: Path) -> list[Arrays]:
    items = read_pickled_arrays(path)
    found = []
    for index, item in enumerate(items):
        try:
            found.append(_from_item(item))
        except InputError as error:
            raise InputError(f"instance {index}: {error}") from None
    require_size(len(found), sum(len(arrays.demand) for arrays in found))
    return found


def _from_item(item: Sequence[np.ndarray]) -> Arrays:
    require(
        len(item) == len(Arrays._fields),
        f"expected (depot, customers, demands, capacity), not {len(item)} parts",
    )
    depot, locs, demand, capacity = item
    if locs.ndim != 2 or locs.shape[1] != 2:
        raise InputError(f"customers must have shape (n, 2), not {locs.shape}")
    return Arrays(
        _shaped("depot", depot, (2,)),
        locs,
        _shaped("demands", demand, (len(locs),)),
        _shaped("capacity", capacity, ()),
    )


def _shaped(key: str, array: np.ndarray, shape: tuple[int, ...]) -> Any:
    """The array in this shape. Models add axes of length one here and there."""
    if array.shape == shape:
        return array
    require(
        array.squeeze().shape == tuple(length for length in shape if length != 1),
        f"{key} must have shape {shape}, not {array.shape}",
    )
    return array.reshape(shape)


def _refuse_half_normalised(instance: Instance) -> None:
    """Demands that were divided by the capacity, beside the undivided capacity, would all fit."""
    demands = instance.demands
    if instance.capacity > 1 >= demands.max() and demands.sum() <= instance.capacity:
        units = demands * instance.capacity
        require(
            not (demands % 1).any() or not np.allclose(units, np.rint(units)),
            f"the demands are shares of the capacity, but the capacity is {instance.capacity:g}; "
            "save a capacity of 1, or the whole demands",
        )
