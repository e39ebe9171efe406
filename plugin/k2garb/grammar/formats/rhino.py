"""Picovoice Rhino contexts: ``[a, b]`` is a choice, ``(a, b)`` is optional, ``$type:name`` is a slot."""

import re
import string

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.formats.scanner import Scanner, token
from k2garb.grammar.tree import BUILTIN, Choice, Node, Ref, Rule, Slot, Token, optional

_NUMBERS = {
    "pv.SingleDigitInteger": "number.0..9",
    "pv.TwoDigitInteger": "number.0..99",
    "pv.SingleDigitOrdinal": "ordinal.1..9",
    "pv.TwoDigitOrdinal": "ordinal.1..99",
    "pv.Percent": "percent",
}


def read_rhino(context: Yaml, unit: GrammarFile) -> None:
    for name, phrases in context.section("slots").items():
        tokens = [Token(" ".join(phrase.text().split()), phrase.place) for phrase in phrases.items()]
        unit.define(Rule(name, Choice(tuple(each for each in tokens if each.text)), phrases.place))
    for name, expressions in context.section("macros").items():
        unit.define(Rule(f"@{name}", _expressions(expressions), expressions.place))
    for name, expressions in context.member("expressions").members().items():
        key = f"intent.{name}" if name in unit.rules else name
        unit.define(Rule(key, _expressions(expressions), expressions.place, name))
        unit.roots.append(key)


def _expressions(expressions: Yaml) -> Choice:
    return Choice(tuple(_Reader(each.text(), each.place).read() for each in expressions.items()))


class _Reader(Scanner):
    LEXEME = re.compile(r"\s*(?:(?P<slot>\$[\w.:-]*)|(?P<macro>@[\w-]+)|(?P<word>[^\s,()\[\]{}|$@]+)|(?P<mark>\S)|\Z)")
    ENDS = frozenset([",", ")", "]", ""])
    SEPARATOR = ","

    def read(self) -> Node:
        node = self.sequence()
        if self.kind:
            raise self.unexpected("the end of the expression", "Put choices in [ ] or ( ), parted by commas")
        return node

    def item(self) -> Node:
        place, kind = self.place(), self.kind
        if kind == "word":
            return token(self.advance(), place)
        if kind == "macro":
            return Ref(self.advance(), place)
        if kind == "[":
            return self.group("]")
        if kind == "(":
            return optional(self.group(")"))
        if kind != "slot":
            raise self.unexpected("a word, $slot or @macro", "Part choices with commas")
        values, _, name = self.advance()[1:].partition(":")
        if not values or not name:
            raise K2garbError("A slot needs a type and a name", place, "Write it as $type:name")
        return Slot(_values(values, place), name)


def _values(kind: str, place: Place) -> Node:
    if kind in _NUMBERS:
        return Ref(BUILTIN + _NUMBERS[kind], place)
    if kind in ("pv.Alphabetic", "pv.Alphanumeric"):
        signs = string.ascii_lowercase + (string.digits if kind == "pv.Alphanumeric" else "")
        return Choice(tuple(Token(sign, place) for sign in signs))
    return Ref(kind, place)
