"""Offering to download a set that a command needs."""

import sys
from typing import Any

import click

import routelab


class OfferingDownloads(click.Group):
    """On a terminal, a command that lacks a set asks for it, and then starts again."""

    def main(self, *args: Any, **options: Any) -> Any:
        fetched: set[str] = set()
        while True:
            try:
                return super().main(*args, **options)
            except Exception as error:
                from routelab.harness.instances.sets import MissingSetError

                if not isinstance(error, MissingSetError) or error.name in fetched:
                    raise
                on_terminal = sys.stdin.isatty() and sys.stderr.isatty()
                question = f"{error.cause}. Download {error.name}?"
                if not (on_terminal and click.confirm(question, err=True)):
                    raise
                routelab.fetch(error.name)
                fetched.add(error.name)
