"""One hassil template as a syntax tree.

hassil works on characters, so brackets may stand inside a word, as in ``light[s]``. Each stretch of a
template that is joined like that becomes a small network of whole words.
"""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import combinations
from typing import Any, NamedTuple, Protocol

from hassil import Alternative, Expression, ListReference, Permutation, RuleReference, TextChunk, parse_sentence
from hassil.parser import ParseError
from hassil.sample import sample_expression

from k2garb.errors import K2garbError, Place
from k2garb.grammar.formats.hassil_required import RequiredLists
from k2garb.grammar.formats.scanner import token
from k2garb.grammar.tree import NULL, VOID, Network, Node, Ref, Slot, choice, series

MAX_PERMUTED = 10
_MAX_BRACKETS = 20
_MAX_SPELT_CHOICES = 12
_MAX_LINKS = 200_000
_PARTNERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class Names(Protocol):
    """Gives the keys of rules and lists, and the template of a rule."""

    def rule_key(self, name: str, place: Place) -> str: ...
    def list_key(self, name: str, place: Place) -> str: ...
    def inline(self, name: str) -> "Template | None": ...
    def holds_names(self, name: str) -> bool: ...
    def joined_key(self, name: str, prefix: str, suffix: str, place: Place) -> str: ...


class Template:
    def __init__(self, text: str, place: Place) -> None:
        self.place = place
        text = text.replace("\0", " ")
        self._choices = sum(map(text.count, "[|")) + 4 * text.count(";")
        _check_brackets(text, place)
        try:
            self.expression = parse_sentence(text).expression
        except (ParseError, AssertionError) as error:
            remedy = "Remove empty brackets, and put each choice or permutation in brackets of its own"
            raise K2garbError("hassil cannot read this template", place, remedy) from error
        self.references = list(_references(self.expression))

    def spellings(self) -> list[str]:
        """Return the texts of a template that is a few plain alternatives, and none for any other."""
        if self.references or self._choices > _MAX_SPELT_CHOICES:
            return []
        return list(sample_expression(self.expression))

    def convert(self, names: Names, unspaced: bool, required: Iterable[Container[str]] = ()) -> Node:
        """Return the template's node.

        :param unspaced: the language has no spaces, so no brackets are taken to be inside a word.
        :param required: sets of lists. Only the sentences that use a list of each set are kept.
        """
        for ref in self.references:
            if isinstance(ref, RuleReference):
                names.rule_key(ref.rule_name, self.place)  # Refuses recursion before anything follows it.

        def rule(name: str) -> Expression | None:
            template = names.inline(name)
            return template.expression if template else None

        expression = self.expression
        for lists in required:
            if (using := RequiredLists(lists, rule).split(expression)[0]) is None:
                return VOID
            expression = using
        return _Converter(names, self.place, unspaced).node(expression)


def _references(expression: Any) -> Iterator[Any]:
    """Yield an expression's references to rules and lists."""
    if isinstance(expression, (RuleReference, ListReference)):
        yield expression
    for item in getattr(expression, "items", ()):
        yield from _references(item)


def _check_brackets(text: str, place: Place) -> None:
    opened: list[tuple[str, Place]] = []
    for found in re.finditer(r"\\.|[()\[\]{}<>]", text):
        sign, here = found[0], place._replace(column=(place.column or 1) + found.start())
        if sign in _PARTNERS:
            opened.append((sign, here))
            if len(opened) > _MAX_BRACKETS:
                raise K2garbError(f"Brackets are nested more than {_MAX_BRACKETS} deep", here, "Use a rule")
        elif len(sign) == 1 and (not opened or _PARTNERS[opened.pop()[0]] != sign):
            raise K2garbError(f"This {sign} has no partner", here, "Remove it, or put a backslash before it")
    if opened:
        raise K2garbError(f"This {opened[-1][0]} is never closed", opened[-1][1], "Close it")


class _Edges(NamedTuple):
    """Whether an expression's text can begin inside a word, end inside one, and be empty."""

    first: bool
    last: bool
    empty: bool


