"""Doing, before the service listens, the work that would hold up its first turns."""

import numpy as np

from k2garb.acoustic import TransducerModel
from k2garb.decoding.ctc_scorer import CtcScorer
from k2garb.locales import find_locale
from k2garb.locales.sounds import frequency, pronunciations
from k2garb.recognizer import Recognizer

_FRAMES = 12


def warm_up(recognizer: Recognizer) -> None:
    """Run the model once, read the verifier's dictionaries, and compile the kernels that only doubtful words need."""
    recognizer.stream().warm_up()
    locale, tokens = find_locale(recognizer.language.locale), recognizer.model.tokens
    pronunciations(["a"], locale)
    frequency("a", locale)
    if not isinstance(recognizer.model, TransducerModel):
        logits = np.random.default_rng(0).normal(0, 5, (_FRAMES, len(tokens))).astype(np.float32)
        log_probs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
        recognizer.in_context().recognize(log_probs, nbest=2)
        CtcScorer(log_probs, tokens, {}, spellings=[(1,)], spans=[(0, _FRAMES)]).log_ratio(0, 1, [])
