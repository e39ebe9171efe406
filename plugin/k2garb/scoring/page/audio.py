"""Utterances' audio as data URLs. A Lhotse source that is a command or a URL is never run or fetched."""

import base64
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import soundfile

from k2garb.files import Pathlike
from k2garb.scoring.comparison import Utterance

MOST_SECONDS = 1_800
MOST_CLIP_SECONDS = 120
_SUFFIXES = {f".{name.lower()}" for name in soundfile.available_formats()} | {".sph", ".opus"}
_BLOCK = 65_536  # libsndfile's Vorbis encoder overflows the stack on a long write.


def clips(utterances: Iterable[Utterance], folder: Pathlike | None) -> tuple[dict[int, str], int]:
    """Return audio by utterance index, until there are ``MOST_SECONDS``, and how many were left out.

    An utterance's audio is the file in ``folder`` that is named for its recording or its id, or else the
    file that its cut names.
    """
    files = {} if folder is None else {p.stem: p for p in Path(folder).rglob("*") if p.suffix.lower() in _SUFFIXES}
    found = {}
    seconds, left_out = 0.0, 0
    for utterance in utterances:
        path, start, duration = _locate(utterance, files)
        if path is None:
            continue
        try:
            if seconds < MOST_SECONDS and path.is_file():
                found[utterance.index], length = _encode(path, start, duration)
                seconds += length
        except (soundfile.SoundFileError, OSError, ValueError, OverflowError):
            pass
        left_out += utterance.index not in found
    return found, left_out


def _locate(utterance: Utterance, files: dict[str, Path]) -> tuple[Path | None, float, float | None]:
    labels = utterance.labels
    recording = labels.get("recording") or {}
    path = files.get(str(recording.get("id", labels.get("recording_id"))))
    if path is None and utterance.id in files:
        return files[utterance.id], 0.0, None
    return path or _local_file(recording.get("sources")), labels.get("start") or 0.0, labels.get("duration")


def _local_file(sources: Any) -> Path | None:
    match sources:
        case [{"type": "file", "source": str(path)}, *_]:
            return Path(path)
    return None


def _encode(path: Path, start: float, duration: float | None) -> tuple[str, float]:
    with soundfile.SoundFile(path) as audio:
        rate = audio.samplerate
        audio.seek(round(start * rate))
        frames = round(min(duration or MOST_CLIP_SECONDS, MOST_CLIP_SECONDS) * rate)
        samples = audio.read(max(frames, 0), "float32", always_2d=True).mean(axis=1)
    packed = io.BytesIO()
    with soundfile.SoundFile(packed, "w", rate, 1, "VORBIS", format="OGG", compression_level=1.0) as out:
        for at in range(0, len(samples), _BLOCK):
            out.write(samples[at : at + _BLOCK])
    return "data:audio/ogg;base64," + base64.b64encode(packed.getvalue()).decode(), len(samples) / rate
