"""Adaptive penalties: the price of excess follows the share of children that are feasible."""

from routelab.solvers.genetic.offspring import Outcome, Penalties
from routelab.solvers.instance import Instance
from routelab.solvers.limits import load_price

_WINDOW = 100
_RISE, _FALL = 1.2, 0.85
_RANGE = 1e5  # how far a price may move from its start, either way


class PenaltyControl:
    def __init__(self, instance: Instance, target: float) -> None:
        self.prices = self._start = Penalties(load_price(instance), 1.0)
        self._target = target
        self._children = self._load_ok = self._time_ok = 0

    def scaled(self, factor: float) -> Penalties:
        return Penalties(self.prices.load * factor, self.prices.time * factor)

    def observe(self, child: Outcome) -> bool:
        """Counts a child, and says whether the prices were revised."""
        self._children += 1
        self._load_ok += child.excess_load == 0
        self._time_ok += child.excess_time == 0
        if self._children < _WINDOW:
            return False
        self.prices = Penalties(
            self._revised(self.prices.load, self._start.load, self._load_ok / _WINDOW),
            self._revised(self.prices.time, self._start.time, self._time_ok / _WINDOW),
        )
        self._children = self._load_ok = self._time_ok = 0
        return True

    def _revised(self, price: float, start: float, feasible: float) -> float:
        if feasible < self._target - 0.05:
            return min(price * _RISE, start * _RANGE)
        if feasible > self._target + 0.05:
            return max(price * _FALL, start / _RANGE)
        return price
