"""Whether a value that is in no list was recognised rightly. ``egs/snips/fit_open_values.py`` fits the weights.

A learnt parser takes any words for an open slot, so no language vouches for them. An acoustic model is often sure of a
wrong spelling of a rare word or a homophone, so its posterior is not enough.
"""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from k2garb.decoding.commands import ParsedCommand, parse_words
from k2garb.decoding.evidence import COMMON, doubt
from k2garb.decoding.hypothesis import GreedyWord, PathWord, texts
from k2garb.decoding.proposals import phrase_at
from k2garb.decoding.turn import TurnContext
from k2garb.locales import Locale
from k2garb.locales.sounds import frequency, homophones

WEIGHTS_FILE = "open_values.json"
_NOT_GREEDY = 0.3  # Of a word that the search put in place of the greedy one, with no list to bear it out.

_Parsed = tuple[list[ParsedCommand], bool]


class OpenWordFeatures(NamedTuple):
    """Of a word of a value that the parser has never seen.

    :param doubt: the root of the word's negative log-prob.
    :param doubt_beside: the larger of its neighbours', since models also split words wrongly.
    :param rarity: from 0 for a common word to 1 for none.
    :param homophony: how often its sounds are another word's, by the words' frequencies.
    """

    doubt: float
    doubt_beside: float
    rarity: float
    homophony: float
    shortness: float

    @classmethod
    def of(cls, greedy: Sequence[GreedyWord], position: int, locale: Locale) -> "OpenWordFeatures":
        word = greedy[position]
        beside = [*greedy[max(0, position - 1) : position], *greedy[position + 1 : position + 2]]
        own, *others = (frequency(text, locale) for text in (word.text, *homophones(word.text, locale)))
        own = COMMON if own is None else own
        rivals = sum(10 ** (other or 0) for other in others)
        rarity, homophony = 1 - min(own, COMMON) / COMMON, rivals / (rivals + 10**own)
        doubt_beside = max((doubt([other]) for other in beside), default=0.0)
        return cls(doubt([word]), doubt_beside, rarity, homophony, 1 / len(word.text))


def open_value_probability(words: Iterable[PathWord], matches: Mapping[PathWord, int], turn: TurnContext) -> float:
    """Return the probability that every word is the one that was said. Numbers are left to the verifier.

    :param matches: the position in the greedy reading of each word that it has.
    """
    weights, probability = _weights(), 1.0
    for word in (word for word in words if word.text not in turn.locale.numbers):
        if word not in matches:
            probability *= _NOT_GREEDY
            continue
        features = OpenWordFeatures.of(turn.greedy, matches[word], turn.locale)._asdict()
        probability /= 1 + math.exp(-weights["bias"] - sum(weights[name] * x for name, x in features.items()))
    return probability


def with_greedy_reading(parses: Iterable[_Parsed], words: Sequence[PathWord], turn: TurnContext) -> Iterator[_Parsed]:
    """Yield the parses of a phrase's words and then, if one has an open value, that of the greedy words.

    The search knows only the language's words, so it may have turned "weekend" into "week end".
    """
    is_open = False
    for commands, in_grammar in parses:
        is_open |= any(command.certainty.free_text for command in commands)
        yield commands, in_grammar
    if is_open:
        under = turn.greedy[phrase_at(words[0], turn).start : phrase_at(words[-1], turn).stop]
        if texts(under) != texts(words):
            yield parse_words([PathWord(*word[:3]) for word in under], turn.language)


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads((files(__package__) / WEIGHTS_FILE).read_text("utf-8")))
