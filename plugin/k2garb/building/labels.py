"""Labelled turns as spoken words, with each slot's value found among them; and what is wrong with the labels."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from k2garb.building.label_checks import find_slips
from k2garb.building.sources import Label
from k2garb.errors import K2garbError, Place
from k2garb.grammar import Grammar, Match, SlotSpan
from k2garb.lm.classes import Classes
from k2garb.lm.sentences import Sentences
from k2garb.nlu.parser import LabelledTurn
from k2garb.text.marks import without_marks
from k2garb.text.spoken import spoken_variants, spoken_words

_CANONICAL = 3  # A value that this many sentences lack is a name for something, as "addr" is for "address".
_ROWS_SHOWN = 5
_UNREAD_SHARE = 0.2
_TEMPLATE = re.compile(r"<[^<>\s]+>")
_NO_COMMAND = ("none", "null")


class LabelledText(NamedTuple):
    """Turns with labels.

    :param turns: those that a parser may learn from.
    :param unsound: those that it may not, since the grammar or the sentence gainsays the label.
    :param problems: a line for each fault of the labels, with its rows.
    """

    turns: list[LabelledTurn]
    unsound: list[LabelledTurn]
    problems: list[str]


def labelled_text(
    labels: Iterable[Label | None], grammar: Grammar | None, classes: Classes, locale: str, intent: str | None = None
) -> LabelledText:
    """Find each label's values in its sentence. A sentence that names a class is a template, and is passed over.

    :param intent: that of a turn which is labelled only with slots.
    """
    written = [label for label in labels if label]
    if not written:
        return LabelledText([], [], [])
    _refuse_unread_slots(written)
    intents = grammar.intents if grammar else []
    intent_named = _spellings(intents, (label.intent for label in written))
    slot_named = _spellings(grammar.slot_names if grammar else (), (name for each in written for name in each.slots))
    turns = []
    for label in written:
        text = without_marks(label.text)
        if not _TEMPLATE.search(text) and (words := tuple(spoken_words(text, locale))):
            own = intent_named(label.intent) if label.intent else intent if label.slots else None
            if own and own.lower() in _NO_COMMAND and own not in intents and not label.slots:
                own = None
            values = [(slot_named(name), value) for name, value in _values(label.slots)]
            turns.append(LabelledTurn(words, own, _spans(words, values, grammar, classes, locale), label.place))
    return _checked(turns, grammar, locale)


def _refuse_unread_slots(labels: Sequence[Label]) -> None:
    """Without its slots, a parser would learn that their values mean nothing."""
    unread = Counter(name for label in labels for name in label.unread)
    for name, count in unread.most_common(1):
        if count >= _UNREAD_SHARE * len(labels) and not any(label.slots for label in labels):
            place = next(label.place for label in labels if name in label.unread)
            cause = f"The column {name!r} holds words of the sentences, but is not read as a slot"
            raise K2garbError(cause, place, f"If it is a slot, head it slot.{name}; if not, remove it")


def agrees(turn: LabelledTurn, match: Match, words: Sequence[str], locale: str) -> bool:
    """Whether a turn is labelled as the grammar reads ``words``. A label may give a value by its words."""
    left = list(match.spans)
    for name, value, *_ in turn.spans:
        same = (
            span
            for span in left
            if span.name == name
            and (_plain(span.value) == _plain(value) or tuple(words[span.start : span.end]) in _readings(value, locale))
        )
        if (found := next(same, None)) is None:
            return False
        left.remove(found)
    return not left and (turn.intent == match.intent or (turn.intent is None and bool(turn.spans)))


def _spellings(known: Iterable[str], used: Iterable[str | None]) -> Callable[[str], str]:
    """Names that differ only in case are one, spelt as the grammar does or else as most labels do."""
    known = list(known)
    folded: dict[str, str] = {}
    for name in [*known, *(name for name, _ in Counter(filter(None, used)).most_common())]:
        folded.setdefault(name.casefold(), name)
    return lambda name: name if name in known else folded[name.casefold()]


def _values(slots: Any) -> Iterator[tuple[str, Any]]:
    for name, values in slots.items():
        yield from (
            (name, value) for value in (values if isinstance(values, list) else [values]) if value not in (None, "")
        )


def _plain(value: Any) -> str:
    """Return a value without differences of case, or between 2, 2.0 and "2"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return " ".join((value if isinstance(value, str) else json.dumps(value, sort_keys=True)).casefold().split())


def _readings(value: Any, locale: str) -> list[tuple[str, ...]]:
    if isinstance(value, bool | dict | list):
        return []
    return _readings_of_text(value if isinstance(value, str) else _plain(value), locale)


