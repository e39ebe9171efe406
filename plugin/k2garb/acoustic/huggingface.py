"""CTC models in Hugging Face's format, described from their small files alone."""

import json
import math
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from k2garb.acoustic.devices import is_gpu, torch_device
from k2garb.acoustic.network import LazyModel, Network
from k2garb.acoustic.parakeet.config import Config as ParakeetConfig
from k2garb.errors import K2garbError, Place
from k2garb.extras import summary
from k2garb.hub import Checkpoint
from k2garb.tokens.tokens import Tokens

_NOT_OF_THE_NETWORK = ("_name_or_path", "transformers_version")
_MASKING_FAMILIES = ("wav2vec2", "hubert", "wavlm", "unispeech", "unispeech-sat")


class HuggingFaceModel(LazyModel):
    """Any model that ``transformers.AutoModelForCTC`` loads.

    :param exact: give the network the audio as it is, in float32.
    """

    def __init__(self, name: str, device: str = "auto", exact: bool = False) -> None:
        self._checkpoint = checkpoint = Checkpoint.find(name)
        tokens, config, features = Tokens.from_model(name), checkpoint.config, checkpoint.feature_config
        rate = features.get("sampling_rate", 16000)
        super().__init__(tokens, _samples_per_frame(config, features, name) / rate, checkpoint.name, rate)
        self._device, self.exact = device, exact
        self.reads_spectra = "conv_stride" not in config.get("audio_config", config)
        self._parakeet = ParakeetConfig.read(config, features)
        self._ignores_padding = self._parakeet is not None or _masks_padding(config)

    @cached_property
    def weights_id(self) -> str:
        checkpoint = self._checkpoint
        config = {key: value for key, value in checkpoint.config.items() if key not in _NOT_OF_THE_NETWORK}
        return json.dumps([checkpoint.weight_digests(), config, checkpoint.feature_config], sort_keys=True)

    @property
    def batches(self) -> bool:
        return self._ignores_padding and is_gpu(self._device)

    def load(self) -> Network:
        device = torch_device(self._device)
        try:
            if self._parakeet:
                from k2garb.acoustic.parakeet.ctc import ParakeetCtc

                return ParakeetCtc(self._checkpoint, self._parakeet, device, self.exact)
            from k2garb.acoustic.transformers_ctc import TransformersCtc

            return TransformersCtc(self._checkpoint, device, self.exact)
        except K2garbError:
            raise
        except Exception as error:  # torch, transformers and safetensors each have their own.
            cause = f"Cannot load the model: {summary(error)}"
            raise K2garbError(cause, Place(self._checkpoint.name), "Give a whole CTC model") from error


def _masks_padding(config: Mapping[str, Any]) -> bool:
    """Whether padding leaves the output as it is. A group norm, or an adapter's convolution, would read it."""
    has_layer_norm = config.get("feat_extract_norm") == "layer"
    reads_padding = config.get("add_adapter") or config.get("conv_pos_batch_norm")
    return config.get("model_type") in _MASKING_FAMILIES and has_layer_norm and not reads_padding


def _samples_per_frame(config: Mapping[str, Any], features: Mapping[str, Any], name: str) -> int:
    encoder = config.get("encoder_config") or config.get("audio_config") or config
    adapter = config["adapter_stride"] ** config["num_adapter_layers"] if config.get("add_adapter") else 1
    hop = features.get("hop_length", 160)
    if "conv_stride" in encoder:  # wav2vec2, HuBERT, WavLM, OmniASR and their kin
        return int(math.prod(encoder["conv_stride"]) * adapter)
    if "subsampling_factor" in encoder:  # Parakeet
        return int(hop * encoder["subsampling_factor"])
    if "subsampling_conv_stride" in encoder:  # LASR has two strided convolutions.
        return int(hop * encoder["subsampling_conv_stride"] ** 2)
    if "subsample_layers" in encoder:  # Granite stacks two frames, and each of these layers halves the rate.
        return int(hop * 2 * 2 ** len(encoder["subsample_layers"]))
    if "stride" in features:  # w2v-BERT stacks frames.
        return int(hop * features["stride"] * adapter)
    raise K2garbError(
        f"The frame rate of a {config.get('model_type')} model is not known",
        Place(name),
        "Decode its posteriors with --tokens and --frame-shift, or wrap it in a CallableModel",
    )
