"""Finding an icefall export and its tokens, in the layouts that they are made and published in."""

import zipfile
from pathlib import Path

from k2garb.errors import K2garbError, Place
from k2garb.files import read_bytes

_TRANSDUCER_PARTS = ("encoder", "decoder", "joiner")


def is_torchscript(path: Path) -> bool:
    """Tell a scripted model from a checkpoint or a graph, without loading it."""
    try:
        with zipfile.ZipFile(path) as archive:
            return any(name.endswith("/constants.pkl") for name in archive.namelist())
    except (OSError, zipfile.BadZipFile):
        return False


def find_network(path: Path, prefer_script: bool = False) -> Path:
    """Return the file itself, or a folder's one export: ONNX before TorchScript, and float before int8."""
    place = Place(str(path))
    if path.is_file():
        if path.suffix.lower() == ".onnx" or is_torchscript(path):
            return path
        raise K2garbError(
            "This is not a whole ONNX or TorchScript model",
            place,
            "Export a checkpoint with icefall's export-onnx-ctc.py; give a Hugging Face model by its folder",
        )
    files = sorted(
        file
        for folder in (path, path / "exp")
        for file in folder.glob("*")
        if not file.name.startswith((".", *_TRANSDUCER_PARTS))
    )
    onnx = [file for file in files if file.suffix.lower() == ".onnx"]
    full = [file for file in onnx if "int8" not in file.name and "fp16" not in file.name]
    scripts = [file for file in files if file.suffix == ".pt" and is_torchscript(file)]
    found = (scripts if prefer_script else []) or full or onnx or scripts
    if not found:
        raise K2garbError(
            "The folder holds no CTC model",
            place,
            "Give one with a Hugging Face config.json, or with an icefall CTC export in ONNX or TorchScript",
        )
    if len(found) > 1:
        names = ", ".join(str(file) for file in found)
        raise K2garbError("The folder holds several models", place, f"Give one of them: {names}")
    return found[0]


def find_tokens(network: Path) -> Path:
    """Return the ``tokens.txt`` beside an export, or that of the recipe's one lang directory."""
    folder = network.absolute().parent
    if (folder / "tokens.txt").exists():
        return folder / "tokens.txt"
    remedy = "Copy or link the model's tokens.txt, with its bpe.model or lexicon.txt, into its folder"
    for top in (folder, folder.parent, folder.parent.parent):
        found = sorted(top.glob("data/lang*/tokens.txt"))
        if len(set(map(read_bytes, found))) > 1:
            cause = f"The tokens could be those of {' or '.join(str(file.parent) for file in found)}"
            raise K2garbError(cause, Place(str(network)), remedy)
        if found:
            return found[0]
    raise K2garbError("There is no tokens.txt for this model", Place(str(network)), remedy)
