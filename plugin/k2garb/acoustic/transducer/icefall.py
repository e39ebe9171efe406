"""icefall's transducers, as the three ONNX files that its ``export-onnx.py`` writes."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.acoustic.icefall import OnnxModel
from k2garb.acoustic.network import Network
from k2garb.acoustic.transducer.joint import PredictorJoiner
from k2garb.acoustic.transducer.model import TransducerModel
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.extras import import_extra, summary
from k2garb.hub import file_digest
from k2garb.result import Seconds
from k2garb.tokens.tokens import Tokens

_EXPORT = "Give the encoder, decoder and joiner that icefall's export-onnx.py wrote"
_PARTS = ("encoder", "decoder", "joiner")
_PART_FILE = re.compile(r"(encoder|decoder|joiner)(.*\.onnx)")

_State = tuple[tuple[int, ...], Array]
"""The last few tokens, and the predictor's output for them."""


def find_encoder(path: Path) -> Path | None:
    """Return a transducer's encoder, given one of its files or its folder; None if there is none. Float comes first."""
    if path.is_file():
        part = _PART_FILE.fullmatch(path.name)
        return path.with_name(f"encoder{part[2]}") if part else None
    files = sorted(file for folder in (path, path / "exp") for file in folder.glob("*.onnx"))
    if any(not file.name.startswith((".", *_PARTS)) for file in files):  # A CTC export beside them comes first.
        return None
    encoders = [file for file in files if file.name.startswith("encoder")]
    found = [file for file in encoders if "int8" not in file.name and "fp16" not in file.name] or encoders
    if len(found) > 1:
        names = ", ".join(map(str, found))
        raise K2garbError("The folder holds several models", Place(str(path)), f"Give one of them: {names}")
    return found[0] if found else None


class OnnxTransducer(TransducerModel):
    """It emits at most one token at a frame, as icefall's and sherpa-onnx's searches do.

    :param encoder: the decoder and the joiner lie beside it, with those words for ``encoder`` in their names.
    """

    def __init__(
        self, encoder: Path, tokens: Tokens, device: str = "auto", frame_shift: Seconds = 0.04, exact: bool = False
    ) -> None:
        self._paths = [_part(Path(encoder), part) for part in _PARTS]
        size = _session(self._paths[2]).get_inputs()[0].shape[-1]
        if not isinstance(size, int):
            raise K2garbError("The joiner's input has no fixed size", Place(str(self._paths[2])), _EXPORT)
        self._encoder = _Encoder(self._paths[0], tokens, device, frame_shift, exact)
        self._encoder.size = size
        super().__init__(tokens, frame_shift, self._encoder.name, encoder_size=size, symbols_per_frame=1)
        self.exact = exact

    @property
    def weights_id(self) -> str:
        return " ".join([self._encoder.weights_id, *map(file_digest, self._paths[1:])])

    def load_encoder(self) -> Network:
        return self._encoder.load()

    def load_predictor_joiner(self) -> PredictorJoiner:
        return _StatelessPredictorJoiner(self._paths[1], self._paths[2])


class _Encoder(OnnxModel):
    """It has the inputs and outputs of a CTC export, with other columns."""

    size = 0

    @property
    def columns(self) -> int:
        return self.size


class _StatelessPredictorJoiner:
    def __init__(self, decoder: Path, joiner: Path) -> None:
        self._decoder, self._joiner = _session(decoder), _session(joiner)
        context = self._decoder.get_modelmeta().custom_metadata_map.get("context_size", "")
        if not context.isdecimal() or len(self._decoder.get_inputs()) != 1:
            raise K2garbError("This is not one of icefall's stateless decoders", Place(str(decoder)), _EXPORT)
        self._start = (-1,) * int(context)

    def predict(self, tokens: Sequence[int], states: Sequence[_State | None]) -> Sequence[_State]:
        earlier = [self._start if state is None else state[0] for state in states]
        contexts = [(*context[1:], token) for context, token in zip(earlier, tokens, strict=True)]
        return list(zip(contexts, _run(self._decoder, np.array(contexts, np.int64)), strict=True))

    def join(self, frames: Array, states: Sequence[_State]) -> Array:
        return _run(self._joiner, frames, np.stack([output for _, output in states]))


def _part(encoder: Path, part: str) -> Path:
    """Published int8 models often keep their small decoder in float."""
    path = encoder.with_name(encoder.name.replace("encoder", part, 1))
    for candidate in (path, path.with_name(path.name.replace(".int8", ""))):
        if candidate.is_file():
            return candidate
    raise K2garbError(f"The transducer lacks its {part}, {path.name}", Place(str(encoder.parent)), _EXPORT)


def _session(path: Path) -> Any:
    """These networks are too small to gain from a GPU or from threads."""
    runtime = import_extra("onnxruntime", "Install it with: pip install 'k2garb[onnx]'")
    options = runtime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    try:
        return runtime.InferenceSession(str(path), options, ["CPUExecutionProvider"])
    except Exception as error:  # The runtime has many, with no common base.
        raise K2garbError(f"Cannot run the model: {summary(error, -1)}", Place(str(path)), _EXPORT) from error


def _run(session: Any, *values: Array) -> Array:
    feed = {each.name: value for each, value in zip(session.get_inputs(), values, strict=True)}
    return np.asarray(session.run(None, feed)[0])
