"""Picovoice Rhino contexts: ``[a, b]`` is a choice, ``(a, b)`` is optional, ``$type:name`` is a slot."""

import re
import string
from dataclasses import replace

from k2garb.config.yaml import Yaml
from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile
from k2garb.grammar.formats.scanner import Scanner, token
from k2garb.grammar.lists import ListEntry, list_rule
from k2garb.grammar.tree import BUILTIN, Choice, Node, Ref, Repeat, Rule, Series, Slot, Token, optional, series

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
        unit.define(Rule(name, Choice(tuple(each for each in tokens if each.text)), phrases.place, None, unit.language))
    for name, expressions in context.section("macros").items():
        unit.define(Rule(f"@{name}", _expressions(expressions, unit), expressions.place, None, unit.language))
    for name, expressions in context.member("expressions").members().items():
        key = f"intent.{name}" if name in unit.rules else name
        unit.define(Rule(key, _expressions(expressions, unit), expressions.place, name, unit.language))
        unit.roots.append(key)


def _expressions(expressions: Yaml, unit: GrammarFile) -> Choice:
    return Choice(tuple(_Reader(each.text(), each.place, unit).read() for each in expressions.items()))


class _Reader(Scanner):
    LEXEME = re.compile(r"\s*(?:(?P<slot>\$[\w.:-]*)|(?P<macro>@[\w-]+)|(?P<word>[^\s,()\[\]{}|$@]+)|(?P<mark>\S)|\Z)")
    ENDS = frozenset([",", ")", "]", ""])
    SEPARATOR = ","

    def __init__(self, source: str, origin: Place, unit: GrammarFile) -> None:
        super().__init__(source, origin)
        self.unit = unit

    def sequence(self) -> Node:
        """Rhino writes an elided article apart, as in ``l' $thing``, but it is one word with what follows."""
        node = super().sequence()
        items: list[Node] = []
        for item in node.items if isinstance(node, Series) else [node]:
            joined = [each for start in _elided(items[-1]) if (each := self.joined(start, item))] if items else []
            items.append(Choice((*joined, Series((items.pop(), item)))) if joined else item)
        return series(items)

    def joined(self, start: str, node: Node) -> Node | None:
        if isinstance(node, Token):
            return Token(start + node.text, node.place)
        if not isinstance(node, Slot) or not isinstance(node.item, Ref):
            return None
        rule, key = self.unit.rules.get(node.item.key), start + node.item.key
        if rule is None or not isinstance(rule.body, Choice):
            return None
        names = [ListEntry(item.text) for item in rule.body.items if isinstance(item, Token)]
        self.unit.rules.setdefault(key, list_rule(replace(rule, prefix=start), names))
        return Slot(Ref(key, node.item.place), node.name)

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


def _elided(node: Node) -> list[str]:
    """Return the words of a token or a choice that end in an apostrophe."""
    node = node.item if isinstance(node, Repeat) else node
    options = node.items if isinstance(node, Choice) else [node]
    return [each.text for each in options if isinstance(each, Token) and re.fullmatch(r"\w{1,6}['’]", each.text)]


def _values(kind: str, place: Place) -> Node:
    if kind in _NUMBERS:
        return Ref(BUILTIN + _NUMBERS[kind], place, kind)
    if kind in ("pv.Alphabetic", "pv.Alphanumeric"):
        signs = string.ascii_lowercase + (string.digits if kind == "pv.Alphanumeric" else "")
        return Choice(tuple(Token(sign, place) for sign in signs))
    return Ref(kind, place)
