"""Showing results and progress."""

import json
import sys
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

import click

from k2garb.result import Result

T = TypeVar("T")
_COLOURS = {"accepted": "green", "rejected": "yellow", "no_speech": "dim", "error": "red"}


def with_progress(items: Iterable[T], label: str) -> Iterator[T]:
    """Yield the items, counting them on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), label + " {task.completed:.0f}", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task(label, total=None)
        for item in items:
            progress.advance(task)
            yield item


def print_lines(entries: Iterable[dict[str, Any]]) -> None:
    """Print JSON Lines, each as soon as it is there."""
    for entry in entries:
        click.echo(json.dumps(entry, ensure_ascii=False).encode())


def print_table(results: Iterable[Result]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    names = ("id", "status", "confidence", "words", "meaning")
    table = Table(*(Column(name, overflow="fold") for name in names), box=None)
    for result in results:
        words = Text(" ").join(
            Text(word.word) if word.heard is None else Text(f"GARB({word.heard})", "dim")
            for word in result.words
        )
        meanings = [
            f"{command.intent}({', '.join(f'{name}={value}' for name, value in command.slots.items())})"
            for command in result.commands
        ]
        status = Text(result.status, _COLOURS[result.status])
        meaning = Text(result.reason or "\n".join(meanings))
        table.add_row(Text(result.id), status, f"{result.confidence:.2f}", words, meaning)
    Console().print(table)


class Failures:
    """Reports each failed input on standard error as it passes, and sets the exit status."""

    def __init__(self) -> None:
        self.count = 0

    def report(self, id: str, reason: object) -> None:
        self.count += 1
        click.echo(f"Error: {id}: {reason}", err=True)

    def watch(self, results: Iterable[Result]) -> Iterator[Result]:
        for result in results:
            if result.status == "error":
                self.report(result.id, result.reason)
            yield result

    def exit(self) -> None:
        if self.count:
            sys.exit(1)
