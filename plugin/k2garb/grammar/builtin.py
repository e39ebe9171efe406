"""The built-in rules. The English ones are in ``builtin.gram``, and ranges are made to order."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from k2garb.errors import Place
from k2garb.grammar.formats.abnf import read
from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.locale_ranges import locale_ordinals
from k2garb.grammar.locale_rules import locale_source
from k2garb.grammar.ranges import Speller, range_body
from k2garb.grammar.references import MAX_REPEAT
from k2garb.grammar.tree import BUILTIN, NULL, Network, Node, Ref, Rule, Series, Tag

_RUNS = ("_digit", "_double", "_triple")
_RUN_WEIGHTS = {1: 18, 2: 1, 3: 0.2}
"""How often a digit is said alone, after "double" and after "triple", as in ``builtin.digits``."""


def builtin_rule(key: str, place: Place, language: str) -> Rule | None:
    """Return the rule with a key such as ``builtin.date`` or ``builtin.number.1..99``, if there is one."""
    found = re.fullmatch(r"builtin\.(number|ordinal|digits)\.(-?[0-9]{1,30})\.\.(-?[0-9]{1,30})", key)
    if not found:
        return _unit(language).rules.get(key.removeprefix(BUILTIN))
    kind, first, last = found[1], int(found[2]), int(found[3])
    if first > last or (kind != "number" and first < 1) or (kind == "digits" and last > MAX_REPEAT):
        return None
    values = range(first, last + 1)
    body: Node
    if kind == "digits":
        body = _digit_string(first, last, place, _RUNS if language == "en" else _RUNS[:1])
    elif language == "en":
        body = Series((Speller(place).signed(values, kind == "ordinal"), Tag("1", "number")))
    else:
        body = (locale_ordinals if kind == "ordinal" else range_body)(values, language, place)
    return Rule(key, body, place, language=language)


def _digit_string(fewest: int, most: int, place: Place, run_rules: Sequence[str]) -> Network:
    """State ``2 + n`` follows ``n`` digits, so that "double two" counts as two."""
    runs = {
        length: Series((Ref(BUILTIN + name, place), Tag("out += rules.latest()", "script")))
        for length, name in enumerate(run_rules, 1)
    }
    items: list[Node] = [NULL]
    links = [(0, 2, 1.0)]
    for said in range(most + 1):
        weights = {length: _RUN_WEIGHTS[length] for length in runs if said + length <= most}
        stop = (0.5 if weights else 1.0) if said >= fewest else 0.0
        for length, weight in weights.items():
            items.append(runs[length])
            links.append((2 + said, 2 + said + length, (1 - stop) * weight / sum(weights.values())))
        items.append(NULL)
        links.append((2 + said, 1, stop))
    return Network(tuple(items), tuple(links))


def builtin_names(language: str = "en") -> list[str]:
    unit = _unit(language)
    return [BUILTIN + name for name in unit.rules if name in unit.public]


@cache
def _unit(language: str) -> GrammarFile:
    unit = GrammarFile("<builtin>", BUILTIN, "abnf")
    english = Path(__file__).with_suffix(".gram")
    read(english.read_text("utf-8") if language == "en" else locale_source(language), unit, lambda *_: unit)
    for rule in unit.rules.values():
        rule.name, rule.intent = BUILTIN + rule.name, None
    return unit
