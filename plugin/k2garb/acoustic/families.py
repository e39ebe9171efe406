"""From a model's name to its family."""

import re
from pathlib import Path

from k2garb.acoustic.huggingface import HuggingFaceModel
from k2garb.acoustic.icefall import TRUSTED, OnnxModel, TorchScriptModel
from k2garb.acoustic.icefall_files import find_network, find_tokens
from k2garb.acoustic.languages import DEFAULT_MODEL
from k2garb.acoustic.model import AcousticModel
from k2garb.acoustic.torchaudio import PREFIX, TorchaudioModel
from k2garb.acoustic.transducer.icefall import OnnxTransducer, find_encoder
from k2garb.acoustic.transducer.parakeet import MODEL_TYPES, ParakeetTransducer
from k2garb.errors import K2garbError, Place
from k2garb.hub import Checkpoint, read_json, split_adapter
from k2garb.plugins import find_plugin, plugin_names
from k2garb.tokens.tokens import Tokens

GROUP = "k2garb.models"

_BUNDLE = re.compile(r"(WAV2VEC2|HUBERT|VOXPOPULI)_ASR_\w+")
_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(?<!\.onnx)(?<!\.pt)")


def load_model(name: str | None = None, device: str = "auto", exact: bool = False) -> AcousticModel:
    """Return a model whose weights are loaded when it first gets audio.

    :param name: a Hugging Face name or folder, with ``:`` and a language for one of its adapters;
        an icefall export or its folder, after ``trusted:`` if it is
        TorchScript; ``torchaudio:`` and a bundle; or a name in the entry-point group ``k2garb.models``.
    :param device: a torch device, or ``auto`` for a GPU if there is one.
    :param exact: run the network in float32 on the audio as it is, with no front end. A registered model ignores this.
    """
    trusted = bool(name and name.startswith(TRUSTED))
    name = name.removeprefix(TRUSTED) if name else DEFAULT_MODEL
    path = Path(name).expanduser()
    if path.exists():
        return _from_path(path, device, trusted, exact)
    if name.startswith(PREFIX) or _BUNDLE.fullmatch(name):
        return TorchaudioModel(name.removeprefix(PREFIX), device, exact)
    if "/" not in name and name in plugin_names(GROUP, {}):
        return _from_plugin(name, device)
    source, _ = split_adapter(name)
    if not (_HUB_NAME.fullmatch(source) or Path(source).is_dir()):
        raise K2garbError("There is no such model file or folder", Place(name), "Check its name")
    return _from_checkpoint(name, device, exact)


def _from_checkpoint(name: str, device: str, exact: bool) -> AcousticModel:
    checkpoint = Checkpoint.find(name)
    config = checkpoint.config
    if config.get("model_type") in MODEL_TYPES:
        return ParakeetTransducer(name, device, exact)
    classes = " ".join(config.get("architectures") or ())
    if re.search("RNNT|TDT", classes):
        raise K2garbError(f"The transducer {classes} is not built in", Place(name), "Wrap it in a TransducerModel")
    takes_no_audio = classes and "CTC" not in classes and not checkpoint.feature_config.get("sampling_rate")
    if takes_no_audio or config.get("is_encoder_decoder") or re.search("Generation|CausalLM", classes):
        cause = f"A {config.get('model_type')} model is neither a CTC model nor a transducer"
        raise K2garbError(cause, Place(name), "Give one of those, or pass this model's text to k2garb parse")
    return HuggingFaceModel(name, device, exact)


def _from_path(path: Path, device: str, trusted: bool, exact: bool) -> AcousticModel:
    if path.is_dir() and "vocab_size" in read_json(path / "config.json"):
        return _from_checkpoint(str(path), device, exact)
    if not trusted and (encoder := find_encoder(path)):
        return OnnxTransducer(encoder, Tokens.from_file(find_tokens(encoder)), device, exact=exact)
    network = find_network(path, prefer_script=trusted)
    tokens = Tokens.from_file(find_tokens(network))
    if network.suffix.lower() == ".onnx":
        return OnnxModel(network, tokens, device, exact=exact)
    return TorchScriptModel(network, tokens, device, exact=exact, trusted=trusted)


def _from_plugin(name: str, device: str) -> AcousticModel:
    found = find_plugin(GROUP, name, {})
    model = found(device) if callable(found) and not isinstance(found, AcousticModel) else found
    if not isinstance(model, AcousticModel):
        raise K2garbError(
            f"{name!r} in {GROUP} gives a {type(model).__name__}",
            remedy="Register an AcousticModel, or a function from a device to one",
        )
    return model
