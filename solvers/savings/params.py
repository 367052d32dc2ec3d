"""The parameters of the savings variants."""

from dataclasses import dataclass

from routelab.solvers.errors import require

#: 1, then 99 values from 2 to 20,000 in equal ratios, as far as whole numbers allow.
LENGTHS = (1, *(max(k + 2, round(2 * 10_000 ** (k / 98))) for k in range(99)))
_TOO_LONG = 2**62  # for a kernel's integers


@dataclass(frozen=True)
class SublistsParams:
    l: int = 20  # noqa: E741  # the paper's name for the length of a sublist

    def __post_init__(self) -> None:
        require(1 <= self.l < _TOO_LONG, "l must be at least 1")


@dataclass(frozen=True)
class BestSublistsParams:
    l: tuple[int, ...] = LENGTHS  # noqa: E741

    def __post_init__(self) -> None:
        are_lengths = all(1 <= length < _TOO_LONG for length in self.l)
        require(self.l and are_lengths, "each l must be at least 1")


@dataclass(frozen=True)
class ShapedParams:
    #: How many values of the route-shape parameter to try: 1, and others from 0.1 to 2.
    count: int = 100

    def __post_init__(self) -> None:
        require(1 <= self.count <= 10**6, "count must be from 1 to 1,000,000")


@dataclass(frozen=True)
class GuidedParams:
    #: Whole constructions, each with its own route shape and weight of the scores.
    constructions: int = 12
    #: For each customer, how many times a few routes are taken apart and built again.
    rebuilds: int = 60

    def __post_init__(self) -> None:
        require(self.constructions >= 1, "constructions must be at least 1")
        require(self.rebuilds >= 0, "rebuilds must not be negative")
