"""icefall's exported CTC models, in ONNX and TorchScript, on Lhotse's filter banks."""

import math
import zlib
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.acoustic.network import Network, torch_device
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.extras import import_extra, summary
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens

TRUSTED = "trusted:"

_FEWEST_FRAMES = 20  # The convolutions that subsample fail on fewer than about 10.
_PADDING = math.log(1e-10)
_TRIAL: Seconds = 2.0
_EXPORT = "Give a non-streaming CTC model from icefall's export-onnx-ctc.py, or export.py --jit 1"


class IcefallModel(Network):
    """Runs one utterance at a time. Loading checks the network's columns and frame rate on a trial input.

    Its ``name`` holds a checksum of the file, so that posteriors of an earlier export are not taken for its.
    """

    def __init__(self, path: Path, tokens: Tokens, device: str = "auto", frame_shift: Seconds = 0.04) -> None:
        self.path = Path(path)
        self._checksum = f"{_checksum(self.path):08x}"
        super().__init__(tokens, frame_shift, f"{self.path.name}@{self._checksum}")
        self._device = device
        self._place = Place(str(path))
        self._bins = 80

    @property
    def weights_id(self) -> str:
        return self._checksum

    @abstractmethod
    def _open(self) -> None:
        """Load the network."""

    @abstractmethod
    def _infer(self, features: Array) -> Any:
        """Map ``(1, frames, bins)`` features to ``(frames, columns)`` log-probs."""

    def load(self) -> None:
        from lhotse import Fbank, FbankConfig

        try:
            self._open()
            self._fbank = Fbank(FbankConfig(num_filters=self._bins))
            output = self.run(self.noise(_TRIAL))
        except K2garbError:
            raise
        except Exception as error:  # Each runtime has its own.
            raise K2garbError(f"Cannot run the model: {summary(error, -1)}", self._place, _EXPORT) from error
        self.check_output(output, self._place)
        if not 0.85 < len(output) * self.frame_shift / _TRIAL < 1.1:
            raise K2garbError(
                f"The model gave {len(output)} frames in {_TRIAL:g} s, not one in {self.frame_shift:g} s",
                self._place,
                f"Make it in Python with {type(self).__name__}(path, tokens, frame_shift=...)",
            )

    def run(self, samples: Array) -> Any:
        features = self._fbank.extract(np.array(samples, np.float32), self.sampling_rate)
        short = max(0, _FEWEST_FRAMES - len(features))
        return self._infer(np.pad(features, ((0, short), (0, 0)), constant_values=_PADDING)[None])


class OnnxModel(IcefallModel):
    """An export with the inputs ``x`` and ``x_lens``. It runs on a GPU where onnxruntime can."""

    def _open(self) -> None:
        runtime = import_extra("onnxruntime", "Install it with: pip install 'k2garb[onnx]'")
        kind, _, index = self._device.partition(":")
        providers: list[Any] = ["CPUExecutionProvider"]
        if kind in ("auto", "cuda") and "CUDAExecutionProvider" in runtime.get_available_providers():
            providers.insert(0, ("CUDAExecutionProvider", {"device_id": index or 0}))
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        # Threads that spin between calls would take the cores from the features and the search.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = session = runtime.InferenceSession(str(self.path), options, providers)
        if kind not in ("auto", "cpu") and "CUDAExecutionProvider" not in session.get_providers():
            cause = f"onnxruntime cannot use the device {self._device!r}"
            raise K2garbError(cause, remedy="Use --device cpu, or install onnxruntime-gpu")
        inputs, family = session.get_inputs(), session.get_modelmeta().custom_metadata_map.get("model_type")
        if len(inputs) > 2:
            raise K2garbError("This is a streaming export, with states as inputs", self._place, _EXPORT)
        if family and not family.lower().startswith(("zipformer", "conformer")):
            cause = f"A {family} model needs other features than icefall's"
            raise K2garbError(cause, self._place, "Wrap it, with its features, in a CallableModel")
        self._inputs = [each.name for each in inputs]
        if isinstance(inputs[0].shape[-1], int):
            self._bins = inputs[0].shape[-1]

    def _infer(self, features: Array) -> Any:
        values = features, np.array([features.shape[1]], np.int64)
        log_probs, *rest = self._session.run(None, dict(zip(self._inputs, values, strict=False)))
        return log_probs[0, : rest[0].item() if rest else None]


class TorchScriptModel(IcefallModel):
    """A scripted Zipformer or Conformer. The file is a program, so it runs only if it is ``trusted``."""

    def __init__(self, *arguments: Any, trusted: bool = False, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._trusted = trusted

    def _open(self) -> None:
        if not self._trusted:
            raise K2garbError(
                "A TorchScript model is a program, which can read and write your files",
                self._place,
                f"If you trust it, give the model as {TRUSTED}{self.path}; or give its ONNX export",
            )
        import torch

        self._where = torch_device(self._device)
        self._network = torch.jit.load(str(self.path), map_location=self._where).eval()

    def _infer(self, features: Array) -> Any:
        import torch

        network, inputs = self._network, torch.from_numpy(features).to(self._where)
        lengths = torch.tensor([inputs.shape[1]], device=self._where)
        # The optimiser would recompile for each of the first lengths that it meets.
        with torch.no_grad(), torch.jit.optimized_execution(False):
            if "ctc_output" in dict(network.named_children()):  # Zipformer
                encoded, lengths = network.encoder(inputs, lengths)
                return network.ctc_output(encoded)[0, : int(lengths)]
            # A Conformer takes lengths, or supervisions that only mask the padding.
            kinds = [str(argument.type) for argument in network.forward.schema.arguments[2:3]]
            output = network(inputs, *(lengths if kind == "Tensor" else None for kind in kinds))
            return (output[0] if isinstance(output, tuple) else output)[0]


def _checksum(path: Path) -> int:
    """Cover the weights too, where ONNX keeps them in a file of their own."""
    checksum = 0
    for file in (path, *filter(Path.exists, (Path(f"{path}.data"), Path(f"{path}_data")))):
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum
