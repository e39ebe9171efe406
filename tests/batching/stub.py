"""A model that takes batches as one on a GPU does, and the audio that it understands. Workers import this too."""

import os

import numpy as np

from k2garb import AcousticModel
from tests.builders import character_model, log_softmax, speak

HOP = 320


class BatchingModel(AcousticModel):
    """Each frame's first sample is the number of its token. It records the lengths in each batch."""

    batches = True

    def __init__(self):
        super().__init__(character_model().tokens, HOP / 16000)
        self.seen = []

    def forward(self, samples):
        return log_softmax(12 * np.eye(len(self.tokens))[np.rint(100 * samples[::HOP]).astype(int)])

    def forward_batch(self, utterances):
        self.seen.append([len(samples) for samples in utterances])
        return super().forward_batch(utterances)


def audio(text):
    samples = np.zeros((len(columns := speak(character_model(), text).argmax(1)), HOP), np.float32)
    samples[:, 0], samples[:, 1] = columns / 100, 0.5
    return samples.ravel()


def described(batch):
    """Return each input's id, its number of frames or its error, and the process that had it."""
    return [(one.item.id, str(one.error) if one.error else len(one.log_probs), os.getpid()) for one in batch]


def dies_in_a_worker(parent, batch):
    if batch and os.getpid() != parent:
        os._exit(1)
    return batch
