"""The files that hold one shard's results so far."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from k2garb.errors import K2garbError, Place
from k2garb.files import file_stamp
from k2garb.inputs.inputs import Input
from k2garb.manifests.jsonl import Entry

STAMP_SIZE = 8


def input_stamp(item: Input) -> bytes:
    """Return bytes that change with any file that an input's manifest names for it."""
    return hashlib.sha256(repr([*map(file_stamp, item.named_files())]).encode()).digest()[:STAMP_SIZE]


class Journal:
    """Plain JSON Lines that only ever grow by whole lines, and beside them the stamp of each line's input.

    The lines are in ``STEM.partial``, which becomes ``STEM.done`` once the shard is finished.
    """

    def __init__(self, stem: str) -> None:
        self.partial, self.done, self.stamps, self.lock = (
            Path(f"{stem}.{suffix}") for suffix in ("partial", "done", "stamps", "lock")
        )

    def reopen(self) -> None:
        with suppress(FileNotFoundError):
            self.done.replace(self.partial)

    def recover(self, items: Iterable[Input]) -> Iterator[Entry]:
        """Yield the results that still hold, and cut off the rest: from a torn line, or an input that has changed."""
        with self.partial.open("a+b") as lines, self.stamps.open("a+b") as stamps:
            lines.seek(0)
            stamps.seek(0)
            size = count = 0
            for line, item in zip(lines, items, strict=False):
                if (entry := _whole_line(line)) is None or stamps.read(STAMP_SIZE) != input_stamp(item):
                    break
                size, count = size + len(line), count + 1
                yield entry
            lines.truncate(size)
            stamps.truncate(count * STAMP_SIZE)

    def append(self, entries: Sequence[Entry], stamps: Iterable[bytes]) -> None:
        """Add all of the entries or, if the disk is full, none."""
        lines = "".join([json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries])
        try:
            _append(self.stamps, b"".join(stamps))
            _append(self.partial, lines.encode(errors="backslashreplace"))
        except OSError as error:
            remedy = "This file has the results so far. Make room, and run the same command to go on"
            raise K2garbError(f"Cannot write: {error.strerror}", Place(str(self.partial)), remedy) from error

    def finish(self) -> None:
        self.partial.replace(self.done)

    def remove_if_empty(self) -> None:
        if self.partial.exists() and not self.partial.stat().st_size:
            self.remove()

    def remove(self) -> None:
        for path in (self.partial, self.done, self.stamps):
            path.unlink(missing_ok=True)


def _whole_line(line: bytes) -> Entry | None:
    try:
        entry = json.loads(line) if line.endswith(b"\n") else None
    except ValueError:
        return None
    return entry if isinstance(entry, dict) else None


def _append(path: Path, data: bytes) -> None:
    remaining = memoryview(data)
    with path.open("ab", buffering=0) as file:
        size = file.tell()
        try:
            while remaining:
                remaining = remaining[file.write(remaining) :]
        except OSError:
            file.truncate(size)
            raise
