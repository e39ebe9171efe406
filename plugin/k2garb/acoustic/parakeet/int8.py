"""Linear layers in int8, on x86 CPUs."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor


def quantise(weight: Tensor) -> dict[str, Tensor]:
    """Return a weight matrix as ``int8``, with the ``scales`` of its rows and of its input's ``channels``.

    The channels that have large inputs have small weights, so half of each one's scale is moved to the input.
    """
    channels = weight.square().mean(0).clamp(min=1e-12) ** 0.25
    weight = weight / channels
    scales = (weight.abs().amax(1) / 127.5).clamp(min=torch.finfo(torch.float32).eps)
    steps = weight.mul_(scales.reciprocal()[:, None]).round_().clamp_(-128, 127)
    return {"int8": steps.to(torch.int8), "scales": scales, "channels": channels}


class Int8Linear:
    """Runs the result of :func:`quantise` with FBGEMM. Make it within :func:`packing`.

    FBGEMM quantises a whole input with one scale, so a few large frames would leave the rest hardly any steps. Each
    frame is therefore scaled to the same peak first.
    """

    def __init__(self, int8: Tensor, scales: Tensor, channels: Tensor, bias: Tensor | None) -> None:
        zeros = torch.zeros(len(scales), dtype=torch.int64)
        weight = torch._make_per_channel_quantized_tensor(int8, scales.double(), zeros, 0)
        self._packed = torch.ops.quantized.linear_prepack(weight, None)
        self._channels, self._bias = channels, bias

    def __call__(self, frames: Tensor) -> Tensor:
        frames = frames * self._channels
        peaks = frames.abs().amax(-1, keepdim=True).clamp_(min=1e-6)
        output = torch.ops.quantized.linear_dynamic(frames.div_(peaks), self._packed, reduce_range=True).mul_(peaks)
        return output if self._bias is None else output.add_(self._bias)


@contextmanager
def packing() -> Iterator[None]:
    """Hold back torch's notice that its quantised tensors are deprecated. Their successor needs a compiler."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*quantized tensor creation functions")
        yield


def works() -> bool:
    """Whether this torch still has those tensors, and can run them on this CPU."""
    try:
        with packing():
            Int8Linear(**quantise(torch.eye(2)), bias=None)(torch.eye(2))
    except (AttributeError, RuntimeError):
        return False
    return True
