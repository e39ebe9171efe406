"""What the classifier sees of a sentence, and the tagger of each word."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from k2garb.arrays import Array
from k2garb.locales import Locale
from k2garb.locales.sounds import frequency
from k2garb.nlu.learnt.crf import Stretch
from k2garb.nlu.learnt.linear import BIAS, Rows

UNSEEN = "?"
"""Stands in training for a word that is to look new. It has no features of its own."""

_LEFT_CONTEXT = 6
_COMMONEST, _LONGEST = 6, 3
_SENTENCE_LENGTH = 4.0


class Observation(NamedTuple):
    """A sentence and what is known of its words.

    :param known: the stretches that are known values, named by their kind or their list.
    :param kinds: for each word, the kinds of value that have held it.
    :param vectors: a row for each word, with no columns if there is no encoder.
    :param shapes: for each word, the features that hold even if it is hidden.
    :param numbers: for each word, whether it is a number, which an unseen one is too.
    """

    words: Sequence[str]
    known: Collection[Stretch]
    kinds: Sequence[Sequence[str]]
    vectors: Array
    shapes: Sequence[Sequence[str]]
    numbers: Sequence[bool]

    def hiding(self, stretches: Sequence[Stretch]) -> "Observation":
        """Return the sentence as it would look if these values had never been seen."""
        hidden = {i for _, start, end in stretches for i in range(start, end)}
        return Observation(
            [UNSEEN if i in hidden else word for i, word in enumerate(self.words)],
            [each for each in self.known if hidden.isdisjoint(range(each.start, each.end))],
            [() if i in hidden else kinds for i, kinds in enumerate(self.kinds)],
            self.vectors,
            self.shapes,
            self.numbers,
        )

    def swapping(self, start: int, middle: int, end: int) -> "Observation":
        """Return the sentence with the words ``middle:end`` before the words ``start:middle``."""
        order = [*range(start), *range(middle, end), *range(start, middle), *range(end, len(self.words))]
        moved = ((name, order.index(first), first, stop) for name, first, stop in self.known)
        return Observation(
            [self.words[i] for i in order],
            [Stretch(name, at, at + b - a) for name, at, a, b in moved if order[at : at + b - a] == [*range(a, b)]],
            [self.kinds[i] for i in order],
            self.vectors[order],
            [self.shapes[i] for i in order],
            [self.numbers[i] for i in order],
        )


def word_shapes(words: Sequence[str], locale: Locale) -> list[list[str]]:
    """Say how common each word is in the language at large, and whether it is only a letter or two."""
    levels = (min(int(frequency(word, locale) or 0), _COMMONEST) for word in words)
    return [[f"zipf {level}", f"length {min(len(w), _LONGEST)}"] for w, level in zip(words, levels, strict=True)]


def sentence_row(seen: Observation) -> Rows:
    words = seen.words
    features = [BIAS, *(f"w {word}" for word in words), *(f"stem {word[:4]}" for word in words)]
    features += [f"pair {left} {right}" for left, right in pairwise(["<", *words, ">"])]
    features += sorted(f"known {each.name}" for each in seen.known)
    mean = seen.vectors.mean(0, keepdims=True)
    return Rows([list(dict.fromkeys(features))], mean * (_SENTENCE_LENGTH / (np.linalg.norm(mean) or 1)))


def word_rows(seen: Observation, intent: str) -> Rows:
    words = ["<", "<", *seen.words, ">", ">"]
    marks = [[], *_marks(seen), []]
    rows = []
    for i, word in enumerate(seen.words):
        before2, before, _, after, after2 = words[i : i + 5]
        row = [BIAS, f"intent {intent}", f"-1 {before}", f"+1 {after}", f"-2 {before2}", f"+2 {after2}"]
        row += [f"-2-1 {before2} {before}", f"-1 {intent} {before}", f"+1 {intent} {after}"]
        if word != UNSEEN:
            row += [f"w {word}", f"w {intent} {word}", f"-10 {before} {word}", f"0+1 {word} {after}"]
            row += [f"stem {word[:4]}", f"end {word[-3:]}"]
        row += [f"left {each}" for each in dict.fromkeys(seen.words[max(0, i - _LEFT_CONTEXT) : i])]
        row += [*marks[i + 1], *(f"-1 {mark}" for mark in marks[i]), *(f"+1 {mark}" for mark in marks[i + 2])]
        row += [f"held {kind}" for kind in seen.kinds[i]] or ["new"]
        rows.append([*row, *seen.shapes[i]])
    return Rows(rows, seen.vectors)


def _marks(seen: Observation) -> list[list[str]]:
    """Say of each word whether it is a number, and where it stands in known values that no longer one holds."""
    marks: list[set[str]] = [{"number"} if is_number else set() for is_number in seen.numbers]
    for stretch in seen.known:
        name, start, end = stretch
        inner = any(other.holds(stretch) for other in seen.known)
        for i in range(start, end):
            marks[i].update(
                [f"inner {name}"] if inner else [f"known {name}", f"known {name} {i == start:d}{i == end - 1:d}"]
            )
    return [sorted(each) for each in marks]
