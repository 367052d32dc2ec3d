"""A plan as a point in a space where a step along any axis matters about equally."""

from typing import NamedTuple

import numpy as np

from routelab.solvers.annealing.plan import Plan
from routelab.solvers.instance import Floats


class Knob(NamedTuple):
    #: Of its value, or of the logarithm of that.
    step: float
    low: float
    high: float
    is_log: bool = False

    def place(self, value: float) -> float:
        return float(np.log(value) if self.is_log else value) / self.step

    def value(self, place: float) -> float:
        within = min(max(place, self.place(self.low)), self.place(self.high))
        value = np.exp(within * self.step) if self.is_log else within * self.step
        return min(max(float(value), self.low), self.high)


def _factor(step: float, low: float, high: float) -> Knob:
    return Knob(step, low, high, is_log=True)


def _weight(step: float) -> Knob:
    return Knob(step, -6 * step, 6 * step)


KNOBS = {
    "hot": _factor(0.45, 0.5, 30),
    "cold": _factor(0.5, 0.005, 0.4),
    "local_heat": Knob(0.3, -0.5, 1.2),
    "packing": _factor(0.6, 0.1, 30),
    "first_penalty": _factor(1.0, 0.5, 300),
    "penalty_rate": _factor(0.7, 0.002, 0.1),
    "feasible": _factor(0.4, 0.1, 0.8),
    "removed": _factor(0.22, 5, 25),
    "growth": Knob(0.5, -1.5, 1.5),
    "longest": _factor(0.35, 3, 25),
    "extra_strings": Knob(0.4, 0, 3),
    "split": Knob(0.25, 0, 1),
    "same_length": Knob(0.45, 0, 1),
    "skip": Knob(0.15, 0, 0.7),
    "centre_spacing": _weight(0.25),
    "centre_demand": _weight(0.2),
    "centre_border": _weight(0.2),
    "centre_edges": _weight(0.25),
    "centre_overload": _weight(0.6),
    "at_random": _factor(0.9, 0.1, 100),
    "large_first": _factor(0.9, 0.1, 100),
    "far_first": _factor(0.9, 0.1, 100),
    "near_first": _factor(1.2, 0.01, 100),
    "outer_first": Knob(3.0, 0, 100),
    "order_radius": _weight(0.6),
    "order_offset": _weight(0.6),
    "order_demand": _weight(0.8),
    "order_spacing": _weight(1.5),
    "order_edges": _weight(0.4),
    "aversion": Knob(0.5, 0, 4),
    "aversion_decay": Knob(0.3, 0, 1),
    "tried": _factor(0.25, 8, 24),
    "blink": _factor(1.3, 1e-4, 0.1),
}


def point_of(plan: Plan) -> Floats:
    return np.array([knob.place(getattr(plan, name)) for name, knob in KNOBS.items()])


def plan_at(point: Floats) -> Plan:
    """The nearest one within the bounds."""
    places = dict(zip(KNOBS, point.tolist(), strict=True))
    values = {name: knob.value(places[name]) for name, knob in KNOBS.items()}
    return Plan(filling=Plan.filling, **values)
