"""Forced alignment of transcripts that may leave speech out, and may have words that were not said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array, Scores, run_starts, to_numpy
from k2garb.errors import K2garbError
from k2garb.fsa import EPSILON, Fsa
from k2garb.garbage import BestToken
from k2garb.graph.compile import FIRST_WORD_STATE, compile_graph
from k2garb.result import GARB, Result, Seconds, Word
from k2garb.search.cpu import CpuEngine
from k2garb.search.frames import Frames
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon, spell_words
from k2garb.tokens.tokens import Tokens
from k2garb.training.anchors import find_anchors
from k2garb.training.graphs import transcript_words

_PIECE_WORDS = 15  # A long transcript is cut at the first anchor after this many words.
_PIECE_TOKENS = 5_000_000  # The most frames times active states in the search of one piece.
_HOP = 64
MAX_PIECE = 20_000_000
"""The most frames times words between two anchors: about five minutes of speech for a character model."""
_GARBAGE = BestToken()


class _Span(NamedTuple):
    """The frames of the transcript's word at ``position``, or of garbage if that is None."""

    position: int | None
    start: int
    end: int
    confidence: float


@dataclass(frozen=True)
class Aligner:
    """Finds the time of each word of a transcript in a CTC model's log-probs.

    :param garbage_entry: the cost of a stretch of speech that the transcript leaves out.
    :param skip_penalty: the cost of a word of the transcript that was not said.
    :param locale: the language in which digits are read.
    """

    tokens: Tokens
    frame_shift: Seconds
    lexicon: Lexicon = field(default_factory=dict)
    locale: str = "en"
    garbage_entry: float = 2.0
    skip_penalty: float = 8.0

    def __call__(self, log_probs: Scores, text: str, id: str = "0") -> Result:
        """Align ``(frames, columns)`` log-probs. A word that was not said has ``said=False`` and no duration."""
        written = transcript_words(text, self.locale)
        words = [word for word in written if word != GARB]
        marked = np.cumsum([word != GARB for word in written])[[word == GARB for word in written]]
        entry = np.full(len(words) + 1, self.garbage_entry)  # Of garbage before each word, and after the last.
        entry[marked.astype(int)] = 0

        scores = to_numpy(log_probs)
        best = scores.argmax(1)
        spans = []
        for (first, start), (last, end) in pairwise(self._cuts(words, best)):
            if (last - first) * (end - start) > MAX_PIECE:
                where = f"from {start * self.frame_shift:.0f} s to {end * self.frame_shift:.0f} s"
                raise K2garbError(
                    f"Nothing that the model heard {where} matches the transcript's {last - first:,} words there",
                    remedy="Check that the transcript and the model's language are right, or cut the recording there",
                )
            for span in self._align(words[first:last], entry[first : last + 1], scores[start:end]):
                position = None if span.position is None else first + span.position
                spans.append(_Span(position, start + span.start, start + span.end, span.confidence))
        return self._result(id, words, spans, best)

    def _cuts(self, words: Sequence[str], best: Array) -> list[tuple[int, int]]:
        """Return the word and the frame at which each piece starts, and then those at which the last one ends."""
        tokens, cuts = self.tokens, [(0, 0)]
        if len(words) >= 2 * _PIECE_WORDS:
            different = list(dict.fromkeys(words))
            spellings = dict(zip(different, spell_words(different, tokens, self.lexicon, {}), strict=True))
            separator = () if tokens.separator is None else (tokens.separator,)
            spelt = [(*spellings[word][0], *separator) for word in words]
            starts = np.flatnonzero(run_starts(best))
            spoken = ~np.isin(best[starts], [tokens.blank, *tokens.punctuation])
            starts, ends = starts[spoken], np.append(starts, len(best))[1:][spoken]
            transcript = [token for spelling in spelt for token in spelling]
            anchors = find_anchors(transcript, best[starts].tolist(), 3 if tokens.subword else 8)
            for position, at in enumerate(np.cumsum([0, *map(len, spelt)]).tolist()):
                if at in anchors and position - cuts[-1][0] >= _PIECE_WORDS:
                    cuts.append((position, int(ends[anchors[at] - 1] + starts[anchors[at]]) // 2))
        return [*cuts, (len(words), len(best))]

    def _align(self, words: Sequence[str], entry: Array, scores: Array) -> Iterator[_Span]:
        """Search one piece, with no beam: skipping a passage costs much at once, and pays only later."""
        fsa = self._graph(words, entry)
        frames = Frames.of([scores], self.tokens.blank, _GARBAGE)
        search = Settings(search_beam=1e6, max_active_states=max(100, _PIECE_TOKENS // (len(scores) + 1)), blank_skip=0)
        path = CpuEngine(fsa, self.tokens.blank).search(frames, search).arcs[0]
        if fsa.aux is not None and len(path) and path[0] >= 0:
            label = fsa.label[path]
            yield from self._spans(label, fsa.aux[path], frames.array[np.arange(len(path)), label])

    def _graph(self, words: Sequence[str], entry: Array) -> Fsa:
        """Return a frame graph whose output ``k + 1`` is the word at position ``k``.

        Epsilon arcs past each word would join every state to all later ones. Instead a word's arc may start at any
        of the ``_HOP`` states before it, and longer runs are skipped in hops of 1, 2, 4... times that, each on a blank.
        """
        states = np.arange(len(words) + 1)
        skipped, word = np.nonzero(np.arange(_HOP)[:, None] <= states[:-1])
        chain = Fsa.from_arrays(
            np.append(word - skipped, states),
            np.append(word + 1, states),
            np.append(word + 1, np.full(len(states), len(states))),
            np.append(skipped * self.skip_penalty, entry),
            states[::-1] * self.skip_penalty,
            (EPSILON, *words, GARB),
        )
        fsa = compile_graph(chain, self.tokens, _GARBAGE, Settings(garbage=False, blank_penalty=0), self.lexicon).fsa
        assert fsa.aux is not None

        sizes = _HOP * 2 ** np.arange((len(words) // _HOP).bit_length())
        size, src = np.nonzero(states + sizes[:, None] <= len(words))
        hop = sizes[size]
        src, dst = np.where(src > 0, src + FIRST_WORD_STATE, 0), src + hop + FIRST_WORD_STATE
        return Fsa.from_arrays(
            np.append(fsa.src, src),
            np.append(fsa.dst, dst),
            np.append(fsa.label, np.full(len(hop), self.tokens.blank)),
            np.append(fsa.cost, hop * self.skip_penalty),
            fsa.final,
            fsa.symbols,
            np.append(fsa.aux, np.zeros(len(hop))),
        )

    def _spans(self, label: Array, output: Array, log_probs: Array) -> Iterator[_Span]:
        """Cut a path into words and garbage. A confidence is the mean, over tokens, of each one's best probability."""
        tokens = self.tokens
        gaps = {tokens.blank, tokens.separator, *tokens.punctuation}
        starts = np.flatnonzero(run_starts(label)).tolist()
        peaks = np.exp(np.maximum.reduceat(log_probs, starts)).tolist()
        begun = 0
        seen: list[float] = []
        for start, end, peak in zip(starts, [*starts[1:], len(label)], peaks, strict=True):
            if label[start] == len(tokens):
                yield _Span(None, start, end, peak)
            elif label[start] not in gaps:
                begun, seen = begun if seen else start, [*seen, peak]
                if output[start]:  # A word is emitted with its last token.
                    yield _Span(int(output[start]) - 1, begun, end, sum(seen) / len(seen))
                    seen = []

    def _result(self, id: str, words: Sequence[str], spans: Sequence[_Span], best: Array) -> Result:
        aligned: list[Word] = []
        done = 0
        for span in [*_with_garbage_joined(spans), _Span(len(words), 0, 0, 0.0)]:
            start, end = (round(frame * self.frame_shift, 3) for frame in (span.start, span.end))
            if span.position is None:
                aligned.append(
                    Word(GARB, start, end, round(span.confidence, 3), self._greedy(best[span.start : span.end]))
                )
                continue
            now = aligned[-1].end if aligned else start
            aligned += [Word(word, now, now, 0.0, said=False) for word in words[done : span.position]]
            aligned += [
                Word(word, start, end, round(span.confidence, 3)) for word in words[span.position : span.position + 1]
            ]
            done = span.position + 1
        said = [word for word in aligned if word.said]
        own = [word.confidence for word in aligned if word.word != GARB]
        result = Result(
            id,
            "accepted",
            confidence=round(sum(own) / max(len(own), 1), 3),
            text=" ".join(word.word for word in said),
            transcript=" ".join(filter(None, (word.heard if word.word == GARB else word.word for word in said))),
            words=aligned,
            greedy=self._greedy(best),
        )
        return result if said else replace(result, status="no_speech", reason="no speech was heard")

    def _greedy(self, best: Array) -> str:
        merged = best[run_starts(best)]
        return self.tokens.text(merged[merged != self.tokens.blank].tolist())


def _with_garbage_joined(spans: Sequence[_Span]) -> Iterator[_Span]:
    for is_garbage, run in groupby(spans, lambda span: span.position is None):
        parts = list(run)
        if is_garbage:
            yield _Span(None, parts[0].start, parts[-1].end, sum(part.confidence for part in parts) / len(parts))
        else:
            yield from parts
