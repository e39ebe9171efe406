"""CTC models that ``transformers.AutoModelForCTC`` loads."""

import json
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import Any

from k2garb.acoustic.frontend.wrapper import through_front_end
from k2garb.acoustic.network import Network, torch_device
from k2garb.acoustic.precision import speed_up
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.extras import summary
from k2garb.hub import Checkpoint, read_json
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens

_NOT_OF_THE_NETWORK = ("_name_or_path", "transformers_version")


class HuggingFaceModel(Network):
    """Runs one utterance at a time, because padding changes what some of these models hear.

    :param exact: give the network the audio as it is, in float32, with no :mod:`~k2garb.acoustic.frontend.wrapper`.
    """

    _may_look_again = True

    def __init__(self, name: str, device: str = "auto", exact: bool = False) -> None:
        self._checkpoint = Checkpoint.find(name)
        folder, features = self._checkpoint.folder, self._checkpoint.feature_config
        tokens, rate = Tokens.from_model(name), features.get("sampling_rate", 16000)
        self._source = str(Path(name).resolve()) if Path(name).is_dir() else name
        super().__init__(tokens, _frame_shift(folder, features, rate), self._source, rate)
        self._device, self.exact = device, exact

    @cached_property
    def weights_id(self) -> str:
        checkpoint = self._checkpoint
        config = {key: value for key, value in checkpoint.config.items() if key not in _NOT_OF_THE_NETWORK}
        return json.dumps([checkpoint.weight_digests(), config, checkpoint.feature_config], sort_keys=True)

    def load(self) -> None:
        import torch
        from transformers import AutoFeatureExtractor, AutoModelForCTC

        device, place = torch_device(self._device), Place(self._source)
        try:
            with _quiet():
                self._extractor = AutoFeatureExtractor.from_pretrained(self._source, trust_remote_code=False)
                network, report = AutoModelForCTC.from_pretrained(
                    self._source, dtype=torch.float32, trust_remote_code=False, output_loading_info=True
                )
        except Exception as error:  # transformers, safetensors and the Hub client each have their own.
            cause = f"Cannot load the model: {summary(error)}"
            raise K2garbError(cause, place, "Give a whole CTC model") from error
        if missing := [key for key in report["missing_keys"] if "masked_spec_embed" not in key]:
            raise K2garbError(f"The model lacks the weights {missing[0]}", place, "Give one trained for CTC")
        network = network.eval().to(device)
        self._network = network if self.exact else speed_up(network)

    def hurried(self) -> "HuggingFaceModel":
        self.prepare()
        model = copy(self)
        model._may_look_again = False
        return model

    def run(self, samples: Array) -> Any:
        if self.exact:
            return self._run(samples)
        spectral = self._network.main_input_name == "input_features"
        return through_front_end(self._run, samples, self, spectral, self._may_look_again)

    def _run(self, samples: Array) -> Any:
        import torch

        network = self._network
        inputs = self._extractor(samples, sampling_rate=self.sampling_rate, return_tensors="pt")
        with torch.no_grad():
            log_probs = network(**inputs.to(network.device, network.dtype)).logits[0].float().log_softmax(-1)
        if hasattr(network, "_get_subsampling_output_length"):  # Parakeet may add a frame of padding.
            log_probs = log_probs[: int(network._get_subsampling_output_length(inputs["attention_mask"].sum(-1)))]
        return log_probs


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back transformers' load report and, unless someone is watching, its progress bars."""
    from transformers import logging

    verbosity, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if not sys.stderr.isatty():
        logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if bars and not logging.is_progress_bar_enabled():
            logging.enable_progress_bar()


def _frame_shift(folder: Path, features: dict[str, Any], rate: int) -> Seconds:
    config = read_json(folder / "config.json")
    adapter = config["adapter_stride"] ** config["num_adapter_layers"] if config.get("add_adapter") else 1
    if "conv_stride" in config:  # wav2vec2, HuBERT, WavLM and their kin
        return float(math.prod(config["conv_stride"]) * adapter / rate)
    if "subsampling_factor" in config.get("encoder_config", {}):  # Parakeet
        return float(features.get("hop_length", 160) * config["encoder_config"]["subsampling_factor"] / rate)
    if "stride" in features:  # w2v-BERT stacks 10 ms frames
        return float(0.01 * features["stride"] * adapter)
    raise K2garbError(
        f"The frame rate of a {config.get('model_type')} model is not known",
        Place(str(folder)),
        "Decode its posteriors with --tokens and --frame-shift, or wrap it in a CallableModel",
    )