@lru_cache(maxsize=1 << 14)
def _readings_of_text(text: str, locale: str) -> list[tuple[str, ...]]:
    usual = tuple(spoken_words(without_marks(text), locale))
    readings = [reading for reading in dict.fromkeys([usual, *spoken_variants(text, locale)]) if reading]
    return readings + [(*reading[:-1], f"{reading[-1]}'s") for reading in readings]  # A name may be possessive.


def _spans(
    words: tuple[str, ...], values: list[tuple[str, Any]], grammar: Grammar | None, classes: Classes, locale: str
) -> tuple[SlotSpan, ...]:
    """Give each value words of its own, the longest first. One that has none gets an empty span."""
    known = grammar.find_values(words) if grammar and values else []
    choices = [_places_of(name, value, words, known, classes, locale) for name, value in values]
    spans, taken = [], set[int]()
    for number in sorted(range(len(values)), key=lambda n: -max((s.end - s.start for s in choices[n]), default=0)):
        free = (span for span in choices[number] if taken.isdisjoint(range(span.start, span.end)))
        spans.append(span := next(free, SlotSpan(*values[number], 0, 0)))
        taken.update(range(span.start, span.end))
    return tuple(sorted(spans, key=lambda span: (span.start, span.end)))


def _places_of(
    name: str, value: Any, words: tuple[str, ...], known: Sequence[SlotSpan], classes: Classes, locale: str
) -> list[SlotSpan]:
    """Return where a value is said as it is written, or else in words to which a grammar or a class gives it."""
    own = {(span.start, span.end): span for span in known if span.name == name}
    as_written = [
        own.get((start, start + len(reading))) or SlotSpan(name, value, start, start + len(reading))
        for reading in _readings(value, locale)
        for start in range(len(words))
        if words[start : start + len(reading)] == reading
    ]
    if as_written:
        return as_written
    found = [span for span in own.values() if _plain(span.value) == _plain(value)]
    listed, members = list(classes.values()), classes.spans(Sentences.of([words]))
    for start, end, number in zip(members.start - 1, members.end - 1, members.label, strict=True):
        if listed[number].values is not None and _plain(listed[number].value(words[start:end])) == _plain(value):
            found.append(SlotSpan(name, value, int(start), int(end)))
    return sorted(found, key=lambda span: span.start - span.end)


def _checked(turns: list[LabelledTurn], grammar: Grammar | None, locale: str) -> LabelledText:
    text, rows = LabelledText([], [], []), defaultdict[str, list[Place | None]](list)
    lacking = Counter((span.name, _plain(span.value)) for turn in turns for span in turn.spans if not span.end)
    for turn in turns:
        is_sound = True
        if match := grammar and grammar.match(turn.words):
            if is_sound := agrees(turn, match, turn.words, locale):
                turn = turn._replace(intent=match.intent, spans=match.spans)
            else:
                rows[_contradiction(turn, match)].append(turn.place)
        for name, value, *_ in () if match else (span for span in turn.spans if not span.end):
            is_canonical = lacking[name, _plain(value)] >= _CANONICAL
            outcome = "It is learnt as implied by the other words" if is_canonical else "The label is not used"
            rows[f"The value {value!r:.60} of {name} is not in the sentence. {outcome}"].append(turn.place)
            is_sound &= is_canonical
        (text.turns if is_sound else text.unsound).append(turn)
    found = find_slips(text.turns, grammar)
    slips = {n: found[n] for n in sorted(found) if not (grammar and grammar.match(text.turns[n].words))}
    for number, slip in slips.items():
        rows[f"{slip}. The label is not used"].append(text.turns[number].place)
        text.unsound.append(text.turns[number])
    text.turns[:] = [turn for number, turn in enumerate(text.turns) if number not in slips]
    examples = Counter(turn.intent for turn in text.turns)
    for turn in text.turns:
        if turn.intent and examples[turn.intent] == 1 and not (grammar and turn.intent in grammar.intents):
            rows[f"The intent {turn.intent!r} has only this example. Give more, or check its spelling"].append(
                turn.place
            )
    text.problems.extend(f"{_rows(places)}: {problem}." for problem, places in rows.items())
    return text


def _contradiction(turn: LabelledTurn, match: Match) -> str:
    if turn.intent != match.intent and (turn.intent or not turn.spans):
        labelled, parsed = repr(turn.intent) if turn.intent else "no command", repr(match.intent)
    else:
        labelled, parsed = (
            ", ".join(f"{s.name}={s.value}" for s in each.spans) or "no slots" for each in (turn, match)
        )
    return f"The label gives {labelled}, and the grammar {parsed}. The grammar's meaning holds"


def _rows(places: list[Place | None]) -> str:
    more = f" and {len(places) - _ROWS_SHOWN:,} more" if len(places) > _ROWS_SHOWN else ""
    return ", ".join(map(str, places[:_ROWS_SHOWN])) + more
