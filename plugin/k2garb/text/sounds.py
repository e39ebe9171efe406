"""How unlike two spellings sound, roughly."""

import re

from rapidfuzz.distance import Indel

_KINDS = {"bpfv": "P", "dt": "T", "szj": "S", "cgkq": "K", "x": "KS", "mn": "N", "aeiouwy": "A", "h' ": ""}
_SOUNDS = str.maketrans({letter: sound for letters, sound in _KINDS.items() for letter in letters})
_SOFT = re.compile(r"c(?=[eiy])")
_SILENT = re.compile(
    r"gh|(?:(?<=[aeiouy][^aeiouy ])|(?<=[aeiouy][^aeiouy ]{2}))e(?=[ds]?\b)|(?<=[aeiouy])r(?![aeiouy])"
)
_REPEATS = re.compile(r"(.)\1+")


def sound_distance(heard: str, written: str) -> float:
    """Return the sounds to add or drop to make one lower-case text of the other, for each sound of ``written``.

    Like consonants count as one sound, and so do all vowels. A mute e, and an r that ends a syllable, count as none.
    Letters outside a to z stand for themselves.
    """
    first, second = (_sounds(text) for text in (heard, written))
    return Indel.distance(first, second) / (len(second) + 1)


def _sounds(text: str) -> str:
    return _REPEATS.sub(r"\1", _SILENT.sub("", _SOFT.sub("s", text)).translate(_SOUNDS))