class _Converter:
    def __init__(self, names: Names, place: Place, unspaced: bool) -> None:
        self.names, self.place, self.unspaced = names, place, unspaced
        self.known: dict[int, _Edges] = {}
        self.joined: set[int] = set()  # The items that may be followed by letters at once.

    def node(self, expression: Any) -> Node:
        """Convert an expression that has a word boundary on each side."""
        if isinstance(expression, TextChunk):
            return series(token(word, self.place) for word in expression.original_text.split())
        if isinstance(expression, RuleReference):
            return Ref(self.names.rule_key(expression.rule_name, self.place), self.place)
        if isinstance(expression, ListReference):
            return self.slot(expression, self.names.list_key(expression.list_name, self.place))
        if isinstance(expression, Alternative):
            return choice(map(self.node, expression.items))
        if isinstance(expression, Permutation):
            return self.any_order([self.node(item) for item in expression.items])
        runs = self.runs(expression.items)
        return series(self.node(run[0]) if len(run) == 1 else _Joiner(self).network(run) for run in runs)

    def slot(self, reference: Any, key: str) -> Node:
        ref = Ref(key, self.place, joined=id(reference) in self.joined)
        return ref if reference.is_capture else Slot(ref, reference.slot_name.removeprefix("builtin."))

    def any_order(self, items: list[Node]) -> Network:
        """A state is the set of items said so far."""
        if len(items) > MAX_PERMUTED:
            raise K2garbError(f"A permutation has more than {MAX_PERMUTED} parts", self.place, "Split it")
        every = range(len(items))
        states = {frozenset[int](): 0, frozenset(every): 1}
        nodes, links = [], []
        for said in (frozenset(part) for size in every for part in combinations(every, size)):
            for index in sorted(set(every) - said):
                nodes.append(items[index])
                after = states.setdefault(said | {index}, len(states))
                links.append((states[said], after, 1 / (len(items) - len(said))))
        return Network(tuple(nodes), tuple(links))

    def runs(self, items: list[Any]) -> list[list[Any]]:
        """Cut a sequence wherever no word can lie across the cut."""
        edges = [self.edges(item) for item in items]
        ahead = [False] * (len(items) + 1)
        for index, edge in reversed(list(enumerate(edges))):
            ahead[index] = edge.first or (edge.empty and ahead[index + 1])
        runs: list[list[Any]] = []
        behind = False
        for index, (item, edge) in enumerate(zip(items, edges, strict=True)):
            if self.unspaced or not (behind and ahead[index]):
                runs.append([])
            runs[-1].append(item)
            if ahead[index + 1]:
                self.joined.add(id(item))
            behind = edge.last or (edge.empty and behind)
        return runs

    def edges(self, expression: Any) -> _Edges:
        if id(expression) not in self.known:
            self.known[id(expression)] = self._edges(expression)
        return self.known[id(expression)]

    def _edges(self, expression: Any) -> _Edges:
        if isinstance(expression, TextChunk):
            text = expression.original_text
            return _Edges(bool(text[:1].strip()), bool(text[-1:].strip()), not text)
        if isinstance(expression, RuleReference) and (template := self.names.inline(expression.rule_name)):
            return self.edges(template.expression)
        if isinstance(expression, ListReference) and self.names.holds_names(expression.list_name):
            return _Edges(True, True, False)
        if isinstance(expression, (RuleReference, ListReference, Permutation)):
            return _Edges(False, False, False)
        parts = [self.edges(item) for item in expression.items]
        if isinstance(expression, Alternative):
            return _Edges(*map(any, zip(*parts, strict=True)))
        first = last = False
        for early, late in zip(parts, reversed(parts), strict=True):
            last = early.last or (early.empty and last)
            first = late.first or (late.empty and first)
        return _Edges(first, last, all(part.empty for part in parts))


class _Joiner:
    """Walks an expression, keeping a state for each way in which the current word can have begun."""

    def __init__(self, converter: _Converter) -> None:
        self.converter = converter
        self.items: list[Node] = []
        self.links: list[tuple[int, int, float]] = []
        self.count = 2
        self.lists: list[Any] = []  # In a word, list number n stands as "\0n\0".

    def network(self, run: list[Any]) -> Network:
        states = {"": 0}
        for item in run:
            states = self.follow(item, states)
        for begun, state in states.items():
            self.link(state, {"": 1}, "", self.words(begun))
        return Network(tuple(self.items), tuple(self.links))

    def follow(self, expression: Any, states: dict[str, int]) -> dict[str, int]:
        after: dict[str, int] = {}
        if isinstance(expression, TextChunk):
            for begun, state in states.items():
                *whole, rest = re.split(r"\s+", begun + expression.original_text)
                self.link(state, after, rest, self.words(" ".join(whole)))
        elif not any(self.converter.edges(expression)):
            between: dict[str, int] = {}
            for begun, state in states.items():
                self.link(state, between, "", self.words(begun))
            self.link(between[""], after, "", self.converter.node(expression))
        elif isinstance(expression, ListReference):
            self.lists.append(expression)
            return self.follow(TextChunk(f"\0{len(self.lists) - 1}\0"), states)
        elif isinstance(expression, RuleReference):
            template = self.converter.names.inline(expression.rule_name)
            return self.follow(template and template.expression, states)
        elif isinstance(expression, Alternative):
            for item in expression.items:
                branch: dict[str, int] = {}
                for begun, state in states.items():
                    self.link(state, branch, begun, NULL, 1 / len(expression.items))
                for begun, state in self.follow(item, branch).items():
                    self.link(state, after, begun, NULL)
        else:
            for item in expression.items:
                states = self.follow(item, states)
            return states
        return after

    def words(self, text: str) -> Node:
        return series(map(self.word, text.split()))

    def word(self, text: str) -> Node:
        """Letters beside a list, as in ``{name}'s``, are joined to its names or said by themselves."""
        converter, parts = self.converter, text.split("\0")
        pieces = [self.lists[int(part)] if index % 2 else TextChunk(part) for index, part in enumerate(parts) if part]
        apart = series(map(converter.node, pieces))
        if len(parts) != 3 or not any(map(str.isalpha, parts[0] + parts[2])):
            return apart
        reference = self.lists[int(parts[1])]
        key = converter.names.joined_key(reference.list_name, parts[0], parts[2], converter.place)
        return choice([converter.slot(reference, key), apart])

    def link(self, src: int, targets: dict[str, int], begun: str, item: Node, chance: float = 1.0) -> None:
        if len(self.links) > _MAX_LINKS:
            cause = "The brackets inside this template's words make too many words"
            raise K2garbError(cause, self.converter.place, "Put spaces between its parts")
        if begun not in targets:
            targets[begun] = self.count
            self.count += 1
        self.items.append(item)
        self.links.append((src, targets[begun], chance))
