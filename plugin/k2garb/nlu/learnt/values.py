"""The values that each slot is known to take: from the labelled turns, and from the lists that serve it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from k2garb.grammar import SlotSpan
from k2garb.locales import Locale
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.learnt.lists import Listed, builtin_rule, phrases_in
from k2garb.nlu.parser import LabelledTurn
from k2garb.nlu.slot_kinds import slot_kinds
from k2garb.text.spoken import spoken_variants

OUTSIDE = ""
"""The kind of a word that is in no slot."""

_SERVING_SHARE = 0.5  # A list serves a slot if it holds this share of the slot's labelled values.
_NUMERAL_SHARE = 0.3
_FEW_CHOICES = 3  # A slot with no more values than this, each of them seen again, takes no other.


class Value(NamedTuple):
    """What some words put in a slot, whether they are a known value of it, and whether it may take them."""

    value: Any
    known: bool = True
    allowed: bool = True
    is_free_text: bool = False


@dataclass(frozen=True)
class SlotType:
    """What one slot takes.

    :param kind: shared by slots that are roles of the same values, such as an origin and a destination.
    :param labelled: each spoken phrase that filled it in a labelled turn, how often, and its usual value.
    :param sources: the lists that serve it.
    :param takes: ``list`` for only their members, ``labelled`` for only those phrases, ``number``, ``digits``
        for a number as text, or ``any``.
    """

    kind: str
    labelled: Mapping[str, tuple[int, Any]]
    sources: Sequence[str]
    takes: str

    @property
    def writes_numerals(self) -> bool:
        """Whether its labels often give a number in digits, as those of a year do beside "the sixties"."""
        numerals = sum(str(value).isdecimal() for _, value in self.labelled.values())
        return numerals > _NUMERAL_SHARE * len(self.labelled)


class SlotValues:
    """The types of all slots, and how often each word stood outside them."""

    def __init__(self, types: Mapping[str, SlotType], outside: Mapping[str, int]) -> None:
        self.types, self.outside = types, outside

    @classmethod
    def learn(
        cls, turns: Iterable[tuple[LabelledTurn, Sequence[Listed], bool]], derived: Iterable[str]
    ) -> "SlotValues":
        """Learn from turns, each with what is listed in it and whether it is a sample of the grammar."""
        uses, outside = defaultdict(list), Counter[str]()
        for turn, listed, sampled in turns:
            outside.update(_outside(turn.words, turn.spans))
            for span in (span for span in turn.spans if span.end > span.start):
                sources = {each.source for each in listed if (each.start, each.end) == (span.start, span.end)}
                uses[span.name].append(_Use(" ".join(turn.words[span.start : span.end]), span.value, sources, sampled))
        kinds = slot_kinds({name: {use.text for use in each} for name, each in uses.items()})
        made = {f"class {name}" for name in derived}
        return cls({name: _slot_type(name, kinds[name], each, made) for name, each in uses.items()}, outside)

    def known(
        self, words: Sequence[str], listed: Sequence[Listed], own: Sequence[SlotSpan] | None = None
    ) -> set[Stretch]:
        """Return the stretches that are known values, each with its kind.

        :param own: in training, the turn's labels. They are left out, as they would be for a new sentence.
        """
        mine = Counter(
            (self.types[s.name].kind, " ".join(words[s.start : s.end])) for s in own or () if s.end > s.start
        )
        found = {Stretch(kind, start, end) for source, _, start, end in listed for kind in self._served.get(source, ())}
        for text, start, end in phrases_in(words):
            if counts := self._counts.get(text):
                found.update(Stretch(kind, start, end) for kind, n in counts.items() if n > mine[kind, text])
        return found

    def members(self, listed: Sequence[Listed]) -> set[Stretch]:
        """Return the stretches that a slot with a closed list can take, but for those inside longer ones."""
        found = {
            Stretch(name, start, end)
            for source, _, start, end in listed
            for name, slot in self.types.items()
            if slot.takes == "list" and source in slot.sources
        }
        return {each for each in found if not any(other.holds(each) for other in found)}

    def kinds_of_words(self, words: Sequence[str], own: Sequence[SlotSpan] | None = None) -> list[list[str]]:
        """Return, for each word, the kinds of labelled value that have held it, and ``OUTSIDE`` if it stood in none."""
        mine = Counter((self.types[s.name].kind, word) for s in own or () for word in words[s.start : s.end])
        mine.update((OUTSIDE, word) for word in ([] if own is None else _outside(words, own)))
        return [[kind for kind, n in self._word_counts.get(w, {}).items() if n > mine[kind, w]] for w in words]

    def counts(self, slot: str) -> Counter[str]:
        """Return how often each phrase was labelled as a slot, or as another of its kind."""
        return self._counts_by_kind[self.types[slot].kind]

    def closed_by(self, sources: Collection[str]) -> "SlotValues":
        """Return the types in which each slot that these lists serve takes only their members."""
        types, of_slots = dict(self.types), {f"class {name}" for name in self.types}
        for name, slot in self.types.items():
            others = of_slots - {f"class {name}"}  # The destinations that a caller gives do not bound the origins.
            if own := [source for source in slot.sources if source in sources and source not in others]:
                types[name] = slot if slot.takes == "list" else replace(slot, sources=own, takes="list")
        return SlotValues(types, self.outside)

    def read(self, stretch: Stretch, words: Sequence[str], listed: Sequence[Listed], locale: Locale) -> Value:
        """Return a stretch's typed value, or else its words."""
        name, start, end = stretch
        slot, text = self.types[name], " ".join(words[start:end])
        members = {each.source: each.value for each in listed if (each.start, each.end) == (start, end)}
        member = [members[source] for source in slot.sources if source in members]
        alike = [slot, *(other for other in self.types.values() if other.kind == slot.kind)]
        labelled = [each.labelled[text][1] for each in alike if text in each.labelled]
        found = member if slot.takes == "list" else [*member, *labelled]
        if slot.takes == "number":
            least = min(0, *(value for _, value in slot.labelled.values()))
            said = [value for value in _numbers(words[start:end], locale) if _is_number(value)]
            found = [*filter(_is_number, found), *(value for value in said if value >= 0 or least < 0)]
        elif slot.takes == "digits":
            found = [str(value) for value in [*found, *_numbers(words[start:end], locale)] if str(value).isdecimal()]
        if not found and slot.takes == "any" and slot.writes_numerals:
            text = _numeral(words[start:end], locale) or text
        if not found:
            return Value(text, known=False, allowed=slot.takes == "any", is_free_text=slot.takes == "any")
        # Labels that write "4" here and "five" there give a number no form of its own.
        is_text = slot.takes == "any" and isinstance(found[0], str) and found[0] in labelled
        return Value(found[0], is_free_text=is_text and words[start] in locale.numbers)

    def to_json(self) -> dict[str, Any]:
        return {"types": {name: asdict(slot) for name, slot in self.types.items()}, "outside": self.outside}

    @classmethod
    def from_json(cls, data: Mapping[str, Any]) -> "SlotValues":
        return cls({name: SlotType(**slot) for name, slot in data["types"].items()}, data["outside"])

    @cached_property
    def _served(self) -> dict[str, set[str]]:
        served = defaultdict(set)
        for slot in self.types.values():
            for source in slot.sources:
                served[source].add(slot.kind)
        return served

    @cached_property
    def _counts(self) -> dict[str, Counter[str]]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for slot in self.types.values():
            for text, (count, _) in slot.labelled.items():
                counts[text][slot.kind] += count
        return counts

    @cached_property
    def _counts_by_kind(self) -> dict[str, Counter[str]]:
        counts: dict[str, Counter[str]] = {slot.kind: Counter() for slot in self.types.values()}
        for slot in self.types.values():
            counts[slot.kind].update({text: count for text, (count, _) in slot.labelled.items()})
        return counts

    @cached_property
    def _word_counts(self) -> dict[str, Counter[str]]:
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for text, kinds in self._counts.items():
            for word in text.split():
                counts[word].update(kinds)
        for word, count in self.outside.items():
            counts[word][OUTSIDE] = count
        return counts


