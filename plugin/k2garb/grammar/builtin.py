"""The built-in English rules. Most are in ``builtin.gram``; ranges are made to order."""

import re
from functools import cache
from pathlib import Path

from k2garb.errors import Place
from k2garb.grammar.formats.abnf import read
from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.ranges import Speller
from k2garb.grammar.references import MAX_REPEAT
from k2garb.grammar.tree import BUILTIN, Node, Ref, Repeat, Rule, Series, Tag


def builtin_rule(key: str, place: Place) -> Rule | None:
    """Return the rule with a key such as ``builtin.date`` or ``builtin.number.1..99``, if there is one."""
    found = re.fullmatch(r"builtin\.(number|ordinal|digits)\.(-?[0-9]{1,30})\.\.(-?[0-9]{1,30})", key)
    if not found:
        return _unit().rules.get(key.removeprefix(BUILTIN))
    kind, first, last = found[1], int(found[2]), int(found[3])
    if first > last or (kind != "number" and first < 1) or (kind == "digits" and last > MAX_REPEAT):
        return None
    body: Node
    if kind == "digits":
        digit = Series((Ref(BUILTIN + "_digit", place), Tag("out += rules.latest()", "script")))
        body = Repeat(digit, first, last)
    else:
        said = Speller(place, loose=True).signed(range(first, last + 1), kind == "ordinal")
        body = Series((said, Tag("1", "number")))
    return Rule(key, body, place)


def builtin_names() -> list[str]:
    return [BUILTIN + name for name in _unit().roots]


@cache
def _unit() -> GrammarFile:
    unit = GrammarFile("<builtin>", BUILTIN, "abnf")
    read(
        Path(__file__).with_suffix(".gram").read_text(encoding="utf-8"),
        unit,
        lambda path, prefix, place: unit,
    )
    for rule in unit.rules.values():
        rule.name, rule.intent = BUILTIN + rule.name, None
    return unit
