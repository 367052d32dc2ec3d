"""Messages and progress, on stderr."""

import datetime
import sys
import time
from types import TracebackType

_SECONDS_BETWEEN_LINES = 5.0


def say(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def printable(text: str) -> str:
    """One line of text in which nothing can steer a terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def duration(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


class Meter:
    """A live bar on a terminal, and a line every few seconds in a log.

    The estimate of the time left goes by work, not by count: the longest tasks run first.
    """

    def __init__(self, noun: str, count: int, work: float) -> None:
        from rich.console import Console  # workers import this module too, and have no use for it
        from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

        self._noun = noun
        self._count = count
        self._work = work
        self._began = self._last_line = time.monotonic()
        console = Console(stderr=True)
        columns = BarColumn(), TimeElapsedColumn(), TextColumn("{task.description}")
        self._bar = (
            Progress(*columns, console=console, transient=True) if console.is_terminal else None
        )
        if self._bar:
            self._task = self._bar.add_task(f"0/{count} {noun} stored", total=work)

    def __enter__(self) -> "Meter":
        if self._bar:
            self._bar.start()
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, done: int, failed: int, work: float) -> None:
        now = time.monotonic()
        left = (now - self._began) * max(self._work - work, 0) / work
        text = f"{done}/{self._count} {self._noun} stored, {failed} failed, ETA {duration(left)}"
        if self._bar:
            self._bar.update(self._task, completed=work, description=text)
        elif now - self._last_line >= _SECONDS_BETWEEN_LINES:
            self._last_line = now
            say(text)
