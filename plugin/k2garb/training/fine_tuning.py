"""Fine-tuning a model of wav2vec2's family with the graph loss, at a cost that a CPU can bear."""

import logging
import random
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import torch

from k2garb.acoustic.devices import torch_device
from k2garb.acoustic.huggingface import HuggingFaceModel
from k2garb.acoustic.transformers_ctc import TransformersCtc
from k2garb.audio.cuts import cut_samples
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.hub import Checkpoint
from k2garb.training.loss import BatchLoss, GraphLoss

if TYPE_CHECKING:
    from lhotse import SupervisionSegment
    from lhotse.cut import Cut

_PROCESSOR_FILES = ("*token*.json", "vocab.json", "*processor_config.json")
_WARM_UP = 0.1  # Of the steps.
_MAX_GRADIENT_NORM = 1.0
_STEPS_A_REPORT = 25
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """A supervision, and the ``(channels, frames)`` output of the convolutional encoder for its audio."""

    supervision: "SupervisionSegment"
    features: torch.Tensor


class FineTuner:
    """Trains a Hugging Face CTC model that reads samples, such as wav2vec2, HuBERT or WavLM.

    Its convolutional encoder stays as it is, so :meth:`encode` runs once for any number of epochs, and its examples
    serve any other ``FineTuner`` of the same model.
    """

    def __init__(self, model: str, device: str = "auto") -> None:
        self._model, self._checkpoint = HuggingFaceModel(model, device), Checkpoint.find(model)
        if self._model.reads_spectra or self._checkpoint.adapter:
            cause = "Only a model of wav2vec2's family, with no language adapters, can be fine-tuned here"
            raise K2garbError(cause, Place(model), "Use GraphLoss in the model's own training script")
        self.tokens = self._model.tokens
        self._device = torch_device(device)
        network = TransformersCtc(self._checkpoint, self._device, exact=True)
        self._extractor, self._module = network.extractor, network.module
        self._module.requires_grad_(False)

    def encode(self, cuts: "Iterable[Cut]") -> list[Example]:
        """Put cuts of one supervision each through the front end that decoding uses, and the convolutional encoder."""
        examples, rate = [], self._model.sampling_rate
        for cut in cuts:
            if len(cut.supervisions) != 1:
                cause = f"The cut has {len(cut.supervisions)} supervisions"
                raise K2garbError(cause, Place(cut.id), "Give each its own cut, with trim_to_supervisions")
            pieces = self._model.front_end.before(cut_samples(cut.to_dict(), rate)).pieces
            if len(pieces) != 1:
                _log.warning("Skipped %r: It is %s.", cut.id, "longer than 40 s" if pieces else "silent")
                continue
            samples = self._extractor(pieces[0], sampling_rate=rate, return_tensors="pt").input_values
            with torch.no_grad():
                features = self._module.base_model.feature_extractor(samples.to(self._device))
            examples.append(Example(cut.supervisions[0], features[0].cpu()))
        return examples

    def train(
        self,
        examples: Sequence[Example],
        criterion: GraphLoss,
        *,
        epochs: int = 1,
        layers: int | None = None,
        learning_rate: float = 5e-5,
        batch_size: int = 4,
        seed: int = 0,
    ) -> dict[str, str]:
        """Train with Adam and no dropout. Return the reason for each supervision that was skipped, by its id.

        :param layers: how many of the transformer's layers to train, from the lowest; by default, all.
        :param learning_rate: the peak, which is reached after a tenth of the steps and then falls linearly to 0.
        """
        if not examples or min(epochs, batch_size) < 1:
            raise K2garbError(
                "There is nothing to train on", remedy="Give examples, and epochs and a batch_size above 0"
            )
        base = self._module.base_model
        trained = torch.nn.ModuleList([base.feature_projection, *base.encoder.layers[:layers]])
        optimizer = torch.optim.Adam(trained.parameters(), learning_rate, betas=(0.9, 0.98), fused=True)
        batches = _batches(examples, epochs, batch_size, random.Random(seed))
        skipped: dict[str, str] = {}
        total, frames = 0.0, 0
        with _trainable(trained):
            for step, batch in enumerate(batches, 1):
                optimizer.param_groups[0]["lr"] = learning_rate * _share_of_peak(step, len(batches))
                for example in batch:  # One at a time, since a group norm or the position embedding would read padding.
                    loss = self._loss(example, criterion)
                    if loss.frames:
                        (loss.total / loss.frames / len(batch)).backward()
                    total, frames, skipped = total + loss.total.item(), frames + loss.frames, skipped | loss.skipped
                torch.nn.utils.clip_grad_norm_(trained.parameters(), _MAX_GRADIENT_NORM, error_if_nonfinite=True)
                optimizer.step()
                optimizer.zero_grad()
                if step % _STEPS_A_REPORT == 0:
                    _log.info("Step %d of %d: loss %.4f a frame", step, len(batches), total / max(frames, 1))
                    total, frames = 0.0, 0
        if all(example.supervision.id in skipped for example in examples):
            id, reason = next(iter(skipped.items()))
            raise K2garbError(f"Every supervision was skipped. {reason}", Place(id))
        return skipped

    def mean_loss(self, examples: Iterable[Example], criterion: GraphLoss) -> float:
        """Return the loss a frame, for choosing settings on held-out examples."""
        losses = [self._loss(example, criterion) for example in examples]
        return sum(loss.total.item() for loss in losses) / max(sum(loss.frames for loss in losses), 1)

    def save(self, folder: Pathlike) -> None:
        """Write a new folder that ``--model`` and transformers load. It appears whole or not at all."""
        folder = Path(folder).resolve()
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise K2garbError("The model would replace what is there", Place(str(folder)), "Give a new folder")
        folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
            written = Path(scratch, "model")
            # A checkpoint may lack the embedding of masked frames, which is then uninitialised memory.
            weights = {name: each for name, each in self._module.state_dict().items() if "masked_spec" not in name}
            self._module.save_pretrained(written, state_dict=weights)
            for pattern in _PROCESSOR_FILES:
                for file in self._checkpoint.folder.glob(pattern):
                    shutil.copyfile(file, written / file.name)
            written.replace(folder)

    def _loss(self, example: Example, criterion: GraphLoss) -> BatchLoss:
        base = self._module.base_model
        convolutions, base.feature_extractor = base.feature_extractor, torch.nn.Identity()
        try:
            logits = self._module(example.features[None].to(self._device)).logits
        finally:
            base.feature_extractor = convolutions
        return criterion(logits.log_softmax(-1), [logits.shape[1]], [example.supervision])


def _batches(examples: Sequence[Example], epochs: int, size: int, rng: random.Random) -> list[list[Example]]:
    order = [example for _ in range(epochs) for example in rng.sample(examples, len(examples))]
    return [order[start : start + size] for start in range(0, len(order), size)]


def _share_of_peak(step: int, steps: int) -> float:
    done = step / (steps + 1)
    return min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))


@contextmanager
def _trainable(module: torch.nn.Module) -> Iterator[None]:
    module.requires_grad_(True)
    try:
        yield
    finally:
        module.requires_grad_(False)
