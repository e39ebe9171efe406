"""Showing results and progress."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import click

from k2garb.result import Result

T = TypeVar("T")
_LOG_EVERY = 30.0  # Seconds.
_COLOURS = {"accepted": "green", "rejected": "yellow", "no_speech": "dim", "error": "red"}


def with_progress(items: Iterable[T]) -> Iterator[T]:
    """Yield the items, counting them on standard error: live on a terminal, and now and then in a log."""
    if not sys.stderr.isatty():
        start = shown = time.monotonic()
        for count, item in enumerate(items, 1):
            if time.monotonic() - shown > _LOG_EVERY:
                shown = time.monotonic()
                click.echo(f"{count} done in {shown - start:.0f} s", err=True)
            yield item
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.completed:.0f} done", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("", total=None)
        for item in items:
            progress.advance(task)
            yield item


def print_lines(entries: Iterable[dict[str, Any]]) -> None:
    """Print JSON Lines, each as soon as it is there."""
    for entry in entries:
        click.echo(json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace"))


def print_table(entries: Iterable[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    names = ("id", "status", "confidence", "words", "meaning")
    table = Table(*(Column(name, overflow="fold") for name in names), box=None)
    for result in map(Result.from_dict, entries):
        words = Text(" ").join(
            Text(word.word) if word.heard is None else Text(f"GARB({word.heard})", "dim") for word in result.words
        )
        meanings = [
            f"{command.intent}({', '.join(f'{name}={value}' for name, value in command.slots.items())})"
            for command in result.commands
        ]
        status = Text(result.status, _COLOURS[result.status])
        meaning = Text(result.reason or "\n".join(meanings))
        table.add_row(Text(result.id), status, f"{result.confidence:.2f}", words, meaning)
    Console().print(table)
