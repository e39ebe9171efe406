"""Reads one command from words: the model's guess, with typed values, checked against how its intent has been said."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from k2garb.arrays import Array
from k2garb.grammar import SlotSpan
from k2garb.locales import Locale, Phrases
from k2garb.nlu.harmless import harmless_words
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.learnt.lists import Listed, find_listed, listed_for
from k2garb.nlu.learnt.model import Example, Guess, Model
from k2garb.nlu.learnt.usage import Usages
from k2garb.nlu.parser import Domain, GetArray, PutArray

Encode = Callable[[tuple[str, ...]], Array]
"""Returns a vector for each word."""


class Frame(NamedTuple):
    """One command, and the evidence for it before calibration.

    :param marginals: for each span, the tagger's probability.
    :param new: for each span, whether its value was never seen.
    :param skipped: the positions of the words that it does not account for.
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


@dataclass(frozen=True, eq=False)
class Reader:
    model: Model
    usages: Usages

    @classmethod
    def train(cls, examples: Sequence[Example], domain: Domain) -> "Reader":
        return cls(Model.train(examples, domain), Usages.learn(examples, domain.locale))

    def read(self, words: Sequence[str], domain: Domain, encode: Encode) -> Frame:
        """Read some words, which hold no garbage."""
        start, end = self._without_strange_edges(words, domain.locale)
        core = tuple(words[start:end])
        listed = find_listed(core, domain)
        guess = self.model.guess(core, listed, encode(core), domain.locale)
        frame = self._frame(core, guess, listed_for(guess.intent, core, listed, domain), domain.locale)
        spans = [span._replace(start=span.start + start, end=span.end + start) for span in frame.spans]
        skipped = {*range(start), *(i + start for i in frame.skipped), *range(end, len(words))}
        return frame._replace(spans=spans, skipped=skipped)

    def _frame(self, words: Sequence[str], guess: Guess, listed: Sequence[Listed], locale: Locale) -> Frame:
        values, usage = self.model.values, self.usages[guess.intent]
        marginals = dict(zip(guess.tagging.stretches, guess.tagging.marginals, strict=True))
        # A slot that takes one value keeps its likeliest.
        likeliest = {stretch.name: stretch for stretch in sorted(marginals, key=marginals.__getitem__)}
        kept = [each for each in marginals if each.name in usage.repeated or each == likeliest[each.name]]
        read = {stretch: values.read(stretch, words, listed, locale) for stretch in kept}
        refused = [
            each
            for each in marginals
            if each not in read or not read[each].allowed or each.name not in usage.companions
        ]
        kinds = {values.types[name].kind for name in usage.companions if name}
        loose = _positions([each for each in values.known(words, listed) if each.name in kinds])
        known = {stretch: stretch in read and read[stretch].known for stretch in marginals}
        skipped = self.usages.unaccounted(guess.intent, words, known, loose, locale) | _positions(refused)
        constants = [SlotSpan(name, value, 0, 0) for name, value in guess.constants.items()]
        spans = [*constants, *(SlotSpan(each.name, read[each].value, each.start, each.end) for each in kept)]
        return Frame(
            guess.intent,
            spans,
            [1.0] * len(constants) + [marginals[each] for each in kept],
            [False] * len(constants) + [not known[each] for each in kept],
            guess.probability,
            guess.tagging.probability,
            skipped,
            usage.missing([span.name for span in spans]),
            tuple(each.name for each in kept if read[each].is_free_text),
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


def _positions(stretches: Sequence[Stretch]) -> set[int]:
    return {i for _, start, end in stretches for i in range(start, end)}
