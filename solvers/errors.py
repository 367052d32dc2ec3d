"""The error that means: the input is at fault, not the program."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The message is one line that names the cause."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def unknown(kind: str, word: str, choices: Iterable[str]) -> InputError:
    """The error for a word outside `choices`, with the nearest choice where there is one."""
    options = list(choices)
    if close := get_close_matches(word, options, n=1):
        return InputError(f"unknown {kind} {word!r}; did you mean {close[0]!r}?")
    return InputError(f"unknown {kind} {word!r}; the choices are: {', '.join(options) or 'none'}")
