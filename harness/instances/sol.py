"""Solution files: CVRPLIB's `Route #1: 4 9 2` lines with `Cost 123`, and the tours of LKH."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from routelab.harness.instances.tours import plain_routes
from routelab.harness.instances.vrp import format_number
from routelab.harness.system.files import StrPath, blame, read_text, write_atomically
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import Routes

_NUMBER = r"(\d+(?:\.\d*)?(?:e[+-]?\d{1,2})?)"
_COST_WORDS = (
    r"(?:(?:total|best|final|solution)[\s_]+)?cost|total[\s_]+(?:distance|length)"
    r"|objective(?:\s+value)?"
)
_ROUTE = re.compile(r"route\s*#?\s*\d+\s*:(.*)", re.IGNORECASE)
_COST = re.compile(rf"(?:{_COST_WORDS})\s*[:=]?\s*{_NUMBER}", re.IGNORECASE)
#: A line that is meant as data, and must not be skipped as prose.
_DATA = re.compile(rf"route\s*#|[\d\s]+$|(?:{_COST_WORDS})\s*[:=]?\s*\d", re.IGNORECASE)
_BETWEEN_CUSTOMERS = re.compile(r"-+>|\s-\s|[\N{RIGHTWARDS ARROW},;\[\]()]")
_TOUR_SECTION = re.compile(r"^\s*TOUR_SECTION\s*:?", re.IGNORECASE | re.MULTILINE)
#: LKH writes `Length = 316`, or its penalty and the length as `Cost = 0_316`.
_TOUR_LENGTH = re.compile(rf"\b(?:Length\s*=\s*|Cost\s*=\s*\d+_){_NUMBER}", re.IGNORECASE)
_MAX_DIGITS = 18
#: Those of a cost that we write.
DECIMALS = 6


@dataclass(frozen=True)
class SolutionFile:
    routes: Routes
    #: What the file says that they cost, and to how many decimals.
    stated_cost: float | None = None
    decimals: int = 0


def read_solution(path: StrPath, customers: int | None = None) -> SolutionFile:
    """Reads a .sol file, skipping lines of prose and the depot at a route's ends; or a TSPLIB tour.

    Args:
        customers: how many the instance has. Only a tour needs it, to tell them from the depot.
    """
    with blame(path):
        text = read_text(path)
        if _TOUR_SECTION.search(text):
            return _read_tour(text, customers)
        return _read_routes(text)


def _read_routes(text: str) -> SolutionFile:
    routes: Routes = []
    stated = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        with blame(f"line {number}"):
            if (route := parse_route(line)) is not None:
                routes.append(route)
            elif cost := _COST.fullmatch(line):
                stated = cost[1]
            elif _DATA.match(line):
                raise InputError(f"expected 'Route #k: ...' or 'Cost 1.5', not {line[:40]!r}")
    require(routes, "there is no line like 'Route #1: 4 9 2'")
    return _with_cost(routes, stated)


def _read_tour(text: str, customers: int | None) -> SolutionFile:
    """A tour starts at the depot. Nodes above those of the instance are copies of the depot."""
    if customers is None:
        raise InputError("a TOUR_SECTION can only be read with the instance's number of customers")
    header, body = _TOUR_SECTION.split(text, maxsplit=1)
    nodes = _whole_numbers(re.split(r"-1\b|EOF", body, flags=re.IGNORECASE)[0])
    require(
        nodes and sorted(nodes) == list(range(1, len(nodes) + 1)),
        f"TOUR_SECTION must hold each of the nodes 1 to {len(nodes)} once",
    )
    last_node = customers + 1
    require(nodes[0] <= last_node, f"the tour must start at the depot, not at node {nodes[0]}")
    depot = nodes[0]
    routes: Routes = []
    for node in nodes:
        if node == depot or node > last_node:
            routes.append([])
        else:
            routes[-1].append(node if node < depot else node - 1)
    length = _TOUR_LENGTH.search(header)
    return _with_cost([route for route in routes if route], length[1] if length else None)


def _with_cost(routes: Routes, stated: str | None) -> SolutionFile:
    if stated is None:
        return SolutionFile(routes)
    return SolutionFile(routes, float(stated), decimals=-int(Decimal(stated).as_tuple().exponent))


def parse_route(line: str) -> list[int] | None:
    """The customers of a `Route #k:` line; None for any other line."""
    if not (match := _ROUTE.fullmatch(line)):
        return None
    route = _whole_numbers(_BETWEEN_CUSTOMERS.sub(" ", match[1]))
    if route[:1] == [0]:
        del route[0]
    if route[-1:] == [0]:
        del route[-1]
    return route


def _whole_numbers(text: str) -> list[int]:
    words = text.split()
    for word in words:
        if not word.isdecimal() or len(word) > _MAX_DIGITS:
            raise InputError(f"{word[:40]!r} is not a customer number")
    return list(map(int, words))


def format_solution(routes: Routes, cost: float) -> str:
    lines = [f"Route #{k}: {' '.join(map(str, route))}\n" for k, route in enumerate(routes, 1)]
    return "".join(lines) + f"Cost {format_number(round(cost, DECIMALS))}\n"


def write_solution(path: StrPath, routes: Any, cost: float) -> None:
    """Writes routes, or a tour, and their cost as a .sol file, in place of whatever is there."""
    used = [route for route in plain_routes(routes) if route]
    write_atomically(path, format_solution(used, float(cost)))
