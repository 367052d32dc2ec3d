"""A table of stops: a header, then the depot, then the customers."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from routelab.harness.instances.degrees import check_degrees, look_like_degrees
from routelab.harness.instances.matrix_csv import read_matrix_csv
from routelab.harness.instances.numerals import DEGREES, UNKNOWN, Numerals
from routelab.harness.instances.osrm import read_osrm, split_choice
from routelab.harness.instances.sheets import inert
from routelab.harness.instances.stop_columns import columns_by_role, open_table, unused_headings
from routelab.harness.instances.stops import Stops, name_customers, quoted
from routelab.harness.instances.vrp import instance_of
from routelab.harness.system.console import say
from routelab.harness.system.files import blame
from routelab.solvers.errors import InputError, require
from routelab.solvers.instance import GREAT_CIRCLE, MAX_MATRIX_NODES, MAX_VALUE, Floats
from routelab.solvers.sphere import map_around, unit_vectors

_SUFFIXES = (".csv", ".tsv")
_WORKBOOKS = (".xlsx", ".xls", ".ods")
_CLOSING_ROWS = ("total", "totals", "sum", "grand total")
_ROUNDING_OF_A_TOTAL = 1e-4


@dataclass(frozen=True)
class TableSettings:
    """What a table of stops does not say itself."""

    capacity: float | None = None
    #: A CSV file, or OSRM's JSON, which `:durations` or `:distances` may follow.
    matrix: str | None = None
    duration_limit: float | None = None

    def given(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value is not None}

    def require_table(self, has_table: bool) -> None:
        """They must not be ignored in silence."""
        for key in self.given():
            require(has_table, f"--{key.replace('_', '-')} is only for a table of stops (.csv)")

    def joined(self, other: "TableSettings") -> "TableSettings":
        own = self.given()
        for key, value in other.given().items():
            require(own.get(key, value) == value, f"{key} is given twice, with different values")
        return replace(self, **other.given())


NO_SETTINGS = TableSettings()


def count_customers(path: Path) -> int:
    with blame(path):
        return len(_Table(path).ids) - 1


def is_table(path: Path, settings: TableSettings) -> bool:
    """A .txt file can be either a table or a VRPLIB file, and only a table needs a capacity."""
    suffix = path.suffix.lower()
    return suffix in _SUFFIXES + _WORKBOOKS or (suffix == ".txt" and settings.capacity is not None)


def read_table(
    path: Path, settings: TableSettings, distances: str | None, vehicles: int | None
) -> Stops:
    with blame(path):
        table = _Table(path)
        require(
            settings.capacity is not None,
            f"a table of stops needs --capacity, or a source such as {path.name}:capacity=50",
        )
        require(
            table.points is not None or settings.matrix,
            "it needs the columns lat and lon, or x and y, or else --matrix",
        )
        require(
            not settings.matrix or len(table.ids) <= MAX_MATRIX_NODES,
            f"with a matrix, it may have up to {MAX_MATRIX_NODES - 1:,} customers",
        )
    fields = table.fields() | {
        "capacity": settings.capacity,
        "duration_limit": settings.duration_limit,
    }
    files = [path]
    if settings.matrix:
        files.append(Path(split_choice(settings.matrix)[0]).expanduser())
        fields["matrix"] = _matrix(files[1], settings, table)
        if table.degrees is not None:  # now only for drawing, which needs them flat
            vectors = unit_vectors(table.degrees)
            fields["coordinates"] = map_around(vectors[0], vectors)
    with blame(path):
        try:
            instance = instance_of(fields, distances, vehicles)
        except InputError as error:
            raise InputError(name_customers(str(error), table.ids, table.lines)) from None
    if table.unused:
        say(f"{path}: columns that are not used: {', '.join(table.unused):.200}.")
    is_plane = instance.matrix is None and table.degrees is None
    if is_plane and table.points is not None and look_like_degrees(table.points):
        say(f"{path}: x and y are taken as a plane. If they are degrees, name them lon and lat.")
    if instance.service_times.any() and instance.duration_limit is None:
        say(f"{path}: service times only count towards a duration limit, and there is none.")
    return Stops(instance, table.ids, table.degrees, tuple(files))


def _matrix(path: Path, settings: TableSettings, table: "_Table") -> Floats:
    choice = split_choice(str(settings.matrix))[1]
    with blame(path):
        _refuse_workbook(path)
        if path.suffix.lower() != ".json":
            return read_matrix_csv(path, table.ids)
        must_choose = settings.duration_limit is not None
        return read_osrm(path, choice, must_choose, table.ids, table.degrees)


def _refuse_workbook(path: Path) -> None:
    require(path.suffix.lower() not in _WORKBOOKS, "save the sheet as CSV first")


class _Table:
    """The columns that are used, checked row by row."""

    def __init__(self, path: Path) -> None:
        _refuse_workbook(path)
        sheet = open_table(path)
        self._columns = columns_by_role(sheet)
        self._rows = list(sheet.rows(comments=False))
        numeric = ["\t".join(self._texts(role)) for role in self._columns if role != "id"]
        self._numerals = Numerals.shown_by(numeric, sheet.separator)
        if self._rows and self._begins_with_units():
            del self._rows[0]
        if self._rows and self._ends_with_totals():
            del self._rows[-1]
        require(len(self._rows) >= 2, "below its header, it needs the depot and a customer")
        self.unused = unused_headings(sheet, self._columns, self._rows)
        self.ids = self._texts("id")
        self._check_ids()
        self.degrees = self._pairs("lon", "lat", DEGREES)
        self.points = self._pairs("x", "y", self._numerals)
        if self.degrees is not None:
            check_degrees(self.degrees, self.lines)
            self.points = self.degrees
        self._demands = self._amounts("demand", optional=False)
        self._service_times = self._amounts("service_time", optional=True)

    @property
    def lines(self) -> list[int]:
        return [line for line, _ in self._rows]

    def fields(self) -> dict[str, Any]:
        """Keyword arguments for `Instance`."""
        return {
            "demands": self._demands,
            "service_times": self._service_times,
            "coordinates": self.points,
            "distances": None if self.degrees is None else GREAT_CIRCLE,
        }

    def _begins_with_units(self) -> bool:
        cells = self._rows[0][1]
        has_digits = any(map(str.isdecimal, "".join(cells.values())))
        return not has_digits and not cells.get(self._columns["id"])

    def _ends_with_totals(self) -> bool:
        """Total is also a name of petrol stations, so the demands must add up, too."""
        name = self._texts("id")[-1].lower().rstrip(":")
        words = {text.lower().rstrip(":") for text in self._rows[-1][1].values()}
        if name not in ("", *_CLOSING_ROWS) or words.isdisjoint(_CLOSING_ROWS):
            return False
        texts = [text or "0" for text in self._texts("demand")]
        *demands, total = self._numbers("demand", texts, self._numerals)
        return math.isclose(total, math.fsum(demands), rel_tol=_ROUNDING_OF_A_TOTAL)

    def _texts(self, role: str) -> list[str]:
        column = self._columns.get(role)
        return [cells.get(column, "") if column else "" for _, cells in self._rows]

    def _check_ids(self) -> None:
        first_lines: dict[str, int] = {}
        for line, name in zip(self.lines, self.ids, strict=True):
            if not name:
                raise InputError(f"line {line}: the {self._columns['id']} is empty")
            first = first_lines.setdefault(inert(name), line)
            if first != line:
                raise InputError(f"line {line}: the id {quoted(name)} is already on line {first}")

    def _pairs(self, first: str, second: str, numerals: Numerals) -> Floats | None:
        if first not in self._columns:
            return None
        columns = [self._numbers(role, self._texts(role), numerals) for role in (first, second)]
        return np.column_stack(columns)

    def _amounts(self, role: str, optional: bool) -> Floats:
        """Those of the depot are 0, and may be left empty."""
        texts = self._texts(role)
        for row in range(len(texts) if optional else 1):
            if texts[row].lower() in UNKNOWN:
                texts[row] = "0"
        amounts = self._numbers(role, texts, self._numerals)
        require(
            amounts[0] == 0,
            f"line {self.lines[0]}: the first row is the depot, so its {role} must be 0, "
            f"not {texts[0]}",
        )
        return amounts

    def _numbers(self, role: str, texts: list[str], numerals: Numerals) -> Floats:
        quick = numerals.all_at_once(texts)
        if quick is not None and (np.abs(quick) <= MAX_VALUE).all():
            return quick
        kind = "a number of degrees, such as -3.7038" if numerals is DEGREES else "a number"
        numbers = []
        for line, text in zip(self.lines, texts, strict=True):
            with blame(f"line {line}"):
                require(text, f"the {role} is empty")
                number = numerals.number(text.removesuffix("\N{DEGREE SIGN}"), role)
                if number is None or not math.isfinite(number):
                    raise InputError(f"the {role} must be {kind}, not {quoted(text)}")
                require(abs(number) <= MAX_VALUE, f"the {role} {text} is above {MAX_VALUE:g}")
            numbers.append(number)
        return np.array(numbers)
