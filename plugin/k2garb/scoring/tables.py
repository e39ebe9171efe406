"""Tables of strings, for the terminal and the page alike."""

import re
from typing import NamedTuple

from k2garb.terminal import printable

_NAMES = {
    "wer": "WER",
    "oov_words": "OOV words",
    "all_wrong_accepts": "wrong accepts of any kind",
    "wrong_accepts": "wrong commands accepted",
    "false_accepts": "off topic accepted",
}
_BREAK = re.compile(r"[^\S ]")
_MARKUP = re.compile(r"[\\|<*`&]|(?<=])\(")


class Table(NamedTuple):
    """The first ``labels`` columns hold names, and the rest hold figures."""

    header: list[str]
    rows: list[list[str]]
    labels: int = 1


def label(name: str) -> str:
    """Return a figure's name as people write it."""
    return _NAMES.get(name, name.replace("_", " "))


def one_line(text: str) -> str:
    """Return text without line breaks or tabs, and with escapes for the codes that would control a terminal."""
    return printable(_BREAK.sub(" ", text))


def percent(rate: float | None, sign: str = "") -> str:
    return "-" if rate is None else f"{100 * rate:{sign}.2f}%"


def as_columns(table: Table) -> str:
    """Return a table in aligned columns, for a terminal."""
    return "\n".join(map("  ".join, _aligned(table)))


def as_markdown(table: Table) -> str:
    """Return a table in Markdown that is also readable as it stands. No cell can become markup."""
    header, *rows = ([_MARKUP.sub(r"\\\g<0>", cell) for cell in row] for row in (table.header, *table.rows))
    lines = _aligned(Table(header, rows, table.labels), least=3)
    lines[1][table.labels :] = [rule[1:] + ":" for rule in lines[1][table.labels :]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _aligned(table: Table, least: int = 0) -> list[list[str]]:
    """Return the header, a rule and the rows, with each column's cells padded to one width."""
    rows = [[one_line(cell) for cell in row] for row in (table.header, *table.rows)]
    widths = [max(least, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    pads = [str.ljust if n < table.labels else str.rjust for n in range(len(widths))]
    return [[pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True)] for row in rows]
