"""A trained model as a safetensors file: arrays and a JSON description, and no code."""

import hashlib
import json
from dataclasses import dataclass
from functools import cache, cached_property
from importlib import resources
from typing import Any

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from routelab.solvers.errors import InputError, require

FORMAT_VERSION = 1
Weights = dict[str, NDArray[Any]]


@dataclass(frozen=True, eq=False)
class Model:
    #: `edges-mlp`, `edges-gnn`, `cuts-gnn` or `plans-linear`. A network is one array, `onnx`.
    kind: str
    weights: Weights
    #: The fingerprints of the instances that it was trained on.
    trained_on: frozenset[str] = frozenset()
    #: The data and the settings that made it.
    note: str = ""

    @cached_property
    def checksum(self) -> str:
        digest = hashlib.sha256(self.kind.encode())
        for name, array in sorted(self.weights.items()):
            digest.update(repr((name, array.shape)).encode() + array.tobytes())
        return digest.hexdigest()[:16]

    @property
    def is_network(self) -> bool:
        """Whether ONNX Runtime runs it."""
        return "onnx" in self.weights

    def array(self, name: str, *shape: int | None) -> NDArray[np.float32]:
        """A weight, checked against the shape that the code expects; None allows any size."""
        require(name in self.weights, f"the model does not fit {self.kind}: it has no {name}")
        found = self.weights[name]
        fits = found.ndim == len(shape) and all(
            want in (None, size) for want, size in zip(shape, found.shape, strict=True)
        )
        require(
            fits and found.size,
            f"the model does not fit {self.kind}: {name} has shape {found.shape}",
        )
        require(np.isfinite(found).all(), f"the model's {name} holds values that are not finite")
        return np.array(found, np.float32, order="C")

    def to_bytes(self) -> bytes:
        about = {
            "format": FORMAT_VERSION,
            "kind": self.kind,
            "checksum": self.checksum,
            "trained_on": sorted(self.trained_on),
            "note": self.note,
        }
        arrays: dict[str, Any] = {
            name: np.ascontiguousarray(array) for name, array in self.weights.items()
        }
        arrays["about"] = np.frombuffer(json.dumps(about).encode(), np.uint8)
        return safetensors.numpy.save(arrays)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Model":
        try:
            weights = safetensors.numpy.load(data)
            about = json.loads(weights.pop("about").tobytes())
            version = int(about["format"])
            if version <= FORMAT_VERSION:
                model = cls(about["kind"], weights, frozenset(about["trained_on"]), about["note"])
                sound = model.checksum == about["checksum"]
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError, AttributeError):
            raise InputError("this is not a routelab model, or it is damaged") from None
        require(
            version <= FORMAT_VERSION, f"model format {version} is newer than this routelab reads"
        )
        require(sound, "this model is damaged: its weights do not match their checksum")
        return model


@cache
def shipped_model(kind: str) -> Model:
    file = resources.files("routelab.learning") / "weights" / f"{kind}.safetensors"
    return Model.from_bytes(file.read_bytes())
