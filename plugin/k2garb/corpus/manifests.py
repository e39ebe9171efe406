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
    number = 0
    try:
        with (gzip.open if str(path).endswith(".gz") else open)(path, "rb") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    entry = json.loads(line)
                    if not isinstance(entry, dict) or not isinstance(entry.get("id"), str):
                        raise K2garbError("The line has no id", Place(str(path), number), _REMEDY)
                    yield entry
    except (ValueError, RecursionError) as error:
        raise K2garbError("The line is not JSON", Place(str(path), number), _REMEDY) from error
    except (OSError, EOFError, zlib.error) as error:
        cause = f"Cannot read the manifest: {getattr(error, 'strerror', None) or error}"
        raise K2garbError(
            cause, Place(str(path), number or None), "Check its name, and that it is whole"
        ) from error


def write_manifest(path: Pathlike, entries: Iterable[Entry]) -> None:
    """Write JSON Lines atomically, packed if the name ends in ``.gz``."""
    opener = gzip.open if str(path).endswith(".gz") else open
    with atomic_path(path) as scratch, opener(scratch, "wt", encoding="utf-8") as out:
        out.writelines(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
