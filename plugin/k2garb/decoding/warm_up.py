"""Doing in advance the verifier's work that would hold up a stream's first doubtful turn."""

import numpy as np

from k2garb.acoustic import TransducerModel
from k2garb.decoding.context import Context
from k2garb.decoding.ctc_scorer import CtcScorer
from k2garb.locales import find_locale
from k2garb.locales.sounds import frequency, pronunciations

_FRAMES = 12


def warm_up_verifier(context: Context) -> None:
    """Read the dictionaries, and compile the kernels that only doubtful words need."""
    locale, model = find_locale(context.language().locale), context.decoder().model
    pronunciations(["a"], locale)
    frequency("a", locale)
    if not isinstance(model, TransducerModel):
        logits = np.random.default_rng(0).normal(0, 5, (_FRAMES, len(model.tokens))).astype(np.float32)
        log_probs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        context.recognize(log_probs, nbest=2)
        CtcScorer(log_probs, model.tokens, {}, spellings=[(1,)], spans=[(0, _FRAMES)]).mismatch(0, 1, [])
