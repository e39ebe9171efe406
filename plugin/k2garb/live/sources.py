"""Live 16-bit PCM, from a microphone or a pipe."""

import wave
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BufferedIOBase
from itertools import chain
from queue import Empty, Queue
from typing import Any, NamedTuple

from k2garb.errors import K2garbError, Place
from k2garb.extras import import_extra, summary
from k2garb.result import Seconds

_CHUNK: Seconds = 0.02
_MOST_BEHIND: Seconds = 30.0
_STALLED: Seconds = 5.0
_PACKED = (b"fLaC", b"OggS", b"FORM", b"caff", b".snd", b"ID3\x03", b"ID3\x04", b"\x1aE\xdf\xa3")
_CONVERT = "Convert it, as with: ffmpeg -i FILE -f s16le -ar 16000 -ac 1 -"


class Source(NamedTuple):
    """PCM with its format. A chunk of None stands where audio was lost."""

    chunks: Iterator[bytes | None]
    sampling_rate: int
    channels: int


def piped(pipe: BufferedIOBase, sampling_rate: int, channels: int) -> Source:
    """Read whatever has arrived, until the pipe ends. A WAV header overrides the rate and the channels."""
    start, place = pipe.read(4), Place("standard input")
    if start in _PACKED:
        raise K2garbError("This is an audio file, not raw PCM", place, _CONVERT)
    if start == b"RIFF":
        try:
            header = wave.Wave_read(_Rejoined(start, pipe))  # type: ignore[arg-type]
        except (wave.Error, EOFError) as error:
            raise K2garbError(f"Cannot read the WAV header: {summary(error)}", place, _CONVERT) from error
        if header.getsampwidth() != 2:
            raise K2garbError(f"The samples have {8 * header.getsampwidth()} bits, not 16", place, _CONVERT)
        start, sampling_rate, channels = b"", header.getframerate(), header.getnchannels()
    return Source(chain([start], iter(partial(pipe.read1, 1 << 16), b"")), sampling_rate, channels)


class _Rejoined:
    """A pipe with what was already read from it."""

    def __init__(self, start: bytes, pipe: BufferedIOBase) -> None:
        self._start, self._pipe = start, pipe

    def read(self, size: int) -> bytes:
        start, self._start = self._start[:size], self._start[size:]
        return start + self._pipe.read(size - len(start))


@contextmanager
def microphone(name: str | None = None, sampling_rate: int | None = None, channels: int = 1) -> Iterator[Source]:
    """Record in another thread, so that nothing is lost while the model runs.

    :param name: the device's number, or a part of its name; by default, the system's.
    :param sampling_rate: by default, the device's own.
    """
    library = import_extra("sounddevice", "Install k2garb's extra 'listen', and on Linux the library PortAudio")
    device, waiting = int(name) if name and name.isdecimal() else name, Queue[bytes | None]()

    def record(data: Any, _frames: int, _time: Any, status: Any) -> None:
        if status and status.input_overflow:
            waiting.put(None)
        waiting.put(bytes(data))

    try:
        rate = sampling_rate or round(library.query_devices(device, "input")["default_samplerate"])
        stream = library.RawInputStream(rate, round(_CHUNK * rate), device, channels, "int16", callback=record)
        stream.start()
    except (library.PortAudioError, ValueError) as error:
        raise K2garbError(
            f"Cannot open the microphone: {summary(error)}",
            remedy="Choose one from `python -m sounddevice` with --microphone, or pipe PCM in",
        ) from error
    try:
        yield Source(_recorded(waiting), rate, channels)
    finally:
        stream.close()


def _recorded(waiting: Queue[bytes | None]) -> Iterator[bytes | None]:
    while waiting.qsize() * _CHUNK < _MOST_BEHIND:
        try:
            yield waiting.get(timeout=_STALLED)
        except Empty:
            raise K2garbError("The microphone has stopped", remedy="Check that it is still plugged in") from None
    cause = f"Recognition is {_MOST_BEHIND:g} s behind the microphone"
    raise K2garbError(cause, remedy="Use a smaller --model, or a faster --device")
