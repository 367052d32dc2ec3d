"""The control of the learned planner: one plan for every instance."""

from routelab.solvers.annealing.plan import Plan
from routelab.solvers.instance import Instance, Routes

#: The winner of `routelab tune benchmarks/fixed-plan.toml`, in the planner's training time.
_TUNED = Plan(
    hot=4.74,
    cold=0.116,
    removed=9.16,
    packing=7.9,
    longest=9.2,
    extra_strings=0.27,
    at_random=10.7,
    far_first=3.1,
    near_first=0.57,
    aversion=0.36,
)


def tuned_plan(instance: Instance, start: Routes, steps: float) -> Plan:
    return _TUNED
