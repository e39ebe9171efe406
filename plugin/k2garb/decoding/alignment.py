"""A best path's words, set beside what the model hears with no language: its greedy output."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numba import njit

from k2garb.arrays import Array
from k2garb.graph.arcs import Role
from k2garb.graph.compile import Graph
from k2garb.search import Frames
from k2garb.tokens.phones import Phones

_GAP, _WORD, _WILDCARD = int(Role.GAP), int(Role.WORD), int(Role.WILDCARD)
_LIKELIEST = np.log(0.5)
_UNSUPPORTED = 8.0  # A token this far below the frame's best counts as not heard at all.


class PathWord(NamedTuple):
    """A word of the path.

    :param cost: how much worse it scores than the greedy output, with any part of a heard word that it leaves
        over. For garbage it is 0, and ``letters`` counts frames.
    :param missing: how many of its letters the model did not hear.
    :param haze: the greedy output's own cost, from the word before to this one's end. Noise raises it.
    """

    symbol: int
    role: int
    start: int
    end: int
    letters: float
    cost: float
    missing: float
    haze: float


class HeardWord(NamedTuple):
    """A word of the greedy output.

    :param owner: the index of the first spoken word of the path that overlaps it; -1 for a *stray* word.
    """

    start: int
    end: int
    owner: int


_PATH_WORD, _HEARD_WORD = (np.dtype(list(row.__annotations__.items())) for row in (PathWord, HeardWord))


class Trace(NamedTuple):
    """One utterance. Times are frames, and an ``end`` is the frame after the last.

    :param words: the path's words. Boundary garbage in a row is one word.
    :param heard: the greedy output's words.
    :param greedy: at each frame, the token that the greedy output starts there, or blank.
    """

    words: list[PathWord]
    heard: list[HeardWord]
    greedy: Array


class Tracer:
    """Traces the paths of one graph."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        texts = graph.tokens.texts
        self._letters = np.array([len(text.strip()) for text in texts], np.int32)
        # Without separators or word starts, as in Chinese, all that is heard is one word.
        self._breaks = np.array([text.startswith(" ") for text in texts])

    def __call__(self, frames: Frames, path: Array) -> list[Trace]:
        """Trace a batch. ``path`` is a row of ``Paths.arcs``."""
        graph, size = self._graph, len(path)
        words, heard = np.empty(size, _PATH_WORD), np.empty(size, _HEARD_WORD)
        greedy = np.full(size, graph.tokens.blank, np.int32)
        starts = np.zeros(size, bool)
        trace = partial(
            _trace,
            frames.array,
            frames.offsets,
            path,
            (graph.fsa.label, graph.fsa.aux, graph.role),
            (self._letters, self._breaks, graph.tokens.blank),
            words,
            heard,
            greedy,
            starts,
        )
        counts = trace().tolist()
        if isinstance(graph.tokens, Phones):  # Only a lexicon can tell where heard words start, so go again.
            for begin, end in pairwise(frames.offsets):
                said = begin + np.flatnonzero(greedy[begin:end] != graph.tokens.blank)
                starts[said[graph.tokens.word_starts(greedy[said].tolist())]] = True
            counts = trace().tolist()
        all_words = list(map(PathWord._make, words[: counts[-1][0]].tolist()))
        all_heard = list(map(HeardWord._make, heard[: counts[-1][1]].tolist()))
        offsets = frames.offsets.tolist()
        return [
            Trace(all_words[first[0] : last[0]], all_heard[first[1] : last[1]], greedy[begin:end])
            for first, last, begin, end in zip(counts, counts[1:], offsets, offsets[1:], strict=False)
        ]


@njit(cache=True, nogil=True)
def _trace(
    scores: Array,
    offsets: Array,
    path: Array,
    arcs: tuple[Array, Array, Array],
    tokens: tuple[Array, Array, int],
    words: Array,
    heard: Array,
    greedy: Array,
    starts: Array,
) -> Array:
    """Fill the three arrays, and return where each utterance's rows of ``words`` and ``heard`` begin."""
    counts = np.zeros((len(offsets), 2), np.int64)
    for index in range(len(offsets) - 1):
        begin, end = offsets[index], offsets[index + 1]
        own_words, own_heard = words[counts[index, 0] :], heard[counts[index, 1] :]
        best, num_heard = _listen(scores[begin:end], tokens, own_heard, greedy[begin:end], starts[begin:end])
        num_words = _segment(scores[begin:end], best, path[begin:end], arcs, tokens, own_words)
        _charge(
            scores[begin:end],
            best,
            path[begin:end],
            arcs,
            tokens,
            own_words[:num_words],
            own_heard[:num_heard],
        )
        counts[index + 1, 0] = counts[index, 0] + num_words
        counts[index + 1, 1] = counts[index, 1] + num_heard
    return counts


