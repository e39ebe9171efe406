"""N-best lists from files, rescored."""

import json
import math
from collections.abc import Iterator
from typing import Any

from k2garb.building.texts import TextReader
from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, read_text
from k2garb.lm.rescoring import Rescorer

Hypothesis = dict[str, Any]

_REMEDY = 'Write "ID SCORE WORDS" lines, or {"id": "a", "alternatives": [{"text": "hi", "score": -3}]}'


def read_nbest(path: Pathlike) -> dict[str, list[Hypothesis]]:
    """Return each utterance's hypotheses, which have at least ``text`` and ``score``. Higher is better."""
    lists: dict[str, list[Hypothesis]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        try:
            for id, hypotheses in _entries(line.strip()):
                if not all(isinstance(each["text"], str) and math.isfinite(each["score"]) for each in hypotheses):
                    raise ValueError
                lists.setdefault(id, []).extend(hypotheses)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            cause = "Expected an id, and hypotheses with text and a finite score"
            raise K2garbError(cause, Place(str(path), number), _REMEDY) from error
    if not any(lists.values()):
        raise K2garbError("There are no hypotheses", Place(str(path)), _REMEDY)
    return lists


def _entries(line: str) -> Iterator[tuple[str, list[Hypothesis]]]:
    if line.startswith("{"):
        entry = json.loads(line)
        yield str(entry["id"]), entry.get("alternatives", entry.get("nbest", [entry]))
    elif line and not line.startswith("# "):
        id, score, *words = line.split()
        yield id, [{"text": " ".join(words), "score": float(score.replace(",", "."))}]


def rescore_lists(
    lists: dict[str, list[Hypothesis]], rescorer: Rescorer, reader: TextReader, top: int
) -> list[dict[str, Any]]:
    """Rescore the ``top`` best of each list. Return its ``id``, best ``text`` and ``alternatives``."""
    lists = {id: sorted(each, key=lambda hypothesis: -hypothesis["score"])[:top] for id, each in lists.items()}
    texts = [hypothesis["text"] for each in lists.values() for hypothesis in each]
    gains = iter(rescorer.gains(reader.sentences(texts)).tolist())
    results = []
    for id, each in lists.items():
        ranked = [{**old, "score": round(old["score"] + next(gains), 4), "old_score": old["score"]} for old in each]
        ranked.sort(key=lambda hypothesis: -hypothesis["score"])
        results.append({"id": id, "text": ranked[0]["text"] if ranked else "", "alternatives": ranked})
    return results
