"""CMU's AN4 census corpus: spelt names, numbers and control commands."""

import re
from pathlib import Path

from lhotse import CutSet

from k2garb.audio.files import audio_files, labelled_cut
from k2garb.corpus.dialogue import turn_fields
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text

_LINE = re.compile(r"(?:<s>)?(.*?)(?:</s>)?\s*\((\S+)\)")

STATES = {
    "an": "command",
    "cen1": "name",
    "cen2": "name",
    "cen3": "street_number",
    "cen4": "street",
    "cen5": "town",
    "cen6": "zip",
    "cen7": "phone",
    "cen8": "birth_date",
}
"""The question that each prefix of an id answers, as the transcripts show."""


def state_of(id: str) -> str | None:
    """Return the question that an utterance answers."""
    return STATES.get("an" if id.startswith("an") else id.split("-")[0])


def prepare_an4(corpus_dir: Pathlike) -> dict[str, CutSet]:
    """Return the ``train`` and ``test`` cuts, with lower-case text, speakers, and the question as the state."""
    files = {path.stem: path for path in audio_files(Path(corpus_dir) / "wav")}
    parts = {}
    for part in ("train", "test"):
        transcripts = Path(corpus_dir) / f"etc/an4_{part}.transcription"
        cuts = []
        for number, line in enumerate(read_text(transcripts).strip().split("\n"), 1):
            match = _LINE.fullmatch(line.strip())
            if not match or match[2] not in files:
                place = Place(str(transcripts), number)
                raise K2garbError("No recording for this line", place, "Give the top folder of a whole AN4")
            speaker = match[2].split("-")[1]
            fields = turn_fields(dialogue=speaker, state=state_of(match[2]))
            cuts.append(labelled_cut(files[match[2]], match[1].strip().lower(), speaker, **fields))
        parts[part] = CutSet.from_cuts(cuts)
    return parts
