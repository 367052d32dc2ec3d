"""A matrix in a CSV file: from the row's stop to the column's, with or without ids on its edges."""

import csv
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from routelab.harness.instances.numerals import DEGREES, Numerals
from routelab.harness.instances.sheets import records
from routelab.harness.instances.stops import NodeFinder, quoted
from routelab.harness.system.files import blame, read_text
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import MAX_VALUE, Floats

#: The comma comes late, since it can also be a decimal mark.
_SEPARATORS = "\t;, "
#: From, to and the distance.
_CELLS_OF_A_PAIR = 3


class _Row(NamedTuple):
    line: int
    first: str
    #: The other cells with tabs between them, which takes a tenth of the memory of a list.
    rest: str
    #: The cells up to the last that is not empty.
    filled: int

    @classmethod
    def of(cls, line: int, cells: list[str]) -> "_Row":
        filled = len(cells)
        while filled and not cells[filled - 1]:
            filled -= 1
        return cls(line, cells[0], "\t".join(cells[1:]), filled)

    def cells(self) -> list[str]:
        return [self.first, *self.rest.split("\t")]


def read_matrix_csv(path: Path, ids: list[str]) -> Floats:
    """In the order of `ids`, with `inf` for an empty entry."""
    size = len(ids)
    finder = NodeFinder(ids)
    rows, separator = _rows(read_text(path).split("\n"), size)
    columns = None
    if _is_header(rows, finder, size):
        rows = _without_other_columns(rows, finder, size)
        columns = _columns(rows.pop(0), finder, ids)
    has_ids = _has_ids_on_the_left(rows, finder, size)
    origins = list(range(size))
    if has_ids:
        origins = _nodes([(row.line, row.first) for row in rows], "row", finder, ids)
    else:
        _require_square(rows, size)
        origins = columns or origins
    destinations = columns or origins

    texts = [row.rest if has_ids else f"{row.first}\t{row.rest}" for row in rows]
    numerals = Numerals.shown_by(texts, separator)
    names = [ids[node] for node in destinations]
    matrix = np.empty((size, size))
    order = np.array(destinations)
    for row, text, origin in zip(rows, texts, origins, strict=True):
        with blame(f"line {row.line}"):
            diagonal = destinations.index(origin)
            matrix[origin, order] = _distances(text, diagonal, numerals, names)
    return matrix


def _rows(lines: list[str], size: int) -> tuple[list[_Row], str]:
    """Without the titles and notes around the matrix; and the separator of their cells."""
    longest = max(lines, key=len)
    widths = {
        mark: len(next(csv.reader([longest], delimiter=mark)))
        for mark in _SEPARATORS
        if mark in longest
    }
    require(widths, f"this is no matrix: {size:,} stops need rows of {size:,} distances")
    separator = next((mark for mark in widths if widths[mark] >= size), next(iter(widths)))
    is_narrow = widths[separator] == _CELLS_OF_A_PAIR < size
    require(
        not (is_narrow and len(lines) > 2 * size),
        "this seems to list pairs of stops; pivot it into a row and a column for each stop",
    )
    rows = []
    for line, cells in records(lines, separator):
        row = _Row.of(line, cells)
        if not _is_prose(cells[: row.filled], size):
            rows.append(row)
    require(len(rows) >= 2, f"this is no matrix: {size:,} stops need as many rows")
    return rows, separator


def _is_prose(cells: list[str], size: int) -> bool:
    """A row of the matrix starts with a number, or is about as wide as the matrix."""
    is_short = len(cells) == 1 or 2 * len(cells) <= size
    return is_short and _is_text(cells[0]) and (len(cells) == 1 or any(map(_is_text, cells[1:])))


def _is_text(cell: str) -> bool:
    number = DEGREES.number(cell, "")
    return number is not None and math.isnan(number)


def _is_header(rows: list[_Row], finder: NodeFinder, size: int) -> bool:
    """Ids can be numbers, and a diagonal can be empty, so this also counts the rows."""
    labels = rows[0].cells()[1 : rows[0].filled]
    if 2 * sum(map(_is_text, labels)) > len(labels):
        return True
    known = len({finder.find(label) for label in labels} - {None})
    if len(rows) == size + 1:
        return 2 * known >= len(labels) or _are_positions(labels, finder)
    corner = rows[0].first
    is_diagonal = corner == rows[1].cells()[1]
    names_stops = known in (len(labels), size)
    return names_stops and (not corner or _is_text(corner)) and not is_diagonal


