"""The judge of solutions. It shares no code with the solvers' own bookkeeping."""

import math
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from routelab.harness.instances.tours import plain_routes
from routelab.solvers.errors import InputError
from routelab.solvers.instance import TOLERANCE, Floats, Instance, Ints, Routes

_MOST_ROUTES_NAMED = 5


@dataclass(frozen=True)
class Verdict:
    """`status` is `ok`, `infeasible` (a broken limit, a missing road, no routes) or `invalid`."""

    status: str
    #: None if the routes are too broken to have one, or take a road that does not exist.
    cost: float | None
    #: As plain lists, without the depot and without empty routes.
    routes: Routes
    faults: tuple[str, ...] = ()

    @property
    def feasible(self) -> bool:
        return self.status == "ok"


def verify(instance: Instance, answer: Any) -> Verdict:
    """Judges whatever a solver returned: it should be routes, or a tour, of the customers 1..n."""
    try:
        numbered = plain_routes(answer)
    except InputError as error:
        return Verdict("invalid", None, [], (str(error),))
    routes = [route for route in numbered if route]
    if not routes:
        return Verdict("infeasible", None, [], ("no feasible solution was found",))
    for node in (min(map(min, routes)), max(map(max, routes))):
        if not 1 <= node <= instance.customers:
            fault = f"{node} is not a customer; they are 1 to {instance.customers}, the depot is 0"
            return Verdict("invalid", None, [], (fault,))

    walk = np.fromiter(chain.from_iterable([0, *route] for route in routes), np.int64)
    legs = instance.distance(walk, np.roll(walk, -1))
    is_missing = np.isinf(legs)
    cost = None if is_missing.any() else math.fsum(legs.tolist())
    visits = np.bincount(walk, minlength=instance.customers + 1)[1:]
    faults = _listed("is visited more than once", visits > 1)
    faults += _listed("is not visited", visits == 0)
    if faults:
        return Verdict("invalid", cost, routes, tuple(faults))

    numbers = [k for k, route in enumerate(numbered, 1) if route]
    faults = _missing_roads(walk, is_missing, numbers)
    faults += _broken_limits(instance, walk, np.where(is_missing, 0, legs), numbers)
    return Verdict("infeasible" if faults else "ok", cost, routes, tuple(faults))


def _missing_roads(walk: Ints, is_missing: np.ndarray, numbers: list[int]) -> list[str]:
    def name(node: int) -> str:
        return f"customer {node}" if node else "the depot"

    return [
        f"route {numbers[np.count_nonzero(walk[: leg + 1] == 0) - 1]} goes from {name(walk[leg])} "
        f"to {name(walk[(leg + 1) % len(walk)])}, where there is no road"
        for leg in np.flatnonzero(is_missing)[:_MOST_ROUTES_NAMED]
    ]


def _broken_limits(instance: Instance, walk: Ints, legs: Floats, numbers: list[int]) -> list[str]:
    """`numbers` are those that the routes of the walk had in the answer."""
    starts = np.flatnonzero(walk == 0)

    def excesses(what: str, amounts: Floats, name: str, limit: float) -> list[str]:
        totals = np.add.reduceat(amounts, starts)
        return [
            f"route {numbers[r]} has {what} {totals[r]:.12g}, above the {name} {limit:.12g}"
            for r in np.flatnonzero(totals > limit * (1 + TOLERANCE))[:_MOST_ROUTES_NAMED]
        ]

    faults = excesses("load", instance.demands[walk], "capacity", instance.capacity)
    if instance.duration_limit is not None:
        times = legs + instance.service_times[walk]
        faults += excesses("duration", times, "limit", instance.duration_limit)
    if instance.vehicles is not None and len(starts) > instance.vehicles:
        faults.append(f"{len(starts)} routes are more than the {instance.vehicles} vehicles")
    return faults


def _listed(fault: str, affected: np.ndarray) -> list[str]:
    customers = np.flatnonzero(affected) + 1
    if not len(customers):
        return []
    more = f" (and {len(customers) - 1} more)" if len(customers) > 1 else ""
    return [f"customer {customers[0]} {fault}{more}"]
