"""Parakeet with its CTC head."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from k2garb.acoustic.devices import padded_batch
from k2garb.acoustic.parakeet import int8
from k2garb.acoustic.parakeet.config import Config
from k2garb.acoustic.parakeet.encoder import Encoder
from k2garb.acoustic.parakeet.weights import load_weights
from k2garb.acoustic.precision import Precision, fastest_precision, has_int8
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.hub import Checkpoint


class ParakeetCtc:
    """From the samples of several utterances to their log-probs, in one masked batch."""

    def __init__(self, checkpoint: Checkpoint, config: Config, device: torch.device, exact: bool) -> None:
        weights, quantised = load_weights(checkpoint, working_precision(device, exact), device)
        self._config, self._device = config, device
        try:
            self._encoder = Encoder(config, weights, quantised)
            self._head = weights["ctc_head.weight"].flatten(1), weights["ctc_head.bias"]
            self._encoder.check()
        except KeyError as error:
            cause = f"The model lacks the weights {error.args[0]}"
            raise K2garbError(cause, Place(checkpoint.name), "Give one trained for CTC") from error

    def __call__(self, utterances: Sequence[Array]) -> list[Tensor]:
        with torch.no_grad(), attention_kernels(self._device):
            encoded = self._encoder(*padded_batch(utterances, self._device))
            log_probs = functional.linear(encoded.float(), *self._head).log_softmax(-1)
        return [log_probs[row, : self._config.frames(len(samples))] for row, samples in enumerate(utterances)]


def working_precision(device: torch.device, exact: bool) -> Precision:
    """Return the encoder's precision: bfloat16 where that is native, and otherwise int8 where it runs."""
    precision = "float32" if exact else fastest_precision(device)
    return "int8" if not exact and precision == "float32" and has_int8(device) and int8.works() else precision


def attention_kernels(device: torch.device) -> AbstractContextManager[object]:
    """cuDNN's attention would be compiled anew for nearly every batch, since few have the same shape."""
    if device.type != "cuda":
        return nullcontext()
    return sdpa_kernel([SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])
