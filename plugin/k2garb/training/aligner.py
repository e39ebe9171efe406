"""Forced alignment of transcripts that may leave speech out, and may have words that were not said."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array, Scores, run_starts, to_numpy
from k2garb.errors import K2garbError
from k2garb.inputs.log_probs import checked_log_probs
from k2garb.result import GARB, Result, Seconds, Word
from k2garb.search.cpu import CpuEngine
from k2garb.search.frames import Frames
from k2garb.settings import Settings
from k2garb.tokens.lexicon import Lexicon, spell_words
from k2garb.tokens.tokens import Tokens
from k2garb.training.alignment_graph import GARBAGE, AlignmentGraph, alignment_graph
from k2garb.training.anchors import find_anchors
from k2garb.training.transcripts import UNKNOWN, Readings, transcript_readings

_PIECE_WORDS = 15  # A long transcript is cut at the first anchor after this many words.
_PIECE_TOKENS = 5_000_000  # The most frames times active states in the search of one piece.
MAX_PIECE = 20_000_000
"""The most frames times words between two anchors: about five minutes of speech for a character model."""


class _Span(NamedTuple):
    """The frames of a word of the transcript's part at ``position``, or of garbage if that is None."""

    position: int | None
    word: str
    start: int
    end: int
    confidence: float


