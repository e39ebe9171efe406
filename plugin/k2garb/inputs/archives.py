"""Log-probs in NumPy's ``.npz`` files."""

import os
import zipfile
import zlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array
from k2garb.errors import K2garbError, Place
from k2garb.files import file_stamp
from k2garb.inputs.inputs import Input, Unreadable

_ERRORS = (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile, zlib.error)


@dataclass
class StoredArray(Input):
    """The member ``key`` of an ``.npz`` file."""

    path: Path
    key: str

    def stored(self, model: AcousticModel) -> Array:
        try:
            return np.asarray(_open(self.path, file_stamp(self.path), os.getpid())[self.key])
        except _ERRORS as error:
            raise K2garbError(f"Cannot read the array: {error}", Place(str(self.path)), "Save it again") from error

    def samples(self, sampling_rate: int) -> Array:
        raise K2garbError("An .npz file holds no audio", Place(str(self.path)), "Give audio files or cuts")


def archive_inputs(path: Path) -> list[Input]:
    """Return an input for each array, or one that says why there is none."""
    try:
        keys = _open(path, file_stamp(path), os.getpid()).files
        cause = "The archive has no arrays"
    except _ERRORS as error:
        keys, cause = [], f"Cannot read the archive: {error}"
    if not keys:
        return [Unreadable(path.stem, K2garbError(cause, Place(str(path)), "Save it with numpy.savez"))]
    return [StoredArray(key, path, key) for key in keys]


@lru_cache(maxsize=4)
def _open(path: Path, stamp: str | None, process: int) -> NpzFile:
    """The last few files stay open. A forked process opens its own, or it would share their positions."""
    return NpzFile(os.fspath(path))  # type: ignore[arg-type]
