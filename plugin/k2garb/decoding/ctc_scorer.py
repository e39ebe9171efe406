"""Exact CTC likelihoods of other words in place of some of the greedy ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from k2garb.arrays import Array
from k2garb.decoding.hypothesis import Family, Mismatch
from k2garb.fsa.forward import ctc_forward, ctc_occupancy
from k2garb.jit import jit
from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.tokens import Tokens

_Spellings = Sequence[Sequence[int]]


@dataclass(slots=True)
class CtcScorer:
    """The :class:`~k2garb.decoding.hypothesis.AcousticScorer` of one utterance's log-probs.

    :param spellings: the columns of each greedy word.
    :param spans: the first frame of each greedy word, and the frame after its last.
    """

    log_probs: Array
    tokens: Tokens
    lexicon: Lexicon
    spellings: _Spellings
    spans: Sequence[tuple[int, int]]

    @property
    def family(self) -> Family:
        return "subwords" if self.tokens.subword else "letters"

    def mismatch(self, first: int, stop: int, words: Sequence[str]) -> Mismatch:
        """Both readings are summed over all alignments, with the greedy word on each side as their context."""
        has_left, has_right = first > 0, stop < len(self.spans)
        frames = self.log_probs[
            self.spans[first - 1][0] if has_left else 0 : self.spans[stop][1] if has_right else None
        ]
        left = [[self.spellings[first - 1]]] if has_left else []
        right = [[self.spellings[stop]]] if has_right else []
        greedy = [[spelling] for spelling in self.spellings[first:stop]]
        other = [self._spell(word) for word in words]
        best, _ = ctc_forward(*self._automaton([*left, *greedy, *right]), frames, self.tokens.blank)
        total, occupancy = ctc_occupancy(*self._automaton([*left, *other, *right]), frames, self.tokens.blank)
        peak = _peak_loss(frames, occupancy, len(self.tokens)) if total > -np.inf else np.inf
        return Mismatch(float(best - total), float(peak))

    def _spell(self, word: str) -> _Spellings:
        entries = self.lexicon.get(word, ())
        return list({*self.tokens.spell(word), *(way for entry in entries for way in self.tokens.readings(entry))})

    def _automaton(self, words: Sequence[_Spellings]) -> tuple[Array, Array, Array, Array, Array]:
        """State ``n`` follows ``n`` words. Separators and punctuation are free to stand there, or not to."""
        tokens = self.tokens
        gaps = tokens.punctuation if tokens.separator is None else (*tokens.punctuation, tokens.separator)
        num_states = len(words) + 1
        arcs = [(state, state, gap) for state in range(num_states) for gap in gaps]
        for position, spellings in enumerate(words):
            for spelling in spellings:
                states = [position, *range(num_states, num_states + len(spelling) - 1), position + 1]
                arcs += zip(states, states[1:], spelling, strict=False)
                num_states += len(spelling) - 1
        src, dst, label = np.array(arcs, np.int32).reshape(-1, 3).T.copy()
        final = np.full(num_states, np.inf, np.float32)
        final[len(words)] = 0
        return src, dst, label, np.zeros(len(src), np.float32), final


@jit
def _peak_loss(frames: Array, occupancy: Array, num_tokens: int) -> float:
    """Return the most by which a frame's best log-prob exceeds the mean of those that the alignments read there."""
    peak = 0.0
    for frame in range(len(frames)):
        best, read = -np.inf, 0.0
        for column in range(num_tokens):
            best = max(best, frames[frame, column])
            if occupancy[frame, column] > 0:
                read += occupancy[frame, column] * frames[frame, column]
        peak = max(peak, best - read)
    return peak
