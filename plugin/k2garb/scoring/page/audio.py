"""Utterances' audio as data URLs of MP3, which every browser plays.

Only an utterance's own channels are read, and only from local files: a Lhotse source that is a command or a URL is
never run or fetched.
"""

import base64
import io
from collections.abc import Iterable
from pathlib import Path

import soundfile

from k2garb.arrays import Array
from k2garb.audio.cuts import has_audio
from k2garb.audio.files import audio_files, file_ids, read_audio
from k2garb.audio.readers import open_audio
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.inputs.inputs import ManifestCut
from k2garb.manifests.supervisions import channels, plain_cuts
from k2garb.scoring.comparison import Comparison
from k2garb.scoring.records import CUT, SEGMENTS
from k2garb.scoring.transcripts import Record

MOST_SECONDS = 1_800
MOST_CLIP_SECONDS = 120
_RATE = 16_000


def clips(comparison: Comparison, order: Iterable[int], folder: Pathlike | None) -> tuple[dict[int, str], list[str]]:
    """Return audio by utterance index, in this order up to ``MOST_SECONDS``, and notes on what is left out."""
    finder = _Finder(comparison, folder)
    found: dict[int, str] = {}
    errors: list[K2garbError] = []
    seconds, past_limit = 0.0, 0
    for index in filter(finder.has_audio, order):
        if seconds >= MOST_SECONDS:
            past_limit += 1
            continue
        try:
            samples = finder.samples(index)[: MOST_CLIP_SECONDS * _RATE]
        except K2garbError as error:
            errors.append(error)
            continue
        if len(samples):
            found[index] = _data_url(samples)
            seconds += len(samples) / _RATE
    notes = [f"Audio is left out for {past_limit:,}, past {MOST_SECONDS // 60} minutes in all."] if past_limit else []
    if errors:
        example = f"{errors[0].place}: {errors[0].cause}"
        notes.append(f"Audio is left out for {len(errors):,} that cannot be read, such as {example}.")
    if folder is not None and not (found or errors):
        notes.append("No file in the audio folder is named for a recording or an utterance.")
    return found, notes


def audio_inputs(comparison: Comparison, folder: Pathlike | None) -> set[Path]:
    """Return the audio files in the folder, and the files that either side's cuts name."""
    records = [*(comparison.ref.records or ()), *(comparison.hyp.records or ())]
    cuts = [part[CUT] for record in records for part in record.get(SEGMENTS, [record]) if CUT in part]
    recordings = [plain.get("recording") or {} for cut in cuts for plain, _ in plain_cuts(cut)]
    sources = [source for recording in recordings for source in recording.get("sources") or ()]
    named = {Path(str(source.get("source"))) for source in sources if source.get("type") == "file"}
    return named.union(audio_files(folder) if folder is not None else ())


class _Finder:
    """An utterance's audio is the file in the folder that is named for its recording or for it, or else its cut's."""

    def __init__(self, comparison: Comparison, folder: Pathlike | None) -> None:
        self.ref = comparison.ref
        self.files: dict[str, list[Path]] = {}
        for path, name in file_ids(audio_files(folder) if folder is not None else ()).items():
            for each in {name, path.stem}:
                self.files.setdefault(each, []).append(path)
        named = {record.get("channel") for record in self.ref.records or () if isinstance(record.get("channel"), str)}
        self.first_nist_channel = 0 if "0" in named else 1

    def has_audio(self, index: int) -> bool:
        record = self.ref.record(index)
        in_folder = _recording_id(record) in self.files or self.ref.ids[index] in self.files
        return in_folder or (CUT in record and has_audio(record[CUT]))

    def samples(self, index: int) -> Array:
        record, name = self.ref.record(index), self.ref.ids[index]
        if (recording := _recording_id(record)) in self.files and "tracks" not in record:
            duration = min(record["duration"], MOST_CLIP_SECONDS) if record.get("duration") else None
            path, start = self._file(recording), record.get("start") or 0.0
            return read_audio(path, _RATE, self._channels(record, path), start, duration)[0]
        if name in self.files:
            with open_audio(path := self._file(name)) as reader:
                is_mono = reader.channels == 1
            return read_audio(path, _RATE, None if is_mono else self._channels(record, path))[0]
        if CUT not in record:
            raise K2garbError("It has no file of its own", Place(name))
        return ManifestCut(name, record[CUT]).samples(_RATE)

    def _file(self, name: str) -> Path:
        if len(self.files[name]) > 1:
            raise K2garbError("Several files in the folder have this name", Place(name))
        return self.files[name][0]

    def _channels(self, record: Record, path: Path) -> list[int] | None:
        """Return the channels that a reference is on, counted from 0, or None if it does not say."""
        parts = record.get(SEGMENTS, [record])
        if any(part.get("channel") is None for part in parts):
            return None
        if self.ref.format == "json":
            return sorted({channel for part in parts for channel in channels(part)})
        return sorted({self._nist_channel(part["channel"], path) for part in parts})

    def _nist_channel(self, name: str, path: Path) -> int:
        """NIST's formats call the first channel A or 1, and files written from Lhotse's manifests 0."""
        if name.isdecimal():
            return int(name) - self.first_nist_channel
        if len(name) == 1:
            return ord(name.upper()) - ord("A")
        with open_audio(path) as reader:
            if reader.channels > 1:
                raise K2garbError(f"It has no channel {name!r}")
        return 0


def _recording_id(record: Record) -> str:
    return str((record.get("recording") or {}).get("id", record.get("recording_id")))


def _data_url(samples: Array) -> str:
    packed = io.BytesIO()
    soundfile.write(packed, samples.clip(-1, 1), _RATE, format="MP3", bitrate_mode="VARIABLE", compression_level=0.8)
    return "data:audio/mpeg;base64," + base64.b64encode(packed.getvalue()).decode()
