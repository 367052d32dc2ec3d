"""The judge of solutions. It shares no code with the solvers' own bookkeeping."""

import math
import operator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from routelab.solvers.instance import TOLERANCE, Instance, Routes


@dataclass(frozen=True)
class Verdict:
    """`status` is `ok`, `infeasible` (a limit is broken, or there are no routes) or `invalid`."""

    status: str
    #: None if the routes are too broken to have one.
    cost: float | None
    #: As plain lists, without empty routes.
    routes: Routes
    faults: tuple[str, ...] = ()

    @property
    def feasible(self) -> bool:
        return self.status == "ok"


def verify(instance: Instance, answer: Any) -> Verdict:
    """Judges whatever a solver returned: it should be lists of the customers 1..n."""
    try:
        numbered = [list(map(operator.index, route)) for route in answer]
    except TypeError:
        return Verdict("invalid", None, [], (f"expected lists of customers, not {answer!r:.80}",))
    routes = [route for route in numbered if route]
    if not routes:
        return Verdict("infeasible", None, [], ("no feasible solution was found",))
    n = instance.customers
    low, high = min(map(min, routes)), max(map(max, routes))
    if low < 1 or high > n:
        fault = (
            f"{low if low < 1 else high} is not a customer; they are 1 to {n}, without the depot"
        )
        return Verdict("invalid", None, [], (fault,))

    walk = np.fromiter(chain.from_iterable([0, *route] for route in routes), np.int64)
    starts = np.flatnonzero(walk == 0)
    legs = instance.distance(walk, np.roll(walk, -1))
    cost = math.fsum(legs.tolist())
    visits = np.bincount(walk, minlength=n + 1)[1:]
    faults = _listed("is visited more than once", visits > 1) + _listed(
        "is not visited", visits == 0
    )
    if faults:
        return Verdict("invalid", cost, routes, tuple(faults))

    numbers = [k + 1 for k, route in enumerate(numbered) if route]
    for what, amounts, name, limit in (
        ("load", instance.demands[walk], "capacity", instance.capacity),
        ("duration", legs + instance.service_times[walk], "limit", instance.duration_limit),
    ):
        if limit is not None:
            totals = np.add.reduceat(amounts, starts)
            for r in np.flatnonzero(totals > limit * (1 + TOLERANCE))[:5]:
                faults.append(
                    f"route {numbers[r]} has {what} {totals[r]:.12g}, above the {name} {limit:.12g}"
                )
    if instance.vehicles is not None and len(routes) > instance.vehicles:
        faults.append(f"{len(routes)} routes are more than the {instance.vehicles} vehicles")
    return Verdict("infeasible" if faults else "ok", cost, routes, tuple(faults))


def _listed(fault: str, affected: np.ndarray) -> list[str]:
    customers = np.flatnonzero(affected) + 1
    if not len(customers):
        return []
    more = f" (and {len(customers) - 1} more)" if len(customers) > 1 else ""
    return [f"customer {customers[0]} {fault}{more}"]
