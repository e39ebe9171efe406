"""Ways to divide the utterances. Each is a function from an utterance to the name of its subset."""

import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from k2garb.errors import K2garbError
from k2garb.fsa.ragged import Array
from k2garb.scoring.comparison import Comparison, Utterance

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
    remedy = f"Choose one of: {', '.join(known)}" if known else "Give Lhotse supervisions, which have fields"
    raise K2garbError(f"No utterance has the field {name!r}", comparison.ref.place(), remedy)


def by_coverage(grammar: "Grammar") -> Divider:
    """Divide by whether the whole reference is a sentence of the grammar."""
    return _by_words(lambda words: "in" if grammar.match(words) else "out")


def by_seen(training: Iterable[str], normalise: Callable[[list[str]], Iterable[str]] = tuple) -> Divider:
    """Divide by whether the reference is among the training sentences, once ``normalise`` has mapped both."""
    from k2garb.text.spoken import spoken_words

    seen = {tuple(normalise(spoken_words(sentence))) for sentence in set(training)}
    return _by_words(lambda words: "seen" if tuple(normalise(words)) in seen else "unseen")


def _by_words(name: Callable[[list[str]], str]) -> Divider:
    from k2garb.text.spoken import spoken_words

    @cache
    def subset(text: str | None) -> str | None:
        return None if text is None else name(spoken_words(text))

    return lambda utterance: subset(utterance.written)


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
