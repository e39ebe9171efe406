"""JSGF 1.0, with slots in tags and ``<GARBAGE>``."""

import re

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.scanner import Scanner, define, token
from k2garb.grammar.tree import (
    NULL,
    VOID,
    Node,
    Ref,
    Repeat,
    Rule,
    Series,
    Slot,
    Tag,
    Token,
    Tree,
    Wildcard,
    optional,
)

SPECIAL: dict[str, Node] = {"NULL": NULL, "VOID": VOID, "GARBAGE": Wildcard()}


def read_jsgf(text: str, path: str) -> Tree:
    reader = _Reader(text, Place(path))
    reader.read()
    return Tree(reader.rules, reader.public)


class _Reader(Scanner):
    LEXEME = re.compile(
        r"""\s*(?: //[^\n]* | /\*.*?\*/ | (?P<header>\#(?i:JSGF)\b[^;\n]*)
        | (?P<rule><[^<>\n]*>) | (?P<quoted>"(?:[^"\\\n]|\\.)*") | (?P<tag>\{(?:[^}\\]|\\.)*\})
        | (?P<unclosed>/\*|["{<]) | (?P<weight>/[^/\n]*/)
        | (?P<word>[^\s=;|*+<>()\[\]{}/]+) | (?P<mark>\S) | \Z)""",
        re.VERBOSE | re.DOTALL,
    )

    def read(self) -> None:
        self.rules: dict[str, Rule] = {}
        self.public: list[str] = []
        if self.take("header"):
            self.expect(";")
        if self.text == "grammar":
            self.advance()
            self.expect("word")
            self.expect(";")
        while self.kind:
            public = self.text == "public" and self.take("word")
            place = self.place()
            name = self.expect("rule")[1:-1]
            self.expect("=")
            define(self.rules, Rule(name, self.alternatives(), place, name))
            self.expect(";")
            if public:
                self.public.append(name)
        if not self.public:
            raise K2garbError("No rule is public", self.origin, "Write public before a rule")

    def item(self) -> Node:
        place, kind = self.place(), self.kind
        if kind == "word":
            node = token(self.advance(), place)
        elif kind == "rule":
            name = self.advance()[1:-1].strip()
            node = SPECIAL.get(name) or Ref(name, place)
        elif kind == "quoted":
            node = Token(" ".join(re.sub(r"\\(.)", r"\1", self.advance()[1:-1]).split()), place)
        elif kind == "(":
            node = self.group(")")
        elif kind == "[":
            node = optional(self.group("]"))
        else:
            raise self.unexpected("a word or a rule", "End the rule before it with ';', or put it in quotes")
        while self.kind in ("*", "+", "tag"):
            place = self.place()
            text = self.advance()
            node = Repeat(node, int(text == "+"), None) if text in "*+" else _tagged(node, text[1:-1], place)
        return node


def _tagged(node: Node, text: str, place: Place) -> Node:
    """Attach a tag: ``{name}`` and ``{name=value}`` fill a slot, and any other sets the rule's value."""
    text = re.sub(r"\\([\\{}])", r"\1", text).strip()
    if slot := re.fullmatch(r"((?!\d)\w[\w-]*)\s*(?:=\s*([^=;]+))?", text):
        return Slot(node, slot[1], slot[2] and slot[2].strip("\"'"))
    return Series((node, Tag(text, "opaque", place)))
