"""A transducer's written text as spoken words, with times."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import accumulate, combinations, groupby, islice
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from k2garb.acoustic.transducer.greedy import Emission
from k2garb.arrays import Array
from k2garb.decoding.hypothesis import GreedyWord, PathWord, texts
from k2garb.graph.arcs import Role
from k2garb.result import GARB, Seconds
from k2garb.search.transducer.reader import MARKS, TextWord, readings
from k2garb.text.compounds import regroup
from k2garb.text.spoken import written_tokens

_NEAR: Seconds = 0.5  # Two searches put the same word at most so far apart.
_STOPS = (".", "?", "!", "...")
_INSTANT: Seconds = 0.001
_MISHEARD = 8  # The most greedy words in a row that are searched for a path's letters.
_TALK = 3  # Words. Fewer may be a noise, which the verifier weighs.


class WrittenWord(NamedTuple):
    """A word as the model wrote it, with its punctuation: the tokens ``first:stop``."""

    text: str
    first: int
    stop: int
    start: Seconds
    end: Seconds
    log_prob: float


class TimedText:
    """The text of some tokens, with a time for each character. Tokens at one frame share it.

    :param written: each token's text.
    :param edges: the time at which each of the encoder's frames starts, and at which it ends.
    """

    def __init__(self, emissions: Sequence[Emission], written: Sequence[str], edges: tuple[Array, Array]) -> None:
        self.emissions, pieces = emissions, [written[emission.prefix.token] for emission in emissions]
        self._pieces, self.text = pieces, "".join(pieces)
        self._token_at = [index for index, piece in enumerate(pieces) for _ in piece]
        self._starts: list[float] = []
        self._ends: list[float] = []
        for frame, group in groupby(self._token_at, lambda index: emissions[index].frame):
            own = list(group)
            ends_sentence = own[-1] + 1 < len(pieces) and pieces[own[-1] + 1] in _STOPS
            duration = 1 if ends_sentence else max(1, emissions[own[-1]].duration)  # It would run into the pause.
            last = min(frame + duration, len(edges[0])) - 1
            start = float(edges[0][frame])
            # A duration may run over a pause that the encoder did not get.
            end = min(float(edges[1][last]), start + float((edges[1] - edges[0])[frame : last + 1].sum()))
            bounds = np.linspace(start, end, len(own) + 1).tolist()
            self._starts += bounds[:-1]
            self._ends += bounds[1:]

    def path_words(self, words: Sequence[TextWord]) -> list[PathWord]:
        return [PathWord(word.text, *self._span(word.start, word.stop), word.role) for word in words]

    def written_words(self, locale: str) -> list[WrittenWord]:
        """A word's time and log-prob leave out its punctuation, which may come late, and is often in doubt."""
        words: list[WrittenWord] = []
        found = re.finditer(r"\S+", self.text)
        for text in written_tokens(" ".join(self.text.split()), locale):
            parts, first = list(islice(found, len(text.split()))), words[-1].stop if words else 0
            start, end = parts[0].start(), parts[-1].end()
            span = self._span(start, start + max(1, len(self.text[start:end].rstrip(MARKS))))
            stop = self._token_at[end - 1] + 1
            own = (self.emissions[i].log_prob for i in range(first, stop) if self._pieces[i].strip(MARKS))
            words.append(WrittenWord(text, first, stop, *span, sum(own)))
        return words

    def _span(self, start: float, stop: float) -> tuple[Seconds, Seconds]:
        first, last = min(int(start), len(self.text) - 1), min(max(0, int(np.ceil(stop)) - 1), len(self.text) - 1)
        return self._time(first, start - first), self._time(last, stop - last)

    def _time(self, character: int, share: float) -> Seconds:
        return self._starts[character] + share * (self._ends[character] - self._starts[character])


def spoken_greedy(
    written: Sequence[WrittenWord], path: Sequence[PathWord], locale: str
) -> tuple[list[GreedyWord], list[int]]:
    """Return the greedy words, each said in the way that the path has it, and the written word that each is from."""
    words, sources = list[GreedyWord](), list[int]()
    for index, word in enumerate(written):
        near = [other.text for other in path if word.start - _NEAR < other.end and other.start < word.end + _NEAR]
        said = _reading(written[index - 1].text if index else "", word.text, near, locale)
        words += _sharing(said, word.start, word.end, word.log_prob)
        sources += [index] * len(said)

    vocabulary = {word.text for word in path if word.role == Role.WORD}
    regrouped, origins = list[GreedyWord](), list[int]()
    for (start, stop), group in groupby(regroup(texts(words), vocabulary, locale), lambda each: each[1:]):
        said, log_prob = [each.word for each in group], sum(word.log_prob for word in words[start:stop])
        regrouped += _sharing(said, words[start].start, words[stop - 1].end, log_prob)
        origins += [sources[start]] * len(said)
    return regrouped, origins


