"""The parameters of the annealing."""

from dataclasses import dataclass

from routelab.solvers.errors import require


@dataclass(frozen=True)
class AnnealingParams:
    #: The first and last temperature, in mean lengths of an edge between two customers. The first
    #: is raised for long routes, and lowered for runs too short to settle from it.
    hot: float = 4.0
    cold: float = 0.05
    #: The mean number of customers that a step removes. It is raised for very short routes.
    removed: float = 10.0
    #: The weight of the reward for gathering unused capacity in few routes. 0 takes it out.
    packing: float = 3.0
    #: Whether short routes may start from vehicles filled one at a time, instead of from savings.
    filling: bool = True

    def __post_init__(self) -> None:
        require(0 < self.cold <= self.hot <= 1000, "temperatures need 0 < cold <= hot <= 1000")
        require(1 <= self.removed <= 100, "removed must be from 1 to 100")
        require(0 <= self.packing <= 1000, "packing must be from 0 to 1000")
