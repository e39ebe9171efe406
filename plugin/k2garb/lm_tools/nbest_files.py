"""N-best lists from files, rescored."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from k2garb.decimals import decimal_mark, is_number, read_number
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.lm.rescoring import Rescorer
from k2garb.lm.states import state_name
from k2garb.lm_tools.models import Models
from k2garb.manifests.jsonl import Entry, Row, is_json, json_rows, strict
from k2garb.result import Alternative

_REMEDY = 'Write "ID SCORE WORDS" lines, or {"id": "a", "alternatives": [{"text": "hi", "score": -3}]}'


@dataclass(eq=False)
class StoredAlternative(Alternative):
    """An entry of another recogniser's list. It keeps all the keys that it was ``written`` with."""

    intent: str | None = None
    slots: dict[str, Any] = field(default_factory=dict)
    written: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {**self.written, "text": self.text, "score": self.score}


class Nbest(NamedTuple):
    """An utterance's dialogue state and its list."""

    state: str | None
    alternatives: list[StoredAlternative]

    def best_first(self) -> list[StoredAlternative]:
        return sorted(self.alternatives, key=lambda each: -each.score)


def read_nbest(path: Pathlike, state: str | None = None) -> dict[str, Nbest]:
    """Read each utterance's list. A higher score is better. ``state`` overrides the file's."""
    text = read_text(path)
    lists: dict[str, Nbest] = {}
    for place, entry in strict(json_rows(text, str(path))) if is_json(text) else _text_rows(text, str(path)):
        if "id" not in entry:
            raise _malformed(place)
        own = nbest_of(entry, place)
        lists.setdefault(str(entry["id"]), Nbest(state or own.state, [])).alternatives.extend(own.alternatives)
    if not any(each.alternatives for each in lists.values()):
        raise K2garbError("There are no hypotheses", Place(str(path)), _REMEDY)
    return lists


def nbest_of(entry: Entry, place: Place) -> Nbest:
    """Return the list of a result, of a supervision with a custom ``nbest``, or of one hypothesis."""
    try:
        entry = {**(entry.get("custom") or {}), **entry}
        listed: Any = entry.get("alternatives", entry.get("nbest", [entry]))
        alternatives = [StoredAlternative(each["text"], each["score"], written=each) for each in listed]
        if not all(isinstance(each.text, str) and math.isfinite(each.score) for each in alternatives):
            raise _malformed(place)
    except (KeyError, TypeError, OverflowError) as error:
        raise _malformed(place) from error
    state = None if entry.get("state") is None else state_name(str(entry["state"]), bool(entry.get("gestures")))
    return Nbest(state, alternatives)


def _text_rows(text: str, path: str) -> Iterator[Row]:
    lines = [(number, words) for number, line in enumerate(text.split("\n"), 1) if (words := line.split())]
    mark = decimal_mark(words[1] for _, words in lines if len(words) > 1)
    for number, (id, *rest) in lines:
        if id != "#":
            place = Place(path, number)
            if not (rest and is_number(rest[0])):
                raise _malformed(place)
            yield Row(
                place, {"id": id, "text": " ".join(rest[1:]), "score": read_number(rest[0], place, "score", mark)}
            )


def _malformed(place: Place) -> K2garbError:
    return K2garbError("Expected an id, and hypotheses with text and a finite score", place, _REMEDY)


def rescore_lists(
    lists: dict[str, Nbest], models: Models, first_pass: Models | None, top: int, **weights: float
) -> list[dict[str, Any]]:
    """Rescore the ``top`` best of each list. Return its ``id``, best ``text`` and ``alternatives``.

    :param weights: those of :class:`Rescorer`.
    """
    kept = {id: each.best_first()[:top] for id, each in lists.items()}
    texts = [alternative.text for each in kept.values() for alternative in each]
    states = [lists[id].state for id, each in kept.items() for _ in each]
    rescorer = Rescorer(models.in_states(states), first_pass.in_states(states) if first_pass else None, **weights)
    gains = iter(rescorer.gains(models.reader.sentences(texts)).tolist())
    results = []
    for id, each in kept.items():
        rescored = [
            replace(old, score=round(old.score + next(gains), 4), written={**old.written, "old_score": old.score})
            for old in each
        ]
        ranked = [alternative.to_dict() for alternative in Nbest(None, rescored).best_first()]
        results.append({"id": id, "text": ranked[0]["text"] if ranked else "", "alternatives": ranked})
    return results
