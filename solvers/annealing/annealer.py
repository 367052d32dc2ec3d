"""The Python side of the annealing: its arrays, its temperature and its penalties."""

import heapq
import math

import numpy as np

from routelab.solvers.annealing.state import ACCEPTED, BEST, CUSTOMER, ROUTE, STATUS, Annealing
from routelab.solvers.annealing.steps import anneal, load
from routelab.solvers.instance import Instance, Routes
from routelab.solvers.limits import load_price, make_limits
from routelab.solvers.metric import make_metric
from routelab.solvers.neighbours import nearest
from routelab.solvers.rng import make_rng
from routelab.solvers.run import Run

#: Steps that count as one iteration: about the work of one child of the genetic search.
STEPS_PER_ITERATION = 100
_NEAR = 48
_FEASIBLE = 0.3  # the share of steps that should end within each limit
_PRICE_RANGE = 1e6


class Annealer:
    def __init__(self, instance: Instance, start: Routes, seed: int, removed: float = 10.0) -> None:
        n = instance.customers
        self._instance, self._removed, self._rng = instance, float(removed), make_rng(seed)
        self._metric, self._limits = make_metric(instance), make_limits(instance)
        self._near = np.zeros((n + 1, 1 + min(_NEAR, n - 1)), np.uint32)
        self._near[:, 0], self._near[1:, 1:] = np.arange(n + 1), nearest(instance, _NEAR)
        self._first_prices = {"load": 10 * load_price(instance), "time": 10.0}
        self.prices = dict(self._first_prices)
        self.begin(start)

    def begin(self, start: Routes) -> None:
        """Forgets all but the prices. The room for routes is fitted to those of `start`."""
        instance, n = self._instance, self._instance.customers
        start = _within_fleet(instance, start, self._limits.vehicles)
        slots = min(self._limits.vehicles, len(start) * 5 // 4 + 8)
        room = min(n, 2 * max(*map(len, start), math.ceil(instance.route_length)) + 30) + 2
        customers = np.zeros(n + 1, CUSTOMER)
        customers["demand"], customers["service"] = instance.demands, instance.service_times
        self.state = Annealing(
            self._metric,
            self._limits,
            self._near,
            customers,
            np.zeros((3, slots), ROUTE),
            np.zeros((3, slots, room), np.uint32),
            np.zeros((2, slots, room)),
            np.zeros(1, STATUS),
            np.zeros((3, n + 1), np.uint32),
            self._rng,
        )
        self._status = self.state.status[0]
        tour = np.concatenate(start).astype(np.uint32)
        load(self.state, tour, np.cumsum([0, *map(len, start)]).astype(np.uint32))

    def cool(self, run: Run, until: float, hot: float, cold: float) -> None:
        """Anneals from `hot` to `cold`, geometrically, until that share of the run is over."""
        began = run.progress()
        while (now := run.progress()) < until:
            share, count = (now - began) / (until - began), 5
            if run.iteration_limit is not None:
                count = min(count, math.ceil(until * run.iteration_limit) - run.iterations) or 1
            self._step(count * STEPS_PER_ITERATION, hot * (cold / hot) ** share, share > 0.98)
            run.iterations += count
            if self._status["best"] < math.inf:
                run.report(self._status["best"])

    def _step(self, steps: int, temperature: float, closing: bool) -> None:
        """While `closing`, it is cold and prices are high, to end on a feasible local optimum."""
        status = self._status
        for limit, price in self.prices.items():
            status[f"{limit}_penalty"] = (
                max(10 * price, self._first_prices[limit]) if closing else price
            )
            status[f"{limit}_ok"] = 0
        anneal(self.state, steps, temperature / (5 if closing else 1), self._removed)
        # A route is revisited every n / 10 steps or so, and prices must move slower than that.
        rate = 1 + min(0.1, 0.02 * steps / len(self.state.customers))
        rate = rate if status["best"] < math.inf else rate**3
        for limit, broken in (("load", "overloaded"), ("time", "overlong")):
            # Many routes over a limit call for a faster rise than a single one.
            push = (
                _FEASIBLE * min(max(int(status[broken]) - 1, 1), 10)
                - int(status[f"{limit}_ok"]) / steps
            )
            first, price = self._first_prices[limit], self.prices[limit] * rate**push
            self.prices[limit] = min(max(price, first / _PRICE_RANGE), first * _PRICE_RANGE)

    def is_feasible(self) -> bool:
        """Whether the current solution is."""
        return not (self._status["overloaded"] or self._status["overlong"])

    def best(self) -> Routes:
        """The best feasible solution; no routes if there was none."""
        return self._routes(BEST) if self._status["best"] < math.inf else []

    def current(self) -> Routes:
        """Where the annealing stands, which may break the limits."""
        return self._routes(ACCEPTED)

    def _routes(self, which: int) -> Routes:
        sizes = self.state.routes["size"][which].tolist()
        return [self.state.visits[which, r, :size].tolist() for r, size in enumerate(sizes) if size]


def _within_fleet(instance: Instance, routes: Routes, vehicles: int) -> Routes:
    """Deals the customers of the lightest routes out to the others, if there are too many."""
    if len(routes) <= vehicles:
        return routes
    by_load = sorted((float(instance.demands[route].sum()), list(route)) for route in routes)
    kept = by_load[-vehicles:]
    for _, route in by_load[:-vehicles]:
        for customer in route:
            load, lightest = kept[0]
            heapq.heapreplace(kept, (load + instance.demands[customer], [*lightest, customer]))
    return [route for _, route in kept]
