"""HTK's HParse notation."""

import re

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.scanner import Scanner, builtin_slot, token
from k2garb.grammar.formats.unit import Opener, Unit
from k2garb.grammar.tree import BUILTIN, NULL, Node, Ref, Repeat, Rule, optional

_SILENT = re.compile(
    r"!(NULL|ENTER|EXIT)|!?SENT[-_](START|END)|(START|END)[-_]SIL|!?SIL|</?s>|<sil>|\[\w+\]|\+\+\w+\+\+",
    re.IGNORECASE,
)


def read(text: str, unit: Unit, opener: Opener) -> None:
    _Reader(text, unit).read()


def word_node(word: str, place: Place, unit: Unit) -> Node:
    """Return the node of an HTK word. Those that mark silence or a sentence's ends say nothing."""
    if not _SILENT.fullmatch(word):
        return token(word, place)
    if word not in unit.skip_words and word.upper() != "!NULL":
        unit.skip_words.append(word)
    return NULL


def define_main(body: Node, place: Place, unit: Unit) -> None:
    """Define the unnamed rule of a format that has no intents."""
    name = "main"
    while name in unit.rules:
        name += "_"
    unit.define(Rule(name, body, place))
    unit.roots.append(name)


class _Reader(Scanner):
    LEXEME = re.compile(
        r"""\s*(?: /\*.*?\*/ | (?P<unclosed>/\*) | (?P<context><<)
        | (?P<rule>\$(?:[^\s{}\[\]<>()=;|/%\\]|\\.)+)
        | (?P<word>(?:[^\s{}\[\]<>()=;|/%\\]|\\.)+) (?:%%|%[^\s{}\[\]<>()=;|/%]+)? | (?P<mark>\S) | \Z)""",
        re.VERBOSE | re.DOTALL,
    )
    ENDS = Scanner.ENDS | {"}", ">"}

    def __init__(self, text: str, unit: Unit) -> None:
        super().__init__(text, Place(unit.path))
        self.unit = unit

    def read(self) -> None:
        while self.kind == "rule":
            place, name = self.place(), self.advance()[1:]
            self.expect("=")
            self.unit.rules[name] = Rule(name, self.alternatives(), place)  # In HTK the last definition wins.
            self.expect(";")
        place = self.place()
        if self.kind != "(":
            raise self.unexpected("$name = ...; or the sentence", "End the file with the sentence in ( )")
        define_main(self.group(")"), place, self.unit)
        if self.kind:
            raise self.unexpected("the end of the file", "Remove what follows the sentence's closing bracket")

    def item(self) -> Node:
        place, kind = self.place(), self.kind
        if kind == "word":
            return word_node(re.sub(r"\\(.)", r"\1", self.advance()), place, self.unit)
        if kind == "rule":
            name = self.advance()[1:]
            return builtin_slot(name, place) if name.startswith(BUILTIN) else Ref(name, place)
        if kind == "(":
            return self.group(")")
        if kind == "[":
            return optional(self.group("]"))
        if kind in ("{", "<"):
            return Repeat(self.group("}" if kind == "{" else ">"), int(kind == "<"), None)
        if kind == "context":
            cause = "Context-dependent loops, << >>, are not supported"
            raise K2garbError(cause, place, "Use a plain loop, and put a space between nested ones: < <")
        remedy = "End the definition before this one with ';'" if kind == "=" else "Put a backslash before it"
        raise self.unexpected("a word or a variable", remedy)