def _sharing(said: Sequence[str], start: Seconds, end: Seconds, log_prob: float) -> list[GreedyWord]:
    """Return words that share a span by their lengths."""
    letters = [0, *accumulate(map(len, said))]
    bounds = [start + (end - start) * count / max(1, letters[-1]) for count in letters]
    return [GreedyWord(*each, log_prob / len(said)) for each in zip(said, bounds, bounds[1:], strict=False)]


def _reading(previous: str, word: str, near: Sequence[str], locale: str) -> Sequence[str]:
    """Return the longest reading that the path has, or else the usual one."""
    ways = readings(previous, word, locale)
    said = f" {' '.join(near)} "
    if known := [words for words in ways if f" {' '.join(words)} " in said]:
        return max(known, key=len)
    if joined := [words for words in ways if words and "".join(words) in "".join(near)]:
        return max(joined, key=len)
    return ways[0] if ways else ()


def on_greedy_times(path: Sequence[PathWord], greedy: Sequence[GreedyWord]) -> list[PathWord]:
    """Give the path's words the times of the same greedy words, and fit the others between those.

    A transducer may emit a token at any of several frames, so two searches seldom agree on which.
    """
    anchors: dict[int, int] = {}
    for first, other, size in SequenceMatcher(None, texts(path), texts(greedy), autojunk=False).get_matching_blocks():
        pairs = zip(range(first, first + size), range(other, other + size), strict=True)
        anchors |= {i: j for i, j in pairs if max(path[i].start - greedy[j].end, greedy[j].start - path[i].end) < _NEAR}
    words: list[PathWord] = []
    done = taken = 0
    for index, position in [*anchors.items(), (len(path), len(greedy))]:
        low = greedy[taken - 1].end if taken else 0.0
        high = greedy[position].start if position < len(greedy) else np.inf
        words += _fitted(path[done:index], greedy[taken:position], low, high)
        if index < len(path):
            words.append(path[index]._replace(start=greedy[position].start, end=greedy[position].end))
        done, taken = index + 1, position + 1
    return words


def with_boundary_garbage(path: Sequence[PathWord], greedy: Sequence[GreedyWord]) -> list[PathWord]:
    """Call all talk before and after the path's own words garbage. A transducer may pass over it with a few blanks."""
    own = [index for index, word in enumerate(path) if word.role != Role.OUTER]
    first, stop = (own[0], own[-1] + 1) if own else (len(path), len(path))
    before = [word for word in greedy if not own or word.end <= path[first].start]
    after = [word for word in greedy if own and word.start >= path[stop - 1].end]

    def garbage(talk: Sequence[GreedyWord], found: Sequence[PathWord]) -> Sequence[PathWord]:
        return [PathWord(GARB, talk[0].start, talk[-1].end, Role.OUTER)] if len(talk) >= _TALK else found

    return [*garbage(before, path[:first]), *path[first:stop], *garbage(after, path[stop:])]


def _fitted(run: Sequence[PathWord], others: Sequence[GreedyWord], low: Seconds, high: Seconds) -> list[PathWord]:
    """Squeeze words into ``low:high``. They cover those of ``others`` that have nearly their letters."""
    if not run:
        return []
    start, end = (min(max(time, low), high) for time in (run[0].start, run[-1].end))
    is_spoken = all(word.role == Role.WORD for word in run)
    if others and is_spoken and "".join(texts(run)) == "".join(texts(others)):
        start, end = others[0].start, others[-1].end
    elif is_spoken and (alike := _most_alike(run, others)):
        start, end = min(start, alike[0].start), max(end, alike[-1].end)
    scale = (end - start) / max(run[-1].end - run[0].start, _INSTANT)
    return [
        word._replace(start=start + (word.start - run[0].start) * scale, end=start + (word.end - run[0].start) * scale)
        for word in run
    ]


def _most_alike(run: Sequence[PathWord], others: Sequence[GreedyWord]) -> Sequence[GreedyWord]:
    """Return the greedy words around the run's time whose letters are fewest edits from its own; perhaps none."""
    letters = "".join(texts(run))
    near = [word for word in others if run[0].start - _NEAR < word.end and word.start < run[-1].end + _NEAR]
    spans = (
        [near[first:stop] for first, stop in combinations(range(len(near) + 1), 2)] if len(near) <= _MISHEARD else []
    )
    return min([*spans, []], key=lambda words: Levenshtein.distance(letters, "".join(texts(words))))
