"""Running a network in the fastest arithmetic that costs no accuracy."""

from typing import Any

_HEADS = ("lm_head", "ctc_head")


def speed_up(network: Any) -> Any:
    """Return a float32 network on the CPU in bfloat16, if the CPU has instructions for that.

    The output layer stays in float32, since bfloat16 would round a logit of 20 to the nearest eighth.
    """
    import torch
    from torch.nn.utils import parametrize

    if network.device.type != "cpu" or not getattr(torch.cpu, "_is_avx512_bf16_supported", bool)():
        return network
    for layer in list(network.modules()):  # A weight norm in bfloat16 would depend on the number of threads.
        for name in list(getattr(layer, "parametrizations", ())):
            parametrize.remove_parametrizations(layer, name)
    for name, layer in network.named_children():
        if name in _HEADS:
            layer.register_forward_pre_hook(lambda _, inputs: inputs[0].float())
        else:
            layer.to(torch.bfloat16)
    return network
