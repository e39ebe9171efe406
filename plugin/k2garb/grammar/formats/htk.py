"""HTK's HParse notation. It has no tags, so variables named ``$slot.NAME`` and ``$intent.NAME`` carry meaning."""

import re

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.scanner import Scanner, builtin_slot, token
from k2garb.grammar.tree import BUILTIN, NULL, Choice, Node, Ref, Repeat, Rule, Series, Slot, choice, optional

_SILENT = re.compile(
    r"!(NULL|ENTER|EXIT)|!?SENT[-_](START|END)|(START|END)[-_]SIL|!?SIL|</?s>|<sil>|\[\w+\]|\+\+\w+\+\+",
    re.IGNORECASE,
)
_SLOT, _INTENT = "slot.", "intent."


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    _Reader(text, unit).read()


def is_silence(word: str) -> bool:
    return bool(_SILENT.fullmatch(word))


def word_node(word: str, place: Place, unit: GrammarFile) -> Node:
    """Return the node of an HTK word. Those that mark silence or a sentence's ends say nothing."""
    if not is_silence(word):
        return token(word, place)
    if word not in unit.silences and word.upper() != "!NULL":
        unit.silences.append(word)
    return NULL


def define_main(body: Node, place: Place, unit: GrammarFile) -> None:
    """Define the unnamed rule of a format that has no intents."""
    name = "main"
    while name in unit.rules:
        name += "_"
    unit.define(Rule(name, body, place, language=unit.language))
    unit.roots.append(name)


def _options(node: Node) -> list[Node]:
    """Return a sentence's alternatives, without the silences around them."""
    if isinstance(node, Choice):
        return [option for item in node.items for option in _options(item)]
    if isinstance(node, Series):
        said = [item for item in node.items if (item.item if isinstance(item, Repeat) else item) is not NULL]
        if len(said) == 1:
            return _options(said[0])
    return [node]


class _Reader(Scanner):
    LEXEME = re.compile(
        r"""\s*(?: /\*.*?\*/ | (?P<unclosed>/\*) | (?P<context><<)
        | (?P<rule>\$(?:[^\s{}\[\]<>()=;|/%\\]|\\.)+)
        | (?P<word>(?:[^\s{}\[\]<>()=;|/%\\]|\\.)+) (?:%%|%[^\s{}\[\]<>()=;|/%]+)? | (?P<mark>\S) | \Z)""",
        re.VERBOSE | re.DOTALL,
    )
    ENDS = Scanner.ENDS | {"}", ">"}

    def __init__(self, text: str, unit: GrammarFile) -> None:
        super().__init__(text, Place(unit.path))
        self.unit = unit
        self.intents: list[Ref] = []
        self.defining = ""

    def read(self) -> None:
        while self.kind == "rule":
            place, name = self.place(), self.advance()[1:]
            self.expect("=")
            self.defining = name
            rule = Rule(name, self.alternatives(), place, language=self.unit.language)
            self.unit.rules[name] = rule  # In HTK the last definition wins.
            self.expect(";")
        place, self.defining = self.place(), ""
        if self.kind != "(":
            raise self.unexpected("$name = ...; or the sentence", "End the file with the sentence in ( )")
        self.sentence(self.group(")"), place)
        if self.kind:
            raise self.unexpected("the end of the file", "Remove what follows the sentence's closing bracket")

    def sentence(self, body: Node, place: Place) -> None:
        """Start sentences at each ``$intent.NAME`` that is a whole alternative, and at one rule of the others."""
        rules, others = self.unit.rules, []
        for option in _options(body):
            if isinstance(option, Ref) and option.key.startswith(_INTENT) and option.key in rules:
                rules[option.key].intent = option.key.split(".")[1]
                self.unit.roots += [] if option.key in self.unit.roots else [option.key]
            else:
                others.append(option)
        if others:
            define_main(choice(others) if self.unit.roots else body, place, self.unit)
        for ref in self.intents:
            if ref.key in rules and ref.key not in self.unit.roots:
                cause = f"${ref.key} is only part of a sentence, so it would give no intent"
                raise K2garbError(cause, ref.place, "Make it a whole alternative of the final sentence, or rename it")

    def item(self) -> Node:
        place, kind = self.place(), self.kind
        if kind == "word":
            return word_node(re.sub(r"\\(.)", r"\1", self.advance()), place, self.unit)
        if kind == "rule":
            name = self.advance()[1:]
            ref = Ref(name, place)
            if name.startswith(BUILTIN):
                return ref if self.defining.startswith(_SLOT) else builtin_slot(name, place)
            if name.startswith(_INTENT):
                self.intents.append(ref)
            return Slot(ref, name.split(".")[1]) if name.startswith(_SLOT) and name.split(".")[1] else ref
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
