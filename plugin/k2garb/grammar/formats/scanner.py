"""What the readers of JSGF, ABNF, HTK and Rhino share: lexemes with places, and bracketed alternatives."""

import re
from bisect import bisect_right
from typing import ClassVar

from k2garb.decimals import read_number
from k2garb.errors import K2garbError, Place
from k2garb.grammar.references import MAX_NESTING
from k2garb.grammar.tree import NULL, VOID, Node, Ref, Slot, Token, Wildcard, choice, series
from k2garb.result import GARB

SPECIAL: dict[str, Node] = {"NULL": NULL, "VOID": VOID, "GARBAGE": Wildcard()}


class Scanner:
    """A recursive-descent reader. The current lexeme is ``kind``, ``text`` and ``place()``.

    A subclass gives ``LEXEME``, whose named groups are the kinds, and ``item``. A lexeme of the kind
    ``mark`` has its own text as its kind, and the end has the kind "".

    :param origin: the file, and where in it ``source`` starts.
    """

    LEXEME: ClassVar[re.Pattern[str]]
    ENDS: ClassVar[frozenset[str]] = frozenset(["|", ")", "]", ";", ""])
    SEPARATOR = "|"

    def __init__(self, source: str, origin: Place, offset: int = 0) -> None:
        self.source, self.origin = source, origin
        self.lines = [0, *(found.end() for found in re.finditer("\n", source))]
        self.lexemes = self.LEXEME.finditer(source, offset)
        self.kind = self.text = ""
        self.offset = self.depth = 0
        self.advance()

    def advance(self) -> str:
        """Move on, and return the text of the lexeme left behind."""
        text = self.text
        for found in self.lexemes:
            if kind := found.lastgroup:
                self.text, self.offset = found[kind], found.start(kind)
                self.kind = self.text if kind == "mark" else kind
                if kind == "unclosed":
                    raise self.error(f"This {self.text} is never closed", "Close it")
                return text
        self.kind, self.text, self.offset = "", "", len(self.source.rstrip())
        return text

    def place(self) -> Place:
        line = bisect_right(self.lines, self.offset)
        column = self.offset - self.lines[line - 1] + ((self.origin.column or 1) if line == 1 else 1)
        return Place(self.origin.path, line + (self.origin.line or 1) - 1, column)

    def error(self, cause: str, remedy: str) -> K2garbError:
        return K2garbError(cause, self.place(), remedy)

    def unexpected(self, wanted: str, remedy: str) -> K2garbError:
        found = repr(self.text[:40]) if self.kind else "the end"
        return self.error(f"Expected {wanted} but found {found}", remedy)

    def take(self, kind: str) -> bool:
        found = self.kind == kind
        if found:
            self.advance()
        return found

    def expect(self, kind: str, wanted: str | None = None, remedy: str | None = None) -> str:
        if self.kind != kind:
            raise self.unexpected(wanted or repr(kind), remedy or f"Put {wanted or repr(kind)} here")
        return self.advance()

    def alternatives(self) -> Node:
        items, weights = [], []
        start = self.place()
        while True:
            weights.append(self.weight() if self.kind == "weight" else None)
            items.append(self.sequence())
            if not self.take(self.SEPARATOR):
                break
        if all(weight is None for weight in weights):
            return choice(items)
        return weighted(items, [1.0 if weight is None else weight for weight in weights], start)

    def weight(self) -> float:
        place = self.place()
        return read_weight(self.advance().strip("/").strip().rstrip("fF"), place)

    def sequence(self) -> Node:
        items = []
        while self.kind not in self.ENDS:
            items.append(self.item())
        if not items:
            raise self.unexpected("a word or a rule", "Fill in the empty alternative, or remove it")
        return series(items)

    def group(self, closer: str) -> Node:
        """Read from an opening bracket to its partner."""
        opened = self.place()
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"Brackets are nested more than {MAX_NESTING} deep", "Split the rule")
        opener = self.advance()
        inside = self.alternatives()
        self.expect(closer, remedy=f"Close the {opener!r} at line {opened.line}, column {opened.column}")
        self.depth -= 1
        return inside

    def item(self) -> Node:
        raise NotImplementedError


def token(text: str, place: Place) -> Node:
    """Return the node of a bare word. ``GARB`` is a wildcard of at least one word in every format."""
    return Wildcard(optional=False) if text == GARB else Token(text, place)


def builtin_slot(key: str, place: Place) -> Slot:
    """Use a built-in rule in a format without slots: ``builtin.number.1..9`` fills the slot ``number``."""
    return Slot(Ref(key, place), key.split(".")[1])


def read_weight(text: str, place: Place) -> float:
    weight = read_number(text, place, "weight")
    if not 0 <= weight <= 1e100:
        raise K2garbError(f"{text[:40]!r} is not a weight", place, "Use a number that is not negative")
    return weight


def weighted(items: list[Node], weights: list[float], place: Place) -> Node:
    if not any(weights):
        raise K2garbError("Every alternative has the weight 0", place, "Give one a weight above 0")
    return choice(items, weights)
