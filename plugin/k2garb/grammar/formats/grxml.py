"""The XML form of SRGS 1.0. No DTD is read and no entity is expanded."""

import re
from dataclasses import dataclass, field
from typing import Any
from xml.parsers import expat

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.grammar_file import GrammarFile, Opener
from k2garb.grammar.formats.scanner import SPECIAL, read_weight, weighted
from k2garb.grammar.formats.srgs import Document, repeat
from k2garb.grammar.references import MAX_NESTING
from k2garb.grammar.tree import Node, Tag, choice, series

NAMESPACE = "http://www.w3.org/2001/06/grammar"
_LANG, _BASE = (f"http://www.w3.org/XML/1998/namespace {name}" for name in ("lang", "base"))
_SETTINGS = {_LANG: "language", _BASE: "base", "mode": "mode", "root": "root", "tag-format": "tag-format"}


@dataclass(slots=True)
class _Element:
    """``name`` is None outside the SRGS namespace. Text is a child named ``#text``, held in ``pieces``."""

    name: str | None
    attributes: dict[str, str]
    place: Place
    children: list["_Element"] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join([*self.pieces, *(piece for child in self.children for piece in child.pieces)])

    def required(self, attribute: str) -> str:
        if attribute not in self.attributes:
            raise K2garbError(f"This <{self.name}> has no {attribute}", self.place, "Add that attribute")
        return self.attributes[attribute].strip()

    def misplaced(self, parent: "_Element", remedy: str) -> K2garbError:
        what = f"The text {self.text.strip()[:40]!r}" if self.name == "#text" else f"<{self.name}>"
        return K2garbError(f"{what} cannot stand in <{parent.name}>", self.place, remedy)

    def content(self) -> list["_Element"]:
        """Return the children, without white space and other namespaces' elements."""
        return [c for c in self.children if c.name and (c.name != "#text" or not c.text.isspace())]


def read(text: str, unit: GrammarFile, opener: Opener) -> None:
    top = _parse(text, unit.path)
    if top.name != "grammar":
        raise K2garbError("This is not an SRGS grammar", top.place, f'Begin with <grammar xmlns="{NAMESPACE}" ...>')
    if top.attributes.get("version", "1.0").strip() != "1.0":
        raise K2garbError("This version of SRGS is unknown", top.place, 'Write version="1.0"')
    document = Document(unit, opener)
    for attribute in _SETTINGS.keys() & top.attributes.keys():
        document.declare(_SETTINGS[attribute], top.required(attribute), top.place)
    for child in top.content():
        if child.name == "rule":
            name, scope = child.required("id"), child.attributes.get("scope", "private")
            if scope not in ("public", "private"):
                raise K2garbError(f"There is no scope {scope!r}", child.place, "Use public or private")
            if not (items := _items(child, document)):
                raise K2garbError(f"The rule {name} is empty", child.place, "Give it words, or an empty <item/>")
            document.define(name, series(items), scope == "public", child.place)
        elif child.name == "meta" and child.attributes.get("name") == "base":
            document.declare("meta base", child.required("content"), child.place)
        elif child.name == "tag":
            document.header_tags.append(Tag(child.text, "opaque", child.place))
        elif child.name not in ("meta", "metadata", "lexicon"):
            raise child.misplaced(top, "Put it in a <rule>")
    document.finish()


def _items(parent: _Element, document: Document) -> list[Node]:
    items: list[Node] = []
    for child in parent.content():
        if child.name == "#text":
            items += _tokens(child, document)
        elif child.name == "token":
            items.append(document.token(child.text, child.place))
        elif child.name == "tag":
            items.append(document.tag(child.text, child.place))
        elif child.name == "item":
            items.append(_item(child, document))
        elif child.name == "one-of":
            items.append(_one_of(child, document))
        elif child.name == "ruleref":
            items.append(_reference(child, document))
        elif child.name != "example":
            raise child.misplaced(parent, "Use <item>, <one-of>, <ruleref>, <token> or <tag>")
    return items


def _tokens(element: _Element, document: Document) -> list[Node]:
    text, (path, line, column) = element.text, element.place
    tokens, last, line_start = [], 0, 1 - (column or 1)
    for found in re.finditer(r'"[^"]*"|[^\s"]+', text):
        if breaks := text.count("\n", last, found.start()):
            line, line_start = (line or 1) + breaks, text.rindex("\n", last, found.start()) + 1
        last = found.start()
        tokens.append(document.token(found[0].strip('"'), Place(path, line, last - line_start + 1)))
    return tokens


def _item(element: _Element, document: Document) -> Node:
    node, attributes = series(_items(element, document)), element.attributes
    if "repeat" not in attributes:
        return node
    return repeat(node, attributes["repeat"], attributes.get("repeat-prob"), element.place)


def _one_of(element: _Element, document: Document) -> Node:
    options = element.content()
    for option in options:
        if option.name != "item":
            raise option.misplaced(element, "Put it in an <item>")
    if not options:
        raise K2garbError("This <one-of> is empty", element.place, 'Add an <item>, or use special="VOID"')
    items = [_item(option, document) for option in options]
    if not any("weight" in option.attributes for option in options):
        return choice(items)
    return weighted(items, [read_weight(o.attributes.get("weight", "1"), o.place) for o in options], element.place)


def _reference(element: _Element, document: Document) -> Node:
    attributes = element.attributes
    if "special" not in attributes:
        return document.reference(element.required("uri"), attributes.get("type"), element.place)
    if "uri" in attributes or attributes["special"] not in SPECIAL:
        raise K2garbError("This <ruleref> is unclear", element.place, "Give a uri, or NULL, VOID or GARBAGE")
    return SPECIAL[attributes["special"]]


def _parse(text: str, path: str) -> _Element:
    parser = expat.ParserCreate(namespace_separator=" ")
    stack = [_Element(None, {}, Place(path))]
    source = text.lstrip()
    skipped = text.count("\n", 0, len(text) - len(source))

    def place() -> Place:
        return Place(path, parser.CurrentLineNumber + skipped, parser.CurrentColumnNumber + 1)

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_NESTING:
            raise K2garbError(f"Elements are nested more than {MAX_NESTING} deep", place(), "Split the rule")
        namespace, _, local = name.rpartition(" ")
        stack[-1].children.append(_Element(local if namespace == NAMESPACE else None, attributes, place()))
        stack.append(stack[-1].children[-1])

    def characters(data: str) -> None:
        siblings = stack[-1].children
        if not siblings or siblings[-1].name != "#text":
            siblings.append(_Element("#text", {}, place()))
        siblings[-1].pieces.append(data)

    def entity(name: str, *details: Any) -> None:
        raise K2garbError(f"The entity {name} is not expanded", place(), "Write its text in place, or as a rule")

    parser.StartElementHandler, parser.CharacterDataHandler = start, characters
    parser.EndElementHandler = lambda name: stack.pop()
    parser.EntityDeclHandler = parser.SkippedEntityHandler = entity
    try:
        parser.Parse(source, True)
    except expat.ExpatError as error:
        cause = f"The XML is not well formed: {expat.ErrorString(error.code)}"
        where = Place(path, error.lineno + skipped, error.offset + 1)
        raise K2garbError(cause, where, "Close each element, and write & as &amp; and < as &lt;") from error
    return stack[0].children[0]
