"""Rescoring another recogniser's n-best lists."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from k2garb.arrays import Array
from k2garb.lm.mixture import Scorer
from k2garb.lm.sentences import Sentences

_IMPOSSIBLE = -1000.0  # For a sentence outside a strict grammar: it loses to any inside, yet has a score.


@dataclass(frozen=True)
class Rescorer:
    """A new score is the old one, plus the scaled change in log-probability, plus a bonus a word.

    :param first_pass: the model whose log-probability is already in the old scores, if it is to be taken out.
    :param oov_penalty: the cost of a word that a model does not know.
    """

    model: Scorer
    first_pass: Scorer | None = None
    lm_scale: float = 1.0
    word_bonus: float = 0.0
    oov_penalty: float = 16.0

    def gains(self, hypotheses: Sentences | Sequence[Sequence[str]]) -> Array:
        """Return what to add to each hypothesis's score."""
        text = hypotheses if isinstance(hypotheses, Sentences) else Sentences.of(hypotheses)
        change = self._logprobs(self.model, text)
        if self.first_pass:
            change -= self._logprobs(self.first_pass, text)
        return self.lm_scale * change + self.word_bonus * (np.diff(text.bounds) - 2)

    def _logprobs(self, model: Scorer, text: Sentences) -> Array:
        scores, unknown = model.score(text)
        scores = np.where(np.isfinite(scores), scores, _IMPOSSIBLE)
        return scores - self.oov_penalty * np.bincount(text.sentence_of, unknown, len(text))
