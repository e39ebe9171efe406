"""The kinds of input, each able to give its stored log-probs or its samples."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from k2garb.acoustic import AcousticModel
from k2garb.acoustic.frontend.prepared import Matrix
from k2garb.arrays import Array, to_numpy
from k2garb.audio.cuts import cut_samples, recording_cut
from k2garb.audio.files import file_recording, read_audio
from k2garb.audio.samples import MAX_CHANNELS, array_samples
from k2garb.corpus.dialogue import context
from k2garb.errors import K2garbError, Place
from k2garb.gestures import Gesture
from k2garb.inputs.posteriors import load_posteriors
from k2garb.inputs.trust import check_local
from k2garb.manifests.jsonl import Entry
from k2garb.manifests.supervisions import check_entry, plain_cuts, supervised_channels
from k2garb.result import Seconds

if TYPE_CHECKING:
    from lhotse import Recording
    from lhotse.cut import Cut

Recognizable: TypeAlias = "Input | str | os.PathLike[str] | Cut | Recording | Matrix"

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)


class Location(TypedDict, total=False):
    """Where an input lies in a recording."""

    recording_id: str | None
    offset: Seconds
    channel: int | list[int]


@dataclass
class Input(ABC):
    """One utterance. Nothing is read until it is asked for, so a bad one spoils only its own result."""

    id: str

    def stored(self, model: AcousticModel) -> "Matrix | None":
        """Return the log-probs if they are at hand."""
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

    def location(self) -> Location:
        """Return what is known of its place without reading any audio."""
        return {}

    def named_files(self) -> list[str]:
        """Return the audio files and arrays that its manifest names."""
        return []


@dataclass
class AudioFile(Input):
    path: Path

    def samples(self, sampling_rate: int) -> Array:
        return read_audio(self.path, sampling_rate)[0]

    def entry(self) -> Entry:
        return recording_cut({**file_recording(self.path), "id": self.id})


@dataclass
class ManifestCut(Input):
    """A cut of any type, as its line of a manifest. Unless it is ``trusted``, it may name only local files."""

    line: Entry
    trusted: bool = False

    def stored(self, model: AcousticModel) -> Array | None:
        with self._checked():
            return load_posteriors(self.line, model)

    def samples(self, sampling_rate: int) -> Array:
        with self._checked():
            return cut_samples(self.line, sampling_rate)

    def entry(self) -> Entry:
        with self._checked():
            return {**self.line, "id": self.id}

    def context(self) -> tuple[str | None, list[Gesture]]:
        return context(self.line)

    def location(self) -> Location:
        with suppress(K2garbError), self._checked():
            channels = supervised_channels(self.line)
            return {
                "recording_id": (self.line.get("recording") or {}).get("id"),
                "offset": self.line.get("start") or 0.0,
                "channel": channels if len(channels) > 1 else channels[0],
            }
        return {}

    def named_files(self) -> list[str]:
        with suppress(*_MALFORMED):
            sources = (
                each for cut, _ in plain_cuts(self.line) for each in (cut.get("recording") or {}).get("sources", ())
            )
            files = [str(source["source"]) for source in sources if source["type"] == "file"]
            if stored := (self.line.get("custom") or {}).get("posteriors"):
                files.append(os.path.join(stored["array"]["storage_path"], str(stored["array"]["storage_key"])))
            return files
        return []

    @contextmanager
    def _checked(self) -> Iterator[None]:
        place = Place(self.id)
        check_entry(self.line, place)
        if not self.trusted:
            check_local(self.line, place)
        try:
            yield
        except _MALFORMED as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong type"
            raise K2garbError(f"This is not a Lhotse cut: {cause}", place, "Correct the manifest") from error


@dataclass
class InMemory(Input):
    """An array or tensor of samples or of log-probs."""

    data: Matrix
    sampling_rate: int | None = None

    def stored(self, model: AcousticModel) -> "Matrix | None":
        return None if is_audio(self.data, model.columns) else self.data

    def samples(self, sampling_rate: int) -> Array:
        return array_samples(to_numpy(self.data), self.sampling_rate or sampling_rate, sampling_rate)


@dataclass
class Unreadable(Input):
    """Stands for a file, or a line of one, whose utterances cannot be listed."""

    error: K2garbError

    def samples(self, sampling_rate: int) -> Array:
        raise self.error


def is_audio(data: Matrix, columns: int) -> bool:
    """Tell samples from the log-probs of a model with so many columns.

    Samples have one axis, or two of which one is short enough to be channels. Such a matrix is still log-probs if it
    has the model's width, or if its values are negative and reach below full scale.
    """
    shape = tuple(data.shape)
    if len(shape) != 2:
        return len(shape) == 1
    if shape[1] == columns or min(shape) > MAX_CHANNELS:
        return False
    is_pcm = "int" in str(data.dtype)
    return is_pcm or 0 in shape or not (float(data.max()) <= 0 and float(data.min()) < -1)


def as_input(item: Recognizable, index: int, sampling_rate: int | None = None, id: str | None = None) -> Input:
    """Wrap an audio file's path, a cut, a recording, an array or a tensor. Its id is ``id``, its own, or ``index``."""
    if isinstance(item, Input):
        return item
    if isinstance(item, str | os.PathLike):
        return AudioFile(id or Path(item).stem, Path(item))
    if hasattr(item, "shape"):
        return InMemory(id or str(index), item, sampling_rate)
    if hasattr(item, "load_audio"):  # Its caller answers for what it names.
        cut: Cut = item.to_cut() if hasattr(item, "to_cut") else item
        return ManifestCut(id or cut.id, cut.to_dict(), trusted=True)
    raise K2garbError(f"Cannot recognise a {type(item).__name__}", remedy="Give a path, a cut or an array")
