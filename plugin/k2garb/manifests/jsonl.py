"""Lhotse manifests as plain dictionaries. Importing Lhotse imports torch, which reading one does not need."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, atomic_path

Entry = dict[str, Any]
_REMEDY = "Give a Lhotse manifest in JSON Lines (.jsonl or .jsonl.gz)"


def read_manifest(path: Pathlike) -> Iterator[Entry]:
    """Yield each line's object, lazily. Every one has an ``id``."""
    for entry in entries_or_errors(path):
        if isinstance(entry, K2garbError):
            raise entry
        yield entry


def entries_or_errors(path: Pathlike) -> Iterator[Entry | K2garbError]:
    """As :func:`read_manifest`, but yield what is wrong with a line, and go on to the next."""
    number = 0
    try:
        with (gzip.open if str(path).endswith(".gz") else open)(path, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    yield _parse(line, Place(str(path), number))
    except (OSError, EOFError, zlib.error) as error:
        cause = f"Cannot read the manifest: {getattr(error, 'strerror', None) or error}"
        yield K2garbError(cause, Place(str(path), number or None), "Check its name, and that it is whole")


def _parse(line: bytes, place: Place) -> Entry | K2garbError:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return K2garbError("The line is not JSON", place, _REMEDY)
    has_id = isinstance(entry, dict) and isinstance(entry.get("id"), str)
    return entry if has_id else K2garbError("The line has no id", place, _REMEDY)


def write_manifest(path: Pathlike, entries: Iterable[Entry]) -> None:
    """Write JSON Lines atomically, packed if the name ends in ``.gz``."""
    opener = gzip.open if str(path).endswith(".gz") else open
    with atomic_path(path) as scratch, opener(scratch, "wt", encoding="utf-8", errors="backslashreplace") as out:
        out.writelines(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
