"""The parameters of `auto`. Setting a share to 0 takes that part out, for ablations."""

from dataclasses import dataclass

from routelab.solvers.errors import require


@dataclass(frozen=True)
class AutoParams:
    #: Whether a model plans the annealing. Without it, every instance gets one tuned plan.
    learned: bool = True
    #: Whether annealings begin with many routes overloaded.
    lenient: bool = True
    #: Whether many orders at one address are searched as a few bundles.
    bundles: bool = True
    #: The share of the run that anneals the first individuals. With 0 they are random.
    seeding: float = 0.5
    #: Whether some of them start from savings with random parameters.
    varied: bool = True
    #: How far apart the survivors of a population must be at first, relative to its individuals.
    spacing: float = 0.65
    #: The share of a population's children that are given up before SWAP*.
    screening: float = 0.5
    #: Whether a long annealing leaves time to breed its subproblems.
    subproblems: bool = True
    #: The share of children that come from route exchange, the others from OX.
    exchange: float = 0.95
    #: Neighbours of a customer in the local search.
    neighbours: int = 12
    #: The share of children that should come out of the local search feasible.
    feasible: float = 0.3

    def __post_init__(self) -> None:
        for name in ("seeding", "spacing", "exchange"):
            require(0 <= getattr(self, name) <= 1, f"{name} must be from 0 to 1")
        require(0 <= self.screening < 1, "screening must be at least 0 and below 1")
        require(1 <= self.neighbours <= 1000, "neighbours must be from 1 to 1000")
        require(0 < self.feasible < 1, "feasible must be between 0 and 1")
