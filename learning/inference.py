"""Running an exported graph network, without torch."""

import os
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from routelab.learning.model import Model
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Ints


class Network:
    """Takes features and each node's neighbours, of these shapes after the number of nodes."""

    def __init__(self, model: Model, features: tuple[int, ...], degree: int) -> None:
        require(model.is_network, f"the model does not fit {model.kind}: it holds no network")
        self._session = _session(model.weights["onnx"].tobytes())
        shapes = {node.name: tuple(node.shape[1:]) for node in self._session.get_inputs()}
        expected = {"features": features, "neighbours": (degree,)}
        require(
            shapes == expected,
            f"the model does not fit {model.kind}: it takes {shapes}, not {expected}",
        )

    def __call__(self, features: NDArray[np.float32], neighbours: Ints) -> NDArray[np.float32]:
        return self._session.run(None, {"features": features, "neighbours": neighbours})[0]


@cache
def _session(graph: bytes) -> Any:
    # As it is imported, ONNX Runtime starts to report to its makers. Only this variable stops that.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # which would keep the peak of the largest instance
    try:
        return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
    except Exception as error:  # its errors share no other base class
        raise InputError(f"the model's network cannot be loaded: {error}") from None
