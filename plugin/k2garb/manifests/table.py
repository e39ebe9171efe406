"""A user's table, as CSV, TSV or JSON Lines, read into rows whose cells have standard names."""

import csv
import re
from collections.abc import Iterator, Mapping
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, plain_suffix, read_text
from k2garb.manifests.jsonl import COMMENT, DECODER, Row, is_json, json_rows, not_json

MAX_TITLE_LINES = 30
MAX_NESTING = 20

_SLOT_COLUMN = re.compile(r"slots?[ ._:]+(.+)", re.IGNORECASE)
_UNIT = re.compile(r"(.+?)(?:_in)?_(?:s|secs?|seconds|(ms|msec|milliseconds))")
_QUOTED = re.compile(r'"[^"]*(?:""[^"]*)*"')
_TIMES = ("start", "end", "duration")


def column_names(**aliases: str) -> dict[str, str]:
    """Return the standard name for each heading, given each standard name's other headings."""
    return {heading: name for name, others in aliases.items() for heading in (name, *others.split())}


def read_table(path: Pathlike, names: Mapping[str, str]) -> Iterator[Row | K2garbError]:
    """Yield the rows that are not empty, or what is wrong with each.

    A time in milliseconds is named such as ``start_ms``, a slot's column ``slot.NAME``, and other headings that are
    not in ``names`` stay as written.
    """
    text = read_text(path)
    rows = _shallow_rows(text, str(path)) if is_json(text) else _delimited_rows(text, str(path), names)
    renamings: dict[tuple[str, ...], list[str]] = {}
    for row in rows:
        if isinstance(row, Row):
            headings = tuple(row.cells)
            if headings not in renamings:
                renamings[headings] = _standard_names(headings, names, row.place)
            row = Row(row.place, dict(zip(renamings[headings], row.cells.values(), strict=True)))
        yield row


def read_cells(path: Pathlike) -> list[tuple[Place, list[str]]]:
    """Return the cells of a table that may have no header, without empty rows and empty last cells.

    The separator is the first of tab, semicolon, bar and comma that stands outside quotes and before a cell.
    """
    text = read_text(path)
    unquoted = _QUOTED.sub("x", text)
    choices = "\t" if plain_suffix(path) == ".tsv" else "\t;|,"
    used = (each for each in choices if re.search(rf"{re.escape(each)}(?= *[^\s{re.escape(each)}])", unquoted))
    separator = next(used, next((each for each in choices if each in unquoted), choices[-1]))
    rows = [(place, _without_empty_end(cells)) for place, cells in _records(text.split("\n"), 0, str(path), separator)]
    return [(place, cells) for place, cells in rows if cells]


def json_cell(text: str, name: str, place: Place, example: str) -> Any:
    """Return the value of a cell that holds JSON."""
    try:
        value = DECODER.decode(text)
        _check_nesting(value)
    except (ValueError, RecursionError) as error:
        raise not_json(f"The {name} cell", error, place, f"Write it as {example}") from error
    return value


def _shallow_rows(text: str, path: str) -> Iterator[Row | K2garbError]:
    for row in json_rows(text, path):
        try:
            _check_nesting(row.cells if isinstance(row, Row) else None)
            yield row
        except RecursionError as error:
            yield not_json("The row", error, row.place or Place(path), f"Nest it at most {MAX_NESTING} deep")


