"""VRPLIB instance files: what their keys and sections mean."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from routelab.harness.instances.sections import Entry, parse_entries
from routelab.harness.system.files import StrPath, read_text, write_atomically
from routelab.solvers.errors import require
from routelab.solvers.instance import (
    GREAT_CIRCLE,
    MAX_CUSTOMERS,
    MAX_MATRIX_NODES,
    Floats,
    Instance,
    checked_matrix,
)

#: The convention that each distance type fixes. EUC_2D leaves it open.
_WEIGHT_TYPES = {
    "EUC_2D": None,
    "CEIL_2D": "ceil",
    "EXACT_2D": "exact",
    "GREAT_CIRCLE": GREAT_CIRCLE,
    "EXPLICIT": None,
}
#: Each layout's triangle, read by rows. A triangle by columns is its mirror by rows.
_TRIANGLES: dict[str, tuple[Any, int]] = {
    "UPPER_ROW": (np.triu, 1),
    "LOWER_COL": (np.triu, 1),
    "LOWER_ROW": (np.tril, -1),
    "UPPER_COL": (np.tril, -1),
    "UPPER_DIAG_ROW": (np.triu, 0),
    "LOWER_DIAG_COL": (np.triu, 0),
    "LOWER_DIAG_ROW": (np.tril, 0),
    "UPPER_DIAG_COL": (np.tril, 0),
}


@dataclass(frozen=True)
class VrpFile:
    """What a file holds. It may leave the distance convention open."""

    name: str
    #: Keyword arguments for `Instance`, with the depot moved to the front.
    fields: dict[str, Any]

    @property
    def customers(self) -> int:
        return len(self.fields["demands"]) - 1

    @property
    def leaves_convention_open(self) -> bool:
        return self.fields["distances"] is None and "matrix" not in self.fields

    def instance(self, distances: str | None = None, vehicles: int | None = None) -> Instance:
        return instance_of(self.fields, distances, vehicles)


def instance_of(given: dict[str, Any], distances: str | None, vehicles: int | None) -> Instance:
    """From a file's keyword arguments for `Instance`, and the two options that replace them."""
    fields = dict(given)
    if "matrix" not in fields:
        fields["distances"] = chosen_convention(fields["distances"], distances)
    elif distances == "round":
        fields["matrix"] = np.floor(fields["matrix"] + 0.5)
    if vehicles is not None:
        fields["vehicles"] = vehicles
    return Instance(**fields)


def chosen_convention(own: str | None, asked: str | None) -> str | None:
    """`--distances` replaces an instance's own convention, but never makes degrees a plane."""
    if own != GREAT_CIRCLE:
        return asked or own
    require(asked != "round", "great-circle distances are never rounded; leave out --distances")
    return own


def read_vrp(path: StrPath) -> VrpFile:
    entries = parse_entries(read_text(path))
    require(entries, "this is not a VRPLIB instance: it has no DIMENSION, CAPACITY or sections")
    _choice(entries, "TYPE", ("CVRP", "DCVRP", "VRP", "ACVRP"))
    _choice(entries, "NODE_COORD_TYPE", ("TWOD_COORDS", "NO_COORDS"))
    weights = _choice(entries, "EDGE_WEIGHT_TYPE", tuple(_WEIGHT_TYPES))
    explicit = weights == "EXPLICIT" or (weights is None and "EDGE_WEIGHT_SECTION" in entries)
    require(explicit or "EDGE_WEIGHT_SECTION" not in entries, "a matrix needs the type EXPLICIT")
    size = _dimension(
        _needed(entries, "DIMENSION"), MAX_MATRIX_NODES if explicit else MAX_CUSTOMERS + 1
    )

    demands, first = _needed(entries, "DEMAND_SECTION").node_table(size, 1)
    depot = _depot(entries.get("DEPOT_SECTION"), first, size)
    order = np.append(depot, np.delete(np.arange(size), depot))

    def by_node(entry: Entry, columns: int) -> Floats:
        table, own_first = entry.node_table(size, columns)
        if own_first != first:
            raise entry.fault(
                f"{entry.name} counts nodes from {own_first}, DEMAND_SECTION from {first}"
            )
        return table[order]

    fields: dict[str, Any] = {
        "demands": demands[order, 0],
        "capacity": _needed(entries, "CAPACITY").number(),
        "distances": _WEIGHT_TYPES.get(weights or ""),
    }
    if explicit:
        fields["matrix"] = _matrix(entries, size)[np.ix_(order, order)]
        if drawing := entries.get("NODE_COORD_SECTION") or entries.get("DISPLAY_DATA_SECTION"):
            fields["coordinates"] = by_node(drawing, 2)
    else:
        fields["coordinates"] = by_node(_needed(entries, "NODE_COORD_SECTION"), 2)
    if "SERVICE_TIME" in entries:
        fields["service_times"] = entries["SERVICE_TIME"].number()
    if "VEHICLES" in entries:
        fields["vehicles"] = entries["VEHICLES"].number()
    if "DISTANCE" in entries:
        fields["duration_limit"] = entries["DISTANCE"].number() or None  # files write 0 for "none"
    if section := entries.get("SERVICE_TIME_SECTION"):
        if "SERVICE_TIME" in entries:
            raise section.fault("give SERVICE_TIME or SERVICE_TIME_SECTION, not both")
        fields["service_times"] = by_node(section, 1)[:, 0]
    return VrpFile(entries["NAME"].text if "NAME" in entries else "", fields)