class _Use(NamedTuple):
    text: str
    value: Any
    sources: set[str]
    sampled: bool


def _slot_type(name: str, kind: str, uses: Sequence[_Use], derived: set[str]) -> SlotType:
    real = [use for use in uses if not use.sampled]
    by_text = defaultdict(list)
    for use in real:
        by_text[use.text].append(use.value)
    labelled = {text: (len(values), _commonest(values)) for text, values in by_text.items()}
    holding = Counter(source for use in {use.text: use for use in real}.values() for source in use.sources)
    # A slot of the grammar takes only what the grammar gives it, whatever the other slots take.
    own = f"slot {name}" if any(f"slot {name}" in use.sources for use in uses) else None
    shared = [source for source, n in holding.most_common() if n >= _SERVING_SHARE * len(labelled)]
    lists = [own] if own else []
    lists += [source for source in sorted(shared) if source not in derived and not (own and source.startswith("slot "))]
    if all(use.sources.intersection(lists) for use in uses):
        return SlotType(kind, labelled, lists, "list")
    if real and all(_is_number(use.value) for use in uses):
        takes = "number"
    elif real and all(isinstance(use.value, str) and use.value.isdecimal() for use in uses):
        takes = "digits"
    elif len(real) == len(uses) and len(labelled) <= _FEW_CHOICES and all(n > 1 for n, _ in labelled.values()):
        takes = "labelled"
    else:
        takes = "any"
    sources = dict.fromkeys([*lists, f"class {name}", *sorted(derived.intersection(shared))])
    return SlotType(kind, labelled, list(sources), takes)


def _outside(words: Sequence[str], spans: Sequence[SlotSpan]) -> list[str]:
    return [word for i, word in enumerate(words) if not any(span.start <= i < span.end for span in spans)]


def _commonest(values: Sequence[Any]) -> Any:
    counts = Counter(map(repr, values))
    return max(values, key=lambda value: counts[repr(value)])


def _numbers(words: Sequence[str], locale: Locale) -> list[Any]:
    """Read words as a number, and as a string of digits."""
    rules = [builtin_rule(name, locale.code) for name in ("number", "digits")] if locale.has_table else []
    return [match.slots["value"] for rule in rules if (match := rule.match(words))]


def _numeral(words: Sequence[str], locale: Locale) -> str | None:
    """Write words in digits, also if they are said in two halves, as a year is."""
    if whole := [str(value) for value in _numbers(words, locale) if str(value).isdecimal()]:
        return whole[0]
    halves = (f"{first}{second}" for first in _numbers(words[:1], locale) for second in _numbers(words[1:], locale))
    return next((each for each in halves if tuple(words) in spoken_variants(each, locale.code)), None)


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
