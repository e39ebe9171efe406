"""Exact CTC likelihoods of other words in place of some of the greedy ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from k2garb.arrays import Array
from k2garb.fsa.forward import ctc_forward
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

    def log_ratio(self, first: int, stop: int, words: Sequence[str]) -> float:
        """Both readings are summed over all alignments, with the greedy word on each side as their context."""
        has_left, has_right = first > 0, stop < len(self.spans)
        frames = self.log_probs[
            self.spans[first - 1][0] if has_left else 0 : self.spans[stop][1] if has_right else None
        ]
        left = [[self.spellings[first - 1]]] if has_left else []
        right = [[self.spellings[stop]]] if has_right else []
        greedy = [[spelling] for spelling in self.spellings[first:stop]]
        other = [self._spell(word) for word in words]
        return self._likelihood([*left, *greedy, *right], frames) - self._likelihood([*left, *other, *right], frames)

    def _spell(self, word: str) -> _Spellings:
        entries = self.lexicon.get(word, ())
        return list({*self.tokens.spell(word), *(way for entry in entries for way in self.tokens.readings(entry))})

    def _likelihood(self, words: Sequence[_Spellings], frames: Array) -> float:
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
        total, _ = ctc_forward(src, dst, label, np.zeros(len(src), np.float32), final, frames, tokens.blank)
        return float(total)
