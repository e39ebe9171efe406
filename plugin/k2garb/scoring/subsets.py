"""Ways to divide the utterances. Each is a function from an utterance to the name of its subset."""

import json
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.files import Pathlike
from k2garb.result import GARB
from k2garb.scoring.comparison import Comparison, Utterance
from k2garb.scoring.tables import one_line
from k2garb.text.marks import without_marks

if TYPE_CHECKING:
    from k2garb.grammar import Grammar

Divider = Callable[[Utterance], object]
NONE = "(none)"


def by_field(name: str, comparison: Comparison) -> Divider:
    """Divide by a field of the references or, if they have no such field, of the hypotheses."""
    name = name.removeprefix("custom.")
    known: dict[str, None] = {}
    for side in ("labels", "result"):
        for utterance in comparison:
            fields = getattr(utterance, side)
            if name in fields:
                return lambda utterance, side=side: getattr(utterance, side).get(name)  # type: ignore[misc]
            known.update(dict.fromkeys(key for key, value in fields.items() if isinstance(value, str | int)))
    remedy = f"Choose one of: {one_line(', '.join(known))}" if known else "Give Lhotse supervisions, which have fields"
    raise K2garbError(f"No utterance has the field {name!r}", comparison.ref.place(), remedy)


def is_sentence(text: str, grammar: "Grammar") -> bool:
    """Whether a whole transcript, in any of its readings, is a sentence of the grammar."""
    return bool(grammar.match_text(without_marks(text, GARB)))


def by_coverage(grammar: "Grammar") -> Divider:
    """Divide by whether the reference is a sentence of the grammar."""

    @cache
    def subset(text: str | None) -> str | None:
        return None if text is None else "in" if is_sentence(text, grammar) else "out"

    return lambda utterance: subset(utterance.written)


def by_seen(training: Iterable[Pathlike], classes: Iterable[Pathlike] = (), language: str = "en") -> Divider:
    """Divide by whether the training texts have the reference, once each class member stands for its class.

    :param training: files of sentences, or Lhotse manifests.
    :param classes: class files, as ``k2garb build`` reads them.
    """
    from k2garb.building.class_files import read_classes
    from k2garb.building.texts import TextReader
    from k2garb.lm.evaluation import normalised_utterances

    defined = read_classes(classes, language)
    reader = TextReader([each.name for each in defined.values()], language)
    known = set(normalised_utterances(reader.read(training), defined))

    @lru_cache(maxsize=1)
    def subsets(comparison: Comparison) -> list[str | None]:
        texts = [utterance.written for utterance in comparison]
        sentences = reader.sentences([text or "" for text in texts], comparison.ref.place)
        return [
            None if text is None else "seen" if normalised in known else "unseen"
            for text, normalised in zip(texts, normalised_utterances(sentences, defined), strict=True)
        ]

    return lambda utterance: subsets(utterance.comparison)[utterance.index]


def divide(comparison: Comparison, divider: Divider) -> dict[str, Array]:
    """Return the indices of each subset's utterances, in order of the subsets' names."""
    members: dict[str, list[int]] = {}
    for utterance in comparison:
        value = divider(utterance)
        name = NONE if value is None else value if isinstance(value, str) else json.dumps(value, default=str)
        members.setdefault(name, []).append(utterance.index)
    return {name: np.array(members[name]) for name in sorted(members, key=lambda name: (name == NONE, name))}


def subset_numbers(subsets: dict[str, Array]) -> Array:
    """Return, for each utterance, the number of its subset."""
    numbers = np.empty(sum(map(len, subsets.values())), int)
    for number, rows in enumerate(subsets.values()):
        numbers[rows] = number
    return numbers
