"""The built-in parser. It weighs the model's frame against a sentence of the grammar in another order."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from k2garb.grammar import Match, SlotSpan
from k2garb.locales import Locale
from k2garb.nlu.learnt.calibration import Calibration
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.learnt.encoder import EncoderId, WordVectors
from k2garb.nlu.learnt.lists import replaced_sources
from k2garb.nlu.learnt.reader import Frame, Reader
from k2garb.nlu.learnt.tokens import tokens_of
from k2garb.nlu.parser import Certainty, Domain, GetArray, Parse, PutArray, match_of
from k2garb.nlu.reordering import Reorderer, Reordering
from k2garb.nlu.skipping import harmless_positions, restricting_positions, with_whole_edges
from k2garb.result import GARB
from k2garb.text.marks import filled_pauses

MAX_WORDS = 60
"""Longer sentences are neither learnt from nor parsed."""

# A grammar alone has no held-out turns to calibrate by. egs/snips checks the first two.
_REORDERED = 0.95
_EXTENDED = 0.9
_UNCONFIRMED = 0.4


class _Reading(NamedTuple):
    match: Match
    skipped: set[int]
    certainty: Certainty


class LearntParser:
    """Finds at most one command in a sentence."""

    name = "auto"

    def __init__(self, reader: Reader | None, calibration: Calibration, encoder: EncoderId | None) -> None:
        self.reader, self.calibration, self.encoder = reader, calibration, encoder
        self._reorderers: WeakKeyDictionary[Domain, Reorderer] = WeakKeyDictionary()
        self._latest: WeakKeyDictionary[Domain, tuple[list[str], _Reading | None]] = WeakKeyDictionary()
        self._closed_readers: WeakKeyDictionary[Domain, Reader] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return LearntParser, (self.reader, self.calibration, self.encoder)

    def parse(self, words: Sequence[str], domain: Domain) -> Parse:
        kept = content_positions(words, domain.locale.code)
        reading = self._reading([words[i] for i in kept], domain) if 0 < len(kept) <= MAX_WORDS else None
        accounted = [at for i, at in enumerate(kept) if reading and i not in reading.skipped]
        if reading is None or not accounted or (reading.match.intent is None and not reading.match.spans):
            return Parse([], False, range(len(words)))
        spans = tuple(
            SlotSpan(name, value, *((kept[start], kept[end - 1] + 1) if end > start else (accounted[0],) * 2))
            for name, value, start, end in reading.match.spans
        )
        start = min([accounted[0], *(span.start for span in spans)])
        end = max([accounted[-1] + 1, *(span.end for span in spans)])
        command = start, end, replace(reading.match, spans=spans)
        return Parse([command], False, set(range(len(words))).difference(accounted), [reading.certainty])

    def _reading(self, words: list[str], domain: Domain) -> _Reading | None:
        """A turn is often parsed twice: as the search's words, and as its transcript."""
        latest = self._latest.get(domain)
        if latest is None or latest[0] != words:
            latest = self._latest[domain] = words, self._best_reading(words, domain)
        return latest[1]

    def _best_reading(self, words: Sequence[str], domain: Domain) -> _Reading | None:
        harmless = harmless_positions(words, domain.locale)
        sentence = self._reorderer(domain).find(words, harmless) if domain.grammar else None
        readings = []
        if sentence and harmless.issuperset(unused := set(range(len(words))) - sentence.used):
            readings.append(_Reading(sentence.match, unused, _evenly(sentence.match, _REORDERED / sentence.meanings)))
        if self.reader:
            frame = self._reader(domain).read(words, domain, WordVectors(self.encoder))
            if self.reader.usages[frame.intent].labelled:
                unexplained = len(frame.skipped - harmless)
                certainty = Certainty(
                    *self.calibration.probabilities(frame, unexplained),
                    frame.unsaid,
                    frame.free_text,
                    frame.objection,
                    self.calibration.skipping * _may_be_whole(words, frame, domain.locale),
                )
                if not (readings and (unexplained or frame.missing or frame.objection)):
                    readings.append(_Reading(match_of(frame.intent, frame.spans), frame.skipped, certainty))
            elif not readings:
                readings.append(self._from_grammar_alone(words, frame, sentence, domain.locale))
        best = max(readings, key=lambda reading: reading.certainty.probability, default=None)
        return best and best._replace(skipped=with_whole_edges(words, best.skipped, best.match.spans, domain.locale))

    def _from_grammar_alone(
        self, words: Sequence[str], frame: Frame, sentence: Reordering | None, locale: Locale
    ) -> _Reading:
        """With no labelled turns, a frame must hold a sentence of the grammar, and add only familiar phrases."""
        raw = frame.intent_probability * frame.tagging_probability
        said = [span for span in sentence.match.spans if span.end > span.start] if sentence else []
        if not sentence or sentence.match.intent != frame.intent or any(span not in frame.spans for span in said):
            match = match_of(frame.intent, frame.spans)
            certainty = _evenly(match, _UNCONFIRMED * raw, frame.unsaid)
            skipping = float(frame.states_intent and _may_be_whole(words, frame, locale))
            return _Reading(match, frame.skipped, replace(certainty, objection=frame.objection, skipping=skipping))
        assert self.reader
        usage = self.reader.usages[frame.intent]
        stretches = [Stretch(name, start, end) for name, _, start, end in frame.spans if end > start]
        tokens = tokens_of(words, stretches)
        added = [token for token in tokens if token.start not in sentence.used]
        # Where the wording sets a slot, as "the fan" sets Home Assistant's domain, any further word might change it.
        doubted = added if len(said) < len(sentence.match.spans) else usage.foreign(tokens, added, locale)
        strange = {i for token in doubted for i in range(token.start, token.end)}
        further = [span for span in frame.spans if span not in said]
        # A second value of a slot may be a stutter or a correction, so only the grammar can make a list of them.
        strange.update(i for span in further if span.name in sentence.match.slots for i in range(span.start, span.end))
        spans = [*sentence.match.spans, *(span for span in further if span.name not in sentence.match.slots)]
        match = match_of(frame.intent, spans, sentence.match.response)
        certainty = _evenly(match, _EXTENDED / sentence.meanings, frame.unsaid)
        return _Reading(match, frame.skipped | strange, replace(certainty, objection=frame.objection))

    def _reorderer(self, domain: Domain) -> Reorderer:
        assert domain.grammar
        if domain not in self._reorderers:
            self._reorderers[domain] = Reorderer(domain.grammar, domain.locale)
        return self._reorderers[domain]

    def _reader(self, domain: Domain) -> Reader:
        assert self.reader
        if domain.replaced and domain not in self._closed_readers:
            self._closed_readers[domain] = self.reader.closed_by(replaced_sources(domain))
        return self._closed_readers.get(domain, self.reader)

    def to_json(self, put: PutArray) -> dict[str, Any]:
        reader = self.reader and self.reader.to_json(put)
        return {"reader": reader, "calibration": self.calibration._asdict(), "encoder": self.encoder}

    @classmethod
    def from_json(cls, data: Mapping[str, Any], get: GetArray) -> "LearntParser":
        reader = data["reader"] and Reader.from_json(data["reader"], get)
        return cls(reader, Calibration(**data["calibration"]), data["encoder"] and EncoderId(*data["encoder"]))


def content_positions(words: Sequence[str], locale: str) -> list[int]:
    """Return the positions of the words that the model reads."""
    return [i for i, word in enumerate(words) if word != GARB and word not in filled_pauses(locale)]


def _may_be_whole(words: Sequence[str], frame: Frame, locale: Locale) -> bool:
    """Whether a frame that will be refused can still be all that the words mean."""
    return not frame.missing and frame.skipped.isdisjoint(restricting_positions(words, locale))


def _evenly(match: Match, probability: float, missing: tuple[str, ...] = ()) -> Certainty:
    return Certainty(probability, dict.fromkeys(match.slots, probability), missing)
