"""The sentences of an automaton that remain in some words when as few as possible are skipped."""

from collections.abc import Sequence

import numpy as np

from k2garb.arrays import run_starts
from k2garb.fsa import Fsa
from k2garb.result import GARB

_SENTENCE_COST = 0.4  # In words kept: of two ways to keep as many, the one with fewer sentences wins.
_GAP_COST = 0.05  # For each word skipped inside a sentence, so that it takes the words nearest each other.


class SentenceFinder:
    """Searches an epsilon-free word automaton. The time is linear in the number of words."""

    def __init__(self, fsa: Fsa) -> None:
        self._fsa = fsa
        self._ids = {word: i for i, word in enumerate(fsa.symbols)}
        self._arcs = np.argsort(fsa.label, kind="stable")
        self._bounds = np.searchsorted(fsa.label[self._arcs], np.arange(len(fsa.symbols) + 1))

    def find(self, words: Sequence[str]) -> list[list[int]]:
        """Return the positions of each sentence's words. Sentences do not interleave."""
        fsa = self._fsa
        # A step keeps one word, and has its position, the step before it, and whether it begins a sentence.
        steps: list[tuple[int, int, bool]] = []
        score, step = np.full(fsa.num_states, -np.inf), np.zeros(fsa.num_states, np.int64)
        best, best_step = 0.0, -1
        for position, word in enumerate(words):
            label = self._ids.get(word, 0)
            arcs = self._arcs[self._bounds[label] : self._bounds[label + 1]]
            src, dst = fsa.src[arcs], fsa.dst[arcs]
            # Scores are stored as at position 0, so that waiting costs nothing to write.
            going = score[src] - _GAP_COST * position
            begins = (src == 0) & (best - _SENTENCE_COST > going)
            gained = np.where(begins, best - _SENTENCE_COST, going) + (1 if word != GARB else _GAP_COST)
            rows = np.flatnonzero(gained + _GAP_COST * (position + 1) > score[dst])
            rows = rows[np.lexsort((-gained[rows], dst[rows]))]
            rows = rows[run_starts(dst[rows])]
            before = np.where(begins, best_step, step[src])[rows]
            score[dst[rows]] = gained[rows] + _GAP_COST * (position + 1)
            step[dst[rows]] = len(steps) + np.arange(len(rows))
            steps += zip([position] * len(rows), before.tolist(), begins[rows].tolist(), strict=True)
            for row in rows[np.isfinite(fsa.final[dst[rows]])].tolist():
                if gained[row] > best:
                    best, best_step = gained[row], step[dst[row]]
        sentences: list[list[int]] = [[]]
        while best_step >= 0:
            position, best_step, first = steps[best_step]
            sentences[-1].append(position)
            if first:
                sentences.append([])
        return [sentence[::-1] for sentence in reversed(sentences) if sentence]
