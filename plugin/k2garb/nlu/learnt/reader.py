"""Reads one command from words: the model's guess, with typed values, checked against how its intent has been said."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from k2garb.grammar import SlotSpan
from k2garb.locales import Locale, Phrases
from k2garb.nlu.harmless import harmless_words
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.learnt.encoder import WordVectors
from k2garb.nlu.learnt.lists import Listed, find_listed, listed_for
from k2garb.nlu.learnt.model import Example, Guess, Model
from k2garb.nlu.learnt.new_values import is_plausible
from k2garb.nlu.learnt.usages import Usages
from k2garb.nlu.parser import Domain, GetArray, PutArray

_AMBIGUOUS = 0.5


class Frame(NamedTuple):
    """One command, and the evidence for it before calibration.

    :param marginals: for each span, the tagger's probability.
    :param new: for each span, whether its value was never seen.
    :param skipped: the positions of the words that it does not account for.
    :param missing: the slots that its intent needs and that it lacks.
    :param states_intent: whether it has the words that carry its intent.
    :param unplaced: those of the missing slots of which a value is among the skipped words.
    :param refused: the spans whose words their slot does not take.
    """

    intent: str | None
    spans: list[SlotSpan]
    marginals: list[float]
    new: list[bool]
    intent_probability: float
    tagging_probability: float
    skipped: set[int]
    missing: tuple[str, ...]
    free_text: tuple[str, ...]
    states_intent: bool = True
    unplaced: tuple[str, ...] = ()
    refused: Sequence[SlotSpan] = ()

    @property
    def unsaid(self) -> tuple[str, ...]:
        """The slots that a dialogue manager should ask for. Words that may be no command give none."""
        return tuple(name for name in self.missing if self.states_intent and name not in self.unplaced)

    @property
    def objection(self) -> str | None:
        if not self.states_intent:
            return f"low confidence: the words do not say that the intent is {self.intent!r}"
        if self.refused:
            return f"extra words: the slot {self.refused[0].name!r} does not take {self.refused[0].value!r}"
        return f"low confidence: it is not clear which words fill {self.unplaced[0]!r}" if self.unplaced else None


@dataclass(frozen=True, eq=False)
class Reader:
    model: Model
    usages: Usages

    @classmethod
    def train(cls, examples: Sequence[Example], domain: Domain) -> "Reader":
        return cls(Model.train(examples, domain), Usages.learn(examples, domain.locale))

    def closed_by(self, sources: Collection[str]) -> "Reader":
        """Return a reader whose slots take only the members of these lists, where they serve them."""
        return replace(self, model=replace(self.model, values=self.model.values.closed_by(sources)))

    def read(self, words: Sequence[str], domain: Domain, vectors: WordVectors) -> Frame:
        """Read some words, which hold no garbage."""
        start, end = self._without_strange_edges(words, domain.locale)
        frame = self._read_part(words, start, end, domain, vectors)
        new = [span for span, is_new in zip(frame.spans, frame.new, strict=True) if is_new]
        first = 0 if any(span.start == start for span in new) else start
        last = end
        if any(span.end == end for span in new):
            last = next(i for i in range(end, len(words) + 1) if _is_politeness(words[i:], domain.locale))
        if (first, last) == (start, end):
            return frame
        # A new value beside an opening or closing phrase may hold it, as "Kiss Me Goodbye" does.
        whole = self._read_part(words, first, last, domain, vectors)
        if not any(span.start < start or span.end > end for span in whole.spans if span.end > span.start):
            return frame
        return whole._replace(tagging_probability=whole.tagging_probability * _AMBIGUOUS)

    def _read_part(self, words: Sequence[str], start: int, end: int, domain: Domain, vectors: WordVectors) -> Frame:
        core = tuple(words[start:end])
        listed = find_listed(core, domain)
        guess = self.model.guess(core, listed, vectors.of(core), domain.locale, self._admits)
        frame = self._frame(core, guess, listed_for(guess.intent, core, listed, domain), vectors, domain.locale)
        spans = [span._replace(start=span.start + start, end=span.end + start) for span in frame.spans]
        skipped = {*range(start), *(i + start for i in frame.skipped), *range(end, len(words))}
        return frame._replace(spans=spans, skipped=skipped)

    def _admits(self, intent: str | None, stretches: Sequence[Stretch]) -> bool:
        """Whether examples of the intent have these slots, and more than once where labelled ones may."""
        usage, names = self.usages[intent], [stretch.name for stretch in stretches]
        twice = {name for name in names if usage.labelled and names.count(name) > 1}
        return all(name in usage.companions for name in names) and twice <= usage.repeated

    def _frame(
        self, words: Sequence[str], guess: Guess, listed: Sequence[Listed], vectors: WordVectors, locale: Locale
    ) -> Frame:
        values, usage = self.model.values, self.usages[guess.intent]
        tagged = zip(guess.tagging.stretches, guess.tagging.marginals, strict=True)
        read = {stretch: values.read(stretch, words, listed, locale) for stretch in guess.tagging.stretches}
        # The tagger expects a value in "lock the door", but the intent's own words are none.
        marginals = {
            stretch: marginal
            for stretch, marginal in tagged
            if read[stretch].allowed or not usage.words.issuperset(words[stretch.start : stretch.end])
        }
        # A slot that takes one value keeps its likeliest.
        likeliest = {stretch.name: stretch for stretch in sorted(marginals, key=marginals.__getitem__)}
        kept = [each for each in marginals if each.name in usage.repeated or each == likeliest[each.name]]
        kinds = {values.types[name].kind for name in usage.companions if name}
        loose = [each for each in values.known(words, listed) if each.name in kinds]

        def is_taken(stretch: Stretch) -> bool:
            if stretch not in kept or not read[stretch].allowed or stretch.name not in usage.companions:
                return False
            inner = [each for each in loose if stretch.holds(each)]
            own = words[stretch.start : stretch.end]
            return read[stretch].known or is_plausible(own, values.counts(stretch.name), bool(inner), vectors, locale)

        refused = [each for each in marginals if not is_taken(each)]
        known = {stretch: stretch in kept and read[stretch].known for stretch in marginals}
        skipped = self.usages.unaccounted(guess.intent, words, known, _positions(loose), locale) | _positions(refused)
        skipped |= usage.implying_others(words, guess.constants) - _positions(kept)
        constants = [SlotSpan(name, value, 0, 0) for name, value in guess.constants]
        said = {each: SlotSpan(each.name, read[each].value, each.start, each.end) for each in kept}
        spans = [*constants, *said.values()]
        missing = usage.missing([span.name for span in spans])
        left_over = {kind for kind, start, end in loose if skipped.issuperset(range(start, end))}
        return Frame(
            guess.intent,
            spans,
            [1.0] * len(constants) + [marginals[each] for each in kept],
            [False] * len(constants) + [not known[each] for each in kept],
            guess.probability,
            guess.tagging.probability,
            skipped,
            missing,
            tuple(each.name for each in kept if read[each].is_free_text),
            self.usages.states_intent(guess.intent, words, known),
            tuple(name for name in missing if values.types[name].kind in left_over),
            [said[each] for each in refused if each in kept and not read[each].known],
        )

    def _without_strange_edges(self, words: Sequence[str], locale: Locale) -> tuple[int, int]:
        """Cut off greetings and politeness that the model has not seen, since it would take them for values."""
        strange = [i for i, word in enumerate(words) if word not in self.model.values.outside]
        starts = harmless_words(locale).before.runs(words)
        opening = [i for i in strange if i < starts[-1] < len(words)]
        start = next(start for start in starts if start > opening[-1]) if opening else 0
        unheard = [i for i in strange if not self.model.values.kinds_of_words([words[i]])[0]]
        ends = [end for end in range(start + 1, len(words)) if _closings(locale).cover(words[end:])]
        closing = [i for i in unheard if ends and i >= ends[0]]
        return start, max(end for end in ends if end <= closing[0]) if closing else len(words)

    def to_json(self, put: PutArray) -> dict[str, Any]:
        return {"model": self.model.to_json(put), "usages": self.usages.to_json()}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], get: GetArray) -> "Reader":
        return cls(Model.from_json(data["model"], get), Usages.from_json(data["usages"]))


@lru_cache(maxsize=16)
def _closings(locale: Locale) -> Phrases:
    """Forms of address are left out: too many titles end in "love" or "man"."""
    return locale.closers | locale.courtesies | locale.fillers


def _is_politeness(words: Sequence[str], locale: Locale) -> bool:
    """Whether closing words are such as hardly any title ends in."""
    return not words or _politeness(locale).cover(words)


@lru_cache(maxsize=16)
def _politeness(locale: Locale) -> Phrases:
    return locale.courtesies | locale.fillers


def _positions(stretches: Sequence[Stretch]) -> set[int]:
    return {i for _, start, end in stretches for i in range(start, end)}
