"""A model with random weights that does all of its work, and then gives what the real weights gave the same audio.

Random weights give flat posteriors, on which the search and the verifier would do quite other work than on speech.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import soundfile
from workload import CONDITIONS, MODEL, REHEARSAL, posteriors

from k2garb.acoustic.frontend.prepared import Prepared
from k2garb.acoustic.frontend.steps import FrontEnd
from k2garb.acoustic.huggingface import HuggingFaceModel


@dataclass(frozen=True)
class _KeyedPrepared(Prepared):
    key: tuple[int, bytes]


class _ReplayingFrontEnd(FrontEnd):
    def before(self, samples: np.ndarray) -> _KeyedPrepared:
        return _KeyedPrepared(**vars(super().before(samples)), key=_key(samples))

    def after(self, prepared: _KeyedPrepared, outputs: list[np.ndarray]) -> np.ndarray:
        super().after(prepared, outputs)
        return _real_posteriors()[prepared.key]


class ReplayedModel(HuggingFaceModel):
    @property
    def front_end(self) -> FrontEnd:
        return _ReplayingFrontEnd(**vars(super().front_end))

    @property
    def batches(self) -> bool:
        return REHEARSAL or super().batches


def load(device: str) -> ReplayedModel:
    return ReplayedModel(str(MODEL), device)


def _key(samples: np.ndarray) -> tuple[int, bytes]:
    return len(samples), samples[::1000].tobytes()


@cache
def _real_posteriors() -> dict[tuple[int, bytes], np.ndarray]:
    return {
        _key(soundfile.read(path, dtype="float32")[0]): log_probs
        for condition in CONDITIONS
        for path, log_probs in posteriors(condition).items()
    }
