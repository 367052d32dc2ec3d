"""What several peers cannot take."""

from routelab.harness.peers.whole_numbers import Amounts
from routelab.solvers.errors import require
from routelab.solvers.instance import Instance

_THOSE_THAT_CAN = "auto, pyvrp and ortools can"


def limit_size(instance: Instance, most: int) -> None:
    require(
        instance.customers <= most,
        f"it needs a distance matrix, so it takes up to {most:,} customers; use auto",
    )


def require_two_way_roads(instance: Instance) -> None:
    require(instance.is_symmetric, f"it cannot use an asymmetric matrix; {_THOSE_THAT_CAN}")
    require(instance.has_all_roads, f"it cannot use a matrix with missing roads; {_THOSE_THAT_CAN}")


def require_plain(instance: Instance, loads: Amounts) -> None:
    """For a peer that reads points, 32-bit demands and a capacity, and would ignore the rest."""
    require_two_way_roads(instance)
    require(
        instance.distances in ("round", "exact"),
        f"it cannot use {instance.distances} distances; {_THOSE_THAT_CAN}",
    )
    require(instance.duration_limit is None, "it has no duration limit")
    require(instance.vehicles is None, "it has no limit on vehicles")
    require(loads.exact, "it needs whole demands, or multiples of one unit")
    total = loads.each.sum(dtype=float) + loads.limit
    require(total < 2**31, "it needs demands that sum to less than 2**31")
