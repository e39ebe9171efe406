"""From the marks along a path to an intent and slots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from k2garb.grammar.net import Event, Mark
from k2garb.grammar.script import Scope, plain, run_script
from k2garb.grammar.tree import NULL, Rule, Series, Slot, Tag
from k2garb.result import GARB
from k2garb.text.numbers import read_number

_TOKEN, _OPEN_SLOT, _CLOSE_SLOT = Event.TOKEN, Event.OPEN_SLOT, Event.CLOSE_SLOT
_OPEN_RULE, _CLOSE_RULE = Event.OPEN_RULE, Event.CLOSE_RULE
_WORDS = object()


class SlotSpan(NamedTuple):
    """A slot's value, and the words ``start:end`` that gave it."""

    name: str
    value: Any
    start: int
    end: int


@dataclass(slots=True)
class Match:
    """What a sentence means. A slot that it fills several times holds a list."""

    intent: str | None
    slots: dict[str, Any]
    spans: tuple[SlotSpan, ...]


class _Value(NamedTuple):
    """What tags made of the words ``start:end``, or ``_WORDS`` if none did."""

    content: Any
    start: int
    end: int


class _Use:
    """One use of a rule. ``scope`` is made when its first tag runs."""

    __slots__ = ("inner", "scope", "start")

    def __init__(self, start: int) -> None:
        self.start = start
        self.scope: Scope | None = None
        self.inner: list[tuple[str, _Value, int, int]] = []


class Reading:
    """Interprets the paths over one sequence of words."""

    __slots__ = ("rules", "words", "written")

    def __init__(self, rules: Mapping[str, Rule], words: Sequence[str], heard: Sequence[Any] | None) -> None:
        self.rules = rules
        self.words = words
        self.written = list(words)
        if heard is not None and GARB in words:
            self.written = [(said or "") if w == GARB else w for w, said in zip(words, heard, strict=True)]

    def text(self, start: int, end: int) -> str:
        return " ".join(filter(None, self.written[start:end]))

    def match(self, marks: Sequence[Mark]) -> Match:
        """Interpret one sentence's marks, of which the first opens its root rule."""
        spans, sources, value = self.spans(marks)
        intent = self.rules[marks[0][1].key].intent
        if value is not None and value.content is not _WORDS:
            content = plain(value.content)
            if isinstance(content, dict):
                if isinstance(content.get("intent"), str):
                    intent = content.pop("intent")
                for span in spans:
                    content.pop(span.name, None)
                spans += [
                    SlotSpan(name, inner, *sources.get(name, value[1:])) for name, inner in content.items()
                ]
            elif not spans and content is not None:
                spans.append(SlotSpan("value", content, value.start, value.end))
        slots = {span[0]: span[1] for span in spans}
        if len(slots) < len(spans):
            values: dict[str, list[Any]] = {}
            for span in spans:
                values.setdefault(span.name, []).append(span.value)
            slots = {name: found if len(found) > 1 else found[0] for name, found in values.items()}
        return Match(intent, slots, tuple(spans))

    def spans(
        self, marks: Sequence[Mark]
    ) -> tuple[list[SlotSpan], dict[str, tuple[int, int]], _Value | None]:
        """Return the slots filled, the words behind each scripted slot, and the outermost rule's value."""
        spans: list[SlotSpan] = []
        sources: dict[str, tuple[int, int]] = {}
        slots: list[tuple[int, int, _Value | None]] = []
        uses = [_Use(0)]
        value = None
        for event, subject, position in marks:
            if event is _OPEN_SLOT:
                slots.append((position, len(spans), value))
            elif event is _CLOSE_SLOT:
                start, count, earlier = slots.pop()
                if subject.scripted:
                    sources[subject.name] = (start, position)
                elif count == len(spans) or all(span.name != subject.name for span in spans[count:]):
                    content = self.content(subject, start, position, None if value is earlier else value)
                    if content is not None:
                        spans.append(SlotSpan(subject.name, content, start, position))
            elif event is _TOKEN:
                if length := len(subject[1]):
                    self.written[position - length : position] = [subject[0]] + [""] * (length - 1)
            elif event is _OPEN_RULE:
                uses.append(_Use(position))
            elif event is _CLOSE_RULE:
                use = uses.pop()
                result = use.inner[-1][1] if use.inner else _Value(_WORDS, use.start, position)
                if use.scope is not None and "out" in use.scope.variables:
                    result = value = _Value(use.scope.variables["out"], use.start, position)
                uses[-1].inner.append(
                    (self.rules[subject.key].name.rpartition(".")[2], result, use.start, position)
                )
            elif subject.kind != "opaque":
                variables = self.run(subject, uses[-1], position)
                if "out" in variables:
                    inside = slots[-1][0] if slots and slots[-1][0] >= uses[-1].start else uses[-1].start
                    value = _Value(variables["out"], inside, position)
        return spans, sources, uses[0].inner[-1][1] if uses[0].inner else None

    def content(self, slot: Slot, start: int, end: int, value: _Value | None) -> Any:
        """Return a slot's value: the one given, else the one that tags made of just its words, else those."""
        if slot.value is not None:
            silent = isinstance(slot.item, Series) and slot.item.items == NULL.items
            return slot.value if end > start or silent else None
        if value is not None and value.start == start and value.end == end:
            return plain(value.content)
        return self.text(start, end) if end > start else None

    def run(self, tag: Tag, use: _Use, position: int) -> dict[str, Any]:
        """Run a tag, and return the variables of its rule."""

        def said(name: str | None) -> str:
            if name is None:
                return self.text(use.start, position)
            return next((self.text(*inner[2:]) for inner in reversed(use.inner) if inner[0] == name), "")

        scope = use.scope = use.scope or Scope(said)
        if tag.kind == "literal":
            scope.variables["out"] = tag.content
        elif tag.kind == "number":
            scope.variables["out"] = read_number(self.words[use.start : position]) * Fraction(tag.content)
        else:
            scope.said = said
            for name, (content, start, end), *_ in use.inner[scope.seen :]:
                scope.rules[name] = self.text(start, end) if content is _WORDS else content
                scope.latest = name
            scope.seen = len(use.inner)
            run_script(tag.content, scope)
        return scope.variables


def show_parse(marks: Sequence[Mark], rules: Mapping[str, Rule]) -> str:
    """Return the logical parse, in the notation of the SRGS standard: ``$main["call",$name["Ann"]]``."""
    parts = []
    for event, subject, _ in marks:
        if event is _OPEN_RULE:
            parts += [",", f"${subject.label or rules[subject.key].name}", "["]
        elif event is _CLOSE_RULE:
            parts.append("]")
        elif event is _TOKEN:
            parts += [",", f'"{subject[0]}"']
        elif event is Event.TAG and subject.kind != "number":
            parts += [",", f"{{!{{{subject.content}}}!}}"]
    return "".join(
        part for before, part in zip(["[", *parts], parts, strict=False) if (before, part) != ("[", ",")
    )
