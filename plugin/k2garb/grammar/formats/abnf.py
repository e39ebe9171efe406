"""The ABNF form of SRGS 1.0."""

import re

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.scanner import SPECIAL, Scanner
from k2garb.grammar.formats.srgs import Document, repeat
from k2garb.grammar.references import MAX_NESTING
from k2garb.grammar.tree import BUILTIN, NULL, Node, Tag, optional

_DECLARATIONS = ("language", "mode", "root", "tag-format", "base", "lexicon", "meta", "http-equiv")


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    header = re.match(r"\s*#ABNF[ \t]+1\.0([ \t]+[\w.:-]+)?[ \t]*;[ \t]*$", text, re.MULTILINE)
    if not header:
        remedy = "Begin the file with '#ABNF 1.0;' on a line of its own"
        raise K2garbError("The header is missing or wrong", Place(unit.path, 1, 1), remedy)
    _Reader(text, Document(unit, opener), header.end()).read()


class _Reader(Scanner):
    LEXEME = re.compile(
        r"""\s*(?: //[^\n]* | /\*.*?\*/
        | (?P<meta>(?:meta|http-equiv)\s*(?:'[^']*'|"[^"]*")\s*is\s*(?:'[^']*'|"[^"]*"))
        | (?P<external>\$<[^<>]*>) | (?P<rule>\$[\w.-]+) | (?P<angle><[^<>]*>) | (?P<quoted>"[^"]*")
        | (?P<tag>\{!\{.*?\}!\}|\{(?!!\{)[^}]*\}) | (?P<unclosed>/\*|\{!\{|["{<]) | (?P<weight>/[^/\n]*/)
        | (?P<word>[^\s=;|*+?<>()\[\]{}/$!"~]+) | (?P<mark>\S) | \Z)""",
        re.VERBOSE | re.DOTALL,
    )

    def __init__(self, text: str, document: Document, offset: int) -> None:
        super().__init__(text, Place(document.unit.path), offset)
        self.document = document

    def read(self) -> None:
        while self.kind in ("meta", "tag") or self.text in _DECLARATIONS:
            self.declaration()
            self.expect(";")
        while self.kind:
            scope = self.advance() if self.text in ("public", "private") else "private"
            place = self.place()
            remedy = "A rule looks like: public $name = words; and declarations come before all rules"
            name = self.expect("rule", "a rule's name", remedy)[1:]
            self.expect("=")
            self.document.define(name, self.alternatives(), scope == "public", place)
            self.expect(";")
        self.document.finish()

    def declaration(self) -> None:
        place, kind, word = self.place(), self.kind, self.advance()
        if kind == "tag":
            self.document.header_tags.append(Tag(word[1:-1], "opaque", place))
        elif kind == "meta":
            name, value = (text[1:-1] for text in re.findall(r"""'[^']*'|"[^"]*\"""", word))
            if word.startswith("meta") and name == "base":
                self.document.declare("meta base", value, place)
        elif word in ("meta", "http-equiv"):
            raise K2garbError(f"This {word} declaration is not whole", place, f'Write {word} "name" is "value";')
        elif word == "root":
            self.document.declare(word, self.expect("rule", "a rule's name")[1:], place)
        elif word in ("language", "mode"):
            self.document.declare(word, self.expect("word", f"the {word}"), place)
        else:
            uri = self.expect("angle", "an address in <>")[1:-1].strip()
            if word == "lexicon":
                self.media_type()
            else:
                self.document.declare(word, uri, place)

    def media_type(self) -> str | None:
        return self.expect("angle", "a media type in <>")[1:-1] if self.take("~") else None

    def group(self, closer: str) -> Node:
        if empty := re.compile(rf".\s*{re.escape(closer)}").match(self.source, self.offset):
            while self.kind and self.offset < empty.end() - 1:
                self.advance()
            self.advance()
            return NULL
        return super().group(closer)

    def item(self) -> Node:
        node = self.primary()
        for _ in range(MAX_NESTING):
            if self.take("!"):
                self.expect("word", "a language after the !")
            elif self.kind == "angle":
                place = self.place()
                count, slash, chance = self.advance()[1:-1].partition("/")
                node = repeat(node, count, chance.strip().removesuffix("/") if slash else None, place)
            else:
                return node
        raise self.error(f"One item has more than {MAX_NESTING} repeats", "Remove some")

    def primary(self) -> Node:
        place, kind, document = self.place(), self.kind, self.document
        if kind == "(":
            return self.group(")")
        if kind == "[":
            return optional(self.group("]"))
        if kind not in ("word", "quoted", "tag", "external", "rule"):
            remedy = "End the rule before this one with ';'" if kind == "=" else "Remove it, or put it in quotes"
            if kind in ("*", "+", "?"):
                remedy = "Write a repeat as <0->, <1-> or <0-1>, or put the sign in quotes"
            raise self.unexpected("a word or a rule", remedy)
        text = self.advance()
        if kind == "tag":
            return document.tag(text[3:-3] if text.startswith("{!{") else text[1:-1], place)
        if kind == "external":
            return document.reference(text[2:-1].strip(), self.media_type(), place)
        if kind == "rule":
            name = text[1:]
            return SPECIAL.get(name) or document.reference(
                name if name.startswith(BUILTIN) else f"#{name}", None, place
            )
        return document.token(text.strip('"'), place)
