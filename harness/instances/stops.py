"""An instance with what its owner calls the stops, which no solver gets to see."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from pathlib import Path

from routelab.harness.instances.sheets import inert
from routelab.solvers.instance import GREAT_CIRCLE, Floats, Instance, Routes

_NUMBER = re.compile(r"\d+([.,]\d+)?(e[+-]?\d{1,3})?", re.IGNORECASE)
_CUSTOMER = re.compile(r"\bcustomer (\d+)")


@dataclass(frozen=True, eq=False)
class Stops:
    """What `read_stops` returns. It goes wherever an `Instance` does."""

    instance: Instance
    #: Those of a table, the depot's first. None for an instance whose nodes only have numbers.
    own_ids: list[str] | None = None
    #: (n + 1, 2) longitudes and latitudes, if the stops are on the globe.
    degrees: Floats | None = None
    #: The files that it was read from.
    files: tuple[Path, ...] = ()

    @classmethod
    def numbered(cls, instance: Instance, *files: Path) -> "Stops":
        degrees = instance.coordinates if instance.distances == GREAT_CIRCLE else None
        return cls(instance, None, degrees, files)

    @cached_property
    def ids(self) -> list[str]:
        """Of each node; the depot is node 0."""
        return self.own_ids or list(map(str, range(self.instance.customers + 1)))

    def ids_of(self, routes: Routes) -> list[list[str]]:
        """Routes of customer numbers, as routes of ids."""
        return [[self.ids[customer] for customer in route] for route in routes]

    def with_ids(self, message: str) -> str:
        """A message about customers, in the words of the table."""
        return name_customers(message, self.own_ids) if self.own_ids else message


def name_customers(message: str, ids: Sequence[str], lines: Sequence[int] = ()) -> str:
    """Turns "customer 3" into "stop 'A7'", with its line if there are `lines`."""

    def name(match: re.Match[str]) -> str:
        node = int(match[1])
        return f"stop {quoted(ids[node])}" + (f" on line {lines[node]}" if lines else "")

    return _CUSTOMER.sub(name, message)


def quoted(text: str) -> str:
    return repr(text[:60])


class NodeFinder:
    """From an id in another file to its node, also in other letter case or as the same number."""

    def __init__(self, ids: list[str]) -> None:
        self._ids = ids
        self._nodes = {form: node for node, name in enumerate(ids) for form in (name, inert(name))}

    def find(self, label: str) -> int | None:
        if label in self._nodes:
            return self._nodes[label]
        return self._loosely.get(_loose(label))

    @cached_property
    def _loosely(self) -> dict[str | Decimal, int]:
        """Without the forms that two ids share."""
        forms = list(map(_loose, self._ids))
        counts = Counter(forms)
        return {form: node for node, form in enumerate(forms) if counts[form] == 1}


def _loose(label: str) -> str | Decimal:
    """A spreadsheet saves 007 as 7, and 1e3 as 1.00E+03."""
    return Decimal(label.replace(",", ".")) if _NUMBER.fullmatch(label) else label.casefold()
