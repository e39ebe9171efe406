"""From the marks along a path to an intent and slots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from k2garb.grammar.net import Event, Mark
from k2garb.grammar.semantics.script import run_script
from k2garb.grammar.semantics.values import Scope, plain
from k2garb.grammar.tree import Ref, Rule, Series, Slot, Tag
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
    """What a sentence means. A slot that it fills several times holds a list.

    :param response: hassil's key of the answer to give, if the sentence has one.
    """

    intent: str | None
    slots: dict[str, Any]
    spans: tuple[SlotSpan, ...]
    response: str | None = None


_Value = tuple[Any, int, int]
"""What tags made of the words ``start:end``, or ``_WORDS`` if none did; then ``start`` and ``end``."""


class _Use:
    """One use of a rule. ``inner`` has each rule that it used: the reference, value, start and end."""

    __slots__ = ("inner", "out", "scope", "start")

    def __init__(self, start: int) -> None:
        self.start = start
        self.out: Any = _WORDS
        self.scope: Scope | None = None
        self.inner: list[tuple[Ref, _Value, int, int]] = []


class Reading:
    """Interprets the paths over one sequence of words."""

    __slots__ = ("defaults", "response", "rules", "words", "written")

    def __init__(self, rules: Mapping[str, Rule], words: Sequence[str], heard: Sequence[Any] | None) -> None:
        self.rules = rules
        self.words = words
        self.written = list(words)
        self.defaults: dict[str, Any] = {}
        self.response: str | None = None
        if heard is not None and GARB in words:
            self.written = [(said or "") if w == GARB else w for w, said in zip(words, heard, strict=True)]

    def text(self, start: int, end: int) -> str:
        return " ".join(filter(None, self.written[start:end]))

    def match(self, marks: Sequence[Mark]) -> Match:
        """Interpret one sentence's marks, of which the first opens its root rule."""
        self.defaults, self.response = {}, None
        spans, sources, top = self.spans(marks)
        intent = self.rules[marks[0][1].key].intent
        content, *whole = top.inner[0][1]
        if isinstance(content, dict):
            if (content := content and plain(content)) and not any(_holds(span, content, *whole) for span in spans):
                if isinstance(content.get("intent"), str):
                    intent = content.pop("intent")
                for span in spans:
                    content.pop(span.name, None)
                spans += [SlotSpan(name, value, *sources.get(name, whole)) for name, value in content.items()]
        elif content is not _WORDS and content is not None and not spans:
            spans.append(SlotSpan("value", plain(content), *whole))
        for name, value in self.defaults.items():
            if all(span.name != name for span in spans):
                spans.append(SlotSpan(name, value, *top.inner[0][2:]))
        slots = {span[0]: span[1] for span in spans}
        if len(slots) < len(spans):
            values: dict[str, list[Any]] = {}
            for span in spans:
                values.setdefault(span.name, []).append(span.value)
            slots = {name: found if len(found) > 1 else found[0] for name, found in values.items()}
        return Match(intent, slots, tuple(spans), self.response)

    def spans(self, marks: Sequence[Mark]) -> tuple[list[SlotSpan], dict[str, tuple[int, int]], _Use]:
        """Return the slots filled, the words behind each scripted slot, and a use around all the rules."""
        spans: list[SlotSpan] = []
        sources: dict[str, tuple[int, int]] = {}
        slots: list[tuple[int, int, _Value | None]] = []
        use = _Use(0)
        callers = []
        latest: _Value | None = None
        for event, subject, position in marks:
            if event is _OPEN_SLOT:
                slots.append((position, len(spans), latest))
            elif event is _CLOSE_SLOT:
                start, count, earlier = slots.pop()
                if subject.scripted:
                    sources[subject.name] = (start, position)
                elif count == len(spans) or all(span.name != subject.name for span in spans[count:]):
                    content = self.content(subject, start, position, None if latest is earlier else latest)
                    if content is not None:
                        spans.append(SlotSpan(subject.name, content, start, position))
            elif event is _OPEN_RULE:
                callers.append(use)
                use = _Use(position)
            elif event is _CLOSE_RULE:
                # As in SISR, a rule that sets no value has that of the last rule that it used.
                value = (use.out, use.start, position)
                if use.out is not _WORDS:
                    latest = value
                elif use.inner:
                    value = use.inner[-1][1]
                callers[-1].inner.append((subject, value, use.start, position))
                use = callers.pop()
            elif event is _TOKEN:
                if length := len(subject[1]):
                    self.written[position - length : position] = [subject[0]] + [""] * (length - 1)
            elif subject.kind == "default":
                self.defaults |= subject.content
            elif subject.kind == "response":
                self.response = subject.content
            elif subject.kind != "opaque":
                self.run(subject, use, position)
                if use.out is not _WORDS:
                    latest = (use.out, max(slots[-1][0], use.start) if slots else use.start, position)
        return spans, sources, use

    def content(self, slot: Slot, start: int, end: int, value: _Value | None) -> Any:
        """Return a slot's value: the one given, else the one that tags made of just its words, else those."""
        if slot.value is not None:
            return slot.value if end > start or (isinstance(slot.item, Series) and not slot.item.items) else None
        if value is not None and value[1:] == (start, end):
            return plain(value[0])
        return self.text(start, end) if end > start else None

    def run(self, tag: Tag, use: _Use, position: int) -> None:
        """Let a tag set the value of its rule."""
        if tag.kind == "literal":
            use.out = tag.content
        elif tag.kind == "number":
            number = read_number(self.words[use.start : position])
            use.out = number if tag.content == "1" else number * Fraction(tag.content)
        else:
            self.script(tag.content, use, position)

    def script(self, source: str, use: _Use, position: int) -> None:
        def name_of(ref: Ref) -> str:
            return self.rules[ref.key].name.rpartition(".")[2]

        def said(name: str | None) -> str:
            if name is None:
                return self.text(use.start, position)
            return next((self.text(*inner[2:]) for inner in reversed(use.inner) if name_of(inner[0]) == name), "")

        scope = use.scope = use.scope or Scope(said)
        scope.said = said
        for ref, (content, start, end), _, _ in use.inner[scope.seen :]:
            scope.latest = name_of(ref)
            scope.rules[scope.latest] = self.text(start, end) if content is _WORDS else content
        scope.seen = len(use.inner)
        if use.out is not _WORDS:
            scope.variables["out"] = use.out
        run_script(source, scope)
        use.out = scope.variables.get("out", _WORDS)


def _holds(span: SlotSpan, value: Any, start: int, end: int) -> bool:
    """Tell whether a value that the root took from a rule below it belongs to a slot, and so not to the sentence."""
    if (span.start, span.end) == (start, end):
        return bool(span.value == value)
    return span.start <= start < end <= span.end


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
        elif event is Event.TAG and subject.kind not in ("number", "default", "response"):
            parts += [",", f"{{!{{{subject.content}}}!}}"]
    return "".join(part for before, part in zip(["[", *parts], parts, strict=False) if (before, part) != ("[", ","))
