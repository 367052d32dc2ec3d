"""The Python side of the annealing: its arrays and its temperature."""

import heapq
import math

import numpy as np

from routelab.solvers.annealing.overloads import LENIENCY_ENDS, Overloads
from routelab.solvers.annealing.plan import NEAR, Plan
from routelab.solvers.annealing.state import (
    JOURNAL_PER_CUSTOMER,
    NODE,
    ROUTE,
    STATUS,
    SUMS,
    TRAITS,
    Annealing,
)
from routelab.solvers.annealing.steps import anneal, load, measure_neighbours, unload
from routelab.solvers.annealing.traits import fill_traits
from routelab.solvers.instance import Instance, Nodes, Routes
from routelab.solvers.limits import make_limits, radii, radius
from routelab.solvers.metric import make_metric
from routelab.solvers.neighbours import nearest
from routelab.solvers.pacing import slice_size
from routelab.solvers.penalties import Penalties
from routelab.solvers.rng import make_rng
from routelab.solvers.routes import customer_edges, cut_tour, giant_tour, real_lengths
from routelab.solvers.run import Run

#: Steps that count as one iteration: about the work of one child of the genetic search.
STEPS_PER_ITERATION = 100
_SLICE = 5  # iterations at one temperature
_RIVALS = 2  # for the centre of a step, if the plan prefers some customers
_HANDOVER = 3e-7  # seconds for each customer
_SPARE_ROUTES = 8  # beyond a quarter more routes than the start has

#: The last part of a cooling is colder and has higher penalties, to end on a feasible optimum.
_CLOSING_FROM = 0.98
_CLOSING_COOLING = 5

#: On routes of more customers than this, the reward for slack fades: it would only distort them.
_SHORT_ROUTE = 5
_LONGEST_PACKED = 15
_PACKING_FADE = 4  # the power of the route length with which it does
_PACKING_ENDS = 0.2  # the temperature, in mean edges, below which there is no reward
#: On routes of fewer customers than this, a ruin grows, up to a factor. It takes the slack of many
#: short routes to save one.
_FULL_STRINGS = 7.5
_MOST_RUIN_SCALE = 1.7
_HAND_RULES = Plan()

#: The shares of a cooling at which a part of it begins and ends.
Stretch = tuple[float, float]
_WHOLE = 0.0, 1.0