@dataclass(frozen=True)
class Aligner:
    """Finds the time of each word of a transcript in a CTC model's log-probs.

    :param garbage_entry: the cost of a stretch of speech that the transcript leaves out.
    :param skip_penalty: the cost of a word of the transcript that was not said.
    :param locale: the language in which digits and abbreviations are read.
    """

    tokens: Tokens
    frame_shift: Seconds
    lexicon: Lexicon = field(default_factory=dict)
    locale: str = "en"
    garbage_entry: float = 2.0
    skip_penalty: float = 8.0

    def __post_init__(self) -> None:
        if not (self.frame_shift > 0 and 0 <= self.garbage_entry < np.inf and 0 <= self.skip_penalty < np.inf):
            cause = "The frame shift or a penalty is out of range"
            raise K2garbError(cause, remedy="Give a frame_shift above 0, and finite penalties of 0 or more")

    def __call__(self, log_probs: Scores, text: str, id: str = "0") -> Result:
        """Align ``(frames, columns)`` log-probs. A word that was not said has ``said=False`` and no duration.

        The result is ``rejected`` if most of the transcript's words were not said.
        """
        written = transcript_readings(text, self.locale, self.tokens, self.lexicon)
        parts = [part for part in written if part != UNKNOWN]
        is_unknown = np.array([part == UNKNOWN for part in written], bool)
        entry = np.full(len(parts) + 1, float(self.garbage_entry))  # Of garbage before each part, and after the last.
        entry[np.cumsum(~is_unknown)[is_unknown]] = 0

        scores = to_numpy(checked_log_probs(log_probs, len(self.tokens)))
        best = scores.argmax(1)
        spans = []
        for (first, start), (last, end) in pairwise(self._cuts(parts, best)):
            if (last - first) * (end - start) > MAX_PIECE:
                where = f"from {start * self.frame_shift:.0f} s to {end * self.frame_shift:.0f} s"
                raise K2garbError(
                    f"No greedy output {where} matches the transcript's {last - first:,} words there",
                    remedy="Check that the transcript and the model's language are right, or cut the recording there",
                )
            for span in self._align(parts[first:last], entry[first : last + 1], scores[start:end]):
                position = None if span.position is None else first + span.position
                spans.append(span._replace(position=position, start=start + span.start, end=start + span.end))
        return self._result(id, self._words(parts, spans, best), best)

    def _cuts(self, parts: Sequence[Readings], best: Array) -> list[tuple[int, int]]:
        """Return the part and the frame at which each piece starts, and then those at which the last one ends."""
        tokens, cuts = self.tokens, [(0, 0)]
        if len(parts) >= 2 * _PIECE_WORDS:
            different = list(dict.fromkeys(word for part in parts for word in part[0]))
            spellings = dict(zip(different, spell_words(different, tokens, self.lexicon, {}), strict=True))
            separator = () if tokens.separator is None else (tokens.separator,)
            spelt = [[token for word in part[0] for token in (*spellings[word][0], *separator)] for part in parts]
            starts = np.flatnonzero(run_starts(best))
            spoken = ~np.isin(best[starts], [tokens.blank, *tokens.punctuation])
            starts, ends = starts[spoken], np.append(starts, len(best))[1:][spoken]
            transcript = [token for spelling in spelt for token in spelling]
            anchors = find_anchors(transcript, best[starts].tolist(), 3 if tokens.subword else 8)
            for position, at in enumerate(np.cumsum([0, *map(len, spelt)]).tolist()):
                if at in anchors and position - cuts[-1][0] >= _PIECE_WORDS:
                    cuts.append((position, int(ends[anchors[at] - 1] + starts[anchors[at]]) // 2))
        return [*cuts, (len(parts), len(best))]

    def _align(self, parts: Sequence[Readings], entry: Array, scores: Array) -> Iterator[_Span]:
        """Search one piece, with no beam: skipping a passage costs much at once, and pays only later."""
        graph = alignment_graph(parts, entry, self.skip_penalty, self.tokens, self.lexicon)
        frames = Frames.of([scores], self.tokens.blank, GARBAGE)
        search = Settings(search_beam=1e6, max_active_states=max(100, _PIECE_TOKENS // (len(scores) + 1)), blank_skip=0)
        path = CpuEngine(graph.fsa, self.tokens.blank).search(frames, search).arcs[0]
        if len(path) and path[0] >= 0:
            yield from self._spans(graph, path, frames.array)

    def _spans(self, graph: AlignmentGraph, path: Array, scores: Array) -> Iterator[_Span]:
        """Cut a path into words and garbage. A confidence is the mean, over tokens, of each one's best probability."""
        assert graph.fsa.aux is not None
        tokens, label, output = self.tokens, graph.fsa.label[path], graph.fsa.aux[path].tolist()
        gaps = {tokens.blank, tokens.separator, *tokens.punctuation}
        starts = np.flatnonzero(run_starts(label)).tolist()
        peaks = np.exp(np.maximum.reduceat(scores[np.arange(len(path)), label], starts)).tolist()
        begun = 0
        seen: list[float] = []
        for start, end, peak in zip(starts, [*starts[1:], len(label)], peaks, strict=True):
            if label[start] == len(tokens):
                yield _Span(None, GARB, start, end, peak)
            elif label[start] not in gaps:
                begun, seen = begun if seen else start, [*seen, peak]
                if word := output[start]:  # A word is emitted with its last token.
                    yield _Span(graph.parts[word], graph.fsa.symbols[word], begun, end, sum(seen) / len(seen))
                    seen = []

    def _words(self, parts: Sequence[Readings], spans: Sequence[_Span], best: Array) -> list[Word]:
        """Return the words of the spans, and among them the usual reading of each part that was skipped."""
        aligned: list[Word] = []
        done = 0
        for span in [*_with_garbage_joined(spans), _Span(len(parts), "", 0, 0, 0.0)]:
            start, end = (round(frame * self.frame_shift, 3) for frame in (span.start, span.end))
            greedy = self._greedy(best[span.start : span.end]) if span.position is None else None
            if span.position is not None:
                now = aligned[-1].end if aligned else start
                skipped = [word for part in parts[done : span.position] for word in part[0]]
                aligned += [Word(word, now, now, 0.0, said=False) for word in skipped]
                done = span.position + 1
            aligned.append(Word(span.word, start, end, round(span.confidence, 3), greedy))
        return aligned[:-1]

    def _result(self, id: str, aligned: list[Word], best: Array) -> Result:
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
        if not said:
            return replace(result, status="no_speech", reason="no speech was heard")
        if 2 * (unsaid := len(aligned) - len(said)) > len(own):
            return replace(result, status="rejected", reason=f"{unsaid} of the {len(own)} words were not said")
        return result

    def _greedy(self, best: Array) -> str:
        merged = best[run_starts(best)]
        return self.tokens.text(merged[merged != self.tokens.blank].tolist())


def _with_garbage_joined(spans: Sequence[_Span]) -> Iterator[_Span]:
    for is_garbage, run in groupby(spans, lambda span: span.position is None):
        own = list(run)
        if is_garbage:
            yield own[0]._replace(end=own[-1].end, confidence=sum(span.confidence for span in own) / len(own))
        else:
            yield from own
