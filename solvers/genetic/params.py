"""The parameters of Hybrid Genetic Search. The defaults are those of Vidal (2022), table 1."""

from dataclasses import dataclass
from typing import Literal

from routelab.solvers.errors import require


@dataclass(frozen=True)
class GeneticParams:
    #: Individuals of each subpopulation that survive a selection (mu).
    population: int = 25
    #: Individuals added between two selections (lambda).
    generation: int = 40
    elite: int = 4
    #: The number of closest individuals that diversity is measured against.
    close: int = 5
    #: Moves are tried between a customer and this many nearest ones.
    neighbours: int = 20
    #: The share of children that should come out of the local search feasible.
    feasible: float = 0.2
    #: Iterations without improvement after which the population starts anew.
    restart: int | None = 20_000
    #: Iterations without improvement after which the search stops.
    patience: int | None = None

    def __post_init__(self) -> None:
        for name in ("population", "generation", "neighbours"):
            require(1 <= getattr(self, name) <= 1000, f"{name} must be from 1 to 1000")
        require(1 <= self.close <= 100, "close must be from 1 to 100")
        require(0 <= self.elite <= self.population, "elite must be from 0 to population")
        require(0 < self.feasible < 1, "feasible must be between 0 and 1")
        require(self.restart is None or self.restart >= 1, "restart must be at least 1")
        require(self.patience is None or self.patience >= 1, "patience must be at least 1")


@dataclass(frozen=True)
class ExhaustiveParams(GeneticParams):
    #: Try this many random cuts instead of all: the "best of k" control.
    cuts: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.cuts is None or 1 <= self.cuts <= 10**6, "cuts must be from 1 to 1,000,000")


@dataclass(frozen=True)
class GuidedGeneticParams(GeneticParams):
    #: `top` takes the two highest nodes, as the paper does, and ignores the next four parameters.
    pick: Literal["top", "sample"] = "sample"
    #: Nodes are drawn in proportion to exp(score / temperature), with standardised scores.
    temperature: float = 0.5
    #: The second end lies within this share of the tour after the first.
    span: float = 1.0
    #: Children bred from one scoring of two parents.
    reuse: int = 4
    #: The share of children that get a random cut all the same.
    mix: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        require(0.01 <= self.temperature <= 1e6, "temperature must be from 0.01 to 1,000,000")
        require(0 < self.span <= 1, "span must be above 0 and at most 1")
        require(1 <= self.reuse <= 1000, "reuse must be from 1 to 1000")
        require(0 <= self.mix <= 1, "mix must be from 0 to 1")
