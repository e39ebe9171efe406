"""One side of a comparison: utterances' ids, their texts, and whatever else their source says of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from k2garb.errors import K2garbError, Place

Record = dict[str, Any]

NIST_FORMATS = ("trn", "stm", "ctm")
FORMATS = ("json", "kaldi", "sentences", "recogs", *NIST_FORMATS)


@dataclass
class Transcripts:
    """Parallel lists, with an entry for each utterance.

    :param texts: None where an utterance has no transcript, which differs from an empty one.
    :param format: one of ``FORMATS``. Texts in NIST's formats have been through ``markup.parse_markup``.
    :param records: fields such as ``speaker``, ``intent`` and ``status``, if the format has any.
    :param lines: where each utterance stands in the file ``path``.
    :param plain_lines: every line of a file that is, or may be, sentences without ids.
    """

    ids: list[str]
    texts: list[str | None]
    format: str = "json"
    records: list[Record] | None = None
    path: str | None = None
    lines: Sequence[int] | None = None
    plain_lines: list[str] | None = None

    def place(self, index: int | None = None) -> Place | None:
        """Return where an utterance, or the whole file, is."""
        if self.path is None:
            return None
        return Place(self.path, None if index is None or self.lines is None else self.lines[index])

    def record(self, index: int) -> Record:
        """Return an utterance's fields. A trn file's speaker is the id up to its first ``-`` or ``_``."""
        if self.records is not None:
            return self.records[index]
        return {"speaker": re.split("[-_]", self.ids[index])[0]} if self.format == "trn" else {}

    def without(self, ids: set[str]) -> "Transcripts":
        """Return the other utterances."""
        kept = [index for index, name in enumerate(self.ids) if name not in ids]
        columns = {name: getattr(self, name) for name in ("ids", "texts", "records", "lines")}
        picked: Record = {name: column and [column[i] for i in kept] for name, column in columns.items()}
        return replace(self, **picked)

    def no_ids_remedy(self) -> str:
        """Return what to add to a remedy about ids, if they may be the first words of sentences."""
        return "" if self.plain_lines is None else ". If neither file has ids, give --ref-format sentences"

    def positions(self) -> dict[str, int]:
        """Return each id's index, having checked that no id is used twice."""
        positions = dict(zip(self.ids, range(len(self.ids)), strict=True))
        if len(positions) < len(self.ids):
            repeats = [index for index, name in enumerate(self.ids) if positions[name] != index]
            names = list(dict.fromkeys(self.ids[index] for index in repeats))
            raise K2garbError(
                f"Duplicate {name_ids(names)}",
                self.place(positions[names[0]]),
                "Give every utterance an id of its own" + self.no_ids_remedy(),
            )
        return positions


def name_ids(ids: Sequence[str], most: int = 10) -> str:
    """Return ``id 'a'``, or ``ids 'a', 'b' and 5 more``."""
    more = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    return ("id " if len(ids) == 1 else "ids ") + ", ".join(repr(name[:100]) for name in ids[:most]) + more
