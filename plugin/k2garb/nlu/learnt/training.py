"""Training the built-in parser, and calibrating it by cross-validation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from k2garb.errors import K2garbError
from k2garb.fsa import sample
from k2garb.grammar import Grammar, SlotSpan
from k2garb.nlu.learnt.calibration import Calibration
from k2garb.nlu.learnt.encoder import EncoderId, WordVectors
from k2garb.nlu.learnt.lists import find_listed
from k2garb.nlu.learnt.model import Example
from k2garb.nlu.learnt.parser import MAX_WORDS, LearntParser, content_positions
from k2garb.nlu.learnt.reader import Frame, Reader
from k2garb.nlu.parser import Domain, GetArray, LabelledTurn
from k2garb.nlu.skipping import harmless_positions
from k2garb.result import GARB
from k2garb.text.marks import filled_pauses

ENCODER_FROM = 50
"""With this many labelled turns in English, the default parser uses the encoder."""

_SAMPLES_A_RULE = 25
_FEWEST_SAMPLES, _MOST_SAMPLES = 150, 1000
_FOLDS = 5
_ENOUGH_HELD_OUT, _LARGEST_FOLD = 300, 800


@dataclass(frozen=True)
class LearntTrainer:
    """Trains :class:`LearntParser`.

    :param encoder: whether to use the pretrained encoder. None leaves that to the locale and the number of turns.
    """

    encoder: bool | None = None

    def train(self, turns: Sequence[LabelledTurn], domain: Domain) -> LearntParser:
        code = domain.locale.code
        real = [turn for turn in (_without_pauses(turn, code) for turn in turns) if 0 < len(turn.words) <= MAX_WORDS]
        constants = {span.name for turn in real for span in turn.spans if span.start == span.end}
        every = [*real, *(sample_turns(domain.grammar, constants, code) if domain.grammar else ())]
        wanted = len(real) >= ENCODER_FROM and code == "en" if self.encoder is None else self.encoder
        encoder = EncoderId.default() if wanted else None
        sentences = list(dict.fromkeys(turn.words for turn in every))
        vectors = WordVectors(encoder, sentences)
        listed = {words: find_listed(words, domain) for words in sentences}
        examples = [
            Example(turn, listed[turn.words], vectors.of(turn.words), n >= len(real)) for n, turn in enumerate(every)
        ]
        if not examples:
            return LearntParser(None, Calibration(), None)
        held_out = list(_held_out_frames(examples, domain, vectors))
        return LearntParser(Reader.train(examples, domain), _calibration(held_out, domain), encoder)

    def from_json(self, data: Mapping[str, Any], get: GetArray) -> LearntParser:
        return LearntParser.from_json(data, get)


def sample_turns(grammar: Grammar, constants: set[str], locale: str) -> list[LabelledTurn]:
    """Draw distinct sentences, with the slots that stretches of their words fill.

    :param constants: the slots to keep although no words fill them.
    """
    count = min(max(_SAMPLES_A_RULE * len(grammar.tree.roots), _FEWEST_SAMPLES), _MOST_SAMPLES)
    fsa = grammar.to_fsa()
    try:
        sentences = sample(fsa, count, max_words=MAX_WORDS)
    except K2garbError:  # Every sentence is too long, or waits for a list.
        return []
    turns = []
    for words in dict.fromkeys(map(tuple, sentences)):
        if match := grammar.match(words):
            spans = [span for span in match.spans if span.start == span.end and span.name in constants]
            values, free = grammar.find_values(words), 0
            for span in sorted(match.spans, key=lambda span: (span.end, -span.start)):
                if free <= span.start < span.end and (span in values or GARB in words[span.start : span.end]):
                    spans.append(span)
                    free = span.end
            turns.append(_without_pauses(LabelledTurn(words, match.intent, tuple(spans)), locale))
    return [turn for turn in turns if turn.words]


def _without_pauses(turn: LabelledTurn, locale: str) -> LabelledTurn:
    """Remove what the parser passes over. Garbage in a slot stays, as an example of an unknown value."""
    pauses = filled_pauses(locale)
    inside = {i for span in turn.spans for i in range(span.start, span.end) if turn.words[i] not in pauses}
    kept = sorted(inside.union(content_positions(turn.words, locale)))
    if len(kept) == len(turn.words):
        return turn
    spans = [SlotSpan(name, value, *np.searchsorted(kept, edges).tolist()) for name, value, *edges in turn.spans]
    return turn._replace(words=tuple(turn.words[i] for i in kept), spans=tuple(spans))


def _held_out_frames(
    examples: Sequence[Example], domain: Domain, vectors: WordVectors
) -> Iterator[tuple[LabelledTurn, Frame]]:
    """Read labelled turns with a model that has not seen them. Those in the grammar never reach a parser."""
    grammar = domain.grammar
    outside = [
        n for n, each in enumerate(examples) if not (each.sampled or (grammar and grammar.segment(each.turn.words)))
    ]
    if len(outside) < _FOLDS:
        return
    order = np.random.default_rng(0).permutation(outside).tolist()
    size = min(-(-len(order) // _FOLDS), _LARGEST_FOLD)
    # A value that only a held-out turn has must not be known through the classes that were made from the turns.
    apart = Domain(grammar, [each for each in domain.classes if each.name not in domain.derived], domain.locale)
    for first in range(0, min(len(order), _ENOUGH_HELD_OUT), size):
        fold = set(order[first : first + size])
        reader = Reader.train([each for n, each in enumerate(examples) if n not in fold], domain)
        yield from ((examples[n].turn, reader.read(examples[n].turn.words, apart, vectors)) for n in sorted(fold))


def _calibration(held_out: Sequence[tuple[LabelledTurn, Frame]], domain: Domain) -> Calibration:
    frames, unexplained, right, slots_right = [], [], [], []
    for turn, frame in held_out:
        if frame.intent is None and not frame.spans:
            continue
        same = frame.intent == turn.intent
        slots = [same and any(_agree(span, true) for true in turn.spans) for span in frame.spans]
        frames.append(frame)
        unexplained.append(len(frame.skipped - harmless_positions(turn.words, domain.locale)))
        right.append(same and all(slots) and len(slots) == len(turn.spans))
        slots_right += slots
    return Calibration.fit(frames, unexplained, right, slots_right)


def _agree(span: SlotSpan, true: SlotSpan) -> bool:
    """An unseen value comes back as spoken words, so the same words are as good as the same value."""
    same_words = (span.start, span.end) == (true.start, true.end) and span.end > span.start
    return span.name == true.name and (same_words or span.value == true.value)
