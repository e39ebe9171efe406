"""DSTC2: real calls to a restaurant system, with transcripts and the live recogniser's n-best lists."""

import hashlib
import json
import tarfile
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from k2garb.corpus.dialogue import turn_fields
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_bytes

NOISE_WORDS = frozenset(
    "background_speech breath breathing cough coughing inaudible knocking laugh laughing noise sil "  # noqa: SIM905
    "static tv_noise unintelligible".split()
)
"""What the transcribers wrote for sounds. Nothing in the transcripts sets these apart from words."""

_REMEDY = "Give the folder that holds the published archives, packed or unpacked"


@dataclass(frozen=True)
class Turn:
    """One turn of a caller.

    :param text: the transcript, with sounds in square brackets.
    :param acts: the system's dialogue acts before the turn.
    :param semantics: the labelled acts of the turn itself.
    :param nbest: the live recogniser's ``(text, log score)`` pairs, best first. They lose their apostrophes, since
        the transcripts have none.
    """

    call: str
    caller: str
    index: int
    text: str
    prompt: str
    acts: list[dict[str, Any]]
    semantics: list[dict[str, Any]]
    nbest: list[tuple[str, float]]

    @property
    def id(self) -> str:
        return f"{self.call}-{self.index:02}"

    @property
    def state(self) -> str:
        """What the system had just done: its last act, with the slot if it asked for one."""
        act = self.acts[-1] if self.acts else {"act": "none"}
        return f"request-{act['slots'][0][1]}" if act["act"] == "request" else act["act"]

    @property
    def slots(self) -> dict[str, str | list[str]]:
        """The values that the caller named, and under ``request`` what was asked for. "Don't care" names none."""
        found: dict[str, list[str]] = {}
        for act in self.semantics:
            for name, value in act["slots"]:
                if value != "dontcare":
                    found.setdefault("request" if act["act"] == "request" else name, []).append(value)
        return {name: values if len(values) > 1 else values[0] for name, values in found.items()}

    def to_supervision(self) -> dict[str, Any]:
        """Return the entry of a Lhotse supervision manifest. There is no audio, so its times mean nothing."""
        times = {"recording_id": self.id, "start": 0.0, "duration": 1.0, "channel": 0}
        custom = turn_fields(
            dialogue=self.call,
            turn=self.index,
            state=self.state,
            prompt=self.prompt,
            intent="+".join(dict.fromkeys(act["act"] for act in self.semantics)) or None,
            slots=self.slots,
            nbest=[{"text": text, "score": score} for text, score in self.nbest],
        )
        return {"id": self.id, **times, "text": self.text, "speaker": self.caller, "custom": custom}


@dataclass(frozen=True)
class Dstc2:
    """The turns, call by call, and the values that a caller can name for each slot."""

    turns: list[Turn]
    ontology: dict[str, list[str]]

    def split(self) -> dict[str, list[Turn]]:
        """Split by caller into ``train`` (70%), ``dev`` (10%) and ``test`` (20%).

        Hashes of the ids decide both the split and the order of calls, so the first n training turns are a
        fixed random sample of calls, and a caller's part does not depend on who else is in the corpus.
        """
        parts: dict[str, list[Turn]] = {"train": [], "dev": [], "test": []}
        for turn in sorted(self.turns, key=lambda turn: (_hash(turn.call), turn.index)):
            tenth = _hash(turn.caller) % 10
            parts["test" if tenth < 2 else "dev" if tenth == 2 else "train"].append(turn)
        return parts


def read_dstc2(corpus_dir: Pathlike) -> Dstc2:
    """Read every call under a folder, from unpacked files or from ``.tar.*`` archives."""
    files = dict(_json_files(Path(corpus_dir)))
    ontologies = [data for name, data in files.items() if name.endswith("ontology_dstc2.json")]
    calls = {Path(name).parent.name: name for name in files if name.endswith("/log.json")}
    if not ontologies or not calls:
        raise K2garbError("No DSTC2 calls and ontology are here", Place(str(corpus_dir)), _REMEDY)
    turns: list[Turn] = []
    for _, name in sorted(calls.items()):
        try:
            turns += _turns(json.loads(files[name]), json.loads(files[name[: -len("log.json")] + "label.json"]))
        except (KeyError, ValueError, TypeError) as error:
            raise K2garbError(f"The call is damaged or has no labels: {error}", Place(name), _REMEDY) from error
    return Dstc2(turns, json.loads(ontologies[0])["informable"])


def _json_files(root: Path) -> Iterator[tuple[str, bytes]]:
    for path in sorted(root.rglob("*.json")):
        yield path.as_posix(), read_bytes(path)
    for path in [root] if root.is_file() else sorted(root.glob("*.tar*")):
        try:
            with tarfile.open(path) as archive:
                for member in archive:
                    if member.name.endswith(".json") and (file := archive.extractfile(member)):
                        yield f"{path.as_posix()}/{member.name}", file.read()
        except (tarfile.TarError, EOFError) as error:
            raise K2garbError(f"Cannot unpack it: {error}", Place(str(path)), "Download it again") from error


def _turns(log: dict[str, Any], labels: dict[str, Any]) -> Iterable[Turn]:
    for logged, label in zip(log["turns"], labels["turns"], strict=True):
        words = (f"[{word}]" if word in NOISE_WORDS else word for word in label["transcription"].split())
        yield Turn(
            call=log["session-id"],
            caller=log["caller-id"],
            index=logged["turn-index"],
            text=" ".join(words),
            prompt=logged["output"]["transcript"],
            acts=logged["output"]["dialog-acts"],
            semantics=label["semantics"]["json"],
            nbest=[(hyp["asr-hyp"].replace("'", ""), hyp["score"]) for hyp in logged["input"]["live"]["asr-hyps"]],
        )


def _hash(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], "big")
