"""The words that stand above our tables' columns for people."""

from dataclasses import dataclass, replace

from routelab.harness.results.table import Heading, Table
from routelab.solvers.errors import require

MOST_DIGITS = 6

#: Any other name is printed with a capital, and with spaces for its underscores.
_WORDS = {
    "bad_precision": "Bad: precision",
    "bad_recall": "Bad: recall",
    "best_gap": "Best gap (%)",
    "best_l": "Best l",
    "ci95": "95% CI",
    "customers": "n",
    "expected_seconds": "Expected time (s)",
    "at_most_seconds": "At most (s)",
    "gap": "Gap (%)",
    "good_precision": "Good: precision",
    "good_recall": "Good: recall",
    "iterations_per_second": "Iterations/s",
    "l": "l",
    "mean_gap": "Mean gap (%)",
    "mean_reduction": "Mean reduction (%)",
    "mean_seconds": "Mean time (s)",
    "most_seconds": "Longest time (s)",
    "p": "p",
    "p_holm": "Corrected p",
    "percent_reached": "Reached (%)",
    "reduction": "Reduction (%)",
    "run_id": "Run",
    "seconds": "Time (s)",
    "seconds_if_reached": "Time if reached (s)",
    "target_gap": "Target gap (%)",
    "their_final_gap": "Their final gap (%)",
    "time": "Total time (s)",
    "worst_overrun_seconds": "Worst overrun (s)",
    "cpu": "CPU",
    "cpu_hours": "CPU hours",
    "first_utc": "First (UTC)",
    "last_utc": "Last (UTC)",
}
_COSTS = {"reference", "best_known", "cost", "mean", "best"}
#: Values that span many orders of magnitude, or were chosen and not measured.
_FORMATS = {
    "p": ".3g",
    "p_holm": ".3g",
    "target_gap": "g",
    "at": "g",
    "times_faster": "g",
    "at_least": "g",
    "at_most": "g",
}


@dataclass(frozen=True)
class Digits:
    """The decimals that the user asked for."""

    figures: int | None = None
    costs: int | None = None

    def __post_init__(self) -> None:
        for count in (self.figures, self.costs):
            require(count is None or 0 <= count <= MOST_DIGITS, f"give 0 to {MOST_DIGITS} digits")

    def number_format(self, name: str) -> str:
        count = self.costs if name in _COSTS else self.figures
        return _FORMATS.get(name, "" if count is None else f".{count}f")


def split_column(column: str, measures: list[str]) -> tuple[str, str]:
    """The group and the measure of a column like `hgs_mean`. Other columns have no group."""
    group, _, measure = column.rpartition("_")
    return (group, measure) if group and measure in measures else ("", column)


def with_words(
    table: Table, measures: list[str] | None = None, digits: Digits | None = None
) -> Table:
    headings = {}
    for column in table.columns:
        group, name = split_column(column, measures or [])
        words = _WORDS.get(name, name.replace("_", " ").capitalize())
        headings[column] = Heading(words, group, (digits or Digits()).number_format(name))
    if {"reference", "gap_to"} <= headings.keys():
        kinds = set(table.values(table.columns.index("gap_to")))
        if len(kinds) == 1:  # one heading says what a whole column would
            headings["reference"] = replace(headings["reference"], words=str(*kinds).capitalize())
            headings["gap_to"] = replace(headings["gap_to"], hidden=True)
    return replace(table, headings=headings)