def _check_nesting(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(MAX_NESTING + 1):
        if not level:
            return
        parents = [item.values() if isinstance(item, dict) else item for item in level]
        level = [child for parent in parents for child in parent if isinstance(child, dict | list)]
    raise RecursionError


def _standard_name(heading: str, names: Mapping[str, str]) -> str:
    plain = re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", heading).lower()).strip("_")
    if plain in names:
        return names[plain]
    if (unit := _UNIT.fullmatch(plain)) and names.get(unit[1]) in _TIMES:
        return names[unit[1]] + ("_ms" if unit[2] else "")
    slot = _SLOT_COLUMN.fullmatch(heading.strip())
    return f"slot.{slot[1]}" if slot else heading.strip()


def _standard_names(headings: tuple[str, ...], names: Mapping[str, str], place: Place) -> list[str]:
    """A heading that is the standard name itself wins over an alias, which then stays as written."""
    standard = [_standard_name(heading, names) for heading in headings]
    exact = {name for name, heading in zip(standard, headings, strict=True) if name == heading.strip().lower()}
    chosen: dict[str, str] = {}
    for name, heading in zip(standard, headings, strict=True):
        name = heading.strip() if name in exact and name != heading.strip().lower() else name
        if name in chosen:
            raise K2garbError(f"The columns {chosen[name]!r} and {heading!r} both give the {name}", place, "Rename one")
        chosen[name] = heading
    return list(chosen)


def _header(lines: list[str], path: str, names: Mapping[str, str]) -> tuple[int, str]:
    """Return the index of the line with the most known headings, and the separator that gives them."""
    known = {*names.values(), *(f"{name}_ms" for name in _TIMES)}

    def headings(choice: tuple[int, str]) -> int:
        cells = lines[choice[0]][:10_000].split(choice[1])
        return len({_standard_name(cell.strip(' "'), names) for cell in cells} & known)

    choices = [(index, separator) for index in range(min(len(lines), MAX_TITLE_LINES)) for separator in ",\t;|"]
    if not headings(best := max(choices, key=headings)):
        remedy = f"Start with a row of headings, from: {', '.join(dict.fromkeys(names.values()))}"
        raise K2garbError("The table has no header", Place(path, 1), remedy)
    return best


def _delimited_rows(text: str, path: str, names: Mapping[str, str]) -> Iterator[Row | K2garbError]:
    lines = text.split("\n")
    first, separator = _header(lines, path, names)
    records = _records(lines, first, path, separator)
    place, header = records[0]
    if twice := [heading for heading in header if heading and header.count(heading) > 1]:
        raise K2garbError(f"Two columns are called {twice[0]!r}", place, "Rename one")
    _standard_names(tuple(filter(None, header)), names, place)
    header = _without_empty_end(header)
    for place, cells in records[1:]:
        is_comment = not any(cells[1:]) and len(header) > 1 and re.match(COMMENT, "".join(cells))
        if not any(cells) or is_comment or cells[: len(header)] == header:
            continue
        if any(cells[len(header) :]):
            cause = f"The row has {len(cells)} cells, and the header {len(header)}"
            yield K2garbError(cause, place, f"Put quotes around a cell that holds {separator!r}")
        else:
            cells += [""] * (len(header) - len(cells))
            yield Row(place, {heading: cell for heading, cell in zip(header, cells, strict=False) if heading})


def _without_empty_end(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]


def _records(lines: list[str], first: int, path: str, separator: str) -> list[tuple[Place, list[str]]]:
    """Plain TSV has no quoting, so there a quote that opens a cell need not close it."""
    if separator != "\t":
        return list(_parsed(lines, first, path, separator, csv.QUOTE_MINIMAL))
    try:
        records = list(_parsed(lines, first, path, separator, csv.QUOTE_MINIMAL))
    except K2garbError:
        return list(_parsed(lines, first, path, separator, csv.QUOTE_NONE))
    for place, cells in records:
        if any("\n" in cell and "\t" in cell for cell in cells):
            cause = "A quote may open a cell of several lines, or be part of the text"
            raise K2garbError(cause, place, "Remove the quote, or save the table as CSV")
    return records


def _parsed(lines: list[str], first: int, path: str, separator: str, quoting: Any) -> Iterator[tuple[Place, list[str]]]:
    padded = re.compile(f"({_QUOTED.pattern})(?: +(?={re.escape(separator)}|$))?")  # Spaces after a quoted cell.
    ended = ((padded.sub(r"\1", line) if '" ' in line else line) + "\n" for line in lines[first:])
    reader = csv.reader(ended, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    line = first + 1
    try:
        for cells in reader:
            yield Place(path, line), [cell.strip() for cell in cells]
            line = first + reader.line_num + 1
    except csv.Error as error:
        remedy = "Close each quote, and double a quote within a quoted cell"
        raise K2garbError(f"Cannot read the row: {error}", Place(path, line), remedy) from error