@njit(cache=True, nogil=True)
def _listen(
    scores: Array, tokens: tuple[Array, Array, int], heard: Array, greedy: Array, starts: Array
) -> tuple[Array, int]:
    """Decode greedily. Return each frame's best token, and the number of words."""
    letters, breaks, blank = tokens
    best = np.empty(len(scores), np.int32)
    count, previous, in_word = 0, blank, False
    for frame in range(len(scores)):
        token = previous if scores[frame, previous] > _LIKELIEST else blank
        if scores[frame, token] <= _LIKELIEST:
            for column in range(len(letters)):
                if scores[frame, column] > scores[frame, token]:
                    token = column
        best[frame] = token
        if token != blank and token != previous:
            greedy[frame] = token
            in_word = in_word and not (breaks[token] or starts[frame])
            if letters[token] and not in_word:
                heard[count].start, heard[count].owner = frame, -1
                count, in_word = count + 1, True
        if letters[token]:
            heard[count - 1].end = frame + 1
        previous = token
    return best, count


@njit(cache=True, nogil=True)
def _segment(
    scores: Array,
    best: Array,
    path: Array,
    arcs: tuple[Array, Array, Array],
    tokens: tuple[Array, Array, int],
    words: Array,
) -> int:
    """Cut the path into words, and count the letters that each lacks. Return the number of words."""
    label, aux, role = arcs
    letters = tokens[0]
    count, previous, lack, haze = 0, -1, 0.0, 0.0
    for frame, arc in enumerate(path):
        haze -= scores[frame, best[frame]]
        if arc < 0 or role[arc] == _GAP:
            previous = -1
            continue
        token, spoken = label[arc], role[arc] == _WORD
        starts = not count or words[count - 1].role != role[arc]
        repeat, previous = token == previous and not starts, token
        if spoken:
            starts = starts or (words[count - 1].symbol != 0 and not repeat)
        elif role[arc] == _WILDCARD:
            starts = starts or aux[arc] != 0
        if starts:
            word = words[count]
            word.symbol, word.role, word.start = 0, role[arc], frame
            word.letters, word.cost, word.missing, word.haze = 0, 0, 0, 0
            count += 1
        word = words[count - 1]
        word.symbol, word.end = max(word.symbol, aux[arc]), frame + 1
        word.haze, haze = word.haze + haze, 0.0
        if spoken:
            if not repeat:
                word.letters += letters[token]
                word.missing += letters[token]
                lack = 1.0
            lacking = min(lack, (scores[frame, best[frame]] - scores[frame, token]) / _UNSUPPORTED)
            word.missing -= letters[token] * (lack - lacking)
            lack = lacking
        else:
            word.letters += 1
    return count


@njit(cache=True, nogil=True)
def _charge(
    scores: Array,
    best: Array,
    path: Array,
    arcs: tuple[Array, Array, Array],
    tokens: tuple[Array, Array, int],
    words: Array,
    heard: Array,
) -> None:
    """Give each spoken word its cost over the greedy output, and each heard word its owner."""
    label, _, role = arcs
    letters, _, blank = tokens
    inside = np.full(len(path), -1, np.int32)
    for index, word in enumerate(words):
        if word.role == _WORD:
            inside[word.start : word.end] = index
    for word in heard:
        for frame in range(word.end - 1, word.start - 1, -1):
            if inside[frame] >= 0:
                word.owner = inside[frame]
        owner = word.owner
        for frame in range(word.start, word.end):
            if inside[frame] >= 0:
                owner = inside[frame]
            elif letters[best[frame]]:
                inside[frame] = owner
    for frame, arc in enumerate(path):
        if inside[frame] >= 0 and arc >= 0:
            token = label[arc] if role[arc] <= _WORD else blank
            words[inside[frame]].cost += min(scores[frame, best[frame]] - scores[frame, token], 100.0)
