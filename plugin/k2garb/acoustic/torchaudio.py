"""torchaudio's pipeline bundles for speech recognition."""

import math
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

from k2garb.acoustic.devices import torch_device
from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.network import LazyModel, Network
from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.extras import import_extra, summary
from k2garb.tokens.tokens import Tokens

PREFIX = "torchaudio:"


class TorchaudioModel(LazyModel):
    """Runs a bundle such as ``WAV2VEC2_ASR_BASE_960H``. torchaudio fetches its weights and keeps them."""

    def __init__(self, name: str, device: str = "auto", exact: bool = False) -> None:
        pipelines = import_extra("torchaudio", "Install the torchaudio build for your torch").pipelines
        bundles = {k: v for k, v in vars(pipelines).items() if isinstance(v, pipelines.Wav2Vec2ASRBundle)}
        if name.upper() not in bundles:
            raise K2garbError(
                f"torchaudio has no CTC bundle {name!r}",
                remedy=f"Choose one of: {', '.join(sorted(bundles))}",
            )
        self._bundle = bundle = bundles[name.upper()]
        # A bundle has no public way to give its strides before its weights are fetched.
        hop = math.prod(stride for _, _, stride in bundle._params["extractor_conv_layer_config"])
        tokens, rate = Tokens(bundle.get_labels(blank="<blk>"), 0), int(bundle.sample_rate)
        super().__init__(tokens, hop / rate, PREFIX + name.upper(), rate)
        self._device, self.exact = device, exact

    def load(self) -> Network:
        import torch

        device = torch_device(self._device)
        try:
            with redirect_stdout(sys.stderr):  # torch announces a download where the results go.
                module = self._bundle.get_model(dl_kwargs={"weights_only": True, "progress": sys.stderr.isatty()})
        except Exception as error:  # The download's errors, and those of reading what it left.
            raise K2garbError(
                f"Cannot load {self.name}: {summary(error)}",
                remedy="Check the connection, and remove any damaged copy from torch's hub/checkpoints",
            ) from error
        module.to(device)

        def network(utterances: Sequence[Array]) -> list[Matrix]:
            with torch.no_grad():
                return [module(torch.tensor(each, device=device)[None])[0][0].log_softmax(-1) for each in utterances]

        return network
