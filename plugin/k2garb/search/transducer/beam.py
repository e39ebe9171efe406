"""Frame-synchronous beam search. A token sequence's score is summed over the alignments that stay in the beam."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from k2garb.acoustic.transducer.greedy import Emission, window
from k2garb.acoustic.transducer.joint import Joint, Prefix, Request, Row, Search, Trellis
from k2garb.search.transducer.reader import Cursor, Reader, TextWord


@dataclass(frozen=True)
class Beam:
    """What a search keeps.

    :param width: the most token sequences at a frame. As many again may be in a figure, whose cost is not yet known.
    :param threshold: how far below the best a sequence may score.
    :param alike: the most that have the same text, or that are in the same garbage.
    :param durations: a duration whose log-prob is further than this below the best one's is not taken.
    :param lookahead: a reward for each letter that counts only in pruning, to keep what has said more.
    """

    width: int
    threshold: float
    alike: int = 1
    durations: float = 3.5
    lookahead: float = 0.0


class Found(NamedTuple):
    """A whole path.

    :param log_prob: the model's, of the tokens.
    :param cost: the graph's, less ``log_prob`` and the bonus for letters.
    :param peak: the most that one step of the best alignment lost against that step's likeliest symbol.
    """

    words: list[TextWord]
    emissions: list[Emission]
    log_prob: float
    cost: float
    peak: float


class _Trace(NamedTuple):
    earlier: "_Trace | None"
    emission: Emission


class _Alignment(NamedTuple):
    log_prob: float = 0.0
    peak: float = 0.0
    trace: _Trace | None = None


@dataclass(slots=True)
class _Entry:
    """A token sequence at a frame. ``log_prob`` is summed over its alignments."""

    prefix: Prefix
    cursor: Cursor
    log_prob: float
    best: _Alignment
    priority: float = 0.0


_Entries = dict[Prefix, _Entry]


class BeamSearch:
    """One search of one utterance.

    :param letter_bonus: a reward for each letter, since models drop more than they add.
    """

    def __init__(self, trellis: Trellis, joint: Joint, reader: Reader, beam: Beam, letter_bonus: float = 0.0) -> None:
        self._trellis, self._joint, self._reader, self._beam = trellis, joint, reader, beam
        self._letter_bonus, self._reward = letter_bonus, letter_bonus + beam.lookahead
        self._rewards = reader.letters.lengths * np.float32(self._reward)
        self._rewards[joint.blank] = -np.inf
        self._cursors: WeakKeyDictionary[Prefix, Cursor] = WeakKeyDictionary()
        self._waiting: dict[int, _Entries] = {}
        self._stop = 0

    def run(self, prefix: Prefix, frames: range) -> Search[list[Found]]:
        """Return the paths that follow ``prefix`` over these frames, best first."""
        entries = yield from self._over([_Entry(prefix, self._reader.start(), 0.0, _Alignment())], frames)
        return self._all_found(entries)

    def revise(self, greedy: Sequence[Emission], stretches: Sequence[range], reader: Reader) -> Search[list[Found]]:
        """Return the paths that keep the greedy tokens outside some stretches of them, best first.

        The kept tokens are read by ``reader``, and their log-probs are left out.
        """
        entries, done = [_Entry(self._trellis.root, reader.start(), 0.0, _Alignment())], 0
        for stretch in stretches:
            entries = self._through(entries, greedy[done : stretch.start], reader)
            _, frames = window(self._trellis, greedy, stretch)
            entries, done = (yield from self._over(entries, frames)), stretch.stop
        return self._all_found(self._through(entries, greedy[done:], reader))

    def _over(self, starting: Sequence[_Entry], frames: range) -> Search[list[_Entry]]:
        self._stop = frames.stop
        for entry in starting:
            self._add(self._at(frames.start), entry)
        for frame in frames:
            entries = self._waiting.pop(frame, {})
            for symbols in range(1, self._joint.symbols_per_frame + 1):
                kept, floor = self._pruned(entries)
                if not kept:
                    break
                rows = yield Request(self._trellis, [entry.prefix for entry in kept], frame)
                entries = self._expand(kept, rows, frame, floor, is_last=symbols == self._joint.symbols_per_frame)
        return list(self._waiting.pop(frames.stop, {}).values())

    def _through(self, entries: list[_Entry], emissions: Sequence[Emission], reader: Reader) -> list[_Entry]:
        """Add greedy tokens to the best entries. The predictor forgets fast, so they take over its greedy states."""
        if not emissions:
            return entries
        moved = []
        for entry in nlargest(3 * self._beam.width, entries, key=lambda entry: entry.priority):
            prefix, cursor, trace = entry.prefix, entry.cursor, entry.best.trace
            for greedy in emissions:
                prefix = self._trellis.extended(prefix, greedy.prefix.token)
                prefix.state = greedy.prefix.state if prefix.state is None else prefix.state
                cursor, trace = reader.after(cursor, prefix.token), _Trace(trace, greedy._replace(prefix=prefix))
            if cursor.cost < math.inf:
                moved.append(_Entry(prefix, cursor, entry.log_prob, entry.best._replace(trace=trace)))
        return moved

    def _all_found(self, entries: Sequence[_Entry]) -> list[Found]:
        return sorted(filter(None, map(self._found, entries)), key=lambda found: found.cost)

    def _at(self, frame: int) -> _Entries:
        return self._waiting.setdefault(min(frame, self._stop), {})

    def _add(self, entries: _Entries, new: _Entry) -> None:
        entry = entries.setdefault(new.prefix, new)
        if entry is not new:
            entry.log_prob = max(entry.log_prob, new.log_prob) + math.log1p(
                math.exp(-abs(entry.log_prob - new.log_prob))
            )
            if new.best.log_prob > entry.best.log_prob:
                entry.best = new.best
        entry.priority = entry.log_prob + self._reward * entry.cursor.letters - entry.cursor.cost

    def _pruned(self, entries: _Entries) -> tuple[list[_Entry], float]:
        """Return the entries to go on with, and the least priority.

        That follows the best sequence whose cost is known, which may have jumped this frame.
        """
        if not entries:
            return [], 0.0
        beam, kept, counts = self._beam, [], defaultdict[object, int](int)
        rivals = [entry for own in (entries, *self._waiting.values()) for entry in own.values()]
        known = [entry.priority for entry in rivals if not entry.cursor.is_deferred]
        floor = max(known or [entry.priority for entry in rivals]) - beam.threshold
        for entry in sorted(entries.values(), key=lambda entry: -entry.priority):
            cursor = entry.cursor
            if entry.priority < floor:
                break
            garbage = self._reader.garbage_state(cursor)
            kind = cursor.wording if garbage is None else ("garbage", garbage)
            if counts[kind] < beam.alike + (garbage is not None) and counts[cursor.is_deferred] < beam.width:
                counts[kind] += 1
                counts[cursor.is_deferred] += 1
                kept.append(entry)
        return kept, floor

    def _expand(self, entries: list[_Entry], rows: list[Row], frame: int, floor: float, is_last: bool) -> _Entries:
        """Pass each entry on by blank and by its best tokens. Return those that stay at this frame."""
        beam, staying = self._beam, _Entries()
        candidates: list[list[tuple[float, int, int]]] = [[], []]
        for index, (entry, row) in enumerate(zip(entries, rows, strict=True)):
            blank, best = float(row.tokens[self._joint.blank]), entry.best
            peak = max(best.peak, row.highest - blank)
            for duration, own in self._durations(row, entry.priority + blank - floor):
                alignment = _Alignment(best.log_prob + blank + own, peak, best.trace)
                moved = _Entry(entry.prefix, entry.cursor, entry.log_prob + blank + own, alignment)
                self._add(self._at(frame + max(1, duration)), moved)
            base = entry.log_prob + self._reward * entry.cursor.letters
            tokens = self._reader.best_tokens(entry.cursor, row.tokens + self._rewards, floor - base, beam.width + 2)
            candidates[entry.cursor.is_deferred] += [(base + score, index, token) for score, token in tokens]
        for priority, index, token in (each for own in candidates for each in nlargest(3 * beam.width, own)):
            entry, row = entries[index], rows[index]
            prefix = self._trellis.extended(entry.prefix, token)
            cursor = self._cursors.get(prefix) or self._cursors.setdefault(
                prefix, self._reader.after(entry.cursor, token)
            )
            log_prob, best = float(row.tokens[token]), entry.best
            peak = max(best.peak, row.highest - log_prob)
            for duration, own in self._durations(row, priority - floor) if cursor.cost < math.inf else ():
                gain, step = log_prob + own, max(duration, is_last)
                alignment = _Alignment(best.log_prob + gain, peak, _Trace(best.trace, Emission(prefix, frame, step)))
                emitted = _Entry(prefix, cursor, entry.log_prob + gain, alignment)
                self._add(self._at(frame + step) if step else staying, emitted)
        return staying

    def _durations(self, row: Row, room: float) -> list[tuple[int, float]]:
        """The best is always taken, so that some path reaches the end."""
        best = max(row.durations)
        least = min(best, max(best - self._beam.durations, -room))
        return [pair for pair in zip(self._joint.durations, row.durations, strict=True) if pair[1] >= least]

    def _found(self, entry: _Entry) -> Found | None:
        finished = self._reader.finished(entry.cursor)
        if finished is None:
            return None
        emissions, trace = [], entry.best.trace
        while trace:
            emissions.append(trace.emission)
            trace = trace.earlier
        cost = finished[1] - entry.log_prob - self._letter_bonus * entry.cursor.letters
        return Found(finished[0], emissions[::-1], entry.log_prob, cost, entry.best.peak)
