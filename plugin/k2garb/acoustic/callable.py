"""Any function or torch module that returns log-probs."""

import sys
import uuid
from collections.abc import Callable, Sequence
from typing import Any

from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.network import LazyModel, Network, check_columns
from k2garb.arrays import Array
from k2garb.files import Pathlike
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens


class CallableModel(LazyModel):
    """Calls ``function`` on one utterance at a time, after trying it once on a second of noise.

    A function gets a float32 array of samples. A torch module, which is put in evaluation mode, gets a
    ``(1, samples)`` tensor on its own device. Either returns log-probs or logits, ``(frames, columns)`` or
    ``(1, frames, columns)``: alone, first in a tuple, or as the attribute ``logits``.

    :param tokens: a :class:`Tokens`, or a ``tokens.txt``.
    :param name: recorded with stored posteriors. Without one, no other model's are taken for this one's.
    :param exact: give the function the audio as it is. Otherwise it goes through the front end.
    :param reads_spectra: whether the function computes spectra, such as filter banks. The front end does more then.
    """

    def __init__(
        self,
        function: Callable[[Any], Any],
        tokens: Tokens | Pathlike,
        frame_shift: Seconds,
        name: str | None = None,
        sampling_rate: int = 16000,
        *,
        exact: bool = True,
        reads_spectra: bool = False,
    ) -> None:
        tokens = tokens if isinstance(tokens, Tokens) else Tokens.from_file(tokens)
        super().__init__(tokens, frame_shift, name or f"unnamed@{uuid.uuid4().hex}", sampling_rate)
        self._function: Any = function
        self.exact, self.reads_spectra = exact, reads_spectra

    def load(self) -> Network:
        def network(utterances: Sequence[Array]) -> list[Matrix]:
            return [self._call(samples) for samples in utterances]

        check_columns(network, self, None)
        return network

    def _call(self, samples: Array) -> Any:
        function, torch = self._function, sys.modules.get("torch")
        if torch and isinstance(function, torch.nn.Module):
            device = next(function.parameters(), torch.empty(0)).device
            with torch.no_grad():
                output = function.eval()(torch.tensor(samples, device=device)[None])
        else:
            output = function(samples)
        output = output[0] if isinstance(output, tuple) else getattr(output, "logits", output)
        output = output.detach().float() if hasattr(output, "detach") else output
        return output[0] if getattr(output, "ndim", 0) == 3 and len(output) == 1 else output
