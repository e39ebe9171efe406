"""Choosing the fastest arithmetic that costs no accuracy. Import this only once torch is needed."""

import platform
from copy import deepcopy
from typing import Literal

import torch
from torch.nn.utils import parametrize

Precision = Literal["float32", "bfloat16", "int8"]

_HEADS = ("lm_head", "ctc_head")
_AMPERE = 8


def fastest_precision(device: torch.device) -> Precision:
    """Return bfloat16 where the device has instructions for it, and otherwise float32."""
    if device.type == "cuda":
        is_native = torch.cuda.get_device_capability(device)[0] >= _AMPERE
    elif hasattr(torch.cpu, "get_capabilities"):
        is_native = device.type == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    else:  # Older releases have no public way to ask.
        is_native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return "bfloat16" if is_native else "float32"


def has_int8(device: torch.device) -> bool:
    """Whether the device is an x86 CPU, with torch's engine for it. On ARM, torch may name that engine too."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    return device.type == "cpu" and is_x86 and torch.backends.quantized.engine in ("x86", "fbgemm")


def to_bfloat16(network: torch.nn.Module) -> None:
    """Convert all but the output layer, where bfloat16 would round a logit of 20 to the nearest eighth."""
    for layer in list(network.modules()):  # A weight norm in bfloat16 would depend on the number of threads.
        for name in list(getattr(layer, "parametrizations", ())):
            parametrize.remove_parametrizations(layer, name)
    heads = {name: deepcopy(layer) for name, layer in network.named_children() if name in _HEADS}
    network.to(torch.bfloat16)
    for name, head in heads.items():
        head.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
        setattr(network, name, head)