def _needed(entries: dict[str, Entry], name: str) -> Entry:
    require(name in entries, f"{name} is missing")
    return entries[name]


def _choice(entries: dict[str, Entry], name: str, choices: tuple[str, ...]) -> str | None:
    if name not in entries:
        return None
    if (value := entries[name].text.upper()) not in choices:
        raise entries[name].fault(
            f"{name} {value[:40]} is not supported, only {', '.join(choices)}"
        )
    return value


def _dimension(entry: Entry, most: int) -> int:
    size = entry.number()
    if size % 1 or not 2 <= size <= most:
        raise entry.fault(f"DIMENSION must be a whole number from 2 to {most:,}, not {entry.text}")
    return int(size)


def _depot(entry: Entry | None, first: int, size: int) -> int:
    if entry is None:
        return 0
    depots = [node for node in entry.numbers().tolist() if node != -1]
    if len(depots) != 1:
        raise entry.fault(f"DEPOT_SECTION must name exactly one depot, not {len(depots)}")
    if depots[0] % 1 or not first <= depots[0] < first + size:
        raise entry.fault(f"the depot {depots[0]:g} is not one of the nodes")
    return int(depots[0]) - first


def _matrix(entries: dict[str, Entry], size: int) -> Floats:
    _needed(entries, "EDGE_WEIGHT_FORMAT")
    layout = _choice(entries, "EDGE_WEIGHT_FORMAT", ("FULL_MATRIX", *_TRIANGLES))
    section = _needed(entries, "EDGE_WEIGHT_SECTION")
    given = np.ones((size, size), bool)
    if layout in _TRIANGLES:
        triangle, diagonal = _TRIANGLES[layout]
        given = triangle(given, diagonal)

    def place(index: int) -> str:
        cells = np.flatnonzero(given)
        if index >= len(cells):
            return ""
        row, column = divmod(cells[index], size)
        if str(layout).endswith("_COL"):
            row, column = column, row
        return f" (row {row + 1}, column {column + 1})"

    diagonal_words = np.flatnonzero(np.eye(size, dtype=bool)[given]).tolist()
    values = section.numbers(place, finite=False, fillers=diagonal_words)
    if len(values) != given.sum():
        raise section.fault(
            f"{layout} with DIMENSION {size} needs {given.sum()} distances, not {len(values)}"
        )
    matrix = np.zeros((size, size))
    matrix[given] = values
    # Checked here, while rows and columns are still in the file's order.
    return checked_matrix(np.where(given, matrix, matrix.T), size)


def write_instance(path: StrPath, instance: Instance, name: str = "instance") -> None:
    """Writes a VRPLIB file that reads back as the same instance, convention included.

    The exception is rounded distances over fractional coordinates, which the format cannot state.
    """
    fixed = {"matrix": "EXPLICIT", "ceil": "CEIL_2D", GREAT_CIRCLE: "GREAT_CIRCLE"}
    weights = fixed.get(instance.distances, "EUC_2D")
    whole_points = instance.coordinates is not None and not (instance.coordinates % 1).any()
    if instance.distances == "exact" and whole_points:  # which EUC_2D would round
        weights = "EXACT_2D"
    header = {
        "NAME": " ".join(name.split()),
        "TYPE": "CVRP" if instance.is_symmetric else "ACVRP",
        "DIMENSION": instance.customers + 1,
        "EDGE_WEIGHT_TYPE": weights,
        "EDGE_WEIGHT_FORMAT": None if instance.matrix is None else "FULL_MATRIX",
        "CAPACITY": format_number(instance.capacity),
        "DISTANCE": instance.duration_limit,
        "VEHICLES": instance.vehicles,
    }
    lines = [f"{key} : {value}" for key, value in header.items() if value is not None]
    if instance.matrix is not None:
        lines += ["EDGE_WEIGHT_SECTION", *map(_row, instance.matrix.tolist())]
    if instance.coordinates is not None:
        lines += _node_section("NODE_COORD_SECTION", instance.coordinates)
    lines += _node_section("DEMAND_SECTION", instance.demands[:, None])
    if instance.service_times.any():
        lines += _node_section("SERVICE_TIME_SECTION", instance.service_times[:, None])
    write_atomically(path, "\n".join([*lines, "DEPOT_SECTION", "1", "-1", "EOF", ""]))


def format_number(value: float) -> str:
    """The shortest text that reads back as the same number."""
    return repr(float(value)).removesuffix(".0")


def _node_section(name: str, table: Floats) -> list[str]:
    return [name, *(f"{node} {_row(row)}" for node, row in enumerate(table.tolist(), 1))]


def _row(values: list[float]) -> str:
    return " ".join(map(format_number, values))
