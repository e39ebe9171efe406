"""Reading users' text files, writing files atomically, and keeping outputs off inputs."""

import codecs
import gzip
import os
import re
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import chain
from pathlib import Path

import webencodings

from k2garb.errors import K2garbError, Place

Pathlike = str | os.PathLike[str]

_READ_ERRORS = (OSError, EOFError, zlib.error)
_BINARY = "The file is binary, or UTF-16 with no byte-order mark"
_RTF = "{\\rtf1"
_HEAD = 1 << 12
_LINE_END = re.compile(r"\r?\n|\r(?!\Z)")  # A last "\r" may be half of a line end.
_RECORDS: ContextVar[tuple[set[Path], ...]] = ContextVar("files_read", default=())


def read_bytes(path: Pathlike) -> bytes:
    """Return a file's content, unpacked if its name ends in ``.gz``."""
    _record(path)
    try:
        data = Path(path).read_bytes()
        return gzip.decompress(data) if is_gzip(path) else data
    except _READ_ERRORS as error:
        raise _unreadable(error, Place(str(path))) from error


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
        raise K2garbError(_BINARY, place, "Save it as UTF-8")
    if text.startswith(_RTF):
        raise _rich_text(path)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Pathlike) -> str:
    """Return the text of a UTF-8 file, or of a UTF-16 file with a byte-order mark."""
    return decode_text(read_bytes(path), path)


def read_lines(path: Pathlike) -> Iterator[str | K2garbError]:
    """Yield the lines of :func:`read_text` lazily. What is wrong with a line, or with the file, stands in its place."""
    _record(path)
    decoder = webencodings.IncrementalDecoder("utf-8", errors="strict")
    number, rest = 1, ""
    try:
        with (gzip.open if is_gzip(path) else open)(path, "rb") as file:
            for data in chain(file, [b""]):
                try:
                    text = rest + decoder.decode(data, final=not data)
                except UnicodeDecodeError:
                    yield K2garbError("The text is not utf-8", Place(str(path), number), "Save the file as UTF-8")
                    decoder = webencodings.IncrementalDecoder("utf-8", errors="strict")
                    number, rest = number + 1, ""
                    continue
                if "\0" in text:
                    yield K2garbError(_BINARY, Place(str(path), number), "Save it as UTF-8")
                    return
                if number == 1 and text.startswith(_RTF):
                    yield _rich_text(path)
                    return
                *lines, rest = _LINE_END.split(text) if "\r" in text else text.split("\n")
                number += len(lines)
                yield from lines
    except _READ_ERRORS as error:
        yield _unreadable(error, Place(str(path), number if number > 1 else None))
    else:
        if rest:
            yield rest.removesuffix("\r")


def is_gzip(path: Pathlike) -> bool:
    return str(path).lower().endswith(".gz")


def plain_suffix(path: Pathlike) -> str:
    """Return a name's ending in lower case, without any ``.gz``.

    >>> plain_suffix("cuts.JSONL.gz")
    '.jsonl'
    """
    return Path(str(path).lower().removesuffix(".gz")).suffix


def file_stamp(path: Pathlike) -> str | None:
    """Return text that changes whenever a file is written or replaced, or None if there is no such file."""
    try:
        stat = os.stat(path)
    except (OSError, ValueError):
        return None
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Collect the files that this module reads in the block, such as all that a grammar imports."""
    paths: set[Path] = set()
    token = _RECORDS.set((*_RECORDS.get(), paths))
    try:
        yield paths
    finally:
        _RECORDS.reset(token)


def check_output(output: Pathlike | None, inputs: Iterable[Pathlike | None]) -> None:
    """Refuse an output that is one of the inputs, under any name or link. None stands for an option not given."""
    if output is None or not (os.path.isfile(output) or os.path.isdir(output)):
        return
    for path in inputs:
        if path is not None and os.path.exists(path) and os.path.samefile(output, path):
            raise K2garbError("The output would overwrite this input", Place(str(path)), "Give another output")


def other_kind(output: Pathlike, kind: str) -> K2garbError:
    cause = f"The output would overwrite a file that is not {kind}"
    return K2garbError(cause, Place(str(output)), "Remove it, or give another")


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
    """Write UTF-8 text atomically, packed if the name ends in ``.gz``. It never replaces a binary file."""
    if _is_binary(path):
        raise K2garbError("The output would overwrite a binary file", Place(str(path)), "Remove it, or give another")
    data = text.encode()
    with atomic_path(path) as scratch:
        scratch.write_bytes(gzip.compress(data) if is_gzip(path) else data)


def _is_binary(path: Pathlike) -> bool:
    """Tell whether a file holds something other than text, such as audio or a stored language."""
    if not os.path.isfile(path):
        return False
    try:
        with (gzip.open if is_gzip(path) else open)(path, "rb") as file:
            head = file.read(_HEAD)
    except _READ_ERRORS:
        return False
    return b"\0" in head.rstrip(b"\0") and not head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def _rich_text(path: Pathlike) -> K2garbError:
    return K2garbError("This is rich text (RTF)", Place(str(path), 1), "Save it as plain text")


def _record(path: Pathlike) -> None:
    for paths in _RECORDS.get():
        paths.add(Path(path))


def _unreadable(error: Exception, place: Place) -> K2garbError:
    cause = getattr(error, "strerror", None) or error
    return K2garbError(f"Cannot read the file: {cause}", place, "Check its name, and that it is whole")
