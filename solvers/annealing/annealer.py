"""The Python side of the annealing: its arrays, its temperature and its penalties."""

import os

import numpy as np

from solvers.annealing.state import BEST, CUSTOMER, ROUTE, STATUS, Annealing
from solvers.annealing.steps import anneal, load
from solvers.instance import Instance, Nodes, Routes
from solvers.limits import load_price, make_limits
from solvers.metric import make_metric
from solvers.neighbours import nearest
from solvers.rng import make_rng

_NEAR = 64
FEAS = float(os.environ.get("FEAS", 0.3))


class Annealer:
    def __init__(self, instance: Instance, like: Routes, seed: int) -> None:
        """`like` is a solution whose number and size of routes tell how much room to allow."""
        n, limits = instance.customers, make_limits(instance)
        slots = min(limits.vehicles, len(like) * 5 // 4 + 8)
        room = min(n, 2 * max(map(len, like)) + 30) + 2
        customers = np.zeros(n + 1, CUSTOMER)
        customers["demand"], customers["service"] = instance.demands, instance.service_times
        self.everyone = np.arange(1, n + 1, dtype=np.uint32)
        near = np.column_stack([self.everyone, nearest(instance, _NEAR)]).astype(np.uint32)
        self.state = Annealing(
            make_metric(instance),
            limits,
            np.vstack([near[:1], near]),
            customers,
            np.zeros((3, slots), ROUTE),
            np.zeros((3, slots, room), np.uint32),
            np.zeros((3, slots, room)),
            np.zeros(1, STATUS),
            np.zeros((3, n + 1), np.uint32),
            make_rng(seed),
        )
        self.status = self.state.status[0]
        self.status["load_penalty"], self.status["time_penalty"] = 10 * load_price(instance), 10.0

    def load(self, routes: Routes) -> None:
        tour = np.concatenate(routes).astype(np.uint32)
        load(self.state, tour, np.cumsum([0, *map(len, routes)]).astype(np.uint32))

    def anneal(
        self, steps: int, temperature: float, removed: float, seeds: Nodes | None = None
    ) -> None:
        status = self.status
        status["load_ok"] = status["time_ok"] = 0
        anneal(self.state, self.everyone if seeds is None else seeds, steps, temperature, removed)
        rate = 1 + 0.1 * min(1, steps / (10 * len(self.everyone)))
        status["load_penalty"] *= rate ** (FEAS - status["load_ok"] / steps)
        status["time_penalty"] *= rate ** (FEAS - status["time_ok"] / steps)

    def routes(self, which: int = BEST) -> Routes:
        sizes = self.state.routes["size"][which].tolist()
        return [self.state.visits[which, r, :size].tolist() for r, size in enumerate(sizes) if size]
