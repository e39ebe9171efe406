"""From a CTC search's best path to a hypothesis: the path's words and the greedy words, with their times."""

from itertools import pairwise

import numpy as np

from k2garb.arrays import Array
from k2garb.decoding.ctc_scorer import CtcScorer
from k2garb.decoding.hypothesis import GreedyWord, Hypothesis, PathWord
from k2garb.graph.arcs import Role
from k2garb.graph.compile import Graph
from k2garb.jit import jit
from k2garb.result import Seconds
from k2garb.search import Frames
from k2garb.tokens.lexicon import Lexicon
from k2garb.tokens.phones import Phones

_GAP, _WORD, _WILDCARD = int(Role.GAP), int(Role.WORD), int(Role.WILDCARD)
_LOG_HALF = np.log(0.5)
_LONGEST_SOUND: Seconds = 0.6


class Aligner:
    """Reads the paths of one graph."""

    def __init__(self, graph: Graph, lexicon: Lexicon, frame_shift: Seconds) -> None:
        self._graph, self._lexicon, self._frame_shift = graph, lexicon, frame_shift
        texts = graph.tokens.texts
        self._is_written = np.array([bool(text.strip()) for text in texts])
        self._starts_word = np.array([text.startswith(" ") for text in texts])
        if not self._starts_word.any():  # A script with no spaces, such as Chinese.
            self._starts_word[:] = True

    def hypotheses(self, frames: Frames, path: Array) -> list[Hypothesis]:
        """Return a hypothesis for each utterance. ``path`` is a row of ``Paths.arcs``."""
        bounds = pairwise(frames.offsets.tolist())
        return [self._hypothesis(frames.array[begin:end], path[begin:end]) for begin, end in bounds]

    def path_words(self, path: Array) -> list[PathWord]:
        """Return the words of one utterance's path."""
        fsa, shift = self._graph.fsa, self._frame_shift
        assert fsa.aux is not None
        rows = _segment(path, fsa.label, fsa.aux, self._graph.role).tolist()
        return [PathWord(fsa.symbols[symbol], start * shift, end * shift, role) for symbol, start, end, role in rows]

    def _hypothesis(self, log_probs: Array, path: Array) -> Hypothesis:
        tokens, shift = self._graph.tokens, self._frame_shift
        emitted, running = _greedy_tokens(log_probs, len(tokens), tokens.blank)
        firsts, stops = self._word_bounds(emitted)
        columns = emitted[:, 0].tolist()
        spellings = [columns[first:stop] for first, stop in zip(firsts, stops, strict=True)]
        starts, ends = emitted[firsts, 1], emitted[stops - 1, 2]
        spans = list(zip(starts.tolist(), ends.tolist(), strict=True))
        own = np.diff(running[ends], prepend=0).tolist()
        greedy = [
            GreedyWord(tokens.text(spelling), start * shift, end * shift, log_prob)
            for spelling, (start, end), log_prob in zip(spellings, spans, own, strict=True)
        ]
        scorer = CtcScorer(log_probs, tokens, self._lexicon, spellings, spans)
        return Hypothesis(self.path_words(path), greedy, scorer)

    def _word_bounds(self, emitted: Array) -> tuple[Array, Array]:
        """Return where in the greedy tokens each word begins, and where it stops."""
        tokens, columns = self._graph.tokens, emitted[:, 0]
        starts = self._starts_word[columns]
        if isinstance(tokens, Phones):  # Only a lexicon can tell where their words start.
            starts = np.isin(np.arange(len(columns)), tokens.word_starts(columns.tolist()))
        if tokens.separator is not None:  # A model may leave it out before a pause.
            starts[1:] |= (emitted[1:, 1] - emitted[:-1, 2]) * self._frame_shift > _LONGEST_SOUND
        bounds = _words(starts, self._is_written[columns], tokens.subword)
        return bounds[:, 0], bounds[:, 1]


@jit
def _greedy_tokens(log_probs: Array, num_tokens: int, blank: int) -> tuple[Array, Array]:
    """Return a row of column, first frame and end for each greedy token, and the log-prob up to each frame."""
    emitted = np.empty((len(log_probs), 3), np.int64)
    running = np.zeros(len(log_probs) + 1)
    count, previous = 0, blank
    for frame in range(len(log_probs)):
        best = previous if log_probs[frame, previous] > _LOG_HALF else blank
        if log_probs[frame, best] <= _LOG_HALF:
            best = int(np.argmax(log_probs[frame, :num_tokens]))
        running[frame + 1] = running[frame] + log_probs[frame, best]
        if best != blank:
            if best != previous:
                emitted[count, 0], emitted[count, 1] = best, frame
                count += 1
            emitted[count - 1, 2] = frame + 1
        previous = best
    return emitted[:count], running


@jit
def _words(starts: Array, is_written: Array, subword: bool) -> Array:
    """Return the first token of each word, and the token after its last. A lone subword marker is in its word."""
    bounds = np.empty((len(starts), 2), np.int64)
    count, in_word = 0, False
    for index in range(len(starts)):
        in_word = in_word and not starts[index]
        if is_written[index]:
            if not in_word:
                is_marked = subword and index > 0 and not starts[index] and starts[index - 1]
                bounds[count, 0] = index - 1 if is_marked else index
                count, in_word = count + 1, True
            bounds[count - 1, 1] = index + 1
    return bounds[:count]


@jit
def _segment(path: Array, label: Array, aux: Array, role: Array) -> Array:
    """Return a row of symbol, first frame, end and role for each word. Boundary garbage in a row is one word."""
    words = np.zeros((len(path), 4), np.int64)
    count, previous = 0, -1
    for frame, arc in enumerate(path):
        if arc < 0:  # A skipped frame, across which a token can be held.
            continue
        if role[arc] == _GAP:
            previous = -1
            continue
        starts = count == 0 or words[count - 1, 3] != role[arc]
        is_held, previous = label[arc] == previous and not starts, label[arc]
        if role[arc] == _WORD:  # A word's symbol comes with its last token.
            starts = starts or (words[count - 1, 0] != 0 and not is_held)
        elif role[arc] == _WILDCARD:
            starts = starts or aux[arc] != 0
        if starts:
            words[count, 1], words[count, 3] = frame, role[arc]
            count += 1
        words[count - 1, 0], words[count - 1, 2] = max(words[count - 1, 0], aux[arc]), frame + 1
    return words[:count]
