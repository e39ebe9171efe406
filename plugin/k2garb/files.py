"""Reading users' text files, and writing files atomically."""

import gzip
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import webencodings

from k2garb.errors import K2garbError, Place

Pathlike = str | os.PathLike[str]


def read_bytes(path: Pathlike) -> bytes:
    """Return a file's content, unpacked if its name ends in ``.gz``."""
    try:
        data = Path(path).read_bytes()
        return gzip.decompress(data) if str(path).endswith(".gz") else data
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise K2garbError(
            f"Cannot read the file: {cause}", Place(str(path)), "Check its name, and that it is whole"
        ) from error


def decode_text(data: bytes, path: Pathlike, encoding: str = "utf-8") -> str:
    """Return text with ``\\n`` line ends. A byte-order mark overrides ``encoding``."""
    try:
        text: str = webencodings.decode(data, encoding, errors="strict")[0]
    except UnicodeDecodeError as error:
        place = Place(str(path), data.count(b"\n", 0, error.start) + 1)
        raise K2garbError(f"The text is not {encoding}", place, "Save the file as UTF-8") from error
    except LookupError as error:
        raise K2garbError(f"Unknown encoding {encoding!r}", Place(str(path), 1), "Use UTF-8") from error
    if "\0" in text:
        place = Place(str(path), text.count("\n", 0, text.index("\0")) + 1)
        raise K2garbError("The file is binary, or UTF-16 with no byte-order mark", place, "Save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Pathlike) -> str:
    """Return the text of a UTF-8 file, or of a UTF-16 file with a byte-order mark."""
    return decode_text(read_bytes(path), path)


@contextmanager
def atomic_path(path: Pathlike) -> Iterator[Path]:
    """Yield a scratch name, with the same suffix, that replaces ``path`` if the block succeeds."""
    target = Path(path)
    if target.is_char_device() or target.is_fifo():
        yield target
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid.uuid4().hex[:8]}.{target.name}")
    try:
        yield scratch
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Pathlike, text: str) -> None:
    """Write UTF-8 text atomically, packed if the name ends in ``.gz``."""
    data = text.encode()
    with atomic_path(path) as scratch:
        scratch.write_bytes(gzip.compress(data) if str(path).endswith(".gz") else data)
