"""A plain list of phrases, one a line."""

import re

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.htk import define_main
from k2garb.grammar.formats.scanner import builtin_slot
from k2garb.grammar.tree import Choice, Node, Token, Wildcard, series
from k2garb.text.spoken import spoken_words

_SPECIAL = re.compile(r"<(builtin\.[\w.-]+)>|<GARBAGE>|\bGARB\b|([|={}<>\[\]])")


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    phrases: dict[str, Node] = {}
    for number, line in enumerate(text.split("\n"), 1):
        phrase = " ".join(line.split())
        if not phrase[:1].isalnum() and (re.match(r"#(?!\d)", phrase) or not spoken_words(phrase)):
            continue
        items: list[Node] = []
        start = 0
        for found in _SPECIAL.finditer(line):
            place = Place(unit.path, number, found.start() + 1)
            if found[2]:
                remedy = "Remove it or, if this is JSGF, SRGS, HTK or YAML, check the file's first lines"
                raise K2garbError(f"A plain list of phrases cannot hold {found[2]!r}", place, remedy)
            items += _text(line, start, found.start(), place)
            items.append(builtin_slot(found[1], place) if found[1] else Wildcard(found[0] != "GARB"))
            start = found.end()
        items += _text(line, start, len(line), Place(unit.path, number))
        phrases.setdefault(phrase, series(items))
    if phrases:
        define_main(Choice(tuple(phrases.values())), Place(unit.path, 1, 1), unit)


def _text(line: str, start: int, end: int, place: Place) -> list[Node]:
    text = line[start:end].lstrip()
    return [Token(" ".join(text.split()), Place(place.path, place.line, end - len(text) + 1))] if text else []
