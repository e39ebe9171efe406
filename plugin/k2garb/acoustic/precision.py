"""Running a float32 network in the fastest arithmetic that costs no accuracy."""

from typing import Any

_HEADS = ("lm_head", "ctc_head")


def speed_up(network: Any) -> Any:
    """Return the network in bfloat16 on a CPU with instructions for that, and on other x86 CPUs Parakeet in int8.

    int8 changes wav2vec2's words, and nothing has been measured on other processors, so those stay as they are.
    """
    import torch

    if network.device.type != "cpu":
        return network
    if getattr(torch.cpu, "_is_avx512_bf16_supported", bool)():
        return _in_bfloat16(network)
    if network.config.model_type == "parakeet_ctc" and torch.backends.quantized.engine in ("x86", "fbgemm"):
        from k2garb.acoustic.int8 import in_int8

        return in_int8(network)
    return network


def _in_bfloat16(network: Any) -> Any:
    """The output layer stays in float32, since bfloat16 would round a logit of 20 to the nearest eighth."""
    import torch
    from torch.nn.utils import parametrize

    for layer in list(network.modules()):  # A weight norm in bfloat16 would depend on the number of threads.
        for name in list(getattr(layer, "parametrizations", ())):
            parametrize.remove_parametrizations(layer, name)
    for name, layer in network.named_children():
        if name in _HEADS:
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
        else:
            layer.to(torch.bfloat16)
    return network
