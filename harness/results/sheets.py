"""Tables of names and numbers, as people and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from routelab.harness.system.files import read_text
from routelab.solvers.errors import InputError, require

#: By column, in lower case.
Cells = dict[str, str]

_SEPARATORS = ",;\t"
#: What people and spreadsheets write for "not known".
_UNKNOWN = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", "nan", "na", "n/a", "#n/a", "null", "none"}


class Sheet:
    """A CSV file. Its header is the first line whose columns, in lower case, pass `is_header`."""

    def __init__(self, path: Path, is_header: Callable[[list[str]], bool], needs: str) -> None:
        self._lines = read_text(path).split("\n")
        for number, line in enumerate(self._lines, 1):
            for separator in _SEPARATORS:
                cells = next(csv.reader([line[: csv.field_size_limit()]], delimiter=separator), [])
                #: As they are written.
                self.headings = [cell.strip().strip('"').strip() for cell in cells]
                self.columns = [heading.lower() for heading in self.headings]
                if is_header(self.columns):
                    self._header_line = number
                    self._separator = separator
                    return
        raise InputError(f"it needs a header with {needs}")

    def require_once(self, *columns: str) -> None:
        for column in columns:
            require(
                self.columns.count(column) <= 1,
                f"line {self._header_line}: two columns are named {column}",
            )

    def rows(self) -> Iterator[tuple[int, Cells]]:
        """With their line numbers; without comments, and the headers that joined files repeat."""
        width = max(k for k, name in enumerate(self.columns) if name) + 1
        rows = csv.reader(
            self._lines[self._header_line :],
            delimiter=self._separator,
            skipinitialspace=True,
            strict=True,
        )
        try:
            for row in rows:
                line = self._header_line + rows.line_num
                cells = [cell.strip() for cell in row]
                is_header = [cell.lower().lstrip("\ufeff") for cell in cells] == self.columns
                if not any(cells) or cells[0].startswith("#") or is_header:
                    continue
                require(
                    not any(cells[width:]),
                    f"line {line}: there are more cells than the header has columns; "
                    "write decimals with a point",
                )
                yield line, dict(zip(self.columns, cells, strict=False))
        except csv.Error as error:
            line = self._header_line + rows.line_num
            raise InputError(f"line {line}: bad quotes ({error})") from None

    def cost(self, cells: Cells, column: str) -> float | None:
        require(column in cells, f"expected a name and a cost, separated by {self._separator!r}")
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
        """Reads 27591, 1618.36, 1618,36, 1,618.36 and 1.618,36. Anything else gives NaN."""
        if text.lower() in _UNKNOWN:
            return None
        number = re.sub(r"(?<=\d)[\s'](?=\d{3}\b)", "", text)
        # Where commas separate the cells, a point can only be a decimal point.
        doubtful_marks = "," if self._separator == "," else ",."
        if doubtful := re.fullmatch(rf"([1-9]\d{{0,2}})[{doubtful_marks}](\d{{3}})", number):
            raise InputError(
                f"the {noun} {text} can be read in two ways; "
                f"write {doubtful[1]}{doubtful[2]} or {doubtful[1]}.{doubtful[2]}0"
            )
        if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", number):
            number = number.replace(",", "")
        elif re.fullmatch(r"[1-9]\d{0,2}((\.\d{3})+,\d*|(\.\d{3}){2,})", number):
            number = number.replace(".", "")
        try:
            return float(number.replace(",", "."))
        except ValueError:
            return math.nan
