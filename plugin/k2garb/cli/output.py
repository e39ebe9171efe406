"""Showing results and progress."""

import json
import sys
import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click

from k2garb.result import Result
from k2garb.terminal import printable

if TYPE_CHECKING:
    from rich.text import Text

T = TypeVar("T")
_LOG_EVERY = 30.0  # Seconds.
_COLUMNS = ("id", "time", "status", "confidence", "words", "meaning")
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
        click.echo(printable(json.dumps(entry, ensure_ascii=False)).encode())


def print_table(entries: Iterable[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    rows = [_cells(entry) for entry in entries]
    names = [name for name in _COLUMNS if name != "time" or any(name in row for row in rows)]
    table = Table(*(Column(name, overflow="fold") for name in names), box=None)
    for row in rows:
        table.add_row(*map(row.get, names))
    Console().print(table)


def print_live(entries: Iterable[dict[str, Any]]) -> None:
    """Print a line for each turn. Partial results and silence show on a last line, which is overwritten."""
    from rich.live import Live

    with Live(transient=True, auto_refresh=False) as live:
        for entry in entries:
            passing = entry["partial"] or entry["ended_by"] == "no_input"
            live.update(_text(entry["transcript"] or entry["reason"] or "" if passing else "", "dim"), refresh=True)
            if not passing:
                live.console.print(*map(_cells(entry).get, _COLUMNS[1:]), sep="  ")


def _cells(entry: dict[str, Any]) -> dict[str, "Text"]:
    result = Result.from_dict(entry)
    words = (_text(w.word) if w.heard is None else _text(f"GARB({w.heard})", "dim") for w in result.words)
    return {
        "id": _text(result.id),
        **({"time": _text(f"{entry['start']:.1f}-{entry['end']:.1f}")} if entry.get("ended_by") else {}),
        "status": _text(result.status, _COLOURS[result.status]),
        "confidence": _text(f"{result.confidence:.2f}"),
        "words": _text(" ").join(words),
        "meaning": _text(_meaning(result)),
    }


def _meaning(result: Result) -> str:
    """Return the commands or, if there are none, the reason with any words that caused it."""
    if result.reason:
        return f"{result.reason}: {' '.join(result.unexplained)}" if result.unexplained else result.reason
    return "\n".join(
        f"{command.intent}({', '.join(f'{name}={value}' for name, value in command.slots.items())})"
        for command in result.commands
    )


def _text(text: str, style: str = "") -> "Text":
    from rich.text import Text

    return Text(printable(text), style)
