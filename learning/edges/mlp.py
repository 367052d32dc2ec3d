"""The paper's edge scorer: a multi-layer perceptron on ten features."""

import warnings

import numpy as np
from numpy.typing import NDArray

from routelab.learning.edges.features import PAPER_FEATURES, Features, PaperFeatures
from routelab.learning.model import Model, Weights
from routelab.solvers.arrays import Float32Matrix, Float32Vector
from routelab.solvers.instance import Floats, Instance, Nodes
from routelab.solvers.jit import kernel

#: Chollet's recipe for binary classification, which the paper follows.
HIDDEN = (16, 16)
_BATCH = 4096  # pairs at a time, so that the activations stay in the cache
_TRAINING_BATCH = 512
_LEARNING_RATE = 0.003
_LEAST_SPREAD = 1e-6  # of a feature


class MlpScorer:
    def __init__(self, model: Model) -> None:
        self._layers = []
        width = len(PAPER_FEATURES)
        for k in range(len(HIDDEN) + 1):
            matrix = model.array(f"matrix{k}", width, 1 if k == len(HIDDEN) else None)
            width = matrix.shape[1]
            self._layers.append((matrix, model.array(f"bias{k}", width)))

    def __call__(self, instance: Instance, pairs: Nodes, seed: int) -> Floats:
        describe = PaperFeatures(instance)
        logits = np.concatenate(
            [self.logits(describe(pairs[at : at + _BATCH])) for at in range(0, len(pairs), _BATCH)]
        )
        # Squashed gently: a sigmoid would round the many unlikely edges to one value.
        return 0.5 + 0.5 * logits.astype(np.float64) / (2 + np.abs(logits))

    def logits(self, features: Features) -> NDArray[np.float32]:
        values = np.ascontiguousarray(features.T, np.float32)
        for k, (matrix, bias) in enumerate(self._layers):
            inputs = np.maximum(values, 0) if k else values
            values = np.empty((len(bias), len(features)), np.float32)
            _layer(inputs, matrix, bias, values)
        return values[0]


@kernel
def _layer(
    inputs: Float32Matrix, matrix: Float32Matrix, bias: Float32Vector, outputs: Float32Matrix
) -> None:
    """Sums in one fixed order. BLAS's depends on the CPU, which reorders edges that nearly tie."""
    for o in range(len(outputs)):
        row = outputs[o]
        row[:] = bias[o]
        for i in range(len(inputs)):
            weight = matrix[i, o]
            column = inputs[i]
            for k in range(len(row)):
                row[k] += weight * column[k]


def fit_mlp(features: Features, good: NDArray[np.bool_], seed: int, epochs: int) -> Weights:
    """scikit-learn's MLPClassifier. Standardising the inputs is folded into the first layer."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    mean = features.mean(axis=0)
    spread = features.std(axis=0) + _LEAST_SPREAD
    classifier = MLPClassifier(
        HIDDEN,
        batch_size=min(_TRAINING_BATCH, len(good)),
        learning_rate_init=_LEARNING_RATE,
        max_iter=epochs,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier.fit((features - mean) / spread, good)
    matrices = list(classifier.coefs_)
    biases = list(classifier.intercepts_)
    matrices[0] = matrices[0] / spread[:, None]
    biases[0] = biases[0] - mean @ matrices[0]
    return {
        f"{name}{k}": array.astype(np.float32)
        for name, arrays in (("matrix", matrices), ("bias", biases))
        for k, array in enumerate(arrays)
    }
