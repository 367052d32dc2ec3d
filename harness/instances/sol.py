"""CVRPLIB solution files: `Route #1: 4 9 2` lines, then `Cost 123`."""

import re
from dataclasses import dataclass

from routelab.harness.instances.vrp import format_number
from routelab.harness.system.files import StrPath, blame, read_text, write_atomically
from routelab.solvers.errors import require
from routelab.solvers.instance import Routes

_ROUTE = re.compile(r"route\s*#?\s*\d+\s*:(.*)", re.IGNORECASE)
_COST = re.compile(r"cost\s*[:=]?\s*(\d+(?:\.(\d*))?(?:e[+-]?\d+)?)", re.IGNORECASE)


@dataclass(frozen=True)
class SolutionFile:
    routes: Routes
    #: What the file says that they cost, and to how many decimals.
    stated_cost: float | None = None
    decimals: int = 0


def read_solution(path: StrPath) -> SolutionFile:
    """Reads a .sol file. Lines of prose are skipped, and so is the depot at a route's ends."""
    routes: Routes = []
    cost, decimals = None, 0
    with blame(path):
        for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
            with blame(f"line {number}"):
                if (route := parse_route(line)) is not None:
                    routes.append(route)
                elif stated := _COST.fullmatch(line):
                    cost, decimals = float(stated[1]), len(stated[2] or "")
                else:
                    garbled = re.match(r"route\s*#|[\d\s]+$|cost\s*[:=]?\s*\d", line, re.IGNORECASE)
                    require(
                        not garbled, f"expected 'Route #k: ...' or 'Cost 1.5', not {line[:40]!r}"
                    )
        require(routes, "there is no line like 'Route #1: 4 9 2'")
    return SolutionFile(routes, cost, decimals)


def parse_route(line: str) -> list[int] | None:
    """The customers of a `Route #k:` line; None for any other line."""
    if not (match := _ROUTE.fullmatch(line)):
        return None
    words = match[1].replace(",", " ").split()
    for word in words:
        require(word.isdecimal() and len(word) < 19, f"{word[:40]!r} is not a customer number")
    route = list(map(int, words))
    return route[route[:1] == [0] : len(route) - (route[-1:] == [0])]


def format_solution(routes: Routes, cost: float) -> str:
    lines = [f"Route #{k}: {' '.join(map(str, route))}\n" for k, route in enumerate(routes, 1)]
    return "".join(lines) + f"Cost {format_number(round(cost, 6))}\n"


def write_solution(path: StrPath, routes: Routes, cost: float) -> None:
    """Writes the routes and their cost as a VRPLIB .sol file."""
    write_atomically(path, format_solution(routes, cost))
