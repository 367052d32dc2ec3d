"""The penalties of the genetic search follow the share of children that are feasible."""

from routelab.solvers.genetic.offspring import Outcome
from routelab.solvers.instance import Instance
from routelab.solvers.penalties import PenaltyControl, natural_penalties

_WINDOW = 100  # children between two revisions
_MARGIN = 0.05  # around the target, within which a penalty stays
_RISE = 1.2
_FALL = 0.85
_REACH = 1e5


class FeasibleShare(PenaltyControl):
    """Steers the share of children that keep to each limit towards `target`."""

    def __init__(self, instance: Instance, target: float) -> None:
        super().__init__(natural_penalties(instance), _REACH)
        self._target = target
        self._children: list[Outcome] = []

    def observe(self, child: Outcome) -> bool:
        """Counts a child, and says whether the penalties were revised."""
        self._children.append(child)
        if len(self._children) < _WINDOW:
            return False
        self.adapt(
            self._factor([child.excess_load for child in self._children]),
            self._factor([child.excess_time for child in self._children]),
        )
        self._children.clear()
        return True

    def _factor(self, excesses: list[float]) -> float:
        feasible = excesses.count(0.0) / len(excesses)
        if feasible < self._target - _MARGIN:
            return _RISE
        return _FALL if feasible > self._target + _MARGIN else 1.0
