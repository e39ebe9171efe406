"""Reading a model's written text through a graph of spoken words.

Letters are read as they come. When a word is whole, so is each way to say it: "21" as "twenty one", "dr" as "doctor".
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from zlib import crc32

import numpy as np

from k2garb.arrays import Array
from k2garb.graph.arcs import Role
from k2garb.graph.letters import SEPARATOR, LetterGraph, Letters, has_figure
from k2garb.search.transducer.kernels import Walk, best_tokens, read_labels
from k2garb.text.spoken import variants_of_each, written_tokens

MARKS = ".,?!:;¿¡"
_UNSPOKEN = str.maketrans("-/", "  ", MARKS + "'")
_UNREAD_LETTER = 2.0  # Counts in pruning until its word is read, or any text would be free after a digit.


class _Link(NamedTuple):
    """How some states were reached: from ``source``, over the characters ``start:stop`` of the text."""

    source: "Reached"
    trails: Array
    start: int
    stop: int


class Reached(NamedTuple):
    """States of the graph with their costs. The rows of ``links``, one link after another, are theirs."""

    states: Array
    costs: Array
    links: Sequence[_Link] = ()


class TextWord(NamedTuple):
    """A word of the graph, and the characters of the text that it was read from."""

    text: str
    start: float
    stop: float
    role: int


@dataclass(slots=True)
class Cursor:
    """All that a text has reached in the graph.

    :param word: its last word, which may go on. ``previous`` is the one before, and ``history`` a hash of all those.
    :param word_start: what was reached before ``word``.
    :param figure_start: if ``previous`` has a figure, what was reached before it. "2 000" is read as one word.
    :param is_deferred: whether ``word`` has a figure, so that none of it has been read yet.
    """

    reached: Reached
    word_start: Reached
    word: str = ""
    previous: str = ""
    history: int = 0
    characters: int = 0
    letters: float = 0.0
    is_deferred: bool = False
    cost: float = 0.0
    figure_start: Reached | None = None
    closed: Reached | None = None

    @property
    def wording(self) -> tuple[int, bool]:
        """Equal for texts that differ only in their punctuation and hyphens, but for whether they end in some."""
        return self.history_with(""), not self.word[-1:].isalnum() and bool(self.word or not self.characters)

    def history_with(self, ending: str) -> int:
        bare = self.word.rstrip(MARKS) if self.is_deferred else self.word.translate(_UNSPOKEN)
        return crc32((bare + ending).encode(), self.history)


class Reader:
    """One search's view of a graph. It holds scratch space, so threads may not share it.

    :param last_role: garbage with a later role is not read.
    """

    def __init__(
        self, graph: LetterGraph, locale: str, beam: float, max_states: int, last_role: Role = Role.OUTER
    ) -> None:
        self._fsa, self._role, self.letters, self._locale = graph.graph.fsa, graph.graph.role, graph.letters, locale
        fsa = self._fsa
        limits = float(graph.split_penalty), graph.slack, float(beam), min(int(max_states), fsa.num_states)
        slots = np.full(fsa.num_states, -1, np.int32)
        arcs = fsa.offsets, fsa.dst, fsa.label, fsa.cost, self._role
        self._walk = Walk(*arcs, len(self.letters), int(last_role), *limits, slots)
        self._in_deferred_word = self.letters.is_figure | ~self.letters.starts_word

    def start(self) -> Cursor:
        reached = Reached(np.zeros(1, np.int32), np.zeros(1))
        return Cursor(reached, reached)

    def after(self, cursor: Cursor, token: int) -> Cursor:
        """Return the cursor of the text with one more token. Its cost is infinite if the graph cannot read that."""
        written = self.letters.written[token]
        reached, word_start, word = cursor.reached, cursor.word_start, cursor.word
        previous, history, text = cursor.previous, cursor.history, written.lstrip()
        figure_start = cursor.figure_start
        if written.startswith(" ") and word:
            figure_start = word_start if cursor.is_deferred else None
            reached = word_start = self._closed(cursor)
            previous, history, word = word, cursor.history_with(" "), ""
        stop = cursor.characters + len(written)
        is_deferred = bool(self.letters.is_figure[token] or (word and cursor.is_deferred))
        reached = word_start if is_deferred else self._read(reached, text, stop - len(text), stop)
        letters, cost = cursor.letters + float(self.letters.lengths[token]), float(reached.costs.min(initial=np.inf))
        if is_deferred:
            cost += _UNREAD_LETTER * sum(map(str.isalpha, word + text))
        word += text
        return Cursor(reached, word_start, word, previous, history, stop, letters, is_deferred, cost, figure_start)

    def best_tokens(self, cursor: Cursor, scores: Array, floor: float, most: int) -> Iterator[tuple[float, int]]:
        """Yield the best tokens above ``floor``, each after its score less the cost that the text would then have."""
        letters, closed = self.letters, self._closed(cursor)
        is_deferred = self._in_deferred_word if cursor.is_deferred else letters.is_figure
        sets = (cursor.reached.states, cursor.reached.costs), (closed.states, closed.costs)
        tokens, totals = best_tokens(
            self._walk, *sets, letters.of_tokens, letters.starts_word, is_deferred, scores, float(floor), most
        )
        return zip(totals.tolist(), tokens.tolist(), strict=True)

    def garbage_state(self, cursor: Cursor) -> int | None:
        """Return the cursor's best state, if garbage led to it."""
        reached = cursor.reached
        if len(reached.links) != 1 or cursor.is_deferred:
            return None
        arc = reached.links[0].trails[0, -1]
        return int(reached.states[0]) if arc >= 0 and self._role[arc] >= Role.WILDCARD else None

    def finished(self, cursor: Cursor) -> tuple[list[TextWord], float] | None:
        """Return the words and the cost of the text's best whole path, or None if it has none."""
        reached = self._closed(cursor)
        totals = reached.costs + self._fsa.final[reached.states]
        if not np.isfinite(totals).any():
            return None
        return self._words(self._arcs(reached, int(totals.argmin()))), float(totals.min())

    def _closed(self, cursor: Cursor) -> Reached:
        """Return what is reached if the last word ends here, in any of its readings."""
        if cursor.closed is None:
            cursor.closed = self._close(cursor) if cursor.word else cursor.reached
        return cursor.closed

    def _close(self, cursor: Cursor) -> Reached:
        word, stop = cursor.word, cursor.characters
        texts = [" ".join(words) for words in readings(cursor.previous, word, self._locale)]
        texts = texts if cursor.is_deferred else [text for text in texts if text != word.strip(MARKS)]
        parts = [self._read(cursor.word_start, f"{text} ", stop - len(word), stop) for text in texts if text]
        if cursor.is_deferred:
            parts = parts or [self._read(cursor.word_start, f"{word} ", stop - len(word), stop)]
        else:
            is_ended = _labels(self.letters, word[-1])[-1] == SEPARATOR
            parts.append(cursor.reached if is_ended else self._read(cursor.reached, " ", stop, stop))
        if cursor.figure_start and written_tokens(both := f"{cursor.previous} {word}", self._locale) == [both]:
            texts = [" ".join(words) for words in readings("", both, self._locale)]
            parts += [self._read(cursor.figure_start, f"{text} ", stop - len(both), stop) for text in texts if text]
        if len(parts) == 1:
            return parts[0]
        states, costs = (np.concatenate(column) for column in zip(*(part[:2] for part in parts), strict=True))
        return Reached(states, costs, [link for part in parts for link in part.links])

    def _read(self, source: Reached, text: str, start: int, stop: int) -> Reached:
        if not text:
            return source
        labels = _labels(self.letters, text)
        states, costs, trails = read_labels(self._walk, source.states, source.costs, labels)
        return Reached(states, costs, [_Link(source, trails, start, stop)])

    def _arcs(self, reached: Reached, row: int) -> list[tuple[int, float, float]]:
        """Return the arcs of the path to one state, each with its share of the text."""
        arcs: list[tuple[int, float, float]] = []
        while reached.links:
            for link in reached.links:
                if row < len(link.trails):
                    break
                row -= len(link.trails)
            row, *own = link.trails[row].tolist()
            share, reached = (link.stop - link.start) / len(own), link.source
            arcs += reversed([(arc, link.start + i * share, link.start + (i + 1) * share) for i, arc in enumerate(own)])
        return arcs[::-1]

    def _words(self, arcs: Sequence[tuple[int, float, float]]) -> list[TextWord]:
        """A word's symbol comes with its last letter, and a wildcard's with its first. Other garbage is joined."""
        fsa, words = self._fsa, list[TextWord]()
        assert fsa.aux is not None
        for arc, start, stop in arcs:
            if arc < 0 or fsa.label[arc] == SEPARATOR:
                continue
            role, text = int(self._role[arc]), fsa.symbols[fsa.aux[arc]] if fsa.aux[arc] else ""
            last = words[-1] if words and words[-1].role == role else None
            if last is None or (role == Role.WORD and last.text) or (role == Role.WILDCARD and text):
                words.append(TextWord(text, start, stop, role))
            else:
                words[-1] = TextWord(last.text or text, last.start, stop, role)
        return words


@lru_cache(maxsize=1 << 14)
def _labels(letters: Letters, text: str) -> Array:
    return np.array(letters.labels(text), np.int32)


@lru_cache(maxsize=1 << 14)
def readings(previous: str, word: str, locale: str) -> Sequence[tuple[str, ...]]:
    """Return the ways to say a written word, the usual one first. The word before may make it a unit or a time."""
    return variants_of_each([previous, word] if previous and has_figure(previous + word) else [word], locale)[-1]
