"""The graph network as a scorer of crossover cuts."""

import numpy as np
from numpy.typing import NDArray

from routelab.learning.inference import Network
from routelab.learning.model import Model
from routelab.solvers.genetic.cut_scores import DEGREE, FEATURES, Parents


class GnnChooser:
    def __init__(self, model: Model) -> None:
        self._network = Network(model, (len(FEATURES),), DEGREE)

    def __call__(self, parents: Parents) -> NDArray[np.float32]:
        return self._network(*parents)
