"""The FastConformer encoder (Rekesh et al., 2023), for inference on a masked batch."""

import math
from collections.abc import Callable, Mapping

import torch
from torch import Tensor
from torch.nn import functional

from k2garb.acoustic.parakeet.config import Config
from k2garb.acoustic.parakeet.features import LogMel, within

Layer = Callable[[Tensor], Tensor]

_POSITION_BASE = 10000.0
_MASKED = -1e30  # CUDA's attention scales scores by log2(e), which would make the lowest float infinite.


class Encoder:
    """From samples to ``(batch, frames, hidden_size)``. Padding changes no utterance, and the host never waits.

    :param weights: by their names in the checkpoint.
    :param quantised: the linear layers that are not among ``weights``, by name.
    """

    def __init__(self, config: Config, weights: Mapping[str, Tensor], quantised: Mapping[str, Layer]) -> None:
        self._config, self._weights, self._quantised = config, weights, quantised
        first = weights["encoder.subsampling.layers.0.weight"]
        self._dtype = first.dtype
        self._log_mel = LogMel(config, first.device)
        exponents = torch.arange(0, config.hidden_size, 2, dtype=torch.float32) / config.hidden_size
        self._frequencies = (1.0 / _POSITION_BASE**exponents).to(first.device)

    def __call__(self, samples: Tensor, lengths: Tensor) -> Tensor:
        """Encode padded ``(batch, samples)`` audio. :meth:`Config.frames` says which of the frames count."""
        features, lengths = self._log_mel(samples, lengths)
        frames, lengths = self._subsample(features.to(self._dtype), lengths)
        if self._config.scale_input:
            frames = frames * math.sqrt(self._config.hidden_size)
        positions, is_padding = self._positions(frames.shape[1]), ~within(lengths, frames.shape[1])
        for number in range(self._config.num_hidden_layers):
            frames = self._block(f"encoder.layers.{number}", frames, positions, is_padding)
        return frames

    def check(self) -> None:
        """Raise ``KeyError`` with the name of a tensor that one block has and another lacks."""
        names = {*self._weights, *(f"{name}.weight" for name in self._quantised)}
        parts = {name.split(".", 3)[3] for name in names if name.startswith("encoder.layers.")}
        blocks = range(self._config.num_hidden_layers)
        if missing := {f"encoder.layers.{number}.{part}" for number in blocks for part in parts} - names:
            raise KeyError(min(missing))

    def _subsample(self, features: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Halve time and frequency with a convolution, and then with depthwise separable ones."""
        name, maps = "encoder.subsampling", features[:, None]
        for stage in range(int(math.log2(self._config.subsampling_factor))):
            strided = self._parameters(f"{name}.layers.{max(0, 3 * stage - 1)}")
            maps = functional.conv2d(maps, *strided, stride=2, padding=1, groups=maps.shape[1])
            if stage:
                maps = functional.conv2d(maps, *self._parameters(f"{name}.layers.{3 * stage}"))
            lengths = (lengths + 1) // 2
            maps = maps.relu_().mul_(within(lengths, maps.shape[2])[:, None, :, None])
        return self._linear(f"{name}.linear", maps.transpose(1, 2).flatten(2)), lengths

    def _positions(self, size: int) -> Tensor:
        """Return the sinusoids of each distance between two frames, from ``size - 1`` down to ``1 - size``."""
        angles = torch.arange(size - 1, -size, -1, device=self._frequencies.device)[:, None] * self._frequencies
        return torch.stack([angles.sin(), angles.cos()], -1).flatten(1).to(self._dtype)

    def _block(self, name: str, frames: Tensor, positions: Tensor, is_padding: Tensor) -> Tensor:
        def normed(part: str) -> Tensor:
            return functional.layer_norm(frames, frames.shape[-1:], *self._parameters(f"{name}.norm_{part}"))

        frames = frames.add(self._feed_forward(f"{name}.feed_forward1", normed("feed_forward1")), alpha=0.5)
        frames = frames + self._attend(f"{name}.self_attn", normed("self_att"), positions, is_padding)
        frames = frames + self._convolve(f"{name}.conv", normed("conv"), is_padding)
        frames = frames.add(self._feed_forward(f"{name}.feed_forward2", normed("feed_forward2")), alpha=0.5)
        return normed("out")

    def _feed_forward(self, name: str, frames: Tensor) -> Tensor:
        return self._linear(f"{name}.linear2", functional.silu(self._linear(f"{name}.linear1", frames), inplace=True))

    def _attend(self, name: str, frames: Tensor, positions: Tensor, is_padding: Tensor) -> Tensor:
        """Self-attention with Transformer-XL's relative positions, whose scores enter as a bias."""

        def heads(projection: str, values: Tensor) -> Tensor:
            projected = self._linear(f"{name}.{projection}_proj", values)
            return projected.unflatten(-1, (self._config.num_attention_heads, -1)).transpose(-3, -2)

        query, key, value = heads("q", frames), heads("k", frames), heads("v", frames)
        for_content, for_distance = (query + self._weights[f"{name}.bias_{which}"][:, None] for which in "uv")
        scale = query.shape[-1] ** -0.5
        bias = _by_key(for_distance @ heads("relative_k", positions).transpose(-2, -1)) * scale
        bias.masked_fill_(is_padding[:, None, None] | is_padding[:, None, :, None], _MASKED)
        attended = functional.scaled_dot_product_attention(for_content, key, value, bias, scale=scale)
        return self._linear(f"{name}.o_proj", attended.transpose(1, 2).flatten(2))

    def _convolve(self, name: str, frames: Tensor, is_padding: Tensor) -> Tensor:
        gated = functional.glu(self._linear(f"{name}.pointwise_conv1", frames))
        channels = gated.masked_fill_(is_padding[..., None], 0).transpose(1, 2).contiguous()
        kernels, bias = self._parameters(f"{name}.depthwise_conv")
        channels = functional.conv1d(channels, kernels, bias, padding=kernels.shape[-1] // 2, groups=len(kernels))
        mean, variance = (self._weights[f"{name}.norm.running_{moment}"] for moment in ("mean", "var"))
        channels = functional.batch_norm(channels, mean, variance, *self._parameters(f"{name}.norm"))
        return self._linear(f"{name}.pointwise_conv2", functional.silu(channels).transpose(1, 2).contiguous())

    def _linear(self, name: str, frames: Tensor) -> Tensor:
        """Apply a linear layer, or a convolution of width 1."""
        if name in self._quantised:
            return self._quantised[name](frames)
        weight, bias = self._parameters(name)
        return functional.linear(frames, weight.flatten(1), bias)

    def _parameters(self, name: str) -> tuple[Tensor, Tensor | None]:
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")


def _by_key(scores: Tensor) -> Tensor:
    """Turn ``(batch, heads, queries, distances)`` scores into a ``(batch, heads, queries, keys)`` view of them."""
    batch, heads, size, distances = scores.shape
    strides = heads * size * distances, size * distances, distances - 1, 1
    return scores.contiguous().as_strided((batch, heads, size, size), strides, size - 1)
