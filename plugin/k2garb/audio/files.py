"""Audio files: finding and naming them, their samples, and their lines of a Lhotse manifest."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from k2garb.arrays import Array
from k2garb.audio.readers import AudioReader, holds_audio, open_audio
from k2garb.audio.samples import MAX_DURATION, mono_samples, too_long
from k2garb.errors import K2garbError
from k2garb.files import Pathlike
from k2garb.manifests.jsonl import Entry
from k2garb.result import Seconds

if TYPE_CHECKING:
    from lhotse import MonoCut

_SUFFIXES = (
    "3g2 3ga 3gp 3gpp aac ac3 aif aifc aiff amr ape asf au avi awb bwf caf flac flv g722 gsm m4a m4b m4v mka mkv mov "
    "mp2 mp3 mp4 mpeg mpg mpga nist oga ogg ogv opus rf64 shn sln snd sph spx voc vox w64 wav wave weba webm wma wmv "
    "wv wv1 wv2"
)
AUDIO_SUFFIXES = frozenset(f".{suffix}" for suffix in _SUFFIXES.split())
_TELLS_NOTHING = re.compile(r"|\.[\d_-]+|\.(?:m2?)?ts")  # No extension, a number, or MPEG-TS, which TypeScript shares.

_MAY_LACK: Seconds = 0.5  # How much shorter than its manifest says a file may be, as in Lhotse.


def audio_files(folder: Pathlike, suffixes: frozenset[str] = AUDIO_SUFFIXES) -> list[Path]:
    """Return the audio files under a folder and the folders that it links to, sorted, without hidden files.

    A folder that cannot be listed is among them, so that it is reported and not skipped.
    """
    found: list[Path] = []
    visited = {os.path.realpath(folder)}
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append, followlinks=True):
        found += [Path(parent, name) for name in names if name[0] != "." and _is_audio(Path(parent, name), suffixes)]
        for name in sorted(folders, key=lambda name: (os.path.islink(Path(parent, name)), name)):
            if (real := os.path.realpath(Path(parent, name))) in visited:
                folders.remove(name)
            visited.add(real)
        folders.sort()
    return sorted([*found, *(Path(error.filename) for error in errors)])


def _is_audio(path: Path, suffixes: frozenset[str]) -> bool:
    suffix = path.suffix.lower()
    return suffix in suffixes or (bool(_TELLS_NOTHING.fullmatch(suffix)) and holds_audio(path))


def file_ids(paths: Iterable[Path]) -> dict[Path, str]:
    """Name each file by its stem, with as many of its folders as it takes to tell them all apart.

    Files that differ only in their extension keep it.

    >>> list(file_ids(map(Path, ["/data/ann/1.wav", "/data/bob/1.wav", "/data/2.wav", "/data/2.mp3"])).values())
    ['ann-1', 'bob-1', 'data-2.wav', 'data-2.mp3']
    """
    files = list(dict.fromkeys(paths))
    stems = [(*path.parent.parts[bool(path.anchor) :], path.stem) for path in files]
    shared = Counter(stems)
    parts = [(*stem[:-1], path.name) if shared[stem] > 1 else stem for path, stem in zip(files, stems, strict=True)]
    for depth in range(1, max(map(len, parts), default=0) + 1):
        ids = ["-".join(each[-depth:]) for each in parts]
        if len(set(ids)) == len(ids) and len({stem[-depth:] for stem in shared}) == len(shared):
            return dict(zip(files, ids, strict=True))
    return {path: f"{path.stem}-{number}" for number, path in enumerate(files, 1)}


def read_audio(
    path: Pathlike,
    sampling_rate: int | None = None,
    channels: Sequence[int] | None = None,
    start: Seconds = 0.0,
    duration: Seconds | None = None,
) -> tuple[Array, int]:
    """Return a file's samples, mixed down, and their rate.

    :param sampling_rate: by default, the file's own.
    :param channels: those to mix, counted from 0; by default, all.
    """
    with open_audio(Path(path)) as reader:
        if channels and not 0 <= min(channels) <= max(channels) < reader.channels:
            raise K2garbError(f"The audio has no channel {max(channels)}", remedy="Count channels from 0")
        blocks = blocks_between(reader, start, duration)
        chosen = (block[:, list(channels)] for block in blocks) if channels else blocks
        rate = sampling_rate or reader.sampling_rate
        return mono_samples(chosen, reader.sampling_rate, rate), rate


def is_local_file(source: Entry) -> bool:
    """Tell whether a recording's source is a file, and no command or URL in a file's guise."""
    return source["type"] == "file" and not source["source"].startswith("pipe:") and "://" not in source["source"]


def file_recording(path: Path) -> Entry:
    """Return an audio file's line of a recording manifest."""
    with open_audio(path) as reader:
        length = sum(map(len, reader.blocks())) if reader.length is None else reader.length
    channels = list(range(reader.channels))
    return {
        "id": path.stem,
        "sources": [{"type": "file", "channels": channels, "source": str(path.absolute())}],
        "sampling_rate": reader.sampling_rate,
        "num_samples": length,
        "duration": length / reader.sampling_rate,
        "channel_ids": channels,
    }


def labelled_cut(path: Path, text: str | None = None, speaker: str | None = None, **custom: Any) -> "MonoCut":
    """Return a whole file as a cut named after it, with one supervision whose ``custom`` holds the labels."""
    from lhotse import Recording, SupervisionSegment

    cut = Recording.from_file(path.resolve()).to_cut()
    cut.supervisions = [
        SupervisionSegment(
            cut.id, cut.id, 0.0, cut.duration, cut.channel, text=text, speaker=speaker, custom=custom or None
        )
    ]
    return cut


def blocks_between(reader: AudioReader, start: Seconds, duration: Seconds | None) -> Iterator[Array]:
    """Yield a stretch of a file as ``(samples, channels)`` blocks. With no ``duration`` it goes on to the end."""
    rate = reader.sampling_rate
    if start < 0 or (duration or 0) < 0:
        raise K2garbError("The start or the duration is negative", remedy="Correct the manifest")
    if ((reader.length or 0) / rate - start if duration is None else duration) > MAX_DURATION:
        raise too_long()
    remaining = round((MAX_DURATION if duration is None else duration) * rate)
    wanted = remaining
    for block in reader.blocks(round(min(start, 1e9) * rate)):
        if duration is None and len(block) > remaining:
            raise too_long()
        yield block[:remaining]
        remaining -= len(block)
        if duration is not None and remaining <= 0:
            return
    if duration and (remaining == wanted or remaining > _MAY_LACK * rate):
        raise K2garbError(f"The audio ends before {start + duration:g} s", remedy="Make its manifest again")
