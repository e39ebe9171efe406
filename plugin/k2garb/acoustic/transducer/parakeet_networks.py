"""The networks of a Parakeet transducer, in torch alone. Import this only once their weights are needed."""

from collections.abc import Sequence
from functools import partial

import torch
from safetensors import safe_open
from torch import Tensor
from torch.nn import functional

from k2garb.acoustic.devices import padded_batch
from k2garb.acoustic.parakeet import int8
from k2garb.acoustic.parakeet.config import Config
from k2garb.acoustic.parakeet.ctc import attention_kernels, working_precision
from k2garb.acoustic.parakeet.encoder import Encoder, Layer
from k2garb.acoustic.parakeet.weights import load_weights
from k2garb.acoustic.precision import has_int8
from k2garb.arrays import Array
from k2garb.hub import Checkpoint


class ProjectedEncoder:
    """From the samples of several utterances to the joiner's input, in one masked batch."""

    def __init__(self, checkpoint: Checkpoint, config: Config, device: torch.device, exact: bool) -> None:
        weights, quantised = load_weights(checkpoint, working_precision(device, exact), device)
        self._config, self._device, self._encoder = config, device, Encoder(config, weights, quantised)
        self._projector = weights["encoder_projector.weight"], weights["encoder_projector.bias"]
        self._encoder.check()

    def __call__(self, utterances: Sequence[Array]) -> list[Tensor]:
        with torch.no_grad(), attention_kernels(self._device):
            encoded = self._encoder(*padded_batch(utterances, self._device))
            frames = functional.linear(encoded.float(), *self._projector)
        return [frames[row, : self._config.frames(len(samples))] for row, samples in enumerate(utterances)]


class LstmPredictorJoiner:
    """A state is a ``(1 + 2 * layers, size)`` tensor: the predictor's output, and each layer's hidden state and cell.

    Each LSTM layer is one matrix product, since ``torch.nn.LSTM`` takes many times as long for a single step.
    """

    def __init__(self, checkpoint: Checkpoint, device: torch.device, exact: bool) -> None:
        weights: dict[str, Tensor] = {}
        for file in checkpoint.weights():
            with safe_open(file, "pt", backend="pread") as stored:
                names = [name for name in stored.keys() if name.startswith(("decoder.", "joint."))]  # noqa: SIM118
                weights |= {name: stored.get_tensor(name).float().to(device) for name in names}
        linear = partial(_linear, not exact and has_int8(device) and int8.works())
        self._device, self._embedding = device, weights["decoder.embedding.weight"]
        self._layers = [
            linear(
                torch.cat([weights[f"decoder.lstm.weight_{part}_l{number}"] for part in ("ih", "hh")], 1),
                weights[f"decoder.lstm.bias_ih_l{number}"] + weights[f"decoder.lstm.bias_hh_l{number}"],
            )
            for number in range(checkpoint.config.get("num_decoder_layers", 2))
        ]
        self._projector = linear(weights["decoder.decoder_projector.weight"], weights["decoder.decoder_projector.bias"])
        self._head = linear(weights["joint.head.weight"], weights["joint.head.bias"])
        self._start = self._embedding.new_zeros((1 + 2 * len(self._layers), self._embedding.shape[1]))

    def predict(self, tokens: Sequence[int], states: Sequence[Tensor | None]) -> Sequence[Tensor]:
        earlier = torch.stack([self._start if state is None else state for state in states])
        hidden, parts = self._embedding[torch.tensor(tokens, device=self._device)], []
        for number, layer in enumerate(self._layers):
            gates = layer(torch.cat([hidden, earlier[:, 1 + 2 * number]], 1))
            write, keep, _, show = gates.sigmoid().chunk(4, 1)
            cell = keep * earlier[:, 2 + 2 * number] + write * gates.chunk(4, 1)[2].tanh()
            hidden = show * cell.tanh()
            parts += [hidden, cell]
        return [state.clone() for state in torch.stack([self._projector(hidden), *parts], 1)]

    def join(self, frames: Array, states: Sequence[Tensor]) -> Array:
        summed = torch.from_numpy(frames).to(self._device) + torch.stack([state[0] for state in states])
        return self._head(summed.relu_()).cpu().numpy()


def _linear(in_int8: bool, weight: Tensor, bias: Tensor) -> Layer:
    if not in_int8:
        return partial(functional.linear, weight=weight, bias=bias)
    with int8.packing():
        return int8.Int8Linear(**int8.quantise(weight), bias=bias)
