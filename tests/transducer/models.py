"""Tiny transducers, made through the hook that the manual describes."""

import string
import threading

import numpy as np

from k2garb.acoustic import TransducerModel
from k2garb.tokens.tokens import Tokens
from tests.live.tones import HOP, RATE, ToneModel
from tests.live.tones import TOKENS as TONES

PIECES = ["<blk>", "▁", *string.ascii_letters, *string.digits, *"äéß.,?'-%$€", "▁on", "▁the", "▁The", "er", "да"]


class Scripted(TransducerModel):
    """Each frame holds the logits of the tokens, whatever came before."""

    def __init__(self, name=None):
        super().__init__(Tokens(PIECES, 0), 0.08, name, encoder_size=len(PIECES), symbols_per_frame=1)

    def load_encoder(self):
        raise AssertionError("it takes only frames")

    def load_predictor_joiner(self):
        return self

    def predict(self, tokens, states):
        return tokens

    def join(self, frames, states):
        return frames


def written(text, doubt=None, margin=14.0):
    """Return the frames on which :class:`Scripted` writes ``text``. ``_`` is a second's pause.

    :param doubt: letters, each with another that is nearly as likely.
    """
    rest, pieces = "▁" + text.replace(" _", "_").replace(" ", "▁"), ["<blk>"] * 2
    while rest:
        piece = max((piece for piece in (*PIECES, "_") if rest.startswith(piece)), key=len)
        pieces += ["<blk>"] * 12 if piece == "_" else [piece]
        rest = rest.removeprefix(piece)
    frames = np.zeros((len(pieces) + 2, len(PIECES) + 1), np.float32)
    frames[:, -1] = 1
    for row, piece in zip(frames, [*pieces, "<blk>", "<blk>"], strict=True):
        row[PIECES.index(piece)] = margin
        if piece in (doubt or {}):
            row[PIECES.index(doubt[piece])] = margin - 0.2
    return frames


class ToneTransducer(Scripted):
    """Writes the letters of :func:`tests.live.tones.say`. ``threads`` has those that its encoder ran in."""

    def __init__(self):
        TransducerModel.__init__(self, TONES, HOP / RATE, "tones", encoder_size=len(TONES), symbols_per_frame=1)
        self.threads = set()

    def load_encoder(self):
        return lambda utterances: [self._encoded(samples) for samples in utterances]

    def _encoded(self, samples):
        self.threads.add(threading.get_ident())
        tokens = ToneModel().forward(samples).argmax(1)
        tokens[1:][tokens[1:] == tokens[:-1]] = TONES.blank
        return 12 * np.eye(len(TONES), dtype=np.float32)[tokens]


class Recurrent(TransducerModel):
    """Random weights, and a predictor that remembers the whole sequence."""

    def __init__(self, pieces, durations, symbols_per_frame, seed):
        options = {"durations": durations, "symbols_per_frame": symbols_per_frame}
        super().__init__(Tokens(pieces, 0), 0.08, encoder_size=4, **options)
        rng = np.random.default_rng(seed)
        self._embedding, self._recurrence = rng.normal(size=(len(pieces), 4)), rng.normal(size=(4, 4))
        self._head = rng.normal(size=(4, len(pieces) + len(durations)))

    load_encoder = Scripted.load_encoder
    load_predictor_joiner = Scripted.load_predictor_joiner

    def predict(self, tokens, states):
        earlier = np.array([np.zeros(4) if state is None else state for state in states])
        return list(np.tanh(self._embedding[tokens] + earlier @ self._recurrence))

    def join(self, frames, states):
        return np.tanh(frames + np.array(states)) @ self._head
