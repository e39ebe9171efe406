"""The audio files that a table names, as Lhotse recordings. Lhotse cannot read headerless PCM, so that is converted."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np

from k2garb.audio.files import AUDIO_SUFFIXES, audio_files, file_recording
from k2garb.errors import K2garbError, Place
from k2garb.files import atomic_path
from k2garb.manifests.jsonl import Entry

RAW_SUFFIXES = frozenset((".raw", ".pcm", ".sdf", ".s16", ".s16le", ".sw"))
RAW_RATE = 16_000
HEADERLESS = "headerless"
"""The source type of a recording that :func:`converted` has yet to be given."""

_HEADERS = (b"RIFF", b"RF64", b"fLaC", b"OggS", b"NIST", b"FORM", b".snd")
_BLOCK = 1 << 20


class AudioFolder:
    """Finds files by their path from a folder or, if they are named with no extension, anywhere under it."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def find(self, name: str) -> Path:
        path = Path(os.path.abspath(self.folder / name.replace("\\", "/")))
        if os.path.isfile(path):
            return path
        if path.suffix.lower() not in AUDIO_SUFFIXES | RAW_SUFFIXES:
            found = self._by_stem.get(path.name, [])
            found = [file for file in found if file.parent == path.parent] or found
            if len(found) > 1:
                raise K2garbError(f"Both {found[0]} and {found[1]} are called {name}", remedy="Give the whole path")
            if found:
                return found[0]
        raise K2garbError(f"There is no audio file {path}", remedy="Correct its name, or give --audio-dir")

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for path in audio_files(os.path.abspath(self.folder), AUDIO_SUFFIXES | RAW_SUFFIXES):
            if not path.name.endswith(".pcm.flac"):
                found.setdefault(path.stem, []).append(path)
        return found


def recording_entry(path: Path, id: str, raw_rate: int) -> Entry:
    """Return a file's line of a recording manifest."""
    if path.suffix.lower() not in RAW_SUFFIXES or _has_header(path):
        return {**file_recording(path), "id": id}
    samples, odd = divmod(path.stat().st_size, 2)
    if odd:
        raise K2garbError("The file has an odd size, so it is not 16-bit PCM", Place(str(path)), "Convert it to WAV")
    head = np.fromfile(path, "<i2", min(samples, _BLOCK))
    if 4 * _roughness(head.byteswap()) < _roughness(head) > 5000 * len(head):
        raise K2garbError("The PCM is big-endian", Place(str(path)), "Convert it to WAV, or to little-endian")
    sources = [{"type": HEADERLESS, "channels": [0], "source": str(path)}]
    sizes = {"sampling_rate": raw_rate, "num_samples": samples, "duration": samples / raw_rate}
    return {"id": id, "sources": sources, **sizes, "channel_ids": [0]}


def converted(recording: Entry, folder: Path) -> Entry:
    """Return a recording that Lhotse can load. Headerless PCM is copied to FLAC in ``folder``, sample for sample."""
    if recording["sources"][0]["type"] != HEADERLESS:
        return recording
    import soundfile

    target = folder.absolute() / f"{recording['id']}.pcm.flac"
    with (
        open(recording["sources"][0]["source"], "rb") as source,
        atomic_path(target) as scratch,
        soundfile.SoundFile(scratch, "w", recording["sampling_rate"], 1, "PCM_16") as out,
    ):
        while block := source.read(_BLOCK):
            out.write(np.frombuffer(block, "<i2").astype(np.int16))
    return {**recording, "sources": [{"type": "file", "channels": [0], "source": str(target)}]}


def _has_header(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _HEADERS


def _roughness(samples: np.ndarray) -> float:
    return float(np.abs(np.diff(samples.astype(np.int32))).sum())
