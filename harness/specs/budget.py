"""Time limits, iteration limits and seeds, as users write them."""

import math
import re
from dataclasses import dataclass

from routelab.solvers.errors import InputError, require

DEFAULT_TIME = "0.024n"
MAX_SEED = 2**31 - 1
_LEAST_GRACE = 0.001


@dataclass(frozen=True)
class Budget:
    """Seconds, for the instance or for each customer; iterations; both; or neither."""

    seconds: float | None = None
    per_customer: bool = False
    iterations: int | None = None
    #: Whether a run also ends once it has the instance's best-known cost.
    until_best_known: bool = False

    @classmethod
    def parse(cls, time: str | float | None, iterations: int | None = None) -> "Budget":
        require(iterations is None or 1 <= iterations < 2**62, "iterations must be at least 1")
        if time is None:
            return cls(iterations=iterations)
        match = re.fullmatch(r"\s*(\d*\.?\d*(?:e[+-]?\d+)?)\s*(s|\*?\s*n)?\s*", str(time).lower())
        try:
            seconds = float(match[1] if match else "")
        except ValueError:
            raise InputError(
                f"the time {time!r} is neither seconds (10) nor seconds per customer (0.024n)"
            ) from None
        require(0 < seconds < math.inf, f"the time {time!r} must be positive")
        return cls(seconds, str(time).strip().lower().endswith("n"), iterations)

    def or_default(self, stops_by_itself: bool) -> "Budget":
        return Budget.parse(DEFAULT_TIME) if self == Budget() and not stops_by_itself else self

    def time_limit(self, customers: int) -> float | None:
        return self.seconds and round(self.seconds * (customers if self.per_customer else 1), 9)

    def __str__(self) -> str:
        time = f"{self.seconds:.12g}{'n' if self.per_customer else 's'}" if self.seconds else ""
        iterations = f"{self.iterations}it" if self.iterations else ""
        limits = "+".join(filter(None, [time, iterations])) or "none"
        return f"{limits} or best known" if self.until_best_known else limits


def grace(time_limit: float) -> float:
    """The moment after the limit in which a solver may end a step and hand over."""
    return max(min(0.05 * time_limit, 0.1 + 0.01 * time_limit), _LEAST_GRACE)


def allowance(time_limit: float | None) -> float | None:
    """Until when a solution counts."""
    return None if time_limit is None else time_limit + grace(time_limit)
