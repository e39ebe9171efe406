"""Plain lists of phrases: one a line, or a JSON list as Vosk takes it."""

import re
from collections.abc import Iterable

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.files import plain_suffix
from k2garb.grammar.formats.detect import REMEDY
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.htk import define_main
from k2garb.grammar.formats.scanner import builtin_slot
from k2garb.grammar.tree import Choice, Node, Token, Wildcard, series
from k2garb.text.annotations import refuse_annotations
from k2garb.text.spoken import spoken_words

_UNKNOWN = "[unk]"
_SPECIAL = re.compile(r"<(builtin\.[\w.-]+)>|<GARBAGE>|\bGARB\b|\[unk]|([|={}<>\[\]])")
_HEADING = re.compile(r'"?(?:phrase|sentence|command|utterance|text)s?"?[,;\s]*', re.IGNORECASE)
_COLUMNS = re.compile(r"\S *\t\s*[^\s]|[^\s\d][,;][^\s,;]|\d[,;][^\s\d,;]")
_SEPARATED = re.compile(r"[,;]\s*[^\s,;]")
_KEY = re.compile(r"\w:(?:\s|$)")

_Line = tuple[str, Place]


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    lines = [(line, Place(unit.path, number, 1)) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(line, place) for line, place in lines if not re.match(r"\s*(?:#(?!\d)|$)", line)]
    is_sheet = plain_suffix(unit.path) in (".csv", ".tsv")
    _refuse_structure(lines, is_sheet)
    refuse_annotations(lines)
    _define(lines[1:] if is_sheet and lines and _HEADING.fullmatch(lines[0][0]) else lines, unit)


def read_phrase_list(top: Yaml, unit: GrammarFile) -> None:
    """Read a JSON or YAML list. Vosk's ``[unk]`` entry is left out, since other speech is always garbage here."""
    for item in top.items():
        if not item.is_scalar:
            raise K2garbError("This is a list of records, not of phrases", item.place, REMEDY)
    _define([(item.text(), item.place) for item in top.items()], unit)


def _refuse_structure(lines: list[_Line], is_sheet: bool) -> None:
    """Refuse a table or a file of keys, whose labels would otherwise become words to say."""
    rows = [(re.sub(r'"[^"]*"', "x", line), place) for line, place in lines]
    columns = [place for row, place in rows if _COLUMNS.search(row) or (is_sheet and _SEPARATED.search(row))]
    if columns and (is_sheet or 2 * len(columns) > len(rows)):
        remedy = "Keep only the column of phrases, or remove the commas, semicolons and tabs inside them"
        raise K2garbError("This could be a table with several columns, or phrases with punctuation", columns[0], remedy)
    keys = [(row, place) for row, place in rows if _KEY.search(row)]
    headings = [place for row, place in keys if row.rstrip().endswith(":")]
    if headings or 2 * len(keys) > len(rows):
        remedy = "Remove the headings and colons if these are phrases. Of YAML, only hassil and Rhino are read"
        cause = "This could be another tool's file of keys and values, or phrases with colons"
        raise K2garbError(cause, headings[0] if headings else keys[0][1], remedy)


def _define(lines: Iterable[_Line], unit: GrammarFile) -> None:
    phrases: dict[str, Node] = {}
    for line, place in lines:
        phrase = " ".join(line.split())
        if phrase != _UNKNOWN and phrase not in phrases and (phrase[:1].isalnum() or spoken_words(phrase)):
            phrases[phrase] = _phrase(line, place)
    if phrases:
        define_main(Choice(tuple(phrases.values())), Place(unit.path, 1, 1), unit)


def _phrase(line: str, origin: Place) -> Node:
    def place(offset: int) -> Place:
        return Place(origin.path, origin.line, (origin.column or 1) + offset)

    def words(start: int, end: int) -> list[Node]:
        text = line[start:end].lstrip()
        return [Token(" ".join(text.split()), place(end - len(text)))] if text else []

    items: list[Node] = []
    start = 0
    for found in _SPECIAL.finditer(line):
        if found[2]:
            remedy = "Remove it or, if this is JSGF, SRGS, HTK or YAML, check the file's first lines"
            raise K2garbError(f"A plain list of phrases cannot hold {found[2]!r}", place(found.start()), remedy)
        items += words(start, found.start())
        items.append(builtin_slot(found[1], place(found.start())) if found[1] else Wildcard(found[0] == "<GARBAGE>"))
        start = found.end()
    return series([*items, *words(start, len(line))])
