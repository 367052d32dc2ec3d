"""Numbers as people and spreadsheets write them: 27591, 1618.36, 1618,36, 1,618.36 and 1.618,36."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from routelab.solvers.errors import InputError
from routelab.solvers.instance import Floats

#: What people and spreadsheets write for "not known".
UNKNOWN = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", "nan", "na", "n/a", "#n/a", "null", "none"}

_OTHER_MARK = {".": ",", ",": "."}
#: The one form in which a mark can be either the decimal one or that of thousands.
_DOUBTFUL = re.compile(r"([+-]?[1-9]\d{0,2})([.,])(\d{3})")
_SPACE_IN_THOUSANDS = re.compile(r"(?<=\d)[\s'\N{RIGHT SINGLE QUOTATION MARK}](?=\d{3}\b)")
_COMMAS_IN_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
_POINTS_IN_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
#: The decimal mark that usually goes with a separator of cells.
_USUAL_MARK = {",": ".", " ": ".", ";": ","}


@dataclass(frozen=True)
class Numerals:
    """How one file writes numbers. These two decide 1,234 and 1.234; other forms need no help."""

    decimal_marks: str = ""
    thousands_marks: str = ""

    @classmethod
    def shown_by(cls, texts: list[str], separator: str) -> "Numerals":
        """From texts that hold all of a file's numbers, with tabs between them."""
        shown = [mark for mark in _OTHER_MARK if _is_shown_as_decimal(mark, texts)]
        if len(shown) == 1:
            return cls(shown[0], _OTHER_MARK[shown[0]])
        return cls(_USUAL_MARK.get(separator, ""))

    def number(self, text: str, noun: str) -> float | None:
        """None if the text says that it is not known, and NaN if it is no number."""
        if text.lower() in UNKNOWN:
            return None
        number = _SPACE_IN_THOUSANDS.sub("", text).replace("\N{MINUS SIGN}", "-")
        if doubtful := _DOUBTFUL.fullmatch(number):
            whole, mark, rest = doubtful.groups()
            if mark in self.decimal_marks:
                return float(f"{whole}.{rest}")
            if mark in self.thousands_marks:
                return float(whole + rest)
            raise InputError(
                f"the {noun} {text} can be read in two ways; write {whole}{rest} or {whole}.{rest}0"
            )
        if _COMMAS_IN_THOUSANDS.fullmatch(number):
            number = number.replace(",", "")
        elif _POINTS_IN_THOUSANDS.fullmatch(number):
            number = number.replace(".", "")
        with suppress(ValueError):
            return float(number.replace(",", "."))
        return math.nan

    def all_at_once(self, cells: list[str]) -> Floats | None:
        """The quick way, with NaN for what is not known. None if any cell needs a closer look."""
        text = "\t".join(cells).lower()
        for mark in self.thousands_marks:
            text = text.replace(mark, "")
        if any(mark in text and mark not in self.decimal_marks for mark in _OTHER_MARK):
            return None
        words = ["nan" if word in UNKNOWN else word for word in text.replace(",", ".").split("\t")]
        with suppress(ValueError):
            return np.array(words, dtype=np.float64).reshape(len(cells))
        return None


#: They have no thousands.
DEGREES = Numerals(decimal_marks=".,")


def _is_shown_as_decimal(mark: str, texts: Iterable[str]) -> bool:
    own = re.escape(mark)
    other = re.escape(_OTHER_MARK[mark])
    # Each form begins with its mark, which lets the search skip the rest.
    as_decimal = re.compile(rf"{own}(?:(?!\d{{3}}(?!\d))|(?<=\b0{own})|(?<=\d{{4}}{own}))\d")
    after_thousands = re.compile(rf"{other}\d{{3}}[.,]\d")
    return any(as_decimal.search(text) or after_thousands.search(text) for text in texts)
