"""A client's bytes as samples."""

import wave
from io import BytesIO
from typing import NamedTuple

import soundfile

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.extras import summary


class _Encoding(NamedTuple):
    subtype: str
    width: int


ENCODINGS = {
    "pcm16": _Encoding("PCM_16", 2),
    "pcm24": _Encoding("PCM_24", 3),
    "pcm32": _Encoding("PCM_32", 4),
    "float32": _Encoding("FLOAT", 4),
    "mulaw": _Encoding("ULAW", 1),
    "alaw": _Encoding("ALAW", 1),
}

_COMPRESSED = (b"fLaC", b"OggS", b"\x1aE\xdf\xa3", b"ID3\x03", b"ID3\x04")
_SEND_RAW = "Send raw samples, and say their sample_rate and encoding"


class SampleReader:
    """Reads one stream's chunks, which may end within a sample. They are little-endian, with channels interleaved."""

    def __init__(self, sampling_rate: int, channels: int, encoding: str) -> None:
        self._format = sampling_rate, channels, encoding
        self._left_over = b""

    def __call__(self, chunk: bytes) -> Array | bytes:
        """Return what a live stream takes: 16-bit PCM as it is, or else ``(samples, channels)``."""
        rate, channels, encoding = self._format
        if encoding == "pcm16":
            return chunk
        subtype, width = ENCODINGS[encoding]
        data = self._left_over + chunk
        size = len(data) - len(data) % (width * channels)
        self._left_over = data[size:]
        if not size:
            return b""
        with soundfile.SoundFile(BytesIO(data[:size]), "r", rate, channels, subtype, "LITTLE", "RAW") as file:
            samples: Array = file.read(dtype="float32")
        return samples


def split_header(chunk: bytes) -> tuple[dict[str, object], bytes]:
    """Return the settings in any WAV header of a stream's first chunk, and the samples."""
    if chunk.startswith(_COMPRESSED):
        raise K2garbError("The audio is compressed", remedy=_SEND_RAW)
    if not chunk.startswith(b"RIFF"):
        return {}, chunk
    file = BytesIO(chunk)
    try:
        header = wave.Wave_read(file)
    except (wave.Error, EOFError, RuntimeError) as error:
        raise K2garbError(f"Cannot read the WAV header: {summary(error)}", remedy=_SEND_RAW) from error
    return pcm_settings(header.getframerate(), header.getsampwidth(), header.getnchannels()), file.read()


def pcm_settings(sampling_rate: object, width: object, channels: object) -> dict[str, object]:
    """Return a client's settings for signed integers of ``width`` bytes."""
    if not (isinstance(width, int) and 2 <= width <= 4):
        raise K2garbError(f"A sample cannot be {width!r:.20} bytes wide", remedy="Send PCM of 2, 3 or 4 bytes")
    return {"sample_rate": sampling_rate, "channels": channels, "encoding": f"pcm{8 * width}"}
