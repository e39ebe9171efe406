"""Parakeet's linear layers in int8. Import this only once torch is needed."""

import warnings
from typing import Any

import torch
from torch.ao import quantization


class _Levelled(torch.nn.Module):
    """A linear layer whose input is scaled to one range, by channel and then by frame.

    torch quantises a whole input with one scale, so a few large values would leave the rest hardly any steps.
    Those channels have small weights, so half of each channel's scale is moved from the weights to the input.
    """

    def __init__(self, linear: torch.nn.Linear) -> None:
        super().__init__()
        self.channels = linear.weight.detach().square().mean(0).clamp(min=1e-12) ** 0.25
        linear.weight.detach().div_(self.channels)
        self.bias = 0 if linear.bias is None else linear.bias.detach()
        linear.register_parameter("bias", None)
        self.linear = linear

    def forward(self, frames: torch.Tensor) -> Any:
        frames = frames * self.channels
        peaks = frames.abs().amax(-1, keepdim=True).clamp(min=1e-6)
        return self.linear(frames.div_(peaks)).mul_(peaks).add_(self.bias)


def in_int8(network: Any) -> Any:
    for layer in list(network.encoder.layers.modules()):
        for name, child in list(layer.named_children()):
            if isinstance(child, torch.nn.Linear):
                setattr(layer, name, _Levelled(child))
    with warnings.catch_warnings():  # torch deprecates this in favour of torchao, which is fast only once compiled.
        warnings.simplefilter("ignore")
        layers = {"encoder.layers": quantization.per_channel_dynamic_qconfig}
        return quantization.quantize_dynamic(network, layers, inplace=True)
