"""icefall's exported CTC models, in ONNX and TorchScript, on Lhotse's filter banks."""

import math
import os
import zlib
from abc import abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from k2garb.acoustic.devices import local_rank, torch_device
from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.acoustic.network import LazyModel, Network, check_columns
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.extras import import_extra, summary
from k2garb.jit import available_cores
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens

TRUSTED = "trusted:"

_FEWEST_FRAMES = 20  # The convolutions that subsample fail on fewer than about 10.
_PADDING = math.log(1e-10)
_TRIAL: Seconds = 2.0
_EXPORT = "Give a non-streaming CTC model from icefall's export-onnx-ctc.py, or export.py --jit 1"


class _Export(NamedTuple):
    """A loaded network, from ``(1, frames, bins)`` filter banks to ``(frames, columns)`` log-probs."""

    run: Callable[[Array], Matrix]
    bins: int = 80


class IcefallModel(LazyModel):
    """Runs one utterance at a time. Loading checks the network's columns and frame rate on a trial input.

    Its ``name`` holds a checksum of the file, so that posteriors of an earlier export are not taken for its.
    """

    reads_spectra = True

    def __init__(
        self, path: Path, tokens: Tokens, device: str = "auto", frame_shift: Seconds = 0.04, exact: bool = False
    ) -> None:
        self.path = Path(path)
        self._checksum = f"{_checksum(self.path):08x}"
        super().__init__(tokens, frame_shift, f"{self.path.name}@{self._checksum}")
        self._device, self.exact = device, exact
        self._place = Place(str(path))

    @property
    def weights_id(self) -> str:
        return self._checksum

    @abstractmethod
    def _open(self) -> _Export:
        """Load the file with its runtime."""

    def load(self) -> Network:
        try:
            network = self._on_filter_banks(self._open())
            frames = check_columns(network, self, self._place, _TRIAL)
        except K2garbError:
            raise
        except Exception as error:  # Each runtime has its own.
            raise K2garbError(f"Cannot run the model: {summary(error, -1)}", self._place, _EXPORT) from error
        if not 0.85 < frames * self.frame_shift / _TRIAL < 1.1:
            raise K2garbError(
                f"The model gave {frames} frames in {_TRIAL:g} s, not one in {self.frame_shift:g} s",
                self._place,
                f"Make it in Python with {type(self).__name__}(path, tokens, frame_shift=...)",
            )
        return network

    def _on_filter_banks(self, export: _Export) -> Network:
        from lhotse import Fbank, FbankConfig

        fbank = Fbank(FbankConfig(num_filters=export.bins))

        def features(samples: Array) -> Array:
            frames = fbank.extract(np.array(samples, np.float32), self.sampling_rate)
            return np.pad(frames, ((0, max(0, _FEWEST_FRAMES - len(frames))), (0, 0)), constant_values=_PADDING)

        def network(utterances: Sequence[Array]) -> list[Matrix]:
            return [export.run(features(samples)[None]) for samples in utterances]

        return network


class OnnxModel(IcefallModel):
    """An export with the inputs ``x`` and ``x_lens``. It runs on a GPU where onnxruntime can."""

    def _open(self) -> _Export:
        sessions = {os.getpid(): self._session()}
        (first,) = sessions.values()
        inputs, family = first.get_inputs(), first.get_modelmeta().custom_metadata_map.get("model_type")
        if len(inputs) > 2:
            raise K2garbError("This is a streaming export, with states as inputs", self._place, _EXPORT)
        if family and not family.lower().startswith(("zipformer", "conformer")):
            cause = f"A {family} model needs other features than icefall's"
            raise K2garbError(cause, self._place, "Wrap it, with its features, in a CallableModel")

        def run(features: Array) -> Any:
            if os.getpid() not in sessions:  # A session's threads do not survive a fork.
                sessions[os.getpid()] = self._session()
            values = features, np.array([features.shape[1]], np.int64)
            feed = {each.name: value for each, value in zip(inputs, values, strict=False)}
            log_probs, *lengths = sessions[os.getpid()].run(None, feed)
            return log_probs[0, : lengths[0].item() if lengths else None]

        bins = inputs[0].shape[-1]
        return _Export(run, bins) if isinstance(bins, int) else _Export(run)

    def _session(self) -> Any:
        runtime = import_extra("onnxruntime", "Install it with: pip install 'k2garb[onnx]'")
        kind, _, index = self._device.partition(":")
        providers: list[Any] = ["CPUExecutionProvider"]
        if kind in ("auto", "cuda") and "CUDAExecutionProvider" in runtime.get_available_providers():
            own = torch_device("auto").index if kind == "auto" and local_rank() else None
            providers.insert(0, ("CUDAExecutionProvider", {"device_id": index or own or 0}))
        options = runtime.SessionOptions()
        options.log_severity_level = 4
        if available_cores() < (os.cpu_count() or 1):  # By default it takes all of the machine's.
            options.intra_op_num_threads = available_cores()
        # Threads that spin between calls would take the cores from the features and the search.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        session = runtime.InferenceSession(str(self.path), options, providers)
        if kind not in ("auto", "cpu") and "CUDAExecutionProvider" not in session.get_providers():
            cause = f"onnxruntime cannot use the device {self._device!r}"
            raise K2garbError(cause, remedy="Use --device cpu, or install onnxruntime-gpu")
        return session


class TorchScriptModel(IcefallModel):
    """A scripted Zipformer or Conformer. The file is a program, so it runs only if it is ``trusted``."""

    def __init__(self, *arguments: Any, trusted: bool = False, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._trusted = trusted

    def _open(self) -> _Export:
        import torch

        if not has_torchscript():
            raise K2garbError(
                f"torch {torch.__version__} cannot run TorchScript models",
                self._place,
                "Give the ONNX export, from icefall's export-onnx-ctc.py, or install torch 2.9",
            )
        if not self._trusted:
            raise K2garbError(
                "A TorchScript model is a program, which can read and write your files",
                self._place,
                f"If you trust it, give the model as {TRUSTED}{self.path}; or give its ONNX export",
            )
        device = torch_device(self._device)
        module = torch.jit.load(str(self.path), map_location=device).eval()

        def run(features: Array) -> Any:
            inputs, lengths = torch.from_numpy(features).to(device), torch.tensor([features.shape[1]], device=device)
            # The optimiser would recompile for each of the first lengths that it meets.
            with torch.no_grad(), torch.jit.optimized_execution(False):
                if "ctc_output" in dict(module.named_children()):  # Zipformer
                    encoded, lengths = module.encoder(inputs, lengths)
                    return module.ctc_output(encoded)[0, : int(lengths)]
                # A Conformer takes lengths, or supervisions that only mask the padding.
                kinds = [str(argument.type) for argument in module.forward.schema.arguments[2:3]]
                output = module(inputs, *(lengths if kind == "Tensor" else None for kind in kinds))
                return (output[0] if isinstance(output, tuple) else output)[0]

        return _Export(run)


def has_torchscript() -> bool:
    """Whether the installed torch can load TorchScript. Recent releases cannot."""
    import torch

    return hasattr(getattr(torch, "jit", None), "load")


def _checksum(path: Path) -> int:
    """Cover the weights too, where ONNX keeps them in a file of their own."""
    checksum = 0
    for file in (path, *filter(Path.exists, (Path(f"{path}.data"), Path(f"{path}_data")))):
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                checksum = zlib.crc32(block, checksum)
    return checksum
