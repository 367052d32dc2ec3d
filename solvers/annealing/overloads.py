"""What excess costs during an annealing."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from routelab.solvers.annealing.plan import Plan
from routelab.solvers.instance import Instance
from routelab.solvers.limits import radii
from routelab.solvers.penalties import Penalties, PenaltyControl, natural_penalties

_REACH = 1e6
_MOST_RATE = 0.1  # of change in one slice
_HASTE = 3  # penalties move this many times as fast until a feasible solution is found
_MOST_URGENCY = 10
_CLOSING_FACTOR = 10
_PROHIBITIVE = 1e6  # times the initial penalty

#: The shares of a cooling after which no overload is tolerated, and after which none may be left.
LENIENCY_ENDS = 0.7
_PATIENCE_ENDS = 0.9
#: A lenient load penalty starts at this many times the price of capacity,
_FIRST_PRICES = 10
#: stays above this many, lest it pay to merge full routes,
_FEWEST_PRICES = 1.5
#: and its logarithm may change by this much over the whole cooling.
_LENIENT_RATE = 20
#: Added to the number of overloaded routes, so that none has a logarithm.
_FEW_OVERLOADED = 0.3

_LENIENCY = 0.3
#: It fades in between these route lengths, these numbers of routes for each customer of one route,
#: these steps for each customer, and these numbers of common sizes of demand.
_ROUTE_LENGTHS = 7, 10
_ROUTES_PER_LENGTH = 0.7, 1.4
_STEPS = 100, 200
_SIZES = 3, 5


def lenient(plan: Plan, instance: Instance, steps: float) -> Plan:
    """The plan with the leniency that suits so many steps for each customer, unless it has one.

    Overloads must be mended in the end. That is dear on short routes, a few long ones lose their
    layout by it, a short run has no time for it, and a limited fleet may have no room.
    Where many demands are equal, full routes can trade customers without it.
    """
    if instance.vehicles is not None:
        return plan
    length = instance.route_length
    routes = instance.customers / length
    fading = _fade_in(length, *_ROUTE_LENGTHS) * _fade_in(routes / length, *_ROUTES_PER_LENGTH)
    fading *= _fade_in(steps, *_STEPS) * _fade_in(_sizes_of_demand(instance), *_SIZES)
    return replace(plan, leniency=plan.leniency or _LENIENCY * fading)


def is_lenient(plan: Plan, share: float) -> bool:
    """At that share of a cooling."""
    return plan.leniency > 0 and share < LENIENCY_ENDS


def _sizes_of_demand(instance: Instance) -> float:
    """One over the chance that two random customers have the same demand."""
    _, counts = np.unique(instance.demands[1:], return_counts=True)
    return 1 / float(np.square(counts / instance.customers).sum())


def _fade_in(value: float, none: float, full: float) -> float:
    return min(max((value - none) / (full - none), 0.0), 1.0)


class Overloads(PenaltyControl):
    """Steers the penalties by how the annealing fared in its last slice of steps.

    When a whole solution is to be feasible, no one of many routes is ever overloaded, and load can
    hardly pass from one to the next. So a lenient cooling first keeps a share of them overloaded.
    """

    def __init__(self, instance: Instance, plan: Plan) -> None:
        super().__init__(natural_penalties(instance).scaled(plan.first_penalty), _REACH)
        self._plan = plan
        self._customers = instance.customers
        self._has_recovered = not plan.leniency
        # What a unit of load adds to the round trips of full vehicles.
        self._price = 2 * (float(radii(instance).mean()) or 1.0) / instance.capacity

    @property
    def in_prices(self) -> Penalties:
        """The current ones, in a unit that carries over to another part of the instance."""
        return self.current._replace(load=self.current.load / self._price)

    @in_prices.setter
    def in_prices(self, penalties: Penalties) -> None:
        self.current = penalties._replace(load=penalties.load * self._price)

    def is_mending(self, share: float) -> bool:
        """Whether the leniency has ended, and its overloads are not yet gone."""
        return not (self._has_recovered or is_lenient(self._plan, share))

    def begin_cooling(self) -> None:
        self._has_recovered = not self._plan.leniency
        if self._plan.leniency:
            self.in_prices = self.current._replace(load=_FIRST_PRICES)

    def at(self, share: float, is_closing: bool) -> Penalties:
        """They are higher while closing, to end on a feasible optimum.

        Higher ones open a route for any overload, so those left by the leniency are given time.
        """
        if not self._has_recovered and share > _PATIENCE_ENDS:
            return self.current._replace(load=_PROHIBITIVE * self.initial.load)
        if not (is_closing and self._has_recovered):
            return self.current
        raised = self.current.scaled(_CLOSING_FACTOR)
        return Penalties(max(raised.load, self.initial.load), max(raised.time, self.initial.time))

    def observe(self, status: Any, steps: int, began: float, ended: float) -> None:
        """A slice of steps, between those shares of the cooling."""
        rate = 1 + min(_MOST_RATE, self._plan.penalty_rate * steps / self._customers)
        if status["best"] == math.inf:
            rate **= _HASTE
        load = rate ** self._shortfall(int(status["load_ok"]) / steps, int(status["overloaded"]))
        time = rate ** self._shortfall(int(status["time_ok"]) / steps, int(status["overlong"]))
        speed = min(_LENIENT_RATE * (ended - began), _MOST_RATE)
        if is_lenient(self._plan, began):
            load = math.exp(speed * self._surplus(status, steps, began))
            load = max(load, _FEWEST_PRICES / self.in_prices.load)
        elif status["load_ok"]:
            self._has_recovered = True
        elif not self._has_recovered:
            load = max(load, math.exp(speed))
        self.adapt(load, time)

    def _shortfall(self, feasible_share: float, routes_over_limit: int) -> float:
        """How far the share is below its target. More routes over a limit make it more urgent."""
        urgency = min(max(routes_over_limit - 1, 1), _MOST_URGENCY)
        return self._plan.feasible * urgency - feasible_share

    def _surplus(self, status: Any, steps: int, share: float) -> float:
        """From -1 to 1: the logarithm of the overloaded routes, less that of those tolerated."""
        leniency = self._plan.leniency * (1 - share / LENIENCY_ENDS)
        tolerated = 1 + leniency * int(status["used"])
        overloaded = _FEW_OVERLOADED + int(status["overloads"]) / steps
        return min(max(math.log(overloaded / tolerated), -1.0), 1.0)
