"""Where turns end. That depends on the frames alone, and not on the chunks that they came in."""

import math
from collections.abc import Callable
from numbers import Real
from typing import NamedTuple

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.live.result import Ending
from k2garb.live.ring_buffer import RingBuffer
from k2garb.result import Seconds
from k2garb.tokens.tokens import WORD_START

_MOST: Seconds = 600.0
_LEAD: Seconds = 10.0  # Of the silence before a turn, this much is searched with it.
_PHRASE_PAUSE: Seconds = 0.6


class End(NamedTuple):
    """The frame after a turn's last.

    :param abrupt: whether it lies within a phrase.
    """

    frame: int
    by: Ending
    abrupt: bool = False


class Endpointer:
    """Keeps the log-probs of the turn that is going on, and which of them are speech. Its times are frames."""

    def __init__(
        self,
        model: AcousticModel,
        pause: Seconds,
        complete_pause: Seconds | None,
        no_input: Seconds | None,
        longest: Seconds,
    ) -> None:
        self.frame_shift, tokens = model.frame_shift, model.tokens
        self.pause = self._checked("pause", pause)
        self.complete_pause = min(self.pause, self._checked("complete_pause", complete_pause or pause))
        self._no_input = self._checked("no_input", no_input, math.inf) if no_input else None
        self._longest = self._checked("longest", longest)
        self._is_letter = np.array(
            [
                bool(text.strip()) or symbol == WORD_START
                for text, symbol in zip(tokens.texts, tokens.symbols, strict=True)
            ]
        )
        self._best_tokens = model.best_tokens
        self.scores, self.speech = RingBuffer(np.float32, model.columns), RingBuffer(bool)
        self.waiting_since = 0

    def frames(self, seconds: Seconds) -> int:
        return max(1, round(seconds / self.frame_shift))

    def has_letter(self, log_probs: Array) -> Array:
        """Return for each frame whether its likeliest token is part of a word."""
        letters: Array = self._is_letter[self._best_tokens(log_probs)]
        return letters

    def write(self, log_probs: Array, speech: Array, at: int | None = None) -> None:
        """Add frames, or replace those from ``at``."""
        self.scores.write(log_probs, at)
        self.speech.write(speech, at)

    def span(self, end: int | None = None) -> tuple[int, int] | None:
        """Return the turn's first frame of speech, and the frame after its last one before ``end``."""
        spoken = self._spoken(end)
        return (int(spoken[0]), int(spoken[-1]) + 1) if len(spoken) else None

    def turn(self, end: int) -> tuple[int, Array]:
        """Return the first of the frames to search, and their log-probs."""
        begin = max(self.scores.start, (self.span(end) or (end,))[0] - self.frames(_LEAD))
        return begin, self.scores[begin:end]

    def next_end(self, is_complete: Callable[[int], bool]) -> End | None:
        """Return the first end that the frames so far decide.

        :param is_complete: whether the grammar allows nothing more after the speech that stops at a frame.
        """
        spoken, now = self._spoken(), self.speech.end
        if self._no_input and (spoken[0] if len(spoken) else now) >= self.waiting_since + self._no_input:
            return End(self.waiting_since + self._no_input, "no_input")
        if not len(spoken):
            self.forget(now - self.frames(_LEAD))
            return None
        stops, limit = spoken + 1, spoken[0] + self._longest
        gaps = np.append(spoken[1:], now) - stops
        for index in np.flatnonzero((gaps >= self.complete_pause) & (stops <= limit)):
            stop = int(stops[index])
            if self.complete_pause < self.pause and is_complete(stop):
                return End(stop + self.complete_pause, "complete")
            if gaps[index] >= self.pause:
                return End(stop + self.pause, "pause")
        if spoken[-1] < limit:
            return None
        late = np.flatnonzero((stops <= limit) & (stops + gaps >= limit - self._longest // 3))[::-1]
        widest = late[gaps[late].argmax()]
        return End(int(stops[widest] + gaps[widest] // 2), "longest", gaps[widest] < self.frames(_PHRASE_PAUSE))

    def forget(self, before: int) -> None:
        self.scores.forget(before)
        self.speech.forget(before)

    def _spoken(self, end: int | None = None) -> Array:
        return self.speech.start + np.flatnonzero(self.speech[:end])

    def _checked(self, name: str, seconds: Seconds, most: Seconds = _MOST) -> int:
        if not (isinstance(seconds, Real) and math.isfinite(seconds) and 0.1 <= seconds <= most):
            limit = f" to {most:g}" if most < math.inf else ""
            raise K2garbError(f"{name} cannot be {seconds!r}", remedy=f"Give seconds, from 0.1{limit}")
        return self.frames(seconds)
