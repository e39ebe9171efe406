"""What the recogniser asks of a transducer."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.model import AcousticModel
from k2garb.acoustic.network import LazyModel, Network
from k2garb.acoustic.transducer.frames import ENCODED, SKIPPED, Encoded, EncoderFrontEnd
from k2garb.acoustic.transducer.greedy import Emission, greedy_search
from k2garb.acoustic.transducer.joint import Joint, PredictorJoiner, Trellis
from k2garb.arrays import Array, array_library
from k2garb.errors import K2garbError, Place
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens


class TransducerModel(LazyModel):
    """An RNN-T or a TDT. Wherever a CTC model has log-probs, it has its encoder's frames.

    A subclass implements :meth:`load_encoder` and :meth:`load_predictor_joiner`. Stored frames need only the second.

    :param encoder_size: the length of each of the encoder's frames.
    :param durations: the frames that each of a TDT's duration outputs stands for; none for an RNN-T.
    :param symbols_per_frame: the most tokens at one frame.
    """

    reads_spectra = True

    def __init__(
        self,
        tokens: Tokens,
        frame_shift: Seconds,
        name: str | None = None,
        sampling_rate: int = 16000,
        *,
        encoder_size: int,
        durations: Sequence[int] = (),
        symbols_per_frame: int = 10,
    ) -> None:
        super().__init__(tokens, frame_shift, name, sampling_rate)
        if tokens.phonetic:
            raise K2garbError("A transducer of phones cannot be searched", remedy="Give one of subwords or letters")
        self.encoder_size, self.durations, self.symbols_per_frame = encoder_size, tuple(durations), symbols_per_frame

    @abstractmethod
    def load_encoder(self) -> Network:
        """Return a function from the samples of some utterances to ``(frames, encoder_size)`` for each."""

    @abstractmethod
    def load_predictor_joiner(self) -> PredictorJoiner:
        """Return the networks that the search calls."""

    @property
    def columns(self) -> int:
        return self.encoder_size + 1

    @property
    def front_end(self) -> EncoderFrontEnd:
        return replace(EncoderFrontEnd(**vars(super().front_end)), columns=self.columns)

    @cached_property
    def joint(self) -> Joint:
        tokens = self.tokens
        return Joint(self.load_predictor_joiner(), len(tokens), tokens.blank, self.durations, self.symbols_per_frame)

    def load(self) -> Network:
        encoder = self.load_encoder()

        def network(utterances: Sequence[Array]) -> list[Matrix]:
            return [_marked(output) for output in encoder(utterances)]

        return network

    def greedy(self, encoded: Encoded) -> list[Emission]:
        """Return the tokens that the model outputs with no language."""
        return self.joint.run([greedy_search(Trellis(encoded.vectors, self.tokens.blank), self.joint)])[0]

    def best_tokens(self, log_probs: Array) -> Array:
        """Return the first greedy token at each frame, and blank where there is none."""
        rows, best = np.flatnonzero(log_probs[:, -1] != SKIPPED), np.full(len(log_probs), self.tokens.blank)
        for emission in reversed(self.greedy(Encoded.of(log_probs))):
            best[rows[emission.frame]] = emission.prefix.token
        return best

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "joint"}


def require_ctc(model: AcousticModel, what: str) -> None:
    """Refuse a transducer for something that only a CTC model has."""
    if isinstance(model, TransducerModel):
        place = Place(model.name) if model.name else None
        raise K2garbError(f"{what} needs a CTC model, and this is a transducer", place, "Give a CTC model with --model")


def _marked(output: Any) -> Matrix:
    xp = array_library(output)
    marked: Matrix = xp.concatenate([output, xp.full_like(output[:, :1], ENCODED)], 1)
    return marked
