"""Tables of names and numbers, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from typing import Any

from routelab.harness.instances.numerals import Numerals
from routelab.harness.system.files import StrPath, read_text
from routelab.solvers.errors import InputError, require

#: By column, in lower case.
Cells = dict[str, str]

_SEPARATORS = ",;\t"
_FORMULA_STARTS = tuple("=+-@\t\r")
_NUMBER = re.compile(r"[-+]?[\d.,]+")
#: A heading in quotes may hold line breaks.
_MOST_HEADER_LINES = 20


class Sheet:
    """A CSV file. Its header is the first line whose columns, in lower case, pass `is_header`."""

    def __init__(self, path: StrPath, is_header: Callable[[list[str]], bool], needs: str) -> None:
        self._lines = read_text(path).split("\n")
        for start in range(len(self._lines)):
            for separator in _SEPARATORS:
                lines = self._lines[start : start + _MOST_HEADER_LINES]
                #: As they are written.
                self.headings, height = _first_row(lines, separator)
                self.columns = [heading.lower() for heading in self.headings]
                if is_header(self.columns):
                    self.header_line = start + 1
                    self._last_header_line = start + height
                    self.separator = separator
                    return
        raise InputError(f"it needs a header with {needs}")

    def require_once(self, *columns: str) -> None:
        for column in columns:
            require(
                self.columns.count(column) <= 1,
                f"line {self.header_line}: two columns are named {column}",
            )

    def rows(self, comments: bool = True) -> Iterator[tuple[int, Cells]]:
        """With their line numbers, and without the headers that joined files repeat.

        Args:
            comments: whether every row that starts with # is one. If not, it must lack a number.
        """
        width = max(k for k, name in enumerate(self.columns) if name) + 1
        for line, cells in records(self._lines, self.separator, self._last_header_line):
            if cells[0].startswith("#") and (comments or not any(map(_NUMBER.fullmatch, cells))):
                continue
            if [cell.lower().lstrip("\ufeff") for cell in cells] == self.columns:
                continue
            require(
                not any(cells[width:]),
                f"line {line}: there are more cells than the header has columns; "
                "write decimals with a point",
            )
            yield line, dict(zip(self.columns, cells, strict=False))

    def cost(self, cells: Cells, column: str) -> float | None:
        require(column in cells, f"expected a name and a cost, separated by {self.separator!r}")
        cost = self._number(cells[column], "cost")
        require(
            cost is None or 0 < cost < math.inf,
            "the cost must be a positive number, or empty if it is not known, "
            f"not {cells[column][:40]!r}",
        )
        return cost

    def seconds(self, cells: Cells, column: str) -> float | None:
        text = cells.get(column, "")
        seconds = self._number(text, "time")
        require(
            seconds is None or 0 <= seconds < math.inf,
            f"the time must be a number of seconds, or empty if it is not known, not {text[:40]!r}",
        )
        return seconds

    def _number(self, text: str, noun: str) -> float | None:
        # Where commas separate the cells, a point can only be a decimal point.
        return Numerals("." if self.separator == "," else "").number(text, noun)


def _first_row(lines: list[str], separator: str) -> tuple[list[str], int]:
    """Its cells, each on one line, and the number of lines that it takes."""
    rows = csv.reader((line + " " for line in lines), delimiter=separator)
    try:
        cells = next(rows)
    except csv.Error:  # a cell too long for any heading
        return [], 1
    return [cell.strip().strip('"').strip() for cell in cells], rows.line_num


def records(lines: list[str], separator: str, skipped: int = 0) -> Iterator[tuple[int, list[str]]]:
    """The rows that are not empty, with their line numbers, after the first `skipped` lines."""
    ended = (line + "\n" for line in lines[skipped:])  # a cell in quotes keeps its line breaks
    rows = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for row in rows:
            cells = list(map(str.strip, row))
            if any(cells):
                yield skipped + rows.line_num, cells
    except csv.Error as error:
        raise InputError(f"line {skipped + rows.line_num}: bad quotes ({error})") from None


def inert(value: Any) -> Any:
    """For a cell of a CSV file: a spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(value, str) and value.startswith(_FORMULA_STARTS)
    return "'" + value if is_formula else value
