"""The one layout of a VRPLIB file that the peers which read files understand."""

import math
from pathlib import Path

import numpy as np

from routelab.harness.instances.sol import parse_route
from routelab.harness.peers.whole_numbers import Amounts
from routelab.solvers.instance import Instance, Routes


def write_plain(path: Path, instance: Instance, loads: Amounts, scale: float) -> None:
    """With these loads, and the coordinates times `scale`."""
    assert instance.coordinates is not None
    points = (instance.coordinates * scale).tolist()
    lines = [
        "NAME : instance",
        "COMMENT : none",
        "TYPE : CVRP",
        f"DIMENSION : {len(points)}",
        "EDGE_WEIGHT_TYPE : EUC_2D",
        f"CAPACITY : {loads.limit}",
        "NODE_COORD_SECTION",
        *(f"{node} {x!r} {y!r}" for node, (x, y) in enumerate(points, 1)),
        "DEMAND_SECTION",
        *(f"{node} {demand}" for node, demand in enumerate(loads.each.tolist(), 1)),
        "DEPOT_SECTION",
        "1",
        "-1",
        "EOF",
    ]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def routes_in(text: str) -> Routes:
    return [route for line in text.splitlines() if (route := parse_route(line.strip()))]


def diagonal(instance: Instance) -> float:
    """Of the box around the points, so no distance is longer."""
    assert instance.coordinates is not None
    return math.hypot(*np.ptp(instance.coordinates, axis=0))
