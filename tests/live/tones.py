"""A toy language of tones and a model that hears it, so that live audio can be tested in milliseconds."""

import numpy as np

from k2garb import AcousticModel
from tests.builders import character_model, log_softmax

RATE = 16000
HOP = 320
TOKENS = character_model().tokens
LOWEST, APART = 400, 100  # Hertz.


class ToneModel(AcousticModel):
    """Hears token ``i`` as a tone. ``heard`` has the length of each input, in seconds."""

    def __init__(self):
        super().__init__(TOKENS, HOP / RATE, "tones")
        self.heard = []

    def forward(self, samples):
        self.heard.append(len(samples) / RATE)
        frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
        power = np.abs(np.fft.rfft(frames)) ** 2
        share = power[:, (LOWEST + APART * np.arange(len(TOKENS))) * HOP // RATE] / (power.sum(1)[:, None] + 1e-12)
        columns = np.where(share.max(1) > 0.3, share.argmax(1), TOKENS.blank)
        return log_softmax(12 * np.eye(len(TOKENS))[columns])


def say(*parts, rate=RATE):
    """Return the samples of sentences, and of pauses that are given in seconds. A letter takes 0.08 s."""
    time, pieces = np.arange(round(0.06 * rate)) / rate, []
    for part in parts:
        if not isinstance(part, str):
            pieces.append(np.zeros(round(part * rate)))
            continue
        columns = [column for word in part.split() for column in (TOKENS.separator, *TOKENS.spell(word)[0])]
        for column in columns[1:]:
            pieces += [np.zeros(round(0.02 * rate)), 0.2 * np.sin(2 * np.pi * (LOWEST + APART * column) * time)]
    return np.concatenate(pieces).astype(np.float32)


def noise(seconds, level=0.03, clatter=False, seed=0):
    """Return steady white noise, or noise whose loudness jumps ten times a second."""
    rng = np.random.default_rng(seed)
    samples = rng.normal(0, level, round(seconds * RATE))
    if clatter:
        samples *= np.repeat(rng.choice([0.2, 0.5, 1.0, 2.0], len(samples) // 1600 + 1), 1600)[: len(samples)]
    return samples.astype(np.float32)


def chunks(data, size):
    return (data[begin : begin + size] for begin in range(0, len(data), size))
