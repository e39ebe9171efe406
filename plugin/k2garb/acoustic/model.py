"""What the recogniser asks of an acoustic model."""

import hashlib
import json
from collections.abc import Sequence

from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.frontend.steps import VERSION, FrontEnd
from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens


class AcousticModel:
    """A CTC model's tokens and frame rate, which is all that stored posteriors need.

    To take audio, a subclass implements :meth:`forward`, which is the network alone. Callers use :meth:`log_probs`,
    which puts the front end around it.

    :param name: the model's name in messages and, unless :attr:`weights_id` says more, its identity.
    """

    exact = True
    """Whether the network gets the audio as it is, and runs at its full precision."""

    reads_spectra = False
    """Whether the network's features are spectra rather than samples. The front end does more for those."""

    def __init__(
        self, tokens: Tokens, frame_shift: Seconds, name: str | None = None, sampling_rate: int = 16000
    ) -> None:
        if not 0 < frame_shift <= 1:
            raise K2garbError(f"The frame shift cannot be {frame_shift}", remedy="Give it in seconds, such as 0.04")
        self.tokens = tokens
        self.frame_shift = frame_shift
        self.name = name
        self.sampling_rate = sampling_rate

    @property
    def columns(self) -> int:
        """The width of :meth:`log_probs`. A CTC model has a column for each token."""
        return len(self.tokens)

    @property
    def weights_id(self) -> str | None:
        """Text that changes whenever the network's output does: by default, the ``name``."""
        return self.name

    @property
    def fingerprint(self) -> str | None:
        """The identity of :meth:`log_probs`: a digest of the weights, the tokens and the front end.

        It needs no weights loaded, and is the same wherever they lie. A model with no name has none.
        """
        if self.weights_id is None:
            return None
        front_end = None if self.exact else (VERSION, self.reads_spectra)
        timing = float(self.frame_shift), int(self.sampling_rate)
        parts = self.weights_id, self.tokens.symbols, int(self.tokens.blank), timing, front_end
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    @property
    def front_end(self) -> FrontEnd:
        """The steps before and after the network. They need no weights, so other processes can run them."""
        tokens = self.tokens
        return FrontEnd(self.frame_shift, self.sampling_rate, len(tokens), tokens.blank, self.exact, self.reads_spectra)

    @property
    def batches(self) -> bool:
        """Whether :meth:`forward_batch` is faster for many utterances than for one at a time."""
        return False

    def prepare(self) -> None:
        """Load the weights, if that is not done."""

    def hurried(self) -> "AcousticModel":
        """Return this model, or a quicker form of it with the same frames, for results that will be revised."""
        return self

    def forward(self, samples: Array) -> Matrix:
        """Map mono float32 samples to ``(frames, len(tokens))`` log-probs, as an array or a tensor."""
        raise K2garbError("Tokens alone cannot decode audio", remedy="Give --model, or give posteriors")

    def forward_batch(self, utterances: Sequence[Array]) -> list[Matrix]:
        """Return :meth:`forward` of each utterance."""
        return [self.forward(samples) for samples in utterances]

    def best_tokens(self, log_probs: Array) -> Array:
        """Return the token that greedy decoding gives at each frame."""
        best: Array = log_probs.argmax(axis=1)
        return best

    def log_probs(self, samples: Array) -> Matrix:
        """Return the log-probs of mono float32 samples of any length."""
        front_end = self.front_end
        prepared = front_end.before(samples)
        return front_end.after(prepared, [self.forward(piece) for piece in prepared.pieces])
