"""Reading one audio file in blocks: with libsndfile where it reads the whole file, and otherwise with FFmpeg."""

import os
import re
import struct
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING

import numpy as np

from k2garb.arrays import Array
from k2garb.audio.samples import BLOCK
from k2garb.errors import K2garbError, Place

if TYPE_CHECKING:
    from soundfile import SoundFile

# libsndfile reads a file that was cut short as if it were whole, and only logs it.
_SHORT_CHUNK = re.compile(r"(?:data|SSND|Data Size) *: (\d+) \(should be (\d+)\)")
_OPEN_ENDED = 0x7F000000  # Programs that stream to a file leave a huge size in its header.
_UNKNOWN_LENGTH = 1 << 62
_HEAD = 1 << 16
_OGG_PAGE_HEADER = 27

# Playlists are left out, since they open other files and URLs.
_DEMUXERS = (
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,flac,flv,g722,gsm,matroska,mov,mp3,mpeg,mpegts,nistsphere,ogg,shn,sln,w64,"
    "wav,wv"
)
_SEEKABLE = ("flac", "matroska", "mov", "wav")
_STATING_LENGTH = ("mov", "nistsphere")


class AudioReader(ABC):
    """An open file. ``length`` is its number of samples, or None if that takes decoding it."""

    sampling_rate: int
    channels: int
    length: int | None = None

    @abstractmethod
    def blocks(self, start: int = 0) -> Iterator[Array]:
        """Yield ``(samples, channels)`` float32 arrays, from sample ``start`` to the end."""


@contextmanager
def open_audio(path: Path) -> Iterator[AudioReader]:
    """Open an audio or video file. Whatever goes wrong in the block is raised as an error about this file."""
    try:
        if not os.path.isfile(path):
            raise K2garbError("There is no such file, or it cannot be opened", remedy="Check its name")
        with ExitStack() as stack:
            yield _reader(path, stack)
    except K2garbError as error:
        raise error.placed(Place(str(path))) from error
    except OSError as error:
        cause = f"Cannot read the file: {error.strerror or error}"
        raise K2garbError(cause, Place(str(path)), "Check that it is readable") from error


def holds_audio(path: Path) -> bool:
    """Tell from its content whether a file is audio. One that is truncated or cannot be opened may be, so it counts."""
    try:
        with open_audio(path):
            return True
    except K2garbError as error:
        return os.path.isfile(path) and error.cause != _not_audio().cause


def _reader(path: Path, stack: ExitStack) -> AudioReader:
    import soundfile

    file = stack.enter_context(path.open("rb"))
    if _wav_outgrew_header(file):
        return _FFmpeg(file, stack, ignore_length="1")
    try:
        sound = stack.enter_context(soundfile.SoundFile(str(path) if os.name == "nt" else os.fsencode(path)))
    except (RuntimeError, TypeError):  # A file named .raw gives a TypeError.
        return _FFmpeg(file, stack)
    short = any(int(actual) < int(stated) < _OPEN_ENDED for stated, actual in _SHORT_CHUNK.findall(sound.extra_info))
    if short or (sound.format == "OGG" and _ends_within_ogg_page(file)):
        raise _truncated()
    file.seek(0)
    is_estimate = sound.format == "MP3" and not re.search(b"Xing|Info", file.read(_HEAD))
    return _FFmpeg(file, stack) if is_estimate or sound.frames >= _UNKNOWN_LENGTH else _Libsndfile(sound)


class _Libsndfile(AudioReader):
    length: int

    def __init__(self, sound: "SoundFile") -> None:
        self._sound = sound
        self.sampling_rate, self.channels, self.length = sound.samplerate, sound.channels, sound.frames

    def blocks(self, start: int = 0) -> Iterator[Array]:
        sound, size = self._sound, 1 << 14
        try:
            position = sound.seek(min(start, self.length)) if start and sound.seekable() else 0
            # soundfile seeks after each read of a seekable file, which leaves a gap in MP3.
            sound.seekable = lambda: False
            while position < self.length:
                block = sound.read(min(size, self.length - position), "float32", always_2d=True)
                if not len(block):
                    raise _truncated()
                yield block[max(0, start - position) :]
                position, size = position + len(block), min(2 * size, BLOCK)  # A short cut needs only small blocks.
        except RuntimeError as error:
            raise _truncated() from error


