"""The values that a solver's parameters may take: the `space` of an experiment file."""

import math
from dataclasses import dataclass
from typing import Any

from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from routelab.harness.specs.settings import as_text
from routelab.harness.system.files import blame
from routelab.solvers.errors import require

#: Parameters as they stand in a spec.
Settings = dict[str, str]

#: Values are rounded for people to read, and a range keeps at least this many.
_LEAST_VALUES = 100
_FORMS = (
    'give [low, high], [low, high, "log"], a list of choices, or { choices = [...] } for two '
    "numbers that are no range"
)


@dataclass(frozen=True)
class Range:
    low: float
    high: float
    is_log: bool
    is_whole: bool

    def distribution(self) -> BaseDistribution:
        if self.is_whole:
            return IntDistribution(int(self.low), int(self.high), log=self.is_log)
        return FloatDistribution(self.low, self.high, log=self.is_log)

    def text(self, value: float) -> str:
        if self.is_whole:
            return str(round(value))
        width = value * math.log(self.high / self.low) if self.is_log else self.high - self.low
        rounded = round(value, math.ceil(-math.log10(width / _LEAST_VALUES)))
        return str(float(min(max(rounded, self.low), self.high)))

    def value(self, text: str) -> float:
        return int(text) if self.is_whole else float(text)

    def member(self, text: str) -> str | None:
        """The value as this range writes it, or None if it is not one of the range."""
        try:
            value = float(text)
        except ValueError:
            return None
        if not self.low <= value <= self.high or (self.is_whole and not value.is_integer()):
            return None
        return str(int(value) if self.is_whole else value)

    def middle(self) -> str:
        if self.is_log:
            return self.text(math.sqrt(self.low * self.high))
        return self.text((self.low + self.high) / 2)

    def __str__(self) -> str:
        kind = " in whole numbers" if self.is_whole else ""
        scale = " on a log scale" if self.is_log else ""
        return f"from {self.low:.12g} to {self.high:.12g}{kind}{scale}"


@dataclass(frozen=True)
class Choice:
    options: tuple[str, ...]

    def distribution(self) -> BaseDistribution:
        return CategoricalDistribution(self.options)

    def text(self, value: str) -> str:
        return value

    def value(self, text: str) -> str:
        return text

    def member(self, text: str) -> str | None:
        return text if text in self.options else None

    def middle(self) -> str:
        return self.options[0]

    def __str__(self) -> str:
        return " or ".join(self.options)


class Space:
    """
    >>> print(Space({"hot": [0.1, 10.0, "log"], "size": [2, 9], "filling": [True, False]}))
    filling true or false; hot from 0.1 to 10 on a log scale; size from 2 to 9 in whole numbers
    """

    def __init__(self, written: dict[str, Any]) -> None:
        self.parameters: dict[str, Range | Choice] = {}
        for name in sorted(written):
            with blame(f"space.{name}"):
                self.parameters[name] = _parameter(written[name])
        self.distributions = {name: each.distribution() for name, each in self.parameters.items()}

    def settings(self, values: dict[str, Any]) -> Settings:
        """From what Optuna has drawn."""
        return {name: each.text(values[name]) for name, each in self.parameters.items()}

    def values(self, settings: Settings) -> dict[str, Any]:
        return {name: each.value(settings[name]) for name, each in self.parameters.items()}

    def holding(self, parameters: Settings) -> Settings | None:
        """The point of the space that a solver with these parameters is at, if there is one."""
        point = {}
        for name, each in self.parameters.items():
            if (text := each.member(parameters.get(name, ""))) is None:
                return None
            point[name] = text
        return point

    def middle(self) -> Settings:
        return {name: each.middle() for name, each in self.parameters.items()}

    def __str__(self) -> str:
        return "; ".join(f"{name} {each}" for name, each in self.parameters.items())


def _parameter(written: Any) -> Range | Choice:
    if isinstance(written, dict):
        require(list(written) == ["choices"], _FORMS)
        return _choice(written["choices"])
    require(isinstance(written, list | tuple), _FORMS)
    ends = written[:2]
    has_ends = len(ends) == 2 and all(map(_is_number, ends))
    if has_ends and len(written) == 2:
        return _range(ends[0], ends[1], is_log=False)
    if has_ends and len(written) == 3 and str(written[2]).lower() == "log":
        return _range(ends[0], ends[1], is_log=True)
    return _choice(written)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _range(low: float, high: float, is_log: bool) -> Range:
    require(math.isfinite(high - low), "the ends of a range must be finite")
    require(low < high, f"a range goes from low to high, and {low} is not below {high}")
    require(low > 0 or not is_log, "a log scale must start above 0")
    return Range(low, high, is_log, is_whole=isinstance(low, int) and isinstance(high, int))


def _choice(options: Any) -> Choice:
    require(isinstance(options, list | tuple), _FORMS)
    require(not any(isinstance(option, dict) for option in options), _FORMS)
    distinct = tuple(dict.fromkeys(map(as_text, options)))
    require(len(distinct) > 1, "give two choices or more; a fixed value goes in the spec or `grid`")
    return Choice(distinct)
