"""The model-written sentences of each domain."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DOMAINS = Path(__file__).parent / "domains"


class Sentence(NamedTuple):
    """What is said, and the grammar's sentence that it means: None if it must be refused."""

    id: str
    domain: str
    kind: str
    said: str
    meant: str | None


def read_sentences(part: str) -> Iterator[Sentence]:
    for path in sorted((DOMAINS / part).glob("*.txt")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            kind, said, meant = line.split("|")
            yield Sentence(f"{path.stem}-{number:02}", path.stem, kind, said, said if meant == "=" else meant or None)
