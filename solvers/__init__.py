"""The capacitated vehicle routing problem and the algorithms that solve it.

Importing this package loads NumPy only; Numba loads with the first algorithm.
"""

from routelab.solvers.errors import InputError
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.run import Run

__all__ = ["InputError", "Instance", "Routes", "Run"]
