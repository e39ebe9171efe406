"""The kinds of input, each able to give its log-probs for a model."""

import os
import re
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array, to_numpy
from k2garb.audio.samples import array_samples, cut_samples, file_cut
from k2garb.corpus.dialogue import context
from k2garb.errors import K2garbError, Place
from k2garb.gestures import Gesture
from k2garb.inputs.posteriors import load_posteriors
from k2garb.manifests.jsonl import Entry

_MAX_CHANNELS = 16
_ACTIVE = re.compile(r"pipe:|\w+://")
NPZ_ERRORS = (OSError, EOFError, ValueError, zipfile.BadZipFile)


@dataclass
class Input(ABC):
    """One utterance. Nothing is read until it is asked for, so a bad one spoils only its own result."""

    id: str

    def stored(self, model: AcousticModel) -> Any:
        """Return the log-probs if they are at hand, else None."""
        return None

    @abstractmethod
    def samples(self, sampling_rate: int) -> Array:
        """Return the mono audio."""

    def entry(self) -> Entry:
        """Return its line of a cut manifest."""
        raise K2garbError("This is no recording", remedy="Give audio files or a cut manifest")

    def context(self) -> tuple[str | None, list[Gesture]]:
        """Return its own dialogue state and gestures."""
        return None, []

    def location(self) -> dict[str, Any]:
        """Return what is known, without reading any audio, of its ``recording_id``, ``offset`` and ``channel``."""
        return {}


@dataclass
class AudioFile(Input):
    path: Path

    def samples(self, sampling_rate: int) -> Array:
        return cut_samples(file_cut(self.path), sampling_rate, Place(str(self.path)))

    def entry(self) -> Entry:
        return dict(file_cut(self.path).to_dict())


@dataclass
class ManifestCut(Input):
    """A line of a cut manifest. Unless it is ``trusted``, it may name only local files."""

    line: Entry
    trusted: bool = False

    def _cut(self) -> Any:
        from lhotse.cut.set import deserialize_cut

        self._check()
        try:
            return deserialize_cut(deepcopy(self.line))
        except Exception as error:  # Lhotse checks with assertions and constructors.
            raise K2garbError(f"This is not a Lhotse cut: {error}", Place(self.id), "Give a cut manifest") from error

    def stored(self, model: AcousticModel) -> Any:
        self._check()
        return load_posteriors(self.line, model)

    def samples(self, sampling_rate: int) -> Array:
        return cut_samples(self._cut(), sampling_rate, Place(self.id))

    def entry(self) -> Entry:
        # What a Shar folder holds in memory cannot go into a manifest.
        return _on_disk(self.line) | {"custom": _on_disk(self.line.get("custom") or {})}

    def context(self) -> tuple[str | None, list[Gesture]]:
        return context(self.line)

    def location(self) -> dict[str, Any]:
        return {
            "recording_id": (self.line.get("recording") or {}).get("id"),
            "offset": self.line.get("start", 0.0),
            "channel": self.line.get("channel", 0),
        }

    def _check(self) -> None:
        if not self.trusted and _is_active(self.line):
            cause = "The cut would run a command or fetch a URL"
            raise K2garbError(cause, Place(self.id), "Pass --trust-manifest if you trust it")


@dataclass
class LhotseCut(Input):
    """A cut object, which its caller answers for."""

    cut: Any

    def stored(self, model: AcousticModel) -> Any:
        return load_posteriors(self.cut.to_dict(), model) if getattr(self.cut, "custom", None) else None

    def samples(self, sampling_rate: int) -> Array:
        return cut_samples(self.cut, sampling_rate, Place(self.id))

    def context(self) -> tuple[str | None, list[Gesture]]:
        return context(self.cut.to_dict())


@dataclass
class InMemory(Input):
    """An array or tensor: audio if it has one axis, or a channel axis, and otherwise log-probs."""

    data: Any
    sampling_rate: int | None = None

    def stored(self, model: AcousticModel) -> Any:
        shape = self.data.shape
        is_audio = len(shape) == 1 or (
            len(shape) == 2
            and shape[1] != len(model.tokens)
            and min(shape) <= _MAX_CHANNELS
            and max(shape) > len(model.tokens)
        )
        return None if is_audio else self.data

    def samples(self, sampling_rate: int) -> Array:
        return array_samples(to_numpy(self.data), self.sampling_rate or sampling_rate, sampling_rate)


@dataclass
class StoredArray(Input):
    """A member of an ``.npz`` file."""

    path: Path

    def stored(self, model: AcousticModel) -> Any:
        try:
            return np.asarray(open_archive(self.path)[self.id])
        except NPZ_ERRORS as error:
            raise K2garbError(f"Cannot read the array: {error}", Place(str(self.path)), "Save it again") from error

    def samples(self, sampling_rate: int) -> Array:
        raise K2garbError("An .npz file holds no audio", Place(str(self.path)), "Give audio files or cuts")


def as_input(item: Any, index: int, sampling_rate: int | None = None, id: str | None = None) -> Input:
    """Wrap an audio file's path, a cut, an array or a tensor. Its id is ``id``, its own, or ``index``."""
    if isinstance(item, Input):
        return item
    if isinstance(item, str | os.PathLike):
        return AudioFile(id or Path(item).stem, Path(item))
    if hasattr(item, "load_audio"):
        return LhotseCut(id or item.id, item.to_cut() if hasattr(item, "to_cut") else item)
    if hasattr(item, "shape"):
        return InMemory(id or str(index), item, sampling_rate)
    raise K2garbError(f"Cannot recognise a {type(item).__name__}", remedy="Give a path, a cut or an array")


@dataclass
class Unreadable(Input):
    """Stands for a file whose utterances cannot be listed."""

    error: K2garbError

    def samples(self, sampling_rate: int) -> Array:
        raise self.error


def open_archive(path: Path) -> Any:
    """Return an ``.npz`` file's arrays by name. The last few files stay open."""
    return _open_archive(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _open_archive(path: Path, modified: int) -> Any:
    return np.lib.npyio.NpzFile(os.fspath(path))  # type: ignore[arg-type]


def _on_disk(fields: Entry) -> Entry:
    return {name: value for name, value in fields.items() if not any(isinstance(v, bytes) for v in _leaves(value))}


def _leaves(node: Any) -> Iterator[Any]:
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from _leaves(child)
    else:
        yield node


def _is_active(node: Any) -> bool:
    if isinstance(node, list):
        return any(map(_is_active, node))
    if not isinstance(node, dict):
        return False
    if "source" in node and node.get("type") in ("command", "url"):
        return True
    places = (node.get(key) for key in ("source", "storage_path", "storage_key"))
    return any(isinstance(p, str) and _ACTIVE.match(p) for p in places) or any(map(_is_active, node.values()))
