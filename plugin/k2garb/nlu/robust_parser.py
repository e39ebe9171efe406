"""The meaning of words that an n-gram recognised: parse what can be parsed, and skip the rest."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from k2garb.grammar import Grammar, Match, SlotSpan
from k2garb.lm.class_ngram import ClassNgram
from k2garb.nlu.negations import is_negation
from k2garb.nlu.parser import Command, Parse
from k2garb.nlu.subsequence import SentenceFinder
from k2garb.result import GARB
from k2garb.text.marks import FILLED_PAUSES


class _Intent(NamedTuple):
    name: str | None
    words: frozenset[str]
    slots: frozenset[str]


class Interpreter:
    """Finds commands in any words.

    :param ngram: its classes from files fill slots of their own names.
    :param intent: the intent of every command, where there is no grammar.
    """

    def __init__(self, grammar: Grammar | None, ngram: ClassNgram | None, intent: str | None = None) -> None:
        self._grammar, self._ngram, self._intent = grammar, ngram, intent
        self._has_slots = bool(ngram and any(each.values is not None for each in ngram.classes.values()))

    def parse(self, words: Sequence[str], heard: Sequence[str | None] | None = None) -> Parse:
        """Take whole sentences, or else those that remain when words are skipped and then loose values."""
        if self._grammar is None:
            spoken = [i for i, word in enumerate(words) if word != GARB]
            spans = self._class_values(words)
            commands = [(spoken[0], spoken[-1] + 1, _match(self._intent, spans))] if spoken else []
            # Only a grammar can say what a negation beside a value means, so it is left for the guards to find.
            valued = {i for span in spans for i in range(span.start, span.end)}
            skipped = {i for i, word in enumerate(words) if spans and i not in valued and is_negation(word)}
            return Parse(commands if spans or (self._intent and not self._has_slots) else [], False, skipped)
        if (whole := self._grammar.segment(words, heard)) is not None:
            return Parse(whole, True)
        found = self._finder.find(words)
        used = {i for kept in found for i in kept}
        commands = [command for kept in found if (command := self._command(words, heard, kept))]
        if len(commands) == len(found) > 0 and all(i in used or w == GARB for i, w in enumerate(words)):
            return Parse(commands, True, set(range(len(words))) - used)
        commands = self._with_values(words, commands)
        for start, end, match in commands:
            if used.isdisjoint(range(start, end)):
                known = {word for intent in self._intents if intent.name == match.intent for word in intent.words}
                used.update(i for i in range(start, end) if words[i] in known)
            used.update(i for span in match.spans for i in range(span.start, span.end))
        return Parse(commands, False, set(range(len(words))) - used)

    @cached_property
    def _finder(self) -> SentenceFinder:
        assert self._grammar
        return SentenceFinder(self._grammar.to_fsa())

    @cached_property
    def _intents(self) -> list[_Intent]:
        assert self._grammar
        tree = self._grammar.tree
        parts = {key: self._grammar.with_roots([key]) for key in tree.roots}
        return [_Intent(tree.rules[k].intent, frozenset(g.words), frozenset(g.slot_names)) for k, g in parts.items()]

    def _command(self, words: Sequence[str], heard: Sequence[str | None] | None, kept: list[int]) -> Command | None:
        """Interpret the words at ``kept``. No value is pieced together from either side of a skipped word."""
        assert self._grammar
        match = self._grammar.match([words[i] for i in kept], heard and [heard[i] for i in kept])
        if match is None:
            return None
        spans = []
        for name, value, start, end in match.spans:
            first = kept[start] if end > start else kept[start - 1] + 1 if start else kept[0]
            last = kept[end - 1] + 1 if end > start else first
            skipped = {words[i] for i in set(range(first, last)) - set(kept[start:end])}
            if skipped <= {GARB, *FILLED_PAUSES}:
                spans.append(SlotSpan(name, value, first, last))
        return kept[0], kept[-1] + 1, _match(match.intent, spans)

    def _with_values(self, words: Sequence[str], commands: list[Command]) -> list[Command]:
        """Give loose values to a command beside them that lacks them, or else make a command of them."""
        assert self._grammar
        taken = {i for *_, match in commands for span in match.spans for i in range(span.start, span.end)}
        own = [span for span in self._class_values(words) if span.name not in self._grammar.slot_names]
        values = _longest([*self._grammar.find_values(words), *own], own)
        values = [rivals for rivals in values if taken.isdisjoint(range(rivals[0].start, rivals[0].end))]
        edges = [0, *(edge for start, end, _ in commands for edge in (start, end)), len(words)]
        commands, made = list(commands), []
        for number, (start, end) in enumerate(pairwise(edges)):
            loose = [rivals for rivals in values if start <= rivals[0].start < end]
            inside = number % 2 == 1
            hosts = [number // 2] if inside else [n for n in (number // 2 - 1, number // 2) if 0 <= n < len(commands)]
            for host in hosts if loose else ():
                first, last, match = commands[host]
                slots = {s for intent in self._intents if intent.name == match.intent for s in intent.slots}
                spans = list(_unambiguous(loose, (slots | {span.name for span in own}) - set(match.slots)))
                if inside or len(spans) == len(loose):
                    spans = sorted([*match.spans, *spans], key=lambda span: span.start)
                    first, last = (
                        min([first, *(s.start for s in spans)]),
                        max([last, *(s.end for s in spans)]),
                    )
                    commands[host] = first, last, _match(match.intent, spans)
                    break
            else:
                made += self._from_values(words, start, end, loose, {span.name for span in own}) if loose else []
        return sorted([*commands, *made], key=lambda command: command[0])

    def _from_values(
        self, words: Sequence[str], start: int, end: int, values: list[list[SlotSpan]], free: set[str]
    ) -> list[Command]:
        """The intent is the one with the most of these values and then of these words; None in a tie."""
        said = set(words[start:end])
        fits: dict[str | None, tuple[int, int, frozenset[str]]] = {}
        for intent in self._intents:
            fit = sum(any(span.name in intent.slots for span in rivals) for rivals in values)
            fits[intent.name] = max(
                fits.get(intent.name, (0, 0, intent.slots)), (fit, len(said & intent.words), intent.slots)
            )
        best = max(fit[:2] for fit in fits.values())
        names = [name for name, fit in fits.items() if fit[:2] == best]
        spans = list(_unambiguous(values, free.union(*(fits[name][2] for name in names))))
        spoken = [i for i in range(start, end) if words[i] != GARB]
        last = max([spoken[-1] + 1, *(span.end for span in spans)])
        return [(spoken[0], last, _match(names[0] if len(names) == 1 else None, spans))] if spans else []

    def _class_values(self, words: Sequence[str]) -> list[SlotSpan]:
        if self._ngram is None or not self._has_slots:
            return []
        return [
            SlotSpan(each.slot, each.value(words[start:end]), start, end)
            for each, start, end in self._ngram.members(words)
            if each.values is not None
        ]


def best_parse(interpreters: Sequence[Interpreter], words: Sequence[str], heard: Sequence[str | None]) -> Parse:
    """Return the first parse that is in its grammar, or else the first of those that skip fewest words."""
    parses = []
    for interpreter in interpreters:
        parses.append(interpreter.parse(words, heard))
        if parses[-1].in_grammar:
            return parses[-1]
    return min(parses, key=lambda parse: sum(i in parse.skipped for i in range(len(words))))


def _longest(spans: list[SlotSpan], weaker: list[SlotSpan]) -> list[list[SlotSpan]]:
    """Return the readings of stretches that do not overlap: from the left, the longest."""
    chosen, free = [], 0
    for (start, end), group in groupby(sorted(spans, key=lambda s: (s.start, -s.end)), lambda s: (s.start, s.end)):
        if end > start >= free:
            rivals = list(group)
            chosen.append([span for span in rivals if span not in weaker] or rivals)
            free = end
    return chosen


def _unambiguous(values: list[list[SlotSpan]], slots: set[str]) -> Iterator[SlotSpan]:
    """Yield the values that fit exactly one of these slots."""
    for rivals in values:
        fitting = [span for span in rivals if span.name in slots]
        if len(fitting) == 1:
            yield fitting[0]


def _match(intent: str | None, spans: Sequence[SlotSpan]) -> Match:
    times = Counter(span.name for span in spans)
    slots: dict[str, Any] = {}
    for name, value, *_ in spans:
        slots[name] = [*slots.get(name, ()), value] if times[name] > 1 else value
    return Match(intent, slots, tuple(spans))
