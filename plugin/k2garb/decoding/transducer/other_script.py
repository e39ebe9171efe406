"""A multilingual model may write a short command in another script, as "стоп" for "stop"."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from k2garb.acoustic.transducer.greedy import Emission, greedy_search
from k2garb.acoustic.transducer.joint import Joint, Search, Trellis
from k2garb.arrays import Array
from k2garb.result import GARB

_MOST_LOST = 15.0  # In log-prob. Speech that loses more in the language's script is in another language.
_LETTERS_APART = 2


def foreign_tokens(written: Sequence[str], words: Iterable[str]) -> Array:
    """Return for each token's text whether it has a letter of a script that none of the words has."""
    own = set(map(_script, set("".join(word for word in words if word != GARB and not word.startswith("<")))))
    foreign = {char for char in set("".join(written)) if char.isalpha() and _script(char) not in own}
    return np.array([not foreign.isdisjoint(text) for text in written])


def greedy_in_script(
    trellis: Trellis, joint: Joint, written: Sequence[str], is_foreign: Array
) -> Search[list[Emission]]:
    """Return the greedy tokens. If most are foreign, and the model can write the same words without those, it does."""
    free = yield from greedy_search(trellis, joint)
    if 2 * sum(is_foreign[each.prefix.token] for each in free) < max(1, len(free)):
        return free
    own = yield from greedy_search(trellis, joint, is_foreign)
    lost = sum(each.log_prob for each in free) - sum(each.log_prob for each in own)
    before, after = (_word_lengths(emissions, written) for emissions in (free, own))
    has_the_words = len(before) == len(after) and np.all(np.abs(before - after) <= _LETTERS_APART)
    return own if has_the_words and lost <= _MOST_LOST else free


def _word_lengths(emissions: Sequence[Emission], written: Sequence[str]) -> Array:
    text = "".join(written[each.prefix.token] for each in emissions)
    return np.array([len(word) for word in re.findall(r"\w+", text)])


@cache
def _script(char: str) -> str:
    return unicodedata.name(char, "").partition(" ")[0]