class _FFmpeg(AudioReader):
    def __init__(self, file: IO[bytes], stack: ExitStack, **options: str) -> None:
        import av

        file.seek(0)
        options |= {"format_whitelist": _DEMUXERS, "protocol_whitelist": "none"}
        try:
            self._container = stack.enter_context(av.open(file, "r", container_options=options))
            self._stream = self._container.streams.audio[0]
            self.sampling_rate, self.channels = self._stream.cctx.sample_rate, self._stream.cctx.layout.nb_channels
        except (av.FFmpegError, IndexError, AttributeError, OSError, ValueError) as error:
            raise _not_audio() from error
        if not self.sampling_rate or not self.channels:
            raise _not_audio()
        self._format = self._container.format.name.split(",")[0]

    def blocks(self, start: int = 0) -> Iterator[Array]:
        import av

        stream, rate = self._stream, self.sampling_rate
        to_float = av.AudioResampler("flt", rate=rate)
        per_tick, origin = float(stream.time_base or 0) * rate, stream.start_time or 0
        position, seeking = 0, start > 2 * rate and self._format in _SEEKABLE
        try:
            if seeking:  # A codec needs some audio before it gives the right samples.
                self._container.seek(origin + int((start - rate) / per_tick), stream=stream)
            for frame in self._container.decode(stream):
                if seeking:
                    position, seeking = round(((frame.pts or 0) - origin) * per_tick), False
                for converted in to_float.resample(frame):
                    block = np.asarray(converted.to_ndarray()).reshape(-1, self.channels)
                    yield block[max(0, start - position) :]
                    position += len(block)
        except (av.FFmpegError, ValueError) as error:
            remedy = "Copy it again, or convert it to WAV or FLAC (SPHERE with sph2pipe)"
            raise K2garbError("The audio is damaged, or its coding is not supported", remedy=remedy) from error
        if self._format in _STATING_LENGTH and position < (stream.duration or 0) * per_tick - rate / 2:
            raise _truncated()


def _wav_outgrew_header(file: IO[bytes]) -> bool:
    """Return whether samples go on past the size in a WAV header, as when a pipe or a crash kept it from being set."""
    head, size = file.read(12), os.fstat(file.fileno()).st_size
    if head[:4] + head[8:] != b"RIFFWAVE":
        return False
    name = b""
    while name != b"data":
        if len(header := file.read(8)) < 8 or not any(header):
            return False
        name, length = struct.unpack("<4sI", header)
        end = file.seek(length, os.SEEK_CUR)
        file.seek(length % 2, os.SEEK_CUR)
    file.seek(end)
    after = file.read(9)
    if len(after) < 9 or after.lstrip(b"\0").startswith((b"ID3", b"TAG")):
        return False
    chunks = (struct.unpack("<4sI", after[pad : pad + 8]) for pad in range(1 + length % 2))
    return not any(re.fullmatch(rb"[\w ]{4}", name) and end + length <= size for name, length in chunks)


def _ends_within_ogg_page(file: IO[bytes]) -> bool:
    """Phones and browsers often leave out the end-of-stream flag, so only a broken last page shows truncation."""
    file.seek(max(0, os.fstat(file.fileno()).st_size - _HEAD))
    tail = file.read()
    page = tail[max(0, tail.rfind(b"OggS\0")) :]
    if len(page) < _OGG_PAGE_HEADER:
        return True
    table_end = _OGG_PAGE_HEADER + page[_OGG_PAGE_HEADER - 1]
    return len(page) < table_end + sum(page[_OGG_PAGE_HEADER:table_end])


def _truncated() -> K2garbError:
    return K2garbError("The audio file is truncated", remedy="Copy or record it again")


def _not_audio() -> K2garbError:
    return K2garbError("Cannot read this as audio", remedy="Check that it is whole, or convert it to WAV or FLAC")
