"""torchaudio's pipeline bundles for speech recognition."""

import math
import sys
from contextlib import redirect_stdout
from typing import Any

from k2garb.acoustic.network import Network, torch_device
from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.extras import import_extra, summary
from k2garb.tokens.tokens import Tokens

PREFIX = "torchaudio:"


class TorchaudioModel(Network):
    """Runs a bundle such as ``WAV2VEC2_ASR_BASE_960H``. torchaudio fetches its weights and keeps them."""

    def __init__(self, name: str, device: str = "auto") -> None:
        pipelines = import_extra("torchaudio", "Install the torchaudio build for your torch").pipelines
        bundles = {k: v for k, v in vars(pipelines).items() if isinstance(v, pipelines.Wav2Vec2ASRBundle)}
        if name.upper() not in bundles:
            raise K2garbError(
                f"torchaudio has no CTC bundle {name!r}",
                remedy=f"Choose one of: {', '.join(sorted(bundles))}",
            )
        self._bundle = bundle = bundles[name.upper()]
        hop = math.prod(stride for _, _, stride in bundle._params["extractor_conv_layer_config"])
        tokens, rate = Tokens(bundle.get_labels(blank="<blk>"), 0), int(bundle.sample_rate)
        super().__init__(tokens, hop / rate, PREFIX + name.upper(), rate)
        self._device_name = device

    def load(self) -> None:
        self._device = torch_device(self._device_name)
        try:
            with redirect_stdout(sys.stderr):  # torch announces a download where the results go.
                network = self._bundle.get_model(dl_kwargs={"weights_only": True, "progress": sys.stderr.isatty()})
        except Exception as error:  # The download's errors, and those of reading what it left.
            raise K2garbError(
                f"Cannot load {self.name}: {summary(error)}",
                remedy="Check the connection, and remove any damaged copy from torch's hub/checkpoints",
            ) from error
        self._network = network.to(self._device)

    def run(self, samples: Array) -> Any:
        import torch

        with torch.no_grad():
            return self._network(torch.tensor(samples, device=self._device)[None])[0][0].log_softmax(-1)
