"""N-best lists from files, rescored."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.lm.rescoring import Rescorer
from k2garb.lm.states import state_name
from k2garb.lm_tools.models import Models

Hypothesis = dict[str, Any]

_REMEDY = 'Write "ID SCORE WORDS" lines, or {"id": "a", "alternatives": [{"text": "hi", "score": -3}]}'


class Nbest(NamedTuple):
    """An utterance's dialogue state, and its hypotheses: each has at least ``text`` and ``score``."""

    state: str | None
    hypotheses: list[Hypothesis]


def read_nbest(path: Pathlike, state: str | None = None) -> dict[str, Nbest]:
    """Read each utterance's list. A higher score is better. ``state`` overrides the file's."""
    lists: dict[str, Nbest] = {}
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if line and not line.startswith("# "):
            place = Place(str(path), number)
            with _refused(place):
                entry = json.loads(line) if line.startswith("{") else _row(*line.split())
                id, (own, hypotheses) = str(entry["id"]), nbest_of(entry, place)
            lists.setdefault(id, Nbest(state or own, [])).hypotheses.extend(hypotheses)
    if not any(each.hypotheses for each in lists.values()):
        raise K2garbError("There are no hypotheses", Place(str(path)), _REMEDY)
    return lists


def nbest_of(entry: dict[str, Any], place: Place) -> Nbest:
    """Return the list of a result, of a supervision with a custom ``nbest``, or of one hypothesis."""
    with _refused(place):
        entry = {**(entry.get("custom") or {}), **entry}
        state = None if entry.get("state") is None else state_name(str(entry["state"]), bool(entry.get("gestures")))
        hypotheses = entry.get("alternatives", entry.get("nbest", [entry]))
        if not all(isinstance(each["text"], str) and math.isfinite(each["score"]) for each in hypotheses):
            raise ValueError
    return Nbest(state, hypotheses)


def _row(id: str, score: str, *words: str) -> dict[str, Any]:
    return {"id": id, "text": " ".join(words), "score": float(score.replace(",", "."))}


@contextmanager
def _refused(place: Place) -> Iterator[None]:
    try:
        yield
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise K2garbError("Expected an id, and hypotheses with text and a finite score", place, _REMEDY) from error


def rescore_lists(
    lists: dict[str, Nbest], models: Models, first_pass: Models | None, top: int, **weights: float
) -> list[dict[str, Any]]:
    """Rescore the ``top`` best of each list. Return its ``id``, best ``text`` and ``alternatives``.

    :param weights: those of :class:`Rescorer`.
    """
    kept = {id: sorted(each.hypotheses, key=lambda one: -one["score"])[:top] for id, each in lists.items()}
    texts = [hypothesis["text"] for each in kept.values() for hypothesis in each]
    states = [lists[id].state for id, each in kept.items() for _ in each]
    rescorer = Rescorer(models.in_states(states), first_pass.in_states(states) if first_pass else None, **weights)
    gains = iter(rescorer.gains(models.reader.sentences(texts)).tolist())
    results = []
    for id, each in kept.items():
        ranked = [{**old, "score": round(old["score"] + next(gains), 4), "old_score": old["score"]} for old in each]
        ranked.sort(key=lambda hypothesis: -hypothesis["score"])
        results.append({"id": id, "text": ranked[0]["text"] if ranked else "", "alternatives": ranked})
    return results
