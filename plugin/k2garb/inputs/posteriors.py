"""Log-probs stored on a Lhotse cut: a ``TemporalArray`` in the custom field ``posteriors``."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.files import atomic_path
from k2garb.manifests.jsonl import Entry

FORMAT_VERSION = 1


def store_posteriors(entry: Entry, log_probs: Array, model: AcousticModel, folder: Path) -> Entry:
    """Write the array under ``folder``, and return a copy of the cut's manifest entry that points to it.

    The file is named after its content, so another run into the folder never changes an earlier manifest's data.
    """
    log_probs = np.ascontiguousarray(log_probs, np.float32)
    digest = hashlib.sha256(log_probs.tobytes() + str(log_probs.shape).encode()).hexdigest()
    key = f"{digest[:2]}/{digest[2:32]}.npy"
    with atomic_path(folder / key) as scratch:
        np.save(scratch, log_probs)
    array = {
        "storage_type": "numpy_files",
        "storage_path": str(folder.resolve()),
        "storage_key": key,
        "shape": list(log_probs.shape),
    }
    stored = {
        "array": array,
        "temporal_dim": 0,
        "frame_shift": model.frame_shift,
        "start": entry.get("start", 0),
    }
    custom = {"posteriors": stored, "posteriors_model": model.name, "posteriors_version": FORMAT_VERSION}
    return {**entry, "custom": {**(entry.get("custom") or {}), **custom}}


def load_posteriors(entry: Entry, model: AcousticModel) -> Any:
    """Return the part of the stored array that the cut covers, or None unless it is this model's.

    An array counts as a model's if their names agree, if the model has no name, or if the array has none and
    there is no audio. Plain ``.npy`` storage is read without Lhotse.
    """
    custom = entry.get("custom") or {}
    stored, owner = custom.get("posteriors"), custom.get("posteriors_model")
    if stored is None or not (model.name in (None, owner) or (owner is None and "recording" not in entry)):
        return None
    if custom.get("posteriors_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise K2garbError("The posteriors are in a later format", Place(entry["id"]), "Upgrade k2garb")
    try:
        array, shift = stored["array"], stored["frame_shift"]
        if array["storage_type"] == "numpy_files":
            whole = np.load(Path(array["storage_path"], array["storage_key"]), mmap_mode="r")
        else:
            from lhotse.array import Array as StoredArray

            whole = StoredArray.from_dict(array).load()
        first = round((entry["start"] - stored["start"]) / shift)
        if first < 0:
            return None
        # A model's last frame may lie partly past the end of the audio.
        return np.array(whole[first : first + int(entry["duration"] / shift) + 1])
    except (OSError, EOFError, ValueError, KeyError, TypeError, ArithmeticError) as error:
        cause = f"Cannot read the stored posteriors: {error}"
        raise K2garbError(cause, Place(entry["id"]), "Run k2garb posteriors again") from error