def _without_other_columns(rows: list[_Row], finder: NodeFinder, size: int) -> list[_Row]:
    """Under a header that names every stop and more: the column of ids, then those of the stops."""
    labels = rows[0].cells()
    of_stops = [k for k, label in enumerate(labels) if finder.find(label) is not None]
    others = sorted(set(range(len(labels))) - set(of_stops))
    is_plain = of_stops == list(range(1, size + 1)) and rows[0].filled == size + 1
    if len(of_stops) != size or is_plain:
        return rows

    def picked(row: _Row, columns: list[int]) -> list[str]:
        cells = row.cells()
        return [cells[k] if k < len(cells) else "" for k in columns]

    for k, cells in zip(
        others, zip(*(picked(row, others) for row in rows[1:]), strict=True), strict=True
    ):
        if 2 * len(set(map(finder.find, cells)) - {None}) > size:
            return [_Row.of(row.line, picked(row, [k, *of_stops])) for row in rows]
    return rows


def _columns(header: _Row, finder: NodeFinder, ids: list[str]) -> list[int]:
    labels = header.cells()[: header.filled]
    is_all = len(labels) == len(ids) and _are_positions(labels, finder)
    if len(labels) > len(ids) or (finder.find(labels[0]) is None and not is_all):
        del labels[0]  # the corner
    return _nodes([(header.line, label) for label in labels], "column", finder, ids)


def _has_ids_on_the_left(rows: list[_Row], finder: NodeFinder, size: int) -> bool:
    firsts = [row.first for row in rows]
    if 2 * sum(map(_is_text, firsts)) > len(rows):
        return True
    known = len({finder.find(first) for first in firsts} - {None})
    is_wide = max(row.filled for row in rows) > size
    return is_wide and (2 * known > len(rows) or _are_positions(firsts, finder))


def _are_positions(labels: list[str], finder: NodeFinder) -> bool:
    """Whether they only count, as pandas and R do for a matrix that was given no names."""
    if labels == [str(k) for k in range(len(labels))]:
        return finder.find("0") is None
    counts_from_one = labels == [str(k + 1) for k in range(len(labels))]
    return counts_from_one and all(finder.find(label) is None for label in labels)


def _nodes(
    labels: list[tuple[int, str]], noun: str, finder: NodeFinder, ids: list[str]
) -> list[int]:
    """The node of each label of an edge, which must name every stop once."""
    if len(labels) == len(ids) and _are_positions([label for _, label in labels], finder):
        return list(range(len(ids)))
    nodes: dict[int, None] = {}
    for line, label in labels:
        node = finder.find(label)
        if node is None:
            raise InputError(f"line {line}: the {noun} {quoted(label)} is not one of the stops")
        require(node not in nodes, f"line {line}: there is a second {noun} for {quoted(label)}")
        nodes[node] = None
    for node, name in enumerate(ids):
        require(
            node in nodes, f"line {labels[-1][0]}: the {noun}s end without the stop {quoted(name)}"
        )
    return list(nodes)


def _require_square(rows: list[_Row], size: int) -> None:
    line = rows[min(size, len(rows) - 1)].line
    require(
        len(rows) == size,
        f"line {line}: the matrix has {len(rows):,} rows for {size:,} stops, the depot included",
    )


def _distances(text: str, diagonal: int, numerals: Numerals, names: list[str]) -> Floats:
    """One row. Its entry on the diagonal may be anything."""
    size = len(names)
    cells = text.split("\t")
    if len(cells) < size or any(cells[size:]):
        count = len(cells) if len(cells) < size else len(text.rstrip("\t").split("\t"))
        raise InputError(f"this row has {count:,} distances for {size:,} stops")
    del cells[size:]
    cells[diagonal] = "0"
    row = numerals.all_at_once(cells)
    if row is None:
        row = np.array(
            [_distance(cell, numerals, name) for cell, name in zip(cells, names, strict=True)]
        )
    row[np.isnan(row)] = math.inf
    for column in np.flatnonzero((row < 0) | ((row > MAX_VALUE) & np.isfinite(row)))[:1]:
        raise _bad_distance(cells[column], names[column])
    return row


def _distance(cell: str, numerals: Numerals, destination: str) -> float:
    number = numerals.number(cell.replace("\N{INFINITY}", "inf"), "distance")
    if number is not None and math.isnan(number):
        raise _bad_distance(cell, destination)
    return math.inf if number is None else number


def _bad_distance(cell: str, destination: str) -> InputError:
    return InputError(
        f"the distance to {quoted(destination)} must be a number from 0 to {MAX_VALUE:g}, "
        f"or empty where there is no road, not {quoted(cell)}"
    )
