"""The file of a job's results so far."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Entry


class Journal:
    """Plain JSON Lines that only ever grow by whole lines."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def recover(self) -> Iterator[Entry]:
        """Yield the results that are there, and cut off any line that a killed job left unfinished."""
        with self.path.open("a+b") as file:
            file.seek(0)
            size = 0
            for line in file:
                try:
                    entry = json.loads(line) if line.endswith(b"\n") else None
                except ValueError:
                    entry = None
                if entry is None:
                    break
                size += len(line)
                yield entry
            file.truncate(size)

    def append(self, entries: Sequence[Entry]) -> None:
        """Add all of the entries or, if the disk is full, none."""
        lines = "".join([json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries])
        data = memoryview(lines.encode(errors="backslashreplace"))
        with self.path.open("ab", buffering=0) as file:
            size = file.tell()
            try:
                while data:
                    data = data[file.write(data) :]
            except OSError as error:
                file.truncate(size)
                raise K2garbError(
                    f"Cannot write: {error.strerror}",
                    Place(str(self.path)),
                    "This file has the results so far. Make room, and run the same command to go on",
                ) from error
