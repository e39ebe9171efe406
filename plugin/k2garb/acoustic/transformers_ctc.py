"""Running a model with transformers. Import this only once its weights are needed."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor
from transformers import AutoFeatureExtractor, AutoModelForCTC, logging

from k2garb.acoustic.devices import padded_batch
from k2garb.acoustic.precision import fastest_precision, to_bfloat16
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.hub import Checkpoint

_LEAST_VARIANCE = 1e-7


class TransformersCtc:
    """From samples to log-probs. Several utterances may be given at once only to a wav2vec2 that masks padding.

    It never runs in int8, which changes wav2vec2's words.
    """

    def __init__(self, checkpoint: Checkpoint, device: torch.device, exact: bool) -> None:
        checkpoint.weights()
        local = {"trust_remote_code": False, "local_files_only": True}
        with _quiet():
            self.extractor = AutoFeatureExtractor.from_pretrained(checkpoint.folder, **local)
            module, report = AutoModelForCTC.from_pretrained(
                checkpoint.folder, dtype=torch.float32, output_loading_info=True, **local
            )
            if checkpoint.adapter:
                module.load_adapter(checkpoint.adapter, local_files_only=True, use_safetensors=True)
        if missing := [key for key in report["missing_keys"] if "masked_spec_embed" not in key]:
            cause = f"The model lacks the weights {missing[0]}"
            raise K2garbError(cause, Place(checkpoint.name), "Give one trained for CTC")
        self._device, self._dtype = device, torch.float32
        if not exact and fastest_precision(device) == "bfloat16":
            to_bfloat16(module)
            self._dtype = torch.bfloat16
        self.module = module.eval().to(device)

    def __call__(self, utterances: Sequence[Array]) -> list[Tensor]:
        with torch.no_grad():
            return [self._alone(utterances[0])] if len(utterances) == 1 else self._together(utterances)

    def _alone(self, samples: Array) -> Tensor:
        inputs = self.extractor(samples, sampling_rate=self.extractor.sampling_rate, return_tensors="pt")
        return self.module(**inputs.to(self._device, self._dtype)).logits[0].float().log_softmax(-1)

    def _together(self, utterances: Sequence[Array]) -> list[Tensor]:
        """Normalise on the device, as the feature extractor would on the host."""
        samples, lengths = padded_batch(utterances, self._device)
        count = lengths[:, None]
        mask = torch.arange(samples.shape[1], device=self._device) < count
        if self.extractor.do_normalize:
            samples = (samples - samples.sum(1, keepdim=True) / count) * mask
            samples = samples / (samples.square().sum(1, keepdim=True) / count + _LEAST_VARIANCE).sqrt()
        log_probs = self.module(samples.to(self._dtype), attention_mask=mask.long()).logits.float().log_softmax(-1)
        return [log_probs[row, : self._frames(len(own))] for row, own in enumerate(utterances)]

    def _frames(self, size: int) -> int:
        config = self.module.config
        for kernel, stride in zip(config.conv_kernel, config.conv_stride, strict=True):
            size = (size - kernel) // stride + 1
        return size


@contextmanager
def _quiet() -> Iterator[None]:
    """Hold back transformers' load report and, unless someone is watching, its progress bars."""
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