class Annealer:
    def __init__(
        self, instance: Instance, start: Routes, seed: int, plan: Plan = _HAND_RULES
    ) -> None:
        n = instance.customers
        self._instance = instance
        self.plan = plan
        self._removed = plan.removed * _ruin_scale(instance)
        self._unit = edge_length(instance, start)
        self._packing = plan.packing * _packing_scale(instance) / self._unit
        self._rng = make_rng(seed)
        self._metric = make_metric(instance)
        self._limits = make_limits(instance)
        self._near = np.zeros((n + 1, 1 + min(NEAR, n - 1)), np.uint32)
        self._near[:, 0] = np.arange(n + 1)
        self._near[1:, 1:] = nearest(instance, NEAR)
        self._near_lengths = np.zeros((n + 1, min(round(plan.tried), n - 1)))
        self._traits = np.zeros(n + 1, TRAITS)
        self._radii = radii(instance)
        self.penalties = Overloads(instance, plan)
        self.begin(start)
        measure_neighbours(self.state)
        fill_traits(self.state, plan, self._unit)

    def begin(self, start: Routes) -> None:
        """Forgets all but the penalties.

        The number of routes is fitted to that of `start`, which must be close to feasible.
        """
        instance = self._instance
        n = instance.customers
        start = _within_fleet(instance, start, self._limits.vehicles)
        slots = min(self._limits.vehicles, len(start) * 5 // 4 + _SPARE_ROUTES)
        nodes = np.zeros(n + 1 + slots, NODE)
        nodes["number"] = np.arange(len(nodes))
        tour, cuts = giant_tour(start)
        self.state = Annealing(
            metric=self._metric,
            limits=self._limits,
            demands=instance.demands,
            services=instance.service_times,
            radii=self._radii,
            near=self._near,
            near_lengths=self._near_lengths,
            plan=self.plan.as_record(),
            traits=self._traits,
            nodes=nodes,
            sums=np.zeros(len(nodes), SUMS),
            routes=np.zeros(slots, ROUTE),
            status=np.zeros(1, STATUS),
            best=np.zeros(len(nodes), np.uint32),
            stale=np.zeros(slots, np.uint32),
            touched=np.zeros(slots, np.uint32),
            untouched=np.zeros(slots, ROUTE),
            journal=np.zeros(JOURNAL_PER_CUSTOMER * n, NODE),
            removed=np.zeros(n, np.uint32),
            anchors=np.zeros(n + slots + 1, np.uint32),
            keys=np.zeros(n),
            visits=tour,
            rng=self._rng,
        )
        self._status = self.state.status[0]
        self._status["per_demand"] = n / (instance.demands.sum() or 1.0)
        self._status["rivals"] = _RIVALS if self.plan.weighs_centres() else 0
        load(self.state, cuts)

    def cool(
        self, run: Run, until: float, hot: float, cold: float, stretch: Stretch = _WHOLE
    ) -> None:
        """Anneals from `hot` to `cold`, geometrically, until that share of the run is over.

        Given a stretch of that cooling, it does only this. If the run is stopped, it hurries to the
        end in the run's time to wind up.
        """
        first, last = stretch
        if not first:
            self.penalties.begin_cooling()
        began = run.progress()
        previous = first
        while (now := run.progress()) < until:
            done = (now - began) / (until - began)
            share = first + done * (last - first)
            temperature = hot * (cold / hot) ** share
            is_closing = done > _CLOSING_FROM
            if is_closing:
                temperature /= _CLOSING_COOLING
            penalties = self.penalties.at(share, is_closing)
            iterations = _next_slice(run, until)
            steps = iterations * STEPS_PER_ITERATION
            removed = self._removed * math.exp(self.plan.growth * (share - 0.5))
            self._status["is_mending"] = self.penalties.is_mending(share)
            self._anneal(steps, temperature, removed, penalties)
            self.penalties.observe(self._status, steps, previous, share)
            previous = share
            run.iterations += iterations
            self._report(run)
        if seconds := run.seconds_to_settle():
            hurry = Run(run.seed, seconds, clock=run.clock)
            self.cool(hurry, 1.0, hot, cold, hurried_from(previous))
            run.iterations += hurry.iterations
            self._report(run)

    def finish(self, run: Run, hot: float, cold: float) -> Routes:
        """Cools for the rest of the run, less the time to hand over the `best` that it returns."""
        until = 1.0
        if run.time_limit and run.iteration_limit is None:
            until -= _HANDOVER * self._instance.customers / run.time_limit
        self.cool(run, until, hot, cold)
        return self.best()

    def _anneal(self, steps: int, temperature: float, removed: float, penalties: Penalties) -> None:
        status = self._status
        status["time_penalty"] = penalties.time
        status["load_ok"] = status["time_ok"] = status["overloads"] = 0
        warmth = max(1 - _PACKING_ENDS * self._unit / temperature, 0.0)
        status["packing"] = self._packing * warmth
        anneal(self.state, steps, temperature, removed, penalties.load)

    def _report(self, run: Run) -> None:
        if self._has_best():
            run.report(self._status["best"])

    def _has_best(self) -> bool:
        return self._status["best"] < math.inf

    def is_feasible(self) -> bool:
        """Whether the current solution is."""
        return not (self._status["overloaded"] or self._status["overlong"])

    def best(self) -> Routes:
        """The best feasible solution; no routes if there was none."""
        return self._routes(self.state.best) if self._has_best() else []

    def current(self) -> Routes:
        """Where the annealing stands, which may break the limits."""
        return self._routes(self.state.nodes["succ"].copy())

    def _routes(self, successors: Nodes) -> Routes:
        cuts = np.zeros(len(self.state.routes) + 1, np.int32)
        count = unload(self.state, successors, cuts)
        return cut_tour(self.state.visits, cuts[: count + 1])


def hurried_from(share: float) -> Stretch:
    """What is left of a cooling that is stopped there. It skips the heat and the leniency."""
    return max(share, LENIENCY_ENDS), 1.0


def _ruin_scale(instance: Instance) -> float:
    return min(max(_FULL_STRINGS / instance.route_length, 1.0), _MOST_RUIN_SCALE)


def _packing_scale(instance: Instance) -> float:
    """At a temperature of one edge, an empty vehicle then earns a round trip to the step's centre.

    Under a duration limit, unused capacity does not show that a route could take more.
    """
    if instance.duration_limit is not None or instance.route_length > _LONGEST_PACKED:
        return 0.0
    fading = min(1.0, _SHORT_ROUTE / instance.route_length) ** _PACKING_FADE
    return 2 * fading / instance.capacity**2


def edge_length(instance: Instance, routes: Routes) -> float:
    """The mean length of the solution's edges between two addresses: the unit of temperature."""
    edges = real_lengths(instance.distance(*customer_edges(routes)))
    if not len(edges):
        return radius(instance) / math.sqrt(instance.customers)
    return float(edges.mean())


def _next_slice(run: Run, until: float) -> int:
    """In iterations."""
    size = slice_size(run, _SLICE)
    if run.iteration_limit is None:
        return size
    left = math.ceil(until * run.iteration_limit) - run.iterations
    return max(min(size, left), 1)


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
